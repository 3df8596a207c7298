"""Calls any function of the table through ctypes, with its arguments given by name."""

import ctypes
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pytest
from npp_places import ours
from nppgen.declarations import Declaration
from nppgen.definitions import load_definitions
from nppgen.table import Function, load_table
from numpy.typing import NDArray

TABLE = load_table()
DEFINITIONS = load_definitions()
FUNCTIONS = {function.name: function for function in TABLE.functions}
LIBRARY_OF = {f.name: header.library for header in TABLE.headers for f in header.functions}

Array = NDArray[Any]
Arguments = dict[str, Any]

_C_TYPES = {
    "void": None,
    "int": ctypes.c_int,
    "NppStatus": ctypes.c_int,
    "unsigned int": ctypes.c_uint,
    "size_t": ctypes.c_size_t,
    "double": ctypes.c_double,
    "cudaStream_t": ctypes.c_void_p,
}


def dtype_of(npp_type: str) -> np.dtype[Any]:
    """`Npp16s` and `const Npp16sc*` both give int16."""
    if npp_type in ("int*", "NppiPoint*"):
        return np.dtype("i4")
    name = npp_type.removeprefix("const ").removeprefix("Npp").split("*")[0].removesuffix("c")
    return np.dtype(f"{name[-1].replace('s', 'i')}{int(name[:-1]) // 8}")


def is_pointer(parameter: Declaration) -> bool:
    return "*" in parameter.type or bool(parameter.bounds)


@cache
def _c_type(name: str) -> Any:
    if "*" in name:
        return ctypes.c_void_p
    name = name.removeprefix("const ")
    if name in _C_TYPES:
        return _C_TYPES[name]
    if any(enum.name == name for enum in DEFINITIONS.enums):
        return ctypes.c_int
    if name in DEFINITIONS.scalars:
        return np.ctypeslib.as_ctypes_type(dtype_of(name))
    if any(enum.name == name for enum in DEFINITIONS.enums):
        return ctypes.c_int
    struct = next(struct for struct in DEFINITIONS.structs if struct.name == name)
    fields = [(field.name, _c_type(field.type)) for field in struct.fields]
    return type(name, (ctypes.Structure,), {"_fields_": fields})


def _convert(parameter: Declaration, value: Any) -> Any:
    """A pointer is an address, None, an array on the host, or a list of planes' addresses."""
    if not is_pointer(parameter):
        return _c_type(parameter.type)(*value if isinstance(value, tuple) else [value])
    if isinstance(value, list):
        return (ctypes.c_void_p * len(value))(*value)
    return ctypes.c_void_p(value.ctypes.data if isinstance(value, np.ndarray) else value)


class Npp:
    """One folder of libraries. A process can load only one, since the sonames are the same."""

    def __init__(self, folder: Path) -> None:
        self._libraries = {
            name: ctypes.CDLL(str(folder / f"lib{name}.so.{TABLE.version[0]}"))
            for name in TABLE.libraries
        }

    def call(self, function: Function, arguments: Arguments) -> Any:
        return self.bind(function, arguments)()

    def bind(self, function: Function, arguments: Arguments) -> Callable[[], Any]:
        """The arrays among the arguments must outlive the result."""
        symbol = getattr(self._libraries[LIBRARY_OF[function.name]], function.name)
        symbol.restype = _c_type(function.returns)
        values = [_convert(each, arguments[each.name]) for each in function.parameters]
        return partial(symbol, *values)


@cache
def our_npp() -> Npp:
    return Npp(ours("lib"))


def require_gpu() -> None:
    if our_npp().call(FUNCTIONS["nppGetGpuNumSMs"], {}) == 0:
        pytest.skip("there is no GPU, or this build has no CUDA code")


class HostMemory:
    """Holds the images of one call at a time."""

    CAPACITY = 4 << 20

    def __init__(self) -> None:
        self._start = self._allocate()
        self._used = 0

    def _allocate(self) -> int:
        self._bytes = np.zeros(self.CAPACITY + 512, "u1")
        return self._bytes.ctypes.data + -self._bytes.ctypes.data % 512

    def _copy(self, to: int, source: int, count: int) -> None:
        ctypes.memmove(to, source, count)

    def clear(self) -> None:
        self._used = 0

    def put(self, array: Array) -> int:
        address = self._start + self._used
        self._used += (array.nbytes + 511) // 512 * 512
        assert self._used <= self.CAPACITY
        self.overwrite(address, array)
        return address

    def overwrite(self, address: int, array: Array) -> None:
        self._copy(address, array.ctypes.data, array.nbytes)

    def get(self, address: int, like: Array) -> Array:
        array = np.empty_like(like)
        self._copy(array.ctypes.data, address, array.nbytes)
        return array


class GpuMemory(HostMemory):
    def _allocate(self) -> int:
        self._driver = ctypes.CDLL("libcuda.so.1")
        context, address = ctypes.c_void_p(), ctypes.c_uint64()
        self._call("cuInit", 0)
        self._call("cuDevicePrimaryCtxRetain", ctypes.byref(context), 0)
        self._call("cuCtxSetCurrent", context)
        self._call("cuMemAlloc_v2", ctypes.byref(address), ctypes.c_size_t(self.CAPACITY))
        return address.value

    def _copy(self, to: int, source: int, count: int) -> None:
        self._call("cuMemcpy", *map(ctypes.c_uint64, (to, source, count)))

    def _call(self, name: str, *arguments: Any) -> None:
        status = getattr(self._driver, name)(*arguments)
        assert status == 0, f"{name} returned {status}"
