"""Times the headline operations beside Intel IPP, on one thread, and prints a table.

Intel's `ipp` package on PyPI has the libraries. IPP's set-up and work buffers are not timed.
"""

import argparse
import ctypes
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from python_peers import SIZES, Inputs, check, microseconds

import pixact as px

# Values of IPP's enumerations.
U8, FORWARD, REPLICATE, CONSTANT, NORM_INF = 1, 0, 1, 6, 0
MATRIX = np.array([[0.98, 0.17, -40], [-0.17, 0.98, 90], [1e-5, 2e-5, 1]])


class Pair(ctypes.Structure):
    _fields_ = [("x", ctypes.c_int), ("y", ctypes.c_int)]


class Rect(ctypes.Structure):
    _fields_ = [("corner", Pair), ("size", Pair)]


@dataclass(frozen=True)
class Job:
    ours: Callable[[], Any]
    theirs: Callable[[], Any]
    their_result: Any


def at(array: Any) -> ctypes.c_void_p:
    """The pointer keeps the array alive."""
    pointer: ctypes.c_void_p = array.ctypes.data_as(ctypes.c_void_p)
    return pointer


def image(array: Any) -> tuple[ctypes.c_void_p, int]:
    return at(array), array.strides[0]


def size_of(array: Any) -> Pair:
    return Pair(array.shape[1], array.shape[0])


