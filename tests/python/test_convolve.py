"""Convolutions, derivatives and window sums agree with SciPy."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from test_filters import SCIPY_BORDERS, borders, picture

import pixact as px

shapes = st.tuples(st.integers(8, 40), st.integers(8, 40))
windows = st.tuples(st.integers(1, 8), st.integers(1, 8))


@given(shapes, windows, borders)
def test_convolution_and_correlation_are_scipys(shape, window, border):
    image, kernel = picture(shape, "u1"), picture(window, "f8") - 128
    for ours, theirs in ((px.convolve, ndimage.convolve), (px.correlate, ndimage.correlate)):
        wanted = theirs(image.astype("f8"), kernel, mode=SCIPY_BORDERS[border], cval=9)
        assert_array_equal(ours(image, kernel, border=border, fill=9, result="real"), wanted)
        rounded = np.clip(np.rint(wanted / 99), 0, 255)
        assert_array_equal(ours(image, kernel, border=border, fill=9, divisor=99), rounded)


@given(shapes, windows, borders)
def test_separable_kernels_and_window_sums_are_scipys(shape, window, border):
    image, edges = picture(shape, "f8"), {"mode": SCIPY_BORDERS[border], "cval": 9}
    down, across = (picture(side, "f8") - 128 for side in window)
    wanted = ndimage.convolve(image, np.outer(down, across), **edges)
    assert_array_equal(px.convolve_separable(image, across, down, border=border, fill=9), wanted)
    sums = px.window_sum(image.astype("u2"), window, border=border, fill=9)
    assert sums.dtype == "f4"
    assert_array_equal(sums, ndimage.correlate(image, np.ones(window), **edges))


def test_the_derivatives_are_scipys_on_each_library(library):
    image = picture((30, 50), "u1")
    wide, placed = image.astype("i2"), library.put(image)
    library.assert_equal(px.sobel(placed, 1, 0), ndimage.sobel(wide, axis=1))
    library.assert_equal(px.prewitt(placed, 0, 1), ndimage.prewitt(wide, axis=0))
    library.assert_equal(px.laplace(placed), ndimage.laplace(wide))
    x, y, magnitude, angle = map(library.get, px.gradient_vectors(placed))
    assert_array_equal([x, y], [ndimage.sobel(wide, axis) for axis in (1, 0)])
    assert_allclose(magnitude, np.hypot(x, y), rtol=2e-7)
    assert_allclose(angle, np.arctan2(y, x, dtype="f8"), rtol=0, atol=4e-7)


def test_the_high_and_the_low_pass_add_up_to_the_image():
    image = picture((20, 30, 3), "f8")
    assert_allclose(
        px.high_pass(image, side=5, divisor=25) + px.box_filter(image, 5), image, atol=1e-9
    )


def test_a_bilateral_filter_that_ignores_values_is_a_gaussian():
    image = picture((20, 30, 3), "f4")
    smooth = px.bilateral_filter(image, 1e9, 1.5, radius=6, square=True)
    assert_allclose(smooth, ndimage.gaussian_filter(image, (1.5, 1.5, 0)), atol=1e-3)


def test_a_stage_takes_its_kernels_shape():
    image, row = picture((9, 12), "f4"), [[1, 2, 3, 4]]
    assert_array_equal(px.Pipeline().convolve(row)(image), px.convolve(image, row))


def test_a_kernel_needs_rows_and_columns():
    with pytest.raises(ValueError, match=r"kernel has the shape \(9,\)"):
        px.convolve(picture((8, 8), "u1"), [1] * 9)


def test_separable_weights_are_one_list():
    image, column = picture((9, 9), "f4"), np.array([[1], [2], [4]])
    expected = px.convolve_separable(image, [1, 2, 4], [1, 2, 4])
    assert_array_equal(px.convolve_separable(image, column, column.T), expected)
    with pytest.raises(ValueError, match="down has several rows and columns"):
        px.convolve_separable(image, column, column * column.T)
