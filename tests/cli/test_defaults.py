"""What commands do when a flag says nothing: kept channels, the device, and libraries."""

import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def pixact(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(np.random.default_rng(1).integers(0, 256, (30, 40, 4), np.uint8)).save("in.png")
    return lambda text: subprocess.run(["pixact", *text.split()], capture_output=True, text=True)


def samples(name):
    return np.asarray(Image.open(name))


@pytest.mark.parametrize("command", ["gaussian-filter --sigma 2", "mirror --flip left_right"])
def test_kept_channels_are_the_inputs(pixact, command):
    assert pixact(f"{command} in.png kept.png --keep-channels 1,3").returncode == 0
    pixact(f"{command} in.png all.png" + " --separate-alpha" * ("sigma" in command))
    np.testing.assert_array_equal(samples("kept.png")[..., 1::2], samples("in.png")[..., 1::2])
    np.testing.assert_array_equal(samples("kept.png")[..., ::2], samples("all.png")[..., ::2])


def test_channels_cannot_be_kept_at_another_size(pixact):
    result = pixact("resize in.png out.png --size 9x9 --keep-channels 3")
    assert result.returncode == 1 and "--onto" in result.stderr


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("resise in.png out.png", "there is no command or flag 'resise'"),
        ("--bogus", "there is no command or flag '--bogus'"),
        ("info --bogus", "info: The following argument was not expected: --bogus"),
    ],
)
def test_an_unknown_word_is_named(pixact, words, message):
    result = pixact(words)
    assert (result.returncode, result.stderr) == (2, f"pixact: {message} (see --help)\n")


def test_separable_weights_are_one_list(pixact):
    assert pixact("convolve-separable in.png out.png --across 1,2 --down 1;2").returncode == 0
    result = pixact("convolve-separable in.png out.png --across 1,2;3,4 --down 1")
    assert result.returncode == 2 and "one row or column" in result.stderr


def test_a_slow_operation_gives_the_cpus_file_on_any_device(pixact):
    pixact("resize in.png large.png --size 640x480")
    command = "bilateral-filter large.png --sigma-value 30 --sigma-space 9 --radius 25 --verbose"
    assert "made on cpu" in pixact(f"{command} cpu.png --device cpu").stdout
    assert "made on c" in pixact(f"{command} auto.png --threads 1").stdout
    np.testing.assert_array_equal(samples("auto.png"), samples("cpu.png"))


def test_no_library_is_sought_in_the_working_directory():
    loading = subprocess.run(
        [shutil.which("pixact"), "--version"], env={"LD_DEBUG": "libs"}, capture_output=True
    )
    tried = re.findall(rb"trying file=(\S+)", loading.stderr)
    assert tried and all(path.startswith(b"/") for path in tried)
