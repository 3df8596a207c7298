"""What the recorded calls of NPP's convolutions leave out."""

import numpy as np
import pytest
from npp_binding import FUNCTIONS, Array, HostMemory, our_npp
from npp_samples import HEIGHT, UNTOUCHED, WIDTH, Sample, make_sample


def sample_of(name: str) -> Sample:
    return make_sample(FUNCTIONS[name], HostMemory())


def source_of(sample: Sample, dtype: str) -> Array:
    return sample.memory.get(sample.arguments["pSrc"], np.empty((HEIGHT, WIDTH), dtype))


@pytest.mark.parametrize("left_out", range(4))
def test_a_gradient_leaves_out_the_result_whose_pointer_is_null(left_out: int) -> None:
    whole, part = (sample_of("nppiGradientVectorPrewittBorder_8u16s_C1R") for _ in range(2))
    name = ("X", "Y", "Mag", "Angle")[left_out]
    assert whole.run(our_npp()) == 0
    assert part.run(our_npp(), **{f"pDst{name}": None, f"nDst{name}Step": 0}) == 0
    wanted = whole.destination()
    wanted[left_out] = UNTOUCHED
    np.testing.assert_array_equal(part.destination(), wanted)


def test_float_weights_truncate_and_the_anchor_counts_from_the_right() -> None:
    sample = sample_of("nppiFilterRow32f_8u_C1R")
    kernel = sample.memory.put(np.array([0.5, 0, 0.25], "f4"))
    assert sample.run(our_npp(), pKernel=kernel, nMaskSize=3, nAnchor=2, oSizeROI=(20, 5)) == 0
    source = source_of(sample, "u1")
    wanted = np.trunc(0.5 * source[:5, 2:22] + 0.25 * source[:5, :20])
    np.testing.assert_array_equal(sample.destination()[0, :5, :20, 0], wanted)


def test_whole_weights_do_not_overflow() -> None:
    sample = sample_of("nppiFilter_16u_C1R")
    weights = [2**30 - 1, 2**30]
    changes = {"oKernelSize": (2, 1), "oAnchor": (1, 0), "nDivisor": sum(weights)}
    assert sample.run(our_npp(), pKernel=sample.memory.put(np.array(weights, "i4")), **changes) == 0
    source = source_of(sample, "u2").astype("i8")
    wanted = (weights[0] * source[:5, 1:21] + weights[1] * source[:5, :20]) // sum(weights)
    np.testing.assert_array_equal(sample.destination()[0, :5, :20, 0], wanted)


def test_a_window_sum_starts_at_its_anchor() -> None:
    sample = sample_of("nppiSumWindowColumn_8u32f_C1R")
    assert sample.run(our_npp(), nMaskSize=4, nAnchor=0, oSizeROI=(20, 5)) == 0
    source = source_of(sample, "u1").astype("f4")
    wanted = sum(source[i : i + 5, :20] for i in range(4))
    np.testing.assert_array_equal(sample.destination()[0, :5, :20, 0], wanted)


def test_the_low_pass_keeps_a_flat_negative_level() -> None:
    sample = sample_of("nppiFilterLowPassBorder_16s_C1R")
    flat = sample.memory.put(np.full((HEIGHT, WIDTH), -5, "i2"))
    assert sample.run(our_npp(), pSrc=flat, oSrcOffset=(0, 0)) == 0
    assert (sample.destination()[0, :5, :20] == -5).all()


@pytest.mark.parametrize(
    ("name", "width", "height", "repeats"),
    [
        *(("nppiFilterRow_32f_C1R", width, 1, width in (3, 5, 7)) for width in range(2, 10)),
        *(("nppiFilter_32f_C1R", side, side, side in (3, 5)) for side in range(2, 8)),
        ("nppiFilter_32f_C1R", 5, 3, False),
    ],
)
def test_only_small_float_kernels_repeat_the_regions_edge(
    name: str, width: int, height: int, repeats: bool
) -> None:
    sample = sample_of(name)
    last_tap = np.eye(1, width * height, dtype="f4")
    changes = {"nMaskSize": width, "nAnchor": width - 1, "oKernelSize": (width, height)}
    changes |= {"oAnchor": (width - 1, 0), "pKernel": sample.memory.put(last_tap)}
    assert sample.run(our_npp(), oSizeROI=(20, 9), **changes) == 0
    columns = np.arange(20) + width - 1
    wanted = source_of(sample, "f4")[:9, columns.clip(0, 19) if repeats else columns]
    np.testing.assert_array_equal(sample.destination()[0, :9, :20, 0], wanted)


def test_the_bilateral_radius_counts_steps() -> None:
    sample = sample_of("nppiFilterBilateralGaussBorder_32f_C1R")
    whole = {"oSrcSize": (WIDTH, HEIGHT), "oSrcOffset": (0, 0)}
    assert sample.run(our_npp(), nRadius=2, nStepBetweenSrcPixels=3, **whole) == 0
    taps = source_of(sample, "f4")[4:17:3, 4:17:3].astype("f8")
    squares = np.arange(-6, 7, 3) ** 2
    weights = np.exp(-(squares[:, None] + squares) / (2 * 4) - (taps - taps[2, 2]) ** 2 / (2 * 900))
    assert sample.destination()[0, 10, 10, 0] == pytest.approx(np.average(taps, None, weights))
