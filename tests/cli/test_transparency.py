"""Commands that average pixels weigh their colours by alpha."""

import subprocess

import numpy as np
import pytest
import tifffile
from PIL import Image

RED = (200, 30, 10)
COMMANDS = [
    "resize --size 23x17",
    "resize --size 150x131 --interpolation lanczos",
    "thumbnail --size 20x20",
    "warp --rotate 20 --interpolation cubic",
    "gaussian-filter --sigma 3",
    "box-filter --window 5",
]


def red_disc_on_clear_green():
    y, x = np.mgrid[-32:32, -32:32]
    inside = (x * x + y * y < 400)[..., None]
    return np.where(inside, (*RED, 255), (0, 255, 0, 0)).astype(np.uint8)


def run(command, source, output, *flags):
    name, *rest = command.split()
    subprocess.run(["pixact", name, source, output, *rest, *flags], check=True)
    return np.asarray(Image.open(output))


def visible_colours(picture):
    assert ((picture[..., 3] > 0) & (picture[..., 3] < 255)).any()
    return np.unique(picture[picture[..., 3] > 0][:, :3], axis=0).tolist()


@pytest.mark.parametrize("command", COMMANDS)
def test_clear_pixels_leave_no_fringe(command, tmp_path):
    source, output = tmp_path / "in.png", tmp_path / "out.png"
    Image.fromarray(red_disc_on_clear_green()).save(source)
    weighed = run(command, source, output)
    separate = run(command, source, output, "--separate-alpha")
    assert visible_colours(weighed) == [list(RED)]
    assert len(visible_colours(separate)) > 1
    np.testing.assert_allclose(weighed[..., 3], separate[..., 3], atol=1)


def test_a_turned_opaque_picture_fades_without_darkening(tmp_path):
    Image.new("RGBA", (40, 30), "white").save(tmp_path / "in.png")
    turned = run("warp --rotate 20", tmp_path / "in.png", tmp_path / "out.png")
    assert visible_colours(turned) == [[255, 255, 255]]


def test_every_stage_of_a_run_weighs(tmp_path):
    Image.fromarray(red_disc_on_clear_green()).save(tmp_path / "in.png")
    stages = "resize --size 50x50 | gaussian-filter --sigma 2"
    subprocess.run(["pixact", "run", stages, "in.png", "-o", "out"], cwd=tmp_path, check=True)
    assert visible_colours(np.asarray(Image.open(tmp_path / "out/in.png"))) == [list(RED)]


@pytest.mark.parametrize(
    ("dtype", "mark", "corner"),
    [("u1", "unassalpha", 0), ("u1", "unspecified", 255), ("f4", "unassalpha", 255)],
)
def test_a_tiff_says_whether_its_fourth_channel_is_alpha(dtype, mark, corner, tmp_path):
    source, output = tmp_path / "in.tif", tmp_path / "out.tif"
    picture = red_disc_on_clear_green().astype(dtype)
    tifffile.imwrite(source, picture, photometric="rgb", extrasamples=[mark])
    subprocess.run(["pixact", "resize", source, output, "--size", "32x32"], check=True)
    with tifffile.TiffFile(output) as result:
        assert result.asarray()[0, 0].round().tolist() == [0, corner, 0, 0]
        assert result.pages[0].extrasamples == (tifffile.EXTRASAMPLE[mark.upper()],)


@pytest.mark.parametrize(
    "command",
    ["top-hat", "convolve --kernel 1,-1;0,0", "bitwise-constant --how bit_xor --constant 255"],
)
def test_work_on_colours_keeps_alpha(command, tmp_path):
    Image.fromarray(red_disc_on_clear_green()).save(tmp_path / "in.png")
    result = run(command, tmp_path / "in.png", tmp_path / "out.png")
    np.testing.assert_array_equal(result[..., 3], red_disc_on_clear_green()[..., 3])
    assert (result[..., :3] != red_disc_on_clear_green()[..., :3]).any()
