"""What the extension module needs to know about each array library.

No library is imported here: one that has made an array is already loaded.
"""

import sys
from collections.abc import Sequence
from types import ModuleType
from typing import Any, NoReturn

import numpy as np

HOST = -1
"""In place of a GPU's index."""
DLPACK_CUDA, DLPACK_CUDA_MANAGED = 2, 13
DLPACK_UNORDERED, DLPACK_DEFAULT_STREAM = -1, 1


class Library:
    """NumPy, and the base for libraries that resemble it."""

    def __init__(self, module: ModuleType) -> None:
        self.module = module

    def export(self, array: Any, writable: bool) -> Any:
        """A NumPy array or DLPack capsule, whose memory may be used in the order of `stream`."""
        if hasattr(array, "filled") and hasattr(array, "mask"):
            raise TypeError("its mask would be ignored; pass array.filled(value) or array.data")
        return np.asarray(array)

    def stream(self, gpu: int) -> int | None:
        """The current stream; None to work on the default stream and wait for it."""
        return None

    def empty(self, shape: tuple[int, ...], dtype: str, gpu: int) -> Any:
        """Memory for a result. NumPy's is made by the extension module itself."""
        raise NotImplementedError

    def adopt(self, result: Any, channels_first: bool) -> Any:
        """What the caller gets for the memory from `empty`, which has its channels last."""
        return self.module.moveaxis(result, -1, -3) if channels_first else result

    def pack(self, array: Any, channels_first: bool) -> Any:
        """A copy in C order, with the channels last."""
        return (self.module.moveaxis(array, -3, -1) if channels_first else array).copy(order="C")

    def unpack(self, packed: Any, array: Any, channels_first: bool) -> None:
        array[...] = self.module.moveaxis(packed, -1, -3) if channels_first else packed

    def nonzero(self, array: Any) -> Any:
        return array != 0

    def zeros_and_ones(self, array: Any) -> Any:
        """The same bools. NumPy takes any byte but 0 for True, and Pillow gives it 255."""
        if isinstance(array, np.ndarray) and array.view(np.uint8).max(initial=0) > 1:
            return array.view(np.uint8) != 0
        return array

    def note_change(self, array: Any) -> None:
        """Called after pixact has written to the caller's array."""


NUMPY = Library(np)


class Torch(Library):
    def export(self, array: Any, writable: bool) -> Any:
        torch = self.module
        if array.requires_grad and torch.is_grad_enabled():
            raise TypeError("it requires grad, and pixact has no gradients; pass tensor.detach()")
        if array.is_neg():
            raise TypeError("it is negated lazily; pass tensor.resolve_neg()")
        return torch.to_dlpack(array)

    def stream(self, gpu: int) -> int:
        # torch.cuda.current_stream would take longer than the rest of the call.
        return int(self.module._C._cuda_getCurrentRawStream(gpu))

    def empty(self, shape: tuple[int, ...], dtype: str, gpu: int) -> Any:
        torch = self.module
        try:
            return torch.empty(
                shape, dtype=getattr(torch, dtype), device="cpu" if gpu == HOST else gpu
            )
        except RuntimeError as error:
            self.fail_to_allocate(error, gpu == HOST)

    def pack(self, array: Any, channels_first: bool) -> Any:
        view = array.movedim(-3, -1) if channels_first else array
        try:
            return view.clone(memory_format=self.module.contiguous_format)
        except RuntimeError as error:
            self.fail_to_allocate(error, array.is_cpu)

    def fail_to_allocate(self, error: RuntimeError, on_host: bool) -> NoReturn:
        if on_host or isinstance(error, self.module.OutOfMemoryError):
            raise MemoryError(str(error)) from error
        raise error

    def note_change(self, array: Any) -> None:
        # A backward pass that saved the old values then fails, as after any change in place.
        self.module.autograd.graph.increment_version(array)


class CuPy(Library):
    def export(self, array: Any, writable: bool) -> Any:
        return array.__dlpack__(stream=DLPACK_UNORDERED)

    def stream(self, gpu: int) -> int:
        return int(self.module.cuda.get_current_stream(gpu).ptr)

    def empty(self, shape: tuple[int, ...], dtype: str, gpu: int) -> Any:
        with self.module.cuda.Device(gpu):
            return self.module.empty(shape, dtype)

    def pack(self, array: Any, channels_first: bool) -> Any:
        with array.device:
            return super().pack(array, channels_first)

    def unpack(self, packed: Any, array: Any, channels_first: bool) -> None:
        with array.device:
            super().unpack(packed, array, channels_first)

    def nonzero(self, array: Any) -> Any:
        with array.device:
            return array != 0


