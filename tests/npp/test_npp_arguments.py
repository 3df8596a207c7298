"""Every exported function, with good arguments and with each of them spoiled in turn."""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pytest
from npp_binding import (
    DEFINITIONS,
    FUNCTIONS,
    TABLE,
    GpuMemory,
    HostMemory,
    dtype_of,
    is_pointer,
    our_npp,
    require_gpu,
)
from npp_samples import Sample, make_sample
from nppgen.declarations import Declaration
from nppgen.table import Family, StreamFrom

INT_MAX = 2**31 - 1
INT_MIN = -(2**31)
STATUS = next(enum.values for enum in DEFINITIONS.enums if enum.name == "NppStatus")
# Labelling takes lists of descriptors and optional results, so label_test.cpp tries it instead.
FAMILIES = [f for header in TABLE.headers for f in header.families if "Marker" not in f.name]
# test_npp_resize.py has the resizes, which cut regions to their images, and the mirror in place.
FAMILIES = [f for f in FAMILIES if not re.search("Resize|Mirror.*IR", f.functions[0].name)]
# segment_test.cpp has the distance transforms and the watershed, whose results are optional.
FAMILIES = [f for f in FAMILIES if not f.name.endswith(("PBA", "Watershed"))]
# test_npp_rank.py has the median's size queries, which answer through an Npp32u*.
FAMILIES = [f for f in FAMILIES if not re.search("Median.*GetBufferSize", f.name)]
SIZE_QUERIES = [family for family in FAMILIES if family.functions[0].size_result]
IMAGE_FAMILIES = [
    family
    for family in FAMILIES
    if family.functions[0].stream is not StreamFrom.NOWHERE and family not in SIZE_QUERIES
]
ALLOCATORS = [family for family in FAMILIES if family.name.endswith("Malloc")]

# A spoiled value, and the statuses that it may give, without their NPP_.
Fault = tuple[Any, str]
FILTER_FAULTS: dict[str, tuple[list[Any], str]] = {
    "oMaskSize": ([(0, 3), (3, -1), (INT_MAX, 3)], "MASK_SIZE_ERROR"),
    "eMaskSize": ([0, 101, 300, -1], "MASK_SIZE_ERROR"),
    "oAnchor": ([(INT_MIN, 0), (0, INT_MAX)], "ANCHOR_ERROR"),
    "oKernelSize": ([(0, 3), (3, -1), (INT_MAX, 3), (300, 300)], "MASK_SIZE_ERROR"),
    "nMaskSize": ([0, -1, INT_MAX], "MASK_SIZE_ERROR"),
    "nAnchor": ([INT_MIN, INT_MAX], "ANCHOR_ERROR"),
    "nDivisor": ([0], "DIVISOR_ERROR"),
    "nRadius": ([0, 65], "MASK_SIZE_ERROR"),
    "nStepBetweenSrcPixels": ([0, 33], "BAD_ARGUMENT_ERROR"),
    "nValSquareSigma": ([0, -1, np.nan], "BAD_ARGUMENT_ERROR"),
    "nPosSquareSigma": ([0, -1, np.nan], "BAD_ARGUMENT_ERROR"),
    "oSrcOffset": ([(-1, 0), (0, 14), (INT_MAX, 0)], "OUT_OFF_RANGE_ERROR"),
    "eBorderType": ([0, 1, 3, 4, 5], "NOT_SUPPORTED_MODE_ERROR"),
}


def each(families: list[Family]) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("family", families, ids=lambda family: family.name)


def pointer_faults(parameter: Declaration, good: Any) -> Iterator[Fault]:
    if not re.fullmatch("pDst(X|Y|Mag|Angle)", parameter.name):  # A gradient may leave these out.
        yield None, "NULL_POINTER_ERROR"
    if isinstance(good, np.ndarray):
        if parameter.type == "const double":
            yield good * np.nan, "COEFFICIENT_ERROR QUADRANGLE_ERROR"
            yield good * 0, "COEFFICIENT_ERROR QUADRANGLE_ERROR"
        return
    if parameter.bounds:
        yield [*good[:-1], None], "NULL_POINTER_ERROR"
    if dtype_of(parameter.type).itemsize > 1:
        yield [*good[:-1], good[-1] + 1] if parameter.bounds else good + 1, "ALIGNMENT_ERROR"


