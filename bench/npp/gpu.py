"""Memory and a clock on the GPU, through CUDA's driver."""

import ctypes
import statistics
from collections.abc import Callable
from ctypes import byref, c_uint64, c_void_p
from typing import Any

import numpy as np
from numpy.typing import NDArray

ROUNDS = 3
ROUND_MICROSECONDS = 400
MULTIPROCESSORS, MAJOR, MINOR = 16, 75, 76  # Values of CUdevice_attribute.


class Gpu:
    def __init__(self) -> None:
        self._driver = ctypes.CDLL("libcuda.so.1")
        context, self._start, self._stop = c_void_p(), c_void_p(), c_void_p()
        self._call("cuInit", 0)
        self._call("cuDevicePrimaryCtxRetain", byref(context), 0)
        self._call("cuCtxSetCurrent", context)
        self._call("cuEventCreate", byref(self._start), 0)
        self._call("cuEventCreate", byref(self._stop), 0)

    def _call(self, name: str, *arguments: Any) -> None:
        if status := getattr(self._driver, name)(*arguments):
            raise RuntimeError(f"{name} returned {status}")

    def _attribute(self, which: int) -> int:
        value = ctypes.c_int()
        self._call("cuDeviceGetAttribute", byref(value), which, 0)
        return value.value

    def npp_context(self) -> tuple[int | None, ...]:
        count, major, minor = map(self._attribute, (MULTIPROCESSORS, MAJOR, MINOR))
        return (None, 0, count, 2048, 1024, 49152, major, minor)

    def allocate(self, count: int) -> int:
        address = c_uint64()
        self._call("cuMemAlloc_v2", byref(address), c_uint64(count))
        return address.value

    def copy(self, to: int, source: int, count: int) -> None:
        self._call("cuMemcpyAsync", c_uint64(to), c_uint64(source), c_uint64(count), None)

    def clear(self, address: int, count: int) -> None:
        self._call("cuMemsetD8_v2", c_uint64(address), 0, c_uint64(count))

    def upload(self, array: NDArray[Any]) -> int:
        address = self.allocate(array.nbytes)
        self._call("cuMemcpy", *map(c_uint64, (address, array.ctypes.data, array.nbytes)))
        return address

    def download(self, address: int, count: int, dtype: np.dtype[Any]) -> NDArray[Any]:
        array = np.empty(count, dtype)
        self._call("cuMemcpy", *map(c_uint64, (array.ctypes.data, address, array.nbytes)))
        return array

    def _time(self, calls: list[Callable[[], Any]], first: int, count: int) -> float:
        queue = [calls[turn % len(calls)] for turn in range(first, first + count)]
        self._call("cuEventRecord", self._start, None)
        for call in queue:
            call()
        self._call("cuEventRecord", self._stop, None)
        self._call("cuEventSynchronize", self._stop)
        milliseconds = ctypes.c_float()
        self._call("cuEventElapsedTime", byref(milliseconds), self._start, self._stop)
        return 1e3 * milliseconds.value / count

    def microseconds(self, calls: list[Callable[[], Any]]) -> float:
        """Takes the calls in turn, back to back. The first has been made once already."""
        estimate = self._time(calls, 1, 1)
        if estimate > 10 * ROUND_MICROSECONDS:
            return estimate
        count = max(3, round(ROUND_MICROSECONDS / estimate))
        return statistics.median(self._time(calls, 2 + n * count, count) for n in range(ROUNDS))
