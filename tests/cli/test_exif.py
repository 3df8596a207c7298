"""Commands carry EXIF data from input to output."""

import io
import struct
import subprocess

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps

FORMATS = ["png", "jpg", "tif"]
Tag, Directory = ExifTags.Base, ExifTags.IFD
TIME = "2020:02:29 12:34:56"


def photograph(path, endian="<"):
    exif = Image.Exif()
    exif.endian = endian
    exif.update({Tag.Make: "Maker", Tag.Copyright: "Mine", Tag.Orientation: 6})
    exif[Directory.Exif] = {
        Tag.DateTimeOriginal: TIME,
        Tag.FNumber: 2.5,
        Tag.MakerNote: b"a maker's note",
        Tag.ExifImageWidth: 30,
        Tag.ExifImageHeight: 20,
    }
    exif[Directory.GPSInfo] = {ExifTags.GPS.GPSLatitude: (51.0, 28.0, 38.5)}
    samples = np.add.outer(np.arange(20) * 6, np.arange(30) * 4).astype(np.uint8)
    Image.fromarray(samples).save(path, exif=exif.tobytes())
    return np.rot90(samples, -1)


def pixact(*arguments):
    subprocess.run(["pixact", *arguments], check=True)


def assert_describes_the_result(path, size):
    with Image.open(path) as result:
        exif = result.getexif()
        assert (exif[Tag.Make], exif[Tag.Copyright], exif[Tag.Orientation]) == ("Maker", "Mine", 1)
        assert exif.get_ifd(Directory.Exif) == {
            Tag.DateTimeOriginal: TIME,
            Tag.FNumber: 2.5,
            Tag.MakerNote: b"a maker's note",
            Tag.ExifImageWidth: size[0],
            Tag.ExifImageHeight: size[1],
        }
        assert exif.get_ifd(Directory.GPSInfo) == {ExifTags.GPS.GPSLatitude: (51, 28, 38.5)}
        assert ImageOps.exif_transpose(result).size == size


@pytest.mark.parametrize("endian", "<>")
@pytest.mark.parametrize("source", FORMATS)
@pytest.mark.parametrize("output", FORMATS)
def test_they_pass_between_formats(source, output, endian, tmp_path):
    files = tmp_path / f"in.{source}", tmp_path / f"out.{output}"
    upright = photograph(files[0], endian)
    pixact("convert", *files)
    assert_describes_the_result(files[1], (20, 30))
    np.testing.assert_allclose(Image.open(files[1]), upright, atol=4)
    pixact("thumbnail", files[1], files[0], "--size", "9")
    assert_describes_the_result(files[0], (6, 9))


@pytest.mark.parametrize("kind", FORMATS)
def test_a_run_in_place_keeps_them_and_strip_does_not(kind, tmp_path):
    path = tmp_path / f"photo.{kind}"
    photograph(path)
    pixact("run", "equalize | resize --size 10x15", path, "-o", tmp_path, "--in-place")
    assert_describes_the_result(path, (10, 15))
    pixact("run", "copy", path, "-o", tmp_path, "--in-place", "--strip")
    assert b"Maker" not in path.read_bytes() and TIME.encode() not in path.read_bytes()


def test_wide_samples_survive_big_endian_data(tmp_path):
    photograph(tmp_path / "in.png", ">")
    flags = ["--type", "f32", "--scale", "0.25"]
    pixact("cast", tmp_path / "in.png", tmp_path / "out.tif", *flags)
    expected = photograph(tmp_path / "in.png") / 4
    np.testing.assert_array_equal(tifffile.imread(tmp_path / "out.tif"), expected)


@pytest.mark.parametrize("output", FORMATS)
def test_the_thumbnail_of_the_old_picture_is_erased(output, tmp_path):
    Image.new("L", (8, 8)).save(small := io.BytesIO(), "jpeg", comment="the old picture")
    first = struct.pack("<HHHI4sI", 1, Tag.Make, 2, 4, b"Our\0", 26)
    second = struct.pack("<HHHIIHHIII", 2, 0x201, 4, 1, 56, 0x202, 4, 1, small.tell(), 0)
    exif = b"Exif\0\0II*\0\x08\0\0\0" + first + second + small.getvalue()
    files = tmp_path / "in.jpg", tmp_path / f"out.{output}"
    Image.new("L", (30, 20)).save(files[0], exif=exif)
    assert Image.open(files[0]).getexif().get_ifd(Directory.IFD1)
    pixact("crop", *files, "--origin", "0,0", "--size", "5x5")
    assert b"the old picture" not in files[1].read_bytes()
    assert Image.open(files[1]).getexif()[Tag.Make] == "Our"