class Jobs:
    def __init__(self, folder: Path, x: Inputs) -> None:
        names = ("core", "s", "i", "cc", "cv")
        self._libraries = [
            ctypes.CDLL(str(next(folder.glob(f"libipp{n}.so*"))), ctypes.RTLD_GLOBAL) for n in names
        ]
        self._work = at(np.zeros(32 * x.grey.size + (1 << 20), "u1"))
        self._x, self._size = x, size_of(x.grey)

    def _ipp(self, name: str, *arguments: Any) -> None:
        library = next(each for each in self._libraries if hasattr(each, f"ippi{name}"))
        if (status := getattr(library, f"ippi{name}")(*arguments)) < 0:
            raise SystemExit(f"ippi{name} returned {status}")

    def _job(self, ours: Callable[..., Any], source: Any, name: str, *rest: Any) -> Job:
        """For IPP's usual order: the source, the destination, and then the rest."""
        mine = ours(source)
        theirs = np.zeros_like(mine)
        call = partial(self._ipp, name, *image(source), *image(theirs), *rest)
        return Job(partial(ours, source, out=mine), call, theirs)

    def warp(self, source: Any, channels: int) -> Job:
        spec, size, fill = at(np.zeros(4 << 20, "u1")), self._size, at(np.zeros(4))
        setting = (U8, at(MATRIX), FORWARD, channels, CONSTANT, fill, 0, spec)
        self._ipp("WarpPerspectiveLinearInit", size, Rect(Pair(), size), size, *setting)
        ours = partial(px.warp_perspective, matrix=MATRIX)
        name = f"WarpPerspectiveLinear_8u_C{channels}R"
        return self._job(ours, source, name, Pair(), size, spec, self._work)

    def resize(self) -> Job:
        spec, size = at(np.zeros(4 << 20, "u1")), Pair(self._size.x * 2 // 3, self._size.y * 2 // 3)
        self._ipp("ResizeLinearInit_8u", self._size, size, spec)
        ours = partial(px.resize, shape=(size.y, size.x), antialias=False)
        rest = (Pair(), size, REPLICATE, None, spec, self._work)
        return self._job(ours, self._x.rgb, "ResizeLinear_8u_C3R", *rest)

    def window(self, ours: Callable[..., Any], name: str, side: int, fill: Any = 0) -> Job:
        rest = (self._size, Pair(side, side), REPLICATE, fill, self._work)
        ours = partial(ours, window=side, border="replicate")
        return self._job(ours, self._x.grey, f"Filter{name}Border_8u_C1R", *rest)

    def gauss(self, side: int, sigma: float) -> Job:
        spec = at(np.zeros(1 << 20, "u1"))
        setting = (side, ctypes.c_float(sigma), REPLICATE, U8, 1, spec, self._work)
        self._ipp("FilterGaussianInit", self._size, *setting)
        ours = partial(px.gaussian_filter, sigma=sigma, extent=side, border="replicate")
        rest = (self._size, 0, spec, self._work)
        return self._job(ours, self._x.grey, "FilterGaussianBorder_8u_C1R", *rest)

    def histogram(self) -> Job:
        spec, counts = at(np.zeros(1 << 20, "u1")), np.zeros(256, "u4")
        levels = (np.array([0], "f4"), np.array([256], "f4"), np.array([257], "i4"))
        self._ipp("HistogramUniformInit", U8, *map(at, levels), 1, spec)
        rest = (*image(self._x.grey), self._size, at(counts), spec, self._work)
        return Job(
            partial(px.histogram, self._x.grey),
            partial(self._ipp, "Histogram_8u_C1R", *rest),
            counts,
        )

    def norm(self) -> Job:
        x, norm = self._x, np.zeros(())
        rest = (*image(x.grey), *image(x.other), self._size, at(norm))
        return Job(
            partial(px.norm_diff, x.grey, x.other, "l2"),
            partial(self._ipp, "NormDiff_L2_8u_C1R", *rest),
            norm,
        )

    def label(self) -> Job:
        mask, count = self._x.mask * 255, np.zeros((), "i4")
        labels = np.zeros(mask.shape, "i4")
        rest = (self._size, 1, 2**31 - 2, NORM_INF, at(count), self._work)
        theirs = partial(self._ipp, "LabelMarkers_8u32s_C1R", *image(mask), *image(labels), *rest)
        mine = px.label(mask)[0]
        return Job(lambda: px.label(mask, out=(mine, None)).count, theirs, count)

    def all(self) -> dict[str, Job]:
        x, size, work = self._x, self._size, self._work
        return {
            "perspective u8x1 linear": self.warp(x.grey, 1),
            "perspective u8x3 linear": self.warp(x.rgb, 3),
            "resize u8x3 linear, to 2/3": self.resize(),
            "RGB to grey": self._job(px.to_grey, x.rgb, "RGBToGray_8u_C3C1R", size),
            "box 5": self.window(px.box_filter, "Box", 5, None),
            "box 15": self.window(px.box_filter, "Box", 15, None),
            "Gauss 5": self.gauss(5, 1),
            "Gauss 15": self.gauss(15, 2.5),
            "median 3": self.window(px.median_filter, "Median", 3),
            "median 5": self.window(px.median_filter, "Median", 5),
            "dilate 3": self.window(px.maximum_filter, "Max", 3),
            "dilate 15": self.window(px.maximum_filter, "Max", 15),
            "distance": self._job(
                px.distance_transform, x.mask, "TrueDistanceTransform_8u32f_C1R", size, work
            ),
            "integral": self._job(px.integral, x.grey, "Integral_8u32s_C1R", size, 0),
            "histogram": self.histogram(),
            "L2 of a difference": self.norm(),
            "label": self.label(),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the one that holds libippi.so")
    parser.add_argument("--seconds", type=float, default=0.2, help="to spend on each figure")
    options = parser.parse_args()
    px.set_thread_count(1)
    print(f"{px.simd_target()}, 1 thread; microseconds.\n")
    print("| Operation | Size | pixact | IPP | Speed-up |\n| --- | --- | ---: | ---: | ---: |")
    for size, shape in SIZES.items():
        for name, job in Jobs(options.folder, Inputs(shape, np.asarray)).all().items():
            job.theirs()
            check(f"{name} by IPP", job.their_result, job.ours())
            ours, theirs = (
                microseconds(call, lambda: None, options.seconds) for call in (job.ours, job.theirs)
            )
            print(
                f"| {name} | {size} | {ours:.0f} | {theirs:.0f} | {theirs / ours:.1f} |", flush=True
            )


if __name__ == "__main__":
    main()
