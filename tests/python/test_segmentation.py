"""Distances equal SciPy's, edges OpenCV's, and watersheds scikit-image's where they are unique."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import ndimage

import pixact as px

shapes = st.tuples(st.integers(1, 150), st.integers(1, 600))
seeds = st.integers(0, 2**32)


def smooth_noise(shape, seed, sigma):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).random(shape), sigma)
    return (field - field.min()) / max(np.ptp(field), 1e-9)


@given(shapes, seeds, st.sampled_from([0, 6]), st.sampled_from([0, 0.001, 0.05, 0.5]))
def test_distances_and_sites_are_scipys(shape, seed, sigma, share):
    field = smooth_noise(shape, seed, sigma)
    mask = field > np.quantile(field, share)
    distances, (rows, columns) = ndimage.distance_transform_edt(mask, return_indices=True)
    assert_array_equal(px.distance_transform(mask, format="float64"), distances, strict=True)
    assert_array_equal(
        px.distance_transform(~mask, invert=True), distances.astype("f4"), strict=True
    )
    found = px.nearest_sites(mask, format="squared")
    assert_array_equal(found.sites, np.dstack([columns, rows]))
    assert_array_equal(found.distances, np.rint(distances**2))


@given(shapes, seeds, st.sampled_from([1, 3]), st.sampled_from(["l1", "l2"]), st.integers(0, 200))
def test_edges_are_opencvs(shape, seed, channels, norm, low):
    cv2 = pytest.importorskip("cv2")
    image = (smooth_noise((*shape, channels), seed, (1.5, 1.5, 0)) * 255).astype("u1")
    expected = cv2.Canny(image, low, 2 * low, L2gradient=norm == "l2")
    assert_array_equal(px.canny(image, low, 2 * low, norm=norm).reshape(shape), expected)


@given(shapes, seeds, st.sampled_from([4, 8]))
def test_a_watershed_from_every_minimum_is_scikit_images(shape, seed, connectivity):
    segmentation = pytest.importorskip("skimage.segmentation")
    order = smooth_noise(shape, seed, 2).ravel().argsort().argsort()
    heights = order.reshape(shape).astype("i4")
    footprint = ndimage.generate_binary_structure(2, connectivity // 4)
    markers, _ = ndimage.label(
        heights == ndimage.minimum_filter(heights, footprint=footprint), footprint
    )
    expected = segmentation.watershed(heights, markers, footprint)
    assert_array_equal(px.watershed(heights, markers, connectivity=connectivity), expected)


def test_touching_discs_are_split_at_their_neck():
    y, x = np.mgrid[:70, :110]
    left, right = np.hypot(x - 33, y - 35), np.hypot(x - 76, y - 35)
    mask = np.minimum(left, right) < 26
    distances = px.distance_transform(mask)
    markers, count = px.label(distances > 22)
    labels = px.watershed(-distances, markers, mask=mask)
    assert count == 2
    assert_array_equal(labels, mask * np.where(left < right, 1, 2))
    assert_array_equal(
        px.watershed(-ndimage.distance_transform_edt(mask), markers, mask=mask), labels
    )
