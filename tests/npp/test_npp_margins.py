"""Filters without a border, given an image that has no room around it."""

import re

import numpy as np
import pytest
from npp_binding import FUNCTIONS, GpuMemory, HostMemory, our_npp, require_gpu
from npp_samples import HEIGHT, WIDTH, make_sample

SOURCE = np.random.default_rng(5).integers(0, 256, (HEIGHT, WIDTH), np.uint8)
WHOLE = {"oSrcSize": (WIDTH, HEIGHT), "oSrcOffset": (0, 0), "oSizeROI": (WIDTH, HEIGHT)}
SQUARE = {"oMaskSize": (3, 3), "oAnchor": (1, 1)}
FILTERS = [
    name
    for name in FUNCTIONS
    if re.fullmatch(r"\w+Border(32f)?_8u(32f|16s)?_C1R", name)
    and name.replace("Border", "") in FUNCTIONS
]


@pytest.mark.parametrize("end", ["first", "last"])
def test_what_an_allocation_lacks_repeats_its_edge(end: str) -> None:
    require_gpu()
    images, others = GpuMemory(), GpuMemory()
    address = images.put(SOURCE) + (end == "last") * (images.CAPACITY - SOURCE.nbytes)
    images.overwrite(address, SOURCE)
    rows = np.s_[0, :-3] if end == "first" else np.s_[0, 3:]
    assert FILTERS
    for name in FILTERS:
        results = []
        for form in (name, name.replace("Border", "")):
            sample = make_sample(FUNCTIONS[form], others)
            ones = others.put(np.ones(9, "u1"))
            assert sample.run(our_npp(), pSrc=address, pMask=ones, **WHOLE, **SQUARE) == 0, form
            results.append(sample.destination()[rows])
        np.testing.assert_array_equal(*results, err_msg=name)


@pytest.mark.parametrize("place", ["host", "gpu"])
@pytest.mark.parametrize(
    ("name", "anchor"),
    [
        ("nppiFilterMax_8u_C1R", (1, 1)),
        ("nppiDilate_8u_C1R", (1, 1)),
        ("nppiDilate_8u_C1R", (1, 0)),
    ],
)
def test_packed_images_may_lie_side_by_side(name: str, anchor: tuple[int, int], place: str) -> None:
    if place == "gpu":
        require_gpu()
    sample = make_sample(FUNCTIONS[name], GpuMemory() if place == "gpu" else HostMemory())
    both = np.stack([SOURCE, SOURCE * 0])
    source = sample.memory.put(both)
    images = {"pSrc": source, "pDst": source + SOURCE.nbytes, "oSizeROI": (WIDTH, HEIGHT)}
    mask = {"pMask": sample.memory.put(np.ones(9, "u1")), "oMaskSize": (3, 3), "oAnchor": anchor}
    assert sample.run(our_npp(), **images, **mask) == 0
    wanted = np.lib.stride_tricks.sliding_window_view(SOURCE, (3, 3)).max(axis=(2, 3))
    result = sample.memory.get(source, both)[1, anchor[1] :, 1:-1]
    np.testing.assert_array_equal(result[: HEIGHT - 2], wanted)
