"""NPP's conventions for statistics that its small recorded calls do not show."""

import numpy as np
import pytest
from npp_binding import FUNCTIONS, HostMemory, our_npp
from npp_samples import UNTOUCHED, make_sample


def call(name, source, **changes):
    """The first number of each result. The images are arrays of one channel."""
    sample = make_sample(FUNCTIONS[name], HostMemory())
    first = "Src1" if "pSrc1" in sample.arguments else "Src"
    arguments = {f"p{first}": source, f"n{first}Step": source.strides[0]}
    assert sample.run(our_npp(), oSizeROI=source.shape[::-1], **arguments, **changes) == 0
    return sample.destination()


# What NPP 13.0 gave on an H100.
@pytest.mark.parametrize(
    ("width", "height", "index"),
    [
        (383, 500, 0.9324812),
        (384, 384, 0.9336168),
        (770, 769, 0.9348781),
        (1031, 1025, 0.9368351),
        (1700, 1600, 0.9415990),
    ],
)
def test_ssim_shrinks_a_large_image(width, height, index):
    random = np.random.default_rng(width)
    a = random.integers(0, 200, (height, width), "u1")
    b = a + random.integers(0, 56, (height, width), "u1")
    assert call("nppiSSIM_8u_C1R", a, pSrc2=b, nSrc2Step=width)[0, 0] == pytest.approx(
        index, abs=5e-7
    )


def test_ties_give_their_corner_and_nans_are_passed_over():
    image = np.full((150, 200), 9, "f4")
    image[10, 190] = image[140, 5] = 1
    image[3, 40] = image[4, 8] = 20
    image[0, 0] = np.nan
    results = call("nppiMinMaxIndx_32f_C1R", image)
    assert results[:2, 0].tolist() == [1, 20]
    assert results[2:, :2].tolist() == [[5, 10], [8, 3]]


def test_an_empty_mask_gives_zeros():
    image = np.full((5, 8), 9, "u1")
    for name in ("nppiMean_StdDev_8u_C1MR", "nppiMinMaxIndx_8u_C1MR"):
        assert not call(name, image, pMask=image * 0, nMaskStep=8)[:, 0].any()


def test_signed_norms_that_npp_gets_wrong():
    image = np.array([[[-5, 3, 0, -99], [4, -7, -32768, 0]]], "i2")
    sample = make_sample(FUNCTIONS["nppiNorm_Inf_16s_AC4R"], HostMemory())
    assert sample.run(our_npp(), pSrc=image, nSrcStep=16, oSizeROI=(2, 1)) == 0
    assert sample.destination()[0, :3].tolist() == [5, 7, 32768]


def test_bounds_out_of_order_are_refused():
    sample = make_sample(FUNCTIONS["nppiCountInRange_8u_C1R"], HostMemory())
    assert sample.run(our_npp(), aLowerBound=9, aUpperBound=3) == -7


def test_errors_cover_all_channels_together():
    a = np.array([[[-128, 3, 0], [4, -7, 9]]], "i1")
    b = np.array([[[127, 3, 2], [0, -7, -9]]], "i1")
    images = {"pSrc1": a, "pSrc2": b, "nSrc1Step": 6, "nSrc2Step": 6, "oSizeROI": (2, 1)}
    for name, error in (("nppiMaximumError_8s_C3R", 255), ("nppiAverageError_8s_C3R", 279 / 6)):
        sample = make_sample(FUNCTIONS[name], HostMemory())
        assert sample.run(our_npp(), **images) == 0
        assert sample.destination()[0, :2].tolist() == [error, UNTOUCHED]
