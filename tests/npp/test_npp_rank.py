"""What the recorded calls of NPP's rank filters and morphology leave out."""

import re

import numpy as np
import pytest
from npp_binding import FUNCTIONS, Array, HostMemory, our_npp
from npp_samples import HEIGHT, WIDTH, make_sample
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_array_equal
from scipy import ndimage

SOURCE = np.random.default_rng(7).integers(0, 256, (HEIGHT, WIDTH), np.uint8)
WHOLE = {"oSrcSize": (WIDTH, HEIGHT), "oSrcOffset": (0, 0), "oSizeROI": (WIDTH, HEIGHT)}
CROSS = ndimage.generate_binary_structure(2, 1)


def result_of(name: str, mask: Array | None = None, **changes: object) -> Array:
    sample = make_sample(FUNCTIONS[name], HostMemory())
    arguments: dict[str, object] = {**WHOLE, "oMaskSize": (3, 3), "oAnchor": (1, 1), **changes}
    left, top = np.array(arguments["oSrcOffset"]).tolist()
    arguments["pSrc"] = sample.memory.put(SOURCE) + top * WIDTH + left
    if mask is not None:
        arguments["pMask"] = sample.memory.put(mask)
    assert sample.run(our_npp(), **arguments) == 0
    return sample.destination()[0, :, :, 0]


def test_the_gradient_is_the_dilation_less_the_erosion() -> None:
    wanted = ndimage.morphological_gradient(SOURCE, footprint=CROSS, mode="nearest")
    assert_array_equal(result_of("nppiMorphGradientBorder_8u_C1R", CROSS.astype("u1")), wanted)


@pytest.mark.parametrize(("border", "mode"), [(2, "nearest"), (4, "mirror")])
def test_a_median_needs_no_buffer_and_reads_the_image_around_its_region(
    border: int, mode: str
) -> None:
    region = {"oSrcOffset": (30, 1), "oSizeROI": (14, 20), "oMaskSize": (6, 5), "oAnchor": (3, 2)}
    result = result_of(
        "nppiFilterMedianBorder_8u_C1R", None, pBuffer=None, eBorderType=border, **region
    )
    lower, upper = (ndimage.rank_filter(SOURCE, rank, (5, 6), mode=mode) for rank in (14, 15))
    wanted = (lower.astype(int) + upper) // 2
    assert_array_equal(result[:20, :14], wanted[1:21, 30:])


@pytest.mark.parametrize(
    ("mask", "anchor", "columns", "rows"),
    [
        ((5, 5), (2, 2), (3, 27), (2, 15)),  # With a centred anchor, all that the masks cover.
        ((5, 1), (2, 0), (3, 27), (4, 13)),
        ((3, 7), (1, 3), (4, 26), (1, 16)),
        ((5, 5), (0, 0), (5, 25), (4, 13)),
        ((3, 7), (1, 4), (4, 26), (2, 15)),
        ((5, 3), (1, 2), (4, 26), (2, 12)),
    ],
)
def test_dilation_without_border_repeats_the_ends_of_npps_margins(
    mask: tuple[int, int], anchor: tuple[int, int], columns: tuple[int, int], rows: tuple[int, int]
) -> None:
    region = {"oSrcOffset": (5, 4), "oSizeROI": (20, 9), "oMaskSize": mask, "oAnchor": anchor}
    result = result_of("nppiDilate_8u_C1R", np.ones(mask, "u1"), **region)
    xs = (np.arange(20 + mask[0] - 1) + 5 - anchor[0]).clip(columns[0], columns[1] - 1)
    ys = (np.arange(9 + mask[1] - 1) + 4 - anchor[1]).clip(rows[0], rows[1] - 1)
    wanted = sliding_window_view(SOURCE[np.ix_(ys, xs)], mask[::-1]).max(axis=(2, 3))
    assert_array_equal(result[:9, :20], wanted)


def test_the_second_step_of_a_top_hat_sees_only_the_region() -> None:
    region = {"oSrcOffset": (30, 4), "oSizeROI": (20, 9)}  # It ends past the image's right edge.
    result = result_of("nppiMorphTopHatBorder_8u_C1R", CROSS.astype("u1"), **region)
    extended = np.pad(SOURCE, ((0, 0), (0, 6)), "edge")
    eroded = ndimage.grey_erosion(extended, footprint=CROSS, mode="nearest")[4:13, 30:]
    opened = ndimage.grey_dilation(eroded, footprint=CROSS, mode="nearest")
    assert_array_equal(result[:9, :20], extended[4:13, 30:] - opened)


@pytest.mark.parametrize("name", ["nppiGrayErodeBorder_8u_C1R", "nppiGrayDilateBorder_8u_C1R"])
@pytest.mark.parametrize("height", [-100, 5, 2**31 - 1, -(2**31)])
def test_gray_morphology_adds_its_mask_and_saturates(name: str, height: int) -> None:
    result = result_of(name, np.array([height], "i4"), oMaskSize=(1, 1), oAnchor=(0, 0))
    assert_array_equal(result, (SOURCE.astype("i8") + height).clip(0, 255))


@pytest.mark.parametrize(
    "name", [name for name in FUNCTIONS if re.match(r"nppiFilterMedian\w*Size_8u_C1R", name)]
)
def test_the_medians_size_query_writes_four_bytes(name: str) -> None:
    sample = make_sample(FUNCTIONS[name], HostMemory())
    answer = np.full(2, -1, "i4")
    assert sample.run(our_npp(), nBufferSize=answer) == 0
    assert answer[0] > 0 and answer[1] == -1
    assert sample.run(our_npp(), nBufferSize=None) < 0
