"""Histograms, tables and equalisation, beside NumPy and OpenCV."""

import os
from pathlib import Path

import numpy as np
import pytest
from array_libraries import noise
from hypothesis import given
from hypothesis import strategies as st

import pixact as px

PHOTOS = Path(os.environ.get("PIXACT_TEST_DATA", "../shared")) / "images/photos"
SHAPES = st.tuples(st.integers(1, 90), st.integers(1, 90))
SEEDS = st.integers(0, 999)


@pytest.fixture(scope="module")
def cv2():
    return pytest.importorskip("cv2")


def dull(shape, seed, dtype="u1"):
    return noise(shape, dtype, seed) // (seed % 7 + 1)


def test_a_histogram_is_a_count_of_each_value(library):
    image = noise((45, 70, 3), "u1")
    counts = np.stack([np.bincount(plane.ravel(), minlength=256) for plane in image.T], axis=1)
    assert library.get(px.histogram(library.put(image))).tolist() == counts.tolist()
    grey = library.put(image[..., 0].copy())
    assert library.get(px.histogram(grey)).tolist() == counts[:, 0].tolist()


@given(SHAPES, SEEDS, st.sampled_from(["u1", "i1", "u2", "i2", "f4"]), st.integers(1, 300))
def test_bins_are_numpys(shape, seed, dtype, bins):
    image, mask = noise(shape, dtype, seed), noise(shape, "u1", seed + 1) > 99
    chosen = image[mask].astype("f8")
    ends = (-64, 192.5)
    edges = -64 + np.arange(bins + 1) * 256.5 / bins
    expected = np.histogram(chosen, edges)[0]
    np.testing.assert_array_equal(px.histogram(image, bins=bins, range=ends, mask=mask), expected)
    edges = np.sort(noise((bins + 1,), dtype, seed + 2))
    expected = np.histogram(chosen, edges.astype("f8"))[0]
    np.testing.assert_array_equal(px.histogram(image, edges=edges, mask=mask), expected)


def test_excluding_the_high_end_gives_opencvs_bins(cv2):
    image = noise((45, 70), "u1")
    expected = cv2.calcHist([image], [0], None, [25], [20, 220]).ravel()
    counts = px.histogram(image, bins=25, range=(20, 220), exclude_high=True)
    np.testing.assert_array_equal(counts, expected)


@pytest.mark.parametrize("index", ["u1", "i1", "u2", "i2"])
@pytest.mark.parametrize("entry", ["u1", "i2", "f4"])
def test_a_lookup_is_numpys_indexing(library, index, entry):
    image = noise((45, 70), index)
    for channels in ((), (3,)):
        table = noise((256**image.itemsize, *channels), entry, 2)
        library.assert_equal(px.lut(library.put(image), library.put(table)), table[image])


def test_a_numpy_table_serves_an_image_of_any_library(library):
    image, table = noise((45, 70, 3), "u1"), noise((256,), "u1", 2)
    library.assert_equal(px.lut(library.put(image), table), table[image])


def test_a_table_for_each_channel_is_opencvs(cv2):
    image, table = noise((45, 70, 3), "u1"), noise((256, 3), "u1", 2)
    np.testing.assert_array_equal(px.lut(image, table), cv2.LUT(image, table[None]), strict=True)


def test_a_short_table_is_an_error():
    with pytest.raises(ValueError, match="255 entries, but 8-bit indices need 256"):
        px.lut(noise((4, 4), "u1"), np.zeros(255, "u1"))


@given(SHAPES, SEEDS)
def test_a_linear_curve_is_numpys_interp(shape, seed):
    image, levels, values = noise(shape, "u1", seed), [9, 41, 105, 233], noise((4,), "u1", seed)
    exact = np.interp(image, levels, values)
    np.testing.assert_array_equal(px.curve(image, levels, values), np.rint(exact))
    np.testing.assert_array_equal(px.curve(image.astype("f4"), levels, values), exact.astype("f4"))


@given(SHAPES, SEEDS)
def test_equalize_is_opencvs(cv2, shape, seed):
    image = dull(shape, seed)
    np.testing.assert_array_equal(px.equalize(image), cv2.equalizeHist(image), strict=True)


@given(SHAPES, SEEDS, st.sampled_from(["u1", "u2"]), st.sampled_from([0, 2, 40]))
def test_clahe_is_opencvs(cv2, shape, seed, dtype, limit):
    image, across, down = dull(shape, seed, dtype), seed % 5 + 1, seed % 3 + 1
    ours = px.clahe(image, clip_limit=limit, tiles_across=across, tiles_down=down)
    np.testing.assert_array_equal(ours, cv2.createCLAHE(limit, (across, down)).apply(image))


@pytest.mark.skipif(not PHOTOS.exists(), reason=f"{PHOTOS} is absent; set PIXACT_TEST_DATA")
@pytest.mark.parametrize("name", ["camera", "cell", "text", "chelsea", "coffee"])
def test_photographs_come_out_as_in_opencv(cv2, library, name):
    image = px.read(PHOTOS / f"{name}.png")
    luma = image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    for ours, theirs in ((px.equalize, cv2.equalizeHist), (px.clahe, cv2.createCLAHE(2).apply)):
        expected = (image.T + (theirs(luma).astype(int) - luma).T).T.clip(0, 255).astype("u1")
        library.assert_equal(ours(library.put(image)), expected)


def test_floats_outside_the_default_bins_are_not_dropped_unasked(library):
    with pytest.raises(ValueError, match="give a range"):
        px.histogram(library.put(np.array([[0.5, np.nan, 200]], np.float32)))
    counts = px.histogram(library.put(np.array([[0, np.nan, 1]], np.float32)), bins=2)
    library.assert_equal(counts, np.array([1, 1]))


def test_float64_is_counted_as_numpy_counts_it(library):
    samples = np.random.default_rng(1).random((50, 60))
    counts, edges = np.histogram(1e9 + samples, 37)
    library.assert_equal(px.histogram(library.put(1e9 + samples), edges=edges), counts)
    library.assert_equal(px.histogram(library.put(samples)), np.histogram(samples, 256, (0, 1))[0])
    with pytest.raises(ValueError, match="give a range"):
        px.histogram(library.put(samples * 2))
