"""A typical call of each function of the table on large images: the tests' sample, enlarged."""

import math
import re
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from gpu import Gpu
from npp_binding import Arguments, GpuMemory, dtype_of
from npp_samples import STEP_OF, make_sample, samples_in_pixel
from nppgen.declarations import Declaration
from nppgen.table import Function
from numpy.typing import NDArray

MARGIN_ROWS = 8  # Filters without a border read around their region.
ROTATION_BYTES = 200 << 20  # Four times an H100's cache.
MAX_FRAMES = 16
ANGLE = math.radians(10)
HISTOGRAM: dict[str, Any] = {
    "nLevels": 65,
    "nLowerLevel": 0,
    "nUpperLevel": 256,
    "pLevels": range(0, 257, 4),
    "pHist": [0] * 64,
}


@dataclass(frozen=True)
class Plane:
    """One image, or one plane of it."""

    parameter: Declaration
    dtype: np.dtype[Any]
    samples: int
    share: float  # Of its bytes, the part that a call reads or writes.

    @property
    def is_input(self) -> bool:
        return self.parameter.type.startswith("const") or self.parameter.name == "pSrcDst"

    @property
    def is_output(self) -> bool:
        return not self.parameter.type.startswith("const")


def planes_of(function: Function) -> list[Plane]:
    planes = []
    for parameter in function.parameters:
        if parameter.name not in STEP_OF or not _has(function, STEP_OF[parameter.name]):
            continue
        count = parameter.bounds[0] if parameter.bounds else 1
        dtype, samples = dtype_of(parameter.type), samples_in_pixel(function, parameter)
        planes += [
            Plane(parameter, dtype, samples, _share(function, parameter, n)) for n in range(count)
        ]
    return planes


def _has(function: Function, name: str) -> bool:
    return any(parameter.name == name for parameter in function.parameters)


def _share(function: Function, parameter: Declaration, plane: int) -> float:
    is_source = parameter.type.startswith("const")
    if "Resize" in function.name:
        return 1 if is_source else 4 / 9
    if plane == 0 and "Chroma" not in parameter.name:
        return 1
    space = function.name.split("_")[0].split("To")[0 if is_source else -1]
    chroma = 0.5 if re.search("420|411|NV12|NV21", space) else 1 if "422" in space else None
    return 1 if chroma is None else chroma / 2 if parameter.bounds == (3,) else chroma


