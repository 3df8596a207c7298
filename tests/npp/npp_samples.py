"""A valid call of each function of the table. Add a value here for each new parameter name."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from npp_binding import Arguments, Array, HostMemory, Npp, dtype_of
from nppgen.declarations import Declaration
from nppgen.table import Function

WIDTH, HEIGHT = 44, 36
UNTOUCHED = 7

# No edge or tie falls on a pixel's centre, so rounding decides nothing.
_VALUES: dict[str, Any] = {
    "oSizeROI": (WIDTH - 3, HEIGHT - 2),
    "oDstSizeROI": (WIDTH - 3, HEIGHT - 2),
    "oSrcSize": (20, 14),
    "oDstSize": (30, 22),
    "oSrcRectROI": (3, 2, 12, 9),
    "oDstRectROI": (4, 3, 20, 15),
    "nXFactor": 2 / 3,
    "nYFactor": 2 / 3,
    "nXShift": 0.0,
    "nYShift": 0.0,
    "oSrcSizeROI": (20, 18),
    "nTopBorderHeight": 3,
    "nLeftBorderWidth": 5,
    "flip": 2,
    "oSrcROI": (3, 2, 12, 9),
    "oDstROI": (4, 3, 30, 22),
    "aSrcQuad": [[4.2, 3.1], [13.3, 2.4], [12.1, 9.2], [5.5, 8.3]],
    "aDstQuad": [[8.3, 4.1], [40.2, 9.7], [35.5, 33.1], [3.2, 25.4]],
    "aQuad": [[8.3, 4.1], [40.2, 9.7], [35.5, 33.1], [3.2, 25.4]],
    "aBound": [[0, 0], [0, 0]],
    "aCoeffs": [[0.871, 0.313, -1.23], [-0.217, 0.919, 4.57], [0.0103, -0.0081, 1.1]],
    "nAngle": 33.0,
    "nCOI": 2,
    "eFilterType": 0,
    "nLowThreshold": 90,
    "nHighThreshold": 200,
    "nVal": 3,
    "nValSqr": 5,
    "oRect": (1, 0, 2, 2),
    "nScaleFactor": -1,
    "eRoundMode": 0,
    "rndMode": 1,
    "eComparisonOperation": 4,
    "eAlphaOp": 0,
    "hint": 0,
    "nConstant": 70,
    "nAlpha1": 100,
    "nAlpha2": 120,
    "nValue": 3,
    "nLength": WIDTH,
    "nMin": 20,
    "nMax": 110,
    "oSrcOffset": (2, 1),
    "oMaskSize": (3, 2),
    "oAnchor": (1, 1),
    "oKernelSize": (3, 2),
    "nMaskSize": 4,
    "nAnchor": 1,
    "nDivisor": 9,
    "nRadius": 2,
    "nStepBetweenSrcPixels": 1,
    "nValSquareSigma": 900.0,
    "nPosSquareSigma": 4.0,
    "nChannels": 3,
    "eNorm": 1,
    "eMaskSize": 200,
    "eBorderType": 2,
    "nShiftX": 4.2,
    "nShiftY": 14.7,
    "eInterpolation": 2,
    "nWidthPixels": WIDTH,
    "nHeightPixels": HEIGHT,
    "nSize": WIDTH,
    "eGrid": 3,
    "eMode": 0,
    "nAlpha": 200,
    "hStream": None,
    "pData": None,
    "pValues": None,
    # NVIDIA's 16f functions read the compute capability.
    "nppStreamCtx": (None, 0, 1, 2048, 1024, 49152, 9, 0),
}
STEP_OF = {
    "pSrc": "nSrcStep",
    "pSrc1": "nSrc1Step",
    "pSrc2": "nSrc2Step",
    "pDst": "nDstStep",
    "pSrcDst": "nSrcDstStep",
    "pSqr": "nSqrStep",
    "pSrcChroma": "nSrcChromaStep",
    "pDstChroma": "nDstChromaStep",
    "pMask": "nMaskStep",
    "pXMap": "nXMapStep",
    **{f"pDst{part}": f"nDst{part}Step" for part in ("X", "Y", "Mag", "Angle")},
    "pYMap": "nYMapStep",
}
# A list, in the images' memory, for each channel.
_LISTS: dict[str, Any] = {
    "pHist": [UNTOUCHED] * 4,
    "pLevels": [0, 45, 60, 100, 125],
    "pValues": [90, 20, 35, 120, 1],
    "pKernel": [2, -1, 0, 3, 1, 4],
    "pTable": range(10, 58),
    "pTables": range(10, 26),
}
# The first of a run of numbers, one for each channel.
_CONSTANTS = {
    "aConstants": 3,
    "aThresholds": 70,
    "aValues": 100,
    "aThresholdsLT": 50,
    "aValuesLT": 20,
    "aThresholdsGT": 90,
    "aValuesGT": 120,
}
# A number for each channel.
_NUMBERS = {"nLevels": 5, "nLowerLevel": 40, "nUpperLevel": 110, "nBitSize": 4}

_STATISTIC = re.compile(
    r"p(Sum|Mean|StdDev|M(in|ax)(Index)?|Index[XY]|Counts|Norm|Dp|Error|MSE|PSNR|SSIM)"
)


@dataclass
class Sample:
    function: Function
    memory: HostMemory
    arguments: Arguments = field(default_factory=dict)
    outputs: list[tuple[int, Array]] = field(default_factory=list)

    def run(self, npp: Npp, **changes: Any) -> Any:
        return npp.call(self.function, self.arguments | changes)

    def is_untouched(self) -> bool:
        return all((self.memory.get(address, old) == old).all() for address, old in self.outputs)

    def restore(self) -> None:
        for address, old in self.outputs:
            self.memory.overwrite(address, old)

    def destination(self) -> Array:
        """Planes, rows, columns and samples."""
        return np.array([self.memory.get(address, like) for address, like in self.outputs])


def make_sample(
    function: Function,
    memory: HostMemory,
    add_own: Callable[[Sample, Declaration], None] | None = None,
) -> Sample:
    """`add_own` may give a parameter a value before the rules here do."""
    memory.clear()
    if re.match("nppi(Filter|SumWindow|GradientVector|Erode|Dilate|Gray|Morph)", function.name):
        memory.put(np.zeros(4096, "u1"))  # Filters read before their source's pointer.
    sample = Sample(function, memory)
    for parameter in function.parameters:
        if add_own is not None:
            add_own(sample, parameter)
            if parameter.name in sample.arguments:
                continue
        if parameter.name in STEP_OF:
            _add_image(sample, parameter)
        elif parameter.name in _LISTS and parameter.type != "void*":
            _add_lists(sample, parameter)
        elif parameter.name == "pBuffer":
            sample.arguments[parameter.name] = memory.put(np.zeros(256, "u1"))
        elif _STATISTIC.fullmatch(parameter.name):
            numbers = np.full(8, UNTOUCHED, dtype_of(parameter.type))
            sample.arguments[parameter.name] = memory.put(numbers)
            sample.outputs.append((sample.arguments[parameter.name], numbers))
        elif parameter.name == "pDeviceBuffer":
            sample.arguments[parameter.name] = memory.put(np.zeros(1 << 17, "u1"))
        elif parameter.name not in sample.arguments:
            sample.arguments[parameter.name] = _value(parameter)
        elif parameter.bounds:  # A step for each plane.
            step = sample.arguments[parameter.name]
            sample.arguments[parameter.name] = np.full(parameter.bounds, step, "i4")
    return sample


def _value(parameter: Declaration) -> Any:
    if parameter.name == "aValue":
        values = np.arange(11, 19).astype(dtype_of(parameter.type))
        count = 2 if parameter.type.endswith("c") else 1
        return values if parameter.bounds else tuple(values[:count].tolist())
    if parameter.name in ("aLowerBound", "aUpperBound"):
        first = 50 if parameter.name == "aLowerBound" else 90
        return (
            np.arange(first, first + 3, dtype=dtype_of(parameter.type))
            if parameter.bounds
            else first
        )
    if parameter.name in ("aTwist", "aOffsets", "aWeights"):
        return np.array([0.31, 0.52, 0.13, 2.4, 0.23, -0.11, 0.64, 3.3] * 2, "f4")
    if parameter.name == "aDstOrder":
        return np.array([2, 0, 1, 2], "i4")
    if first := _CONSTANTS.get(parameter.name):
        numbers = np.arange(first, first + 4).astype(dtype_of(parameter.type))
        return numbers if parameter.bounds else first
    if number := _NUMBERS.get(parameter.name):
        return np.full(parameter.bounds, number, "i4") if parameter.bounds else number
    if parameter.name in ("hpLevels", "nBufferSize") or parameter.type in (
        "int*",
        "size_t*",
        "NppStreamContext*",
    ):
        return np.zeros(16, "i4")
    value = _VALUES[parameter.name]
    return np.array(value, "f8") if parameter.bounds else value


def _add_lists(sample: Sample, parameter: Declaration) -> None:
    numbers = np.array(_LISTS[parameter.name], dtype_of(parameter.type))
    addresses = [sample.memory.put(numbers) for _ in range(max(parameter.bounds, default=1))]
    if not parameter.type.startswith("const"):
        sample.outputs += [(address, numbers) for address in addresses]
    sample.arguments[parameter.name] = addresses if parameter.bounds else addresses[0]


def samples_in_pixel(function: Function, parameter: Declaration) -> int:
    form = function.form
    assert form is not None
    sides = {"pSrc": form.source, "pDst": form.destination, "pSrcDst": form.source}
    side = sides.get(parameter.name.rstrip("12"))
    return side.layout.channels * (1 + side.type.endswith("c")) if side and side.layout else 1


def _add_image(sample: Sample, parameter: Declaration) -> None:
    is_output = not parameter.type.startswith("const")
    samples = samples_in_pixel(sample.function, parameter)
    addresses = []
    for plane in range(parameter.bounds[0] if parameter.bounds else 1):
        name = "pDst" if is_output and parameter.name != "pSrcDst" else parameter.name
        image = _contents(name, plane, samples).astype(dtype_of(parameter.type))
        if name == "pSrcDst" and image.dtype.kind != "u":
            image[1] *= -1
        addresses.append(sample.memory.put(image))
        if is_output:
            sample.outputs.append((addresses[-1], image))
    sample.arguments[parameter.name] = addresses if parameter.bounds else addresses[0]
    sample.arguments[STEP_OF[parameter.name]] = image.strides[0]


def _contents(name: str, plane: int, samples: int) -> Array:
    noise = np.random.default_rng([plane, *name.encode()]).random((HEIGHT, WIDTH, samples))
    if name == "pDst":
        return np.full_like(noise, UNTOUCHED)
    if name == "pSqr":
        return noise * 1e5
    if name == "pMask":
        return noise > 0.5
    return noise * 20 - 2 if name.endswith("Map") else noise * 90 + 30
