"""`pixact label`, as a user runs it."""

import csv
import subprocess

import numpy as np
import pytest
import tifffile
from PIL import Image
from scipy import ndimage
from skimage import filters, measure

FIELD = ndimage.gaussian_filter(np.random.default_rng(3).random((150, 200)), 2)
GREY = np.interp(FIELD, (FIELD.min(), FIELD.max()), (0, 255)).astype(np.uint8)
MASK = GREY > 150
OTSU = filters.threshold_otsu(GREY)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Image.fromarray(GREY).save("grey.png")
    Image.fromarray(MASK).save("mask.png")
    return tmp_path


def pixact(line):
    return subprocess.run(["pixact", *line.split()], capture_output=True, text=True, timeout=120)


def labels_of(source, flags=""):
    result = pixact(f"label {source} labels.tif {flags}")
    assert (result.returncode, result.stderr) == (0, "")
    labels = tifffile.imread("labels.tif")
    assert result.stdout.startswith(f"{labels.max()} region")
    return labels


@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_labels_table_and_preview_agree_with_skimage(device):
    if device == "cuda" and "no GPU" in pixact("info").stdout:
        pytest.skip("there is no GPU")
    flags = "--stats regions.csv --intensity grey.png --preview colours.png --threshold otsu"
    labels = labels_of("grey.png", f"{flags} --connectivity 4 --min-area 9 --device {device}")
    every = measure.label(GREY > OTSU, connectivity=1)
    expected = measure.label(every * (np.bincount(every.ravel())[every] >= 9), connectivity=1)
    assert 1 < expected.max() < every.max()
    np.testing.assert_array_equal(labels, expected)

    with open("regions.csv", newline="") as file:
        rows = [{key: float(text) for key, text in row.items()} for row in csv.DictReader(file)]
    for row, region in zip(rows, measure.regionprops(expected, GREY), strict=True):
        top, left, bottom, right = region.bbox
        assert row == pytest.approx(
            {"label": region.label, "area": region.area, "first_x": region.coords[0][1]}
            | {"left": left, "top": top, "width": right - left, "height": bottom - top}
            | {"centroid_x": region.centroid[1], "centroid_y": region.centroid[0]}
            | {"sum": GREY[expected == region.label].sum(), "mean": region.intensity_mean}
            | {"minimum": region.intensity_min, "maximum": region.intensity_max},
            rel=1e-12,
        )
    colours = np.asarray(Image.open("colours.png")).astype(int) @ [1 << 16, 1 << 8, 1]
    np.testing.assert_array_equal(measure.label(colours, connectivity=1), expected)


@pytest.mark.parametrize(
    ("flags", "values"),
    [
        ("", GREY),
        ("--binary", GREY != 0),
        ("--threshold 150.5", MASK),
        ("--threshold 150 --invert", ~MASK),
        ("--threshold 150 --label-background", MASK + 1),
    ],
)
def test_flags_choose_the_regions(flags, values):
    np.testing.assert_array_equal(labels_of("grey.png", flags), measure.label(values))


@pytest.mark.parametrize("mode", ["1", "L", "LA", "P", "RGB", "RGBA", "I;16"])
@pytest.mark.parametrize("flags", ["", "--threshold OTSU"])
def test_a_mask_gives_the_same_labels_however_it_was_saved(mode, flags):
    Image.fromarray(MASK).convert("L").convert(mode).save("saved.PNG")
    np.testing.assert_array_equal(labels_of("saved.PNG", flags), measure.label(MASK))


def test_colours_of_one_brightness_stay_apart_and_transparent_pixels_are_background():
    pixels = np.array([[[9, 0, 0, 255], [0, 5, 0, 255], [0, 5, 0, 0], [0, 5, 0, 7]]], np.uint8)
    Image.fromarray(pixels).save("colours.png")
    assert labels_of("colours.png").tolist() == [[1, 2, 0, 3]]
    assert labels_of("colours.png", "--threshold 2").tolist() == [[1, 1, 0, 2]]
    assert labels_of("colours.png", "--channel 1").tolist() == [[0, 1, 1, 1]]


@pytest.mark.parametrize(
    "image", [GREY * np.uint16(9), GREY.astype("i2") - 300, GREY / np.float32(255), GREY / 255]
)
def test_otsus_threshold_does_not_depend_on_the_type(image):
    tifffile.imwrite("deep.tif", image)
    expected = measure.label(GREY > OTSU)
    np.testing.assert_array_equal(labels_of("deep.tif", "--threshold otsu"), expected)


def test_a_blank_image_has_no_regions(folder):
    Image.new("L", (5, 4), 80).save("blank.png")
    assert not labels_of("blank.png", "--threshold otsu --min-area 2 --stats regions.csv").any()
    header = "label,area,left,top,width,height,first_x,centroid_x,centroid_y\n"
    assert (folder / "regions.csv").read_text() == header


@pytest.mark.parametrize("count", [65535, 65536])
def test_a_png_holds_65535_labels_and_refuses_more(folder, count):
    Image.fromarray(np.arange(2 * count)[None] % 2 == 0).save("dots.png")
    result = pixact("label dots.png labels.png --stats regions.csv")
    if count == 65535:
        assert np.asarray(Image.open("labels.png"))[0, ::2].tolist() == list(range(1, count + 1))
    else:
        assert result.returncode == 1
        assert "at most 65535 labels, and there are 65536" in result.stderr
        assert not (folder / "labels.png").exists() and not (folder / "regions.csv").exists()


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("mask.png out.jpg", 1, "labels need a .tif"),
        ("float.tif out.tif", 1, "need a --threshold"),
        ("float.tif out.tif --threshold otsu", 1, "NaNs"),
        ("mask.png out.tif --channel 1", 1, "--channel from 0 to 0"),
        ("mask.png out.tif --stats a.csv --intensity float.tif", 1, "intensity is 2x1"),
        ("mask.png out.tif --stats a.csv --preview a.bmp", 1, "a.bmp"),
        ("mask.png missing/out.tif --stats a.csv", 1, "folder does not exist"),
        ("mask.png out.tif --preview ./out.tif", 2, "two of the outputs"),
        ("mask.png out.tif --connectivity 6", 2, "--connectivity"),
        ("mask.png out.tif --threshold high", 2, "a number or otsu"),
        ("mask.png out.tif --invert", 2, "--threshold"),
        ("mask.png out.tif --min-area 5 --max-area 4", 2, "--min-area"),
    ],
)
def test_a_refusal_names_its_cause_and_writes_nothing(folder, line, status, words):
    tifffile.imwrite("float.tif", np.array([[1, np.nan]], np.float32))
    before = sorted(folder.iterdir())
    result = pixact(f"label {line}")
    assert result.returncode == status
    assert words in result.stderr
    assert sorted(folder.iterdir()) == before