class Standard(Library):
    """A library known only through DLPack and, for awkward GPU arrays, the array API standard."""

    def export(self, array: Any, writable: bool) -> Any:
        stream = DLPACK_DEFAULT_STREAM if is_on_gpu(array) else None
        copy = False if writable else None  # What is written to a copy would be lost.
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0), copy=copy)
        except TypeError:  # DLPack's way to recognise a producer older than 1.0.
            return array.__dlpack__(stream=stream)

    def empty(self, shape: tuple[int, ...], dtype: str, gpu: int) -> Any:
        from pixact import _native  # It imports this module.

        return _native.empty(shape, dtype, gpu)

    def adopt(self, result: Any, channels_first: bool) -> Any:
        if not is_on_gpu(result):
            result = NUMPY.adopt(np.from_dlpack(result), channels_first)
            channels_first = False
        if hasattr(self.module, "from_dlpack"):
            result = self.module.from_dlpack(result)
        return self.namespace_of(result).moveaxis(result, -1, -3) if channels_first else result

    def pack(self, array: Any, channels_first: bool) -> Any:
        if not is_on_gpu(array):
            return NUMPY.pack(np.from_dlpack(array), channels_first)
        xp = self.namespace_of(array)
        view = xp.moveaxis(array, -3, -1) if channels_first else array
        return xp.reshape(xp.reshape(view, (-1,), copy=True), view.shape)

    def unpack(self, packed: Any, array: Any, channels_first: bool) -> None:
        if is_on_gpu(array):
            super().unpack(packed, array, channels_first)
        else:
            NUMPY.unpack(packed, np.from_dlpack(array), channels_first)

    def nonzero(self, array: Any) -> Any:
        if is_on_gpu(array):
            return self.namespace_of(array).not_equal(array, 0)
        return np.from_dlpack(array) != 0

    @staticmethod
    def namespace_of(array: Any) -> Any:
        if not hasattr(array, "__array_namespace__"):
            raise ValueError(
                f"pixact cannot rearrange a {type(array).__name__} on a GPU; make it contiguous, "
                "with its channels last, and give masks as uint8"
            )
        return array.__array_namespace__()


class Jax(Standard):
    def export(self, array: Any, writable: bool) -> Any:
        if writable:
            raise TypeError("JAX's arrays cannot be changed; use the result that pixact returns")
        if isinstance(array, self.module.core.Tracer):
            raise TypeError("it is being traced; call pixact outside jit, or in jax.pure_callback")
        return super().export(array, writable)

    def adopt(self, result: Any, channels_first: bool) -> Any:
        xp = self.module.numpy
        with self.module.enable_x64(True):  # Or JAX would cut 64-bit results down to 32 bits.
            array = xp.from_dlpack(result)
            return xp.moveaxis(array, -1, -3) if channels_first else array

    def pack(self, array: Any, channels_first: bool) -> Any:
        with self.module.enable_x64(True):
            return super().pack(array, channels_first)

    def nonzero(self, array: Any) -> Any:
        with self.module.enable_x64(True):
            return array != 0


class Libraries(dict[type, Library]):
    """The library of each type of array. Types of one package share one."""

    def __init__(self) -> None:
        self.by_package: dict[str, Library] = {"numpy": NUMPY}

    def __missing__(self, kind: type) -> Library:
        packages = [base.__module__.partition(".")[0] for base in kind.__mro__]
        packages = ["jax" if package == "jaxlib" else package for package in packages]
        known = {"numpy": Library, "torch": Torch, "cupy": CuPy, "jax": Jax}
        package = next((name for name in packages if name in known), packages[0])
        if package != "jax" and not hasattr(kind, "__dlpack__"):
            raise TypeError(f"a {kind.__name__} is not an array; convert it with numpy.asarray")
        if package not in self.by_package:
            module = sys.modules.get(package, ModuleType(package))
            self.by_package.setdefault(package, known.get(package, Standard)(module))
        return self.setdefault(kind, self.by_package[package])


LIBRARIES = Libraries()


def is_on_gpu(array: Any) -> bool:
    return array.__dlpack_device__()[0] in (DLPACK_CUDA, DLPACK_CUDA_MANAGED)


def as_lists(value: Any) -> Any:
    """Numbers in any container, such as a range or a scikit-image transform, as nested lists."""
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, Sequence) and not isinstance(value, str | bytes):
        return list(value)
    return value


def dtype_name(dtype: Any) -> str:
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return str(np.dtype(dtype).name)
