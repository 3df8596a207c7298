"""Valid calls of the families that take batches, optional images or sources that are not const."""

import re
from typing import Any

import numpy as np
from npp_binding import Array, HostMemory, dtype_of
from npp_samples import HEIGHT, UNTOUCHED, WIDTH, Sample, make_sample
from nppgen.declarations import Declaration
from nppgen.table import Function

OTHER_FAMILIES = re.compile("Marker|Batch|PBA|Watershed|ResizeRect")
BATCH_SIZE = 2
LARGEST_LABEL = 5

_SIZE = (WIDTH - 3, HEIGHT - 2)
_REGIONS = ((3, 2, 12, 9), (4, 3, 20, 15))
_DESCRIPTOR = np.dtype("u8, i4, 2i4", align=True)
_VALUES: dict[str, Any] = {
    **dict.fromkeys(("oMaxSizeROI", "oSmallestSrcSize", "oSmallestDstSize"), _SIZE),
    **dict.fromkeys(("nPerImageBufferSize", "nLargestPerImageBufferSize"), 256),
    **dict.fromkeys(("pContoursDirectionImage", "pAntialiasingDeviceBuffer"), None),
    "nContoursDirectionImageStep": 0,
    "nBatchSize": BATCH_SIZE,
    "nMaxWidth": WIDTH,
    "nMaxHeight": HEIGHT,
    "nStartingNumber": _SIZE[0] * _SIZE[1],
    "nMaxMarkerLabelID": LARGEST_LABEL,
    "nMinSiteValue": 0,
    "nMaxSiteValue": 0,
    "eSegmentBoundaryType": 3,
}
_SOURCES = re.compile("pSrc|pCompressedMarkerLabels")
_SINGLES = re.compile("pMarkerLabels|pContoursImage|pDstTransform")
_PAIRS = re.compile("pDst(Voronoi(Indices)?|(Relative|Absolute)Offsets)")


def make_any_sample(function: Function, memory: HostMemory) -> Sample:
    if OTHER_FAMILIES.search(function.name):
        return make_sample(function, memory, _add_own)
    return make_sample(function, memory)


def _add_own(sample: Sample, parameter: Declaration) -> None:
    name = parameter.name
    if name in _VALUES:
        sample.arguments[name] = _VALUES[name]
    elif name in ("hpBufferSize", "pDstRect") or name.endswith("Host"):
        sample.arguments[name] = np.zeros(16, "i4")
    elif any(names.fullmatch(name) for names in (_SOURCES, _SINGLES, _PAIRS)):
        _add_image(sample, parameter)
    elif "Batch" in name:
        sample.arguments[name] = sample.memory.put(_batch_list(sample, name))
    elif name.endswith(("List", "Dev", "MemoryBuffer")):
        sample.arguments[name] = _put(sample, np.full(256, UNTOUCHED, "u4"), is_output=True)


def _put(sample: Sample, array: Array, is_output: bool) -> int:
    address = sample.memory.put(array)
    if is_output:
        sample.outputs.append((address, array))
    return address


def _labels(npp_type: str, samples: int) -> Array:
    numbers = np.random.default_rng(4).integers(0, LARGEST_LABEL + 1, (HEIGHT, WIDTH, samples))
    return numbers.astype(dtype_of(npp_type))


def _add_image(sample: Sample, parameter: Declaration) -> None:
    image = _labels(parameter.type, 2 if _PAIRS.fullmatch(parameter.name) else 1)
    parameters = sample.function.parameters
    step = parameters[parameters.index(parameter) + 1]
    sample.arguments[parameter.name] = _put(sample, image, not _SOURCES.fullmatch(parameter.name))
    sample.arguments[step.name] = image.strides[0]


def _batch_list(sample: Sample, name: str) -> Array:
    form = sample.function.form
    assert form is not None

    def put_image(is_output: bool) -> tuple[int, int]:
        side = form.destination if is_output else form.source
        assert side.layout is not None
        image = _labels(f"Npp{side.type}", side.layout.channels)
        return _put(sample, image, is_output), image.strides[0]

    if name == "pBatchROI":
        return np.array([_REGIONS] * BATCH_SIZE, "i4")
    if name == "pBatchList":
        return np.array([(*put_image(False), *put_image(True)) for _ in range(BATCH_SIZE)], "u8")
    return np.array([(*put_image("Dst" in name), _SIZE) for _ in range(BATCH_SIZE)], _DESCRIPTOR)