def faults(sample: Sample, parameter: Declaration) -> Iterator[Fault]:
    good = sample.arguments[parameter.name]
    if "Median" in sample.function.name and parameter.name in ("pBuffer", "eBorderType"):
        if parameter.name == "eBorderType":  # It needs no buffer, and can mirror.
            yield from ((border, "NOT_SUPPORTED_MODE_ERROR") for border in (0, 1, 3, 5))
    elif is_pointer(parameter):
        yield from pointer_faults(parameter, good)
    elif parameter.name.endswith("Step"):
        yield from ((step, "STEP_ERROR") for step in (0, 16, -16))
        image = sample.function.parameters[sample.function.parameters.index(parameter) - 1]
        if is_pointer(image) and dtype_of(image.type).itemsize > 1:
            yield good + 1, "NOT_EVEN_STEP_ERROR"
    elif parameter.name in FILTER_FAULTS:
        values, status = FILTER_FAULTS[parameter.name]
        yield from ((value, status) for value in values)
    elif parameter.type == "NppiSize":
        yield from ((size, "SIZE_ERROR") for size in ((-1, 5), (5, INT_MIN), (5, INT_MAX)))
        yield (INT_MAX, 5), "STEP_ERROR"
        yield (0, 5), "SUCCESS SIZE_ERROR"
    elif parameter.type == "NppiRect":
        misses = "WRONG_INTERSECTION_QUAD_WARNING WRONG_INTERSECTION_ROI_WARNING"
        if "CFA" in sample.function.name:
            misses = "SIZE_ERROR OUT_OFF_RANGE_ERROR"
        yield (
            (5, 5, 0, 5),
            "SIZE_ERROR" if parameter.name == "oRect" else f"SUCCESS RECTANGLE_ERROR {misses}",
        )
        yield (5, 5, 5, -1), f"SIZE_ERROR RECTANGLE_ERROR {misses}"
        yield (INT_MIN,) * 4, f"SIZE_ERROR {misses}"
        yield (INT_MAX,) * 4, f"STEP_ERROR WRONG_INTERSECTION_ROI_ERROR {misses}"
    elif parameter.name == "nLevels":
        statuses = "HISTOGRAM_NUMBER_OF_LEVELS_ERROR LUT_NUMBER_OF_LEVELS_ERROR"
        yield from ((count, statuses) for count in (INT_MIN, 1, INT_MAX))
    elif parameter.name in ("eGrid", "eMode"):
        yield from ((value, "BAD_ARGUMENT_ERROR") for value in (-1, 4))
    elif parameter.name == "nBitSize":
        yield from ((bits, "LUT_PALETTE_BITSIZE_ERROR") for bits in (0, 17))
    elif parameter.type == "NppRoundMode":
        yield 3, "ROUND_MODE_NOT_SUPPORTED_ERROR"
    elif parameter.type in ("NppCmpOp", "NppiAlphaOp"):
        yield from ((mode, "NOT_SUPPORTED_MODE_ERROR") for mode in (-1, 13))
    elif parameter.name == "nMax":
        yield from ((number, "SCALE_RANGE_ERROR") for number in (-5, np.nan))
    elif parameter.name == "nCOI":
        yield from ((channel, "COI_ERROR") for channel in (0, 4, INT_MIN))
    elif parameter.name == "eInterpolation":
        yield from ((mode, "INTERPOLATION_ERROR") for mode in (-1, 0, 3, 8, 0x8000002))
    elif parameter.type == "double":
        yield from ((number, "COEFFICIENT_ERROR") for number in (np.nan, np.inf))


@each(IMAGE_FAMILIES)
def test_a_bad_argument_gives_a_status_and_writes_nothing(family: Family) -> None:
    memory = HostMemory()
    for function in family.functions:
        sample = make_sample(function, memory)
        for parameter in function.parameters:
            for value, names in faults(sample, parameter):
                status = sample.run(our_npp(), **{parameter.name: value})
                allowed = [STATUS[f"NPP_{name}"] for name in names.split()]
                assert status in allowed, f"{function.name} with {parameter.name} = {value}"
        assert sample.is_untouched(), function.name


@each([family for family in FAMILIES if family.name.startswith(("nppiGet", "nppGet"))])
def test_a_query_refuses_null_pointers_and_empty_rectangles(family: Family) -> None:
    sample = make_sample(family.functions[0], HostMemory())
    assert sample.run(our_npp()) != -1
    for parameter in sample.function.parameters:
        if is_pointer(parameter):
            assert sample.run(our_npp()) == 0
            assert sample.run(our_npp(), **{parameter.name: None}) < 0
        elif parameter.type == "NppiRect":
            for rect in ((0, 0, 0, 5), (0, 0, 5, -1), (INT_MIN,) * 4):
                assert sample.run(our_npp(), **{parameter.name: rect}) < 0


@each(SIZE_QUERIES)
def test_a_size_query_gives_a_size_of_its_own_width(family: Family) -> None:
    memory = HostMemory()
    for function in family.functions:
        size = function.size_result
        assert size is not None
        sample = make_sample(function, memory)
        answer = np.full(2, -1, "i4" if size.type == "int*" else "i8")
        assert sample.run(our_npp(), **{size.name: answer}) == 0, function.name
        assert answer[0] > 0 and answer[1] == -1, function.name
        assert sample.run(our_npp(), **{size.name: None}) == STATUS["NPP_NULL_POINTER_ERROR"]


@each(ALLOCATORS)
def test_a_bad_allocation_gives_null(family: Family) -> None:
    bad: dict[str, list[Any]] = {
        "nWidthPixels": [0, -1, INT_MAX],
        "nHeightPixels": [0, INT_MIN],
        "pStepBytes": [None],
        "nSize": [0, 2**63, 2**64 - 1],
    }
    for function in family.functions:
        sample = make_sample(function, HostMemory())
        address = sample.run(our_npp())
        assert address is not None, function.name
        our_npp().call(FUNCTIONS["nppiFree"], {"pData": address})
        for name in sample.arguments:
            for value in bad[name]:
                assert sample.run(our_npp(), **{name: value}) is None, (function.name, name, value)


@pytest.mark.parametrize("place", ["host", "gpu"])
@each(IMAGE_FAMILIES)
def test_both_forms_write_the_hosts_bytes(family: Family, place: str) -> None:
    if place == "gpu":
        require_gpu()
    host, memory = HostMemory(), GpuMemory() if place == "gpu" else HostMemory()
    for function in family.functions:
        sample = make_sample(function, memory)
        twin = make_sample(FUNCTIONS[function.name.removesuffix("_Ctx") + "_Ctx"], host)
        assert sample.run(our_npp()) == twin.run(our_npp()) >= 0, function.name
        assert not sample.is_untouched(), function.name
        ours, hosts = sample.destination(), twin.destination()
        both_nan = (ours != ours) & (hosts != hosts)  # A NaN's bits may differ.
        assert ours[~both_nan].tobytes() == hosts[~both_nan].tobytes(), function.name