class Workload:
    def __init__(self, gpu: Gpu, width: int, height: int) -> None:
        self.gpu, self.width, self.height = gpu, width, height
        self._small = GpuMemory()
        self._scratch = gpu.allocate(64 * width * height + (16 << 20))
        # The largest frames hold three images of four doubles a pixel, and there are two or more.
        self._arena = gpu.allocate(ROTATION_BYTES * 5 + 6 * self._room(32))
        self._original = cache(self._upload)

    def step(self, plane: Plane) -> int:
        return self.width * plane.samples * plane.dtype.itemsize

    def _room(self, pixel_bytes: int) -> int:
        return (self.width * pixel_bytes * (self.height + 2 * MARGIN_ROWS) + 511) // 512 * 512

    def bytes_moved(self, function: Function) -> int:
        if function.name.startswith("npps"):  # In place, with no step.
            return (
                2
                * self.width
                * self.height
                * dtype_of(f"Npp{function.name.split('_')[1]}").itemsize
            )
        passes = [
            (each.is_input + each.is_output) * each.share * self.step(each)
            for each in planes_of(function)
        ]
        return round(sum(passes) * self.height)

    def copies(self, count: int) -> list[tuple[int, int, int]]:
        """Destinations, sources and lengths of copies that move `count` bytes each."""
        half = (count // 2 + 511) // 512 * 512
        starts = [self._arena + 2 * half * turn for turn in range(_frame_count(count))]
        return [(start + half, start, count // 2) for start in starts]

    def frames(self, function: Function) -> list[tuple[Arguments, list[int]]]:
        """Sets of arguments that share no image, each with the addresses of its planes."""
        common = make_sample(function, self._small).arguments
        common |= {name: value for name, value in self._large(function).items() if name in common}
        planes, free = planes_of(function), self._arena
        frames: list[tuple[Arguments, list[int]]] = []
        for _ in range(_frame_count(self.bytes_moved(function))):
            arguments, addresses = dict(common), []
            for plane in planes:
                name, step = plane.parameter.name, self.step(plane)
                room = self._room(plane.samples * plane.dtype.itemsize)
                if plane.is_input:
                    original = self._original(_content(name), plane.dtype, plane.samples)
                    self.gpu.copy(free, original, step * (self.height + 2 * MARGIN_ROWS))
                elif not frames:
                    self.gpu.clear(free, room)
                addresses.append(free + MARGIN_ROWS * step)
                free += room
                bounds = plane.parameter.bounds
                arguments[name] = addresses[-bounds[0] :] if bounds else addresses[-1]
                steps = common[STEP_OF[name]]
                arguments[STEP_OF[name]] = np.full_like(steps, step) if np.ndim(steps) else step
            frames.append((arguments, addresses))
        return frames

    def _large(self, function: Function) -> Arguments:
        width, height = size = self.width, self.height
        smaller = (width * 2 // 3, height * 2 // 3) if "Resize" in function.name else size
        inner = (width - 8, height - 8)
        cos, sin = math.cos(ANGLE), math.sin(ANGLE)
        matrix = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
        centre = np.array([width / 2, height / 2, 1])
        matrix[:2, 2] = (centre - matrix @ centre)[:2]
        corners = np.array([[0, 0], [width - 1, 0], [width - 1, height - 1], [0, height - 1]], "f8")
        values: Arguments = {
            "nppStreamCtx": self.gpu.npp_context(),
            "oSizeROI": inner if "RectStdDev" in function.name else size,
            "oSrcSizeROI": inner if "Border" in function.name else size,
            "oSrcOffset": (0, 0),
            "oDstSize": smaller,
            "nLength": width * height,
            "aSrcQuad": corners,
            "aDstQuad": (corners - centre[:2]) @ matrix[:2, :2].T * 0.7 + centre[:2],
            "aCoeffs": matrix,
            "nAngle": math.degrees(ANGLE),
            "nShiftX": matrix[0, 2],
            "nShiftY": matrix[1, 2],
            "nScaleFactor": 1,
            "flip": 1,
            "nMaskSize": 5,
            "nAnchor": 2,
            "oAnchor": (2, 2),
            "nDivisor": 64,
        }
        values |= dict.fromkeys(("oSrcSize", "oDstSizeROI"), size)
        values |= dict.fromkeys(("oSrcROI", "oSrcRectROI"), (0, 0, *size))
        values |= dict.fromkeys(("oDstROI", "oDstRectROI"), (0, 0, *smaller))
        values |= dict.fromkeys(("oMaskSize", "oKernelSize"), (5, 5))
        values |= dict.fromkeys(("pBuffer", "pDeviceBuffer", "pDeviceMemoryBuffer"), self._scratch)
        if function.name.startswith("npps"):
            values["pSrcDst"] = self._scratch
        if function.name.startswith("nppiIntegral") or "SqrIntegral" in function.name:
            values["oSizeROI"] = (width - 1, height - 1)
        for parameter in function.parameters:
            if parameter.name == "pKernel":
                weights = np.arange(25) * 7 % 5 + 1
                dtype = dtype_of(parameter.type)
                scaled = weights / 75 if dtype.kind == "f" else weights
                values["pKernel"] = self._small.put(scaled.astype(dtype))
            elif parameter.name in HISTOGRAM and "Histogram" in function.name:
                values[parameter.name] = self._for_each_channel(parameter)
            elif parameter.name == "pMask" and not _has(function, "nMaskStep"):
                values["pMask"] = self._small.put(np.ones(25, dtype_of(parameter.type)))
        return values

    def _for_each_channel(self, parameter: Declaration) -> Any:
        value, count = HISTOGRAM[parameter.name], max(parameter.bounds, default=1)
        if "*" not in parameter.type:
            return np.full(count, value, "i4") if parameter.bounds else value
        lists = [self._small.put(np.array(value, dtype_of(parameter.type))) for _ in range(count)]
        return lists if parameter.bounds else lists[0]

    def _upload(self, content: str, dtype: np.dtype[Any], samples: int) -> int:
        rows, columns = self.height + 2 * MARGIN_ROWS, self.width
        if content.endswith("Map"):
            y, x = np.ogrid[-MARGIN_ROWS : rows - MARGIN_ROWS, :columns]
            ripple = x + 3 * np.sin(y / 40) if content == "pXMap" else y + 3 * np.sin(x / 40)
            return self.gpu.upload(ripple.astype(dtype))
        tile = _blurred_noise(seed=content == "pSrc2", samples=samples)
        tile = (tile > 128 if content == "pMask" else tile / (1 + (dtype == "i1"))).astype(dtype)
        tiled = np.tile(tile, (rows // tile.shape[0] + 1, columns // tile.shape[1] + 1, 1))
        return self.gpu.upload(np.ascontiguousarray(tiled[:rows, :columns]))


def _frame_count(bytes_moved: int) -> int:
    return min(ROTATION_BYTES // max(bytes_moved, 1) + 2, MAX_FRAMES)


def _content(parameter: str) -> str:
    return parameter if parameter in ("pSrc2", "pMask", "pXMap", "pYMap") else "pSrc"


@cache
def _blurred_noise(seed: int, samples: int) -> NDArray[Any]:
    """From 1 to 255."""
    tile = np.random.default_rng(int(seed)).random((251, 257, samples))
    for axis in (0, 1) * 3:
        tile = np.sum([np.roll(tile, shift, axis) for shift in range(5)], axis=0)
    return np.asarray(np.interp(tile, (tile.min(), tile.max()), (1, 255)))
