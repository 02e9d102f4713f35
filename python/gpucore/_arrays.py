"""What differs between the frameworks' arrays. None is imported here: an array brings its own."""

import contextlib
import functools
import sys
from typing import Any

import numpy

from ._library import ALIGNMENT, CPU, device, device_name, lib

Array = Any
DType = numpy.dtype[Any]
INT64 = numpy.dtype("int64")
BYTE = numpy.dtype("uint8")


class Kind:
    """One framework's arrays on one device; here NumPy's. Dtypes are always NumPy's."""

    name = "NumPy"
    module: Any = numpy
    index_dtype: DType = INT64

    def __init__(self, ordinal: int) -> None:
        self.ordinal = ordinal

    def __str__(self) -> str:
        return f"{self.name} on {device_name(self.ordinal)}"

    def dtype(self, x: Array) -> DType:
        dtype: DType = x.dtype
        return dtype

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        return numpy.empty(shape, dtype)

    def filled(self, x: Array, number: Any) -> Array:
        """It may reuse the array."""
        x.fill(number)
        return x

    def from_host(self, x: Array) -> Array:
        return x

    def astype(self, x: Array, dtype: DType) -> Array:
        return x.astype(dtype, copy=False)

    def dense(self, x: Array) -> Array:
        """The array, or a copy if its elements are not side by side in order."""
        return x if x.flags.c_contiguous and x.flags.aligned else x.copy()

    def copy(self, x: Array) -> Array:
        return x.copy()

    def address(self, x: Array) -> int:
        return int(x.ctypes.data)

    def stream(self) -> int | None:
        return None

    def finish(self) -> None:
        """Makes the results of a call safe to use."""

    def scratch(self, size: int) -> tuple[Array, int]:
        """Memory from the framework's allocator, and its aligned address."""
        memory = self.empty((size + ALIGNMENT,), BYTE)
        return memory, -(-self.address(memory) // ALIGNMENT) * ALIGNMENT

    def empty_counts(self, length: int) -> Array:
        """Room for the library's counts, which have 64 bits even where the framework's indices have 32."""
        return self.empty((length * 8 // self.index_dtype.itemsize,), self.index_dtype)

    def read_counts(self, counts: Array, length: int) -> Array:
        step = 8 // self.index_dtype.itemsize
        return counts[: length * step : step]

    def write_counts(self, indices: Array) -> Array:
        return self.dense(indices if self.index_dtype == INT64 else self.module.stack([indices, indices >> 31], -1))

    def restore(self, x: Array, like: Array) -> Array:
        """Brings widened keys back to the dtype of the caller's array."""
        return self.astype(x, self.dtype(like))


class Torch(Kind):
    name = "PyTorch"

    def __init__(self, ordinal: int) -> None:
        super().__init__(ordinal)
        torch = self.module = sys.modules["torch"]
        self.device = torch.device(device_name(ordinal))
        names = "bool int8 int16 int32 int64 uint8 uint16 uint32 uint64 float16 float32 float64".split()
        self.theirs = {numpy.dtype(name): getattr(torch, name) for name in names if hasattr(torch, name)}
        # bfloat16 widens as float16 does, and `restore` tells them apart.
        self.ours: dict[Any, DType] = {theirs: ours for ours, theirs in self.theirs.items()}
        self.ours[torch.bfloat16] = numpy.dtype("f2")

    def dtype(self, x: Array) -> DType:
        if x.dtype not in self.ours or x.layout != self.module.strided or x.is_nested:
            raise TypeError(f"gpucore takes dense tensors of real numbers, not {x.layout} ones of {x.dtype}")
        return self.ours[x.dtype]

    def _their(self, dtype: DType) -> Any:
        if dtype not in self.theirs:
            raise TypeError(f"PyTorch has no {dtype}")
        return self.theirs[dtype]

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        try:
            return self.module.empty(shape, dtype=self._their(dtype), device=self.device)
        except self.module.cuda.OutOfMemoryError as error:
            raise MemoryError(str(error)) from error

    def filled(self, x: Array, number: Any) -> Array:
        return x.fill_(number)

    def from_host(self, x: Array) -> Array:
        # Unlike a copy, a fill does not wait, and a graph can hold it.
        if x.ndim == 0 and x.dtype.kind in "bif":
            return self.module.full((), x.item(), dtype=self._their(x.dtype), device=self.device)
        return self.module.tensor(x, dtype=self._their(x.dtype), device=self.device)

    def astype(self, x: Array, dtype: DType) -> Array:
        return x if x.dtype is self._their(dtype) else x.to(self._their(dtype))

    def dense(self, x: Array) -> Array:
        return x.resolve_neg().contiguous()

    def copy(self, x: Array) -> Array:
        return x.clone()

    def address(self, x: Array) -> int:
        return int(x.data_ptr())

    def stream(self) -> int | None:
        return None if self.ordinal == CPU else self.module.cuda.current_stream(self.ordinal).cuda_stream

    def restore(self, x: Array, like: Array) -> Array:
        return x if x.dtype is like.dtype else x.to(like.dtype)


class CuPy(Kind):
    name = "CuPy"

    def __init__(self, ordinal: int) -> None:
        super().__init__(ordinal)
        self.module = sys.modules["cupy"]

    def _current(self) -> Any:
        return self.module.cuda.Device(self.ordinal)

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        with self._current():
            return self.module.empty(shape, dtype)

    def from_host(self, x: Array) -> Array:
        with self._current():
            return self.module.asarray(x) if x.ndim else self.module.full((), x[()], x.dtype)

    def astype(self, x: Array, dtype: DType) -> Array:
        with self._current():
            return x.astype(dtype, copy=False)

    def dense(self, x: Array) -> Array:
        return x if x.flags.c_contiguous else self.copy(x)

    def copy(self, x: Array) -> Array:
        with self._current():
            return x.copy()

    def address(self, x: Array) -> int:
        return int(x.data.ptr)

    def stream(self) -> int | None:
        return int(self.module.cuda.get_current_stream(self.ordinal).ptr)


class Jax(Kind):
    """JAX names no stream, so each call waits for its arrays, and then for its own work."""

    name = "JAX"

    def __init__(self, ordinal: int, place: Any) -> None:
        super().__init__(ordinal)
        self.jax = sys.modules["jax"]
        self.module = self.jax.numpy
        self.place = place
        self.index_dtype = numpy.dtype(self.jax.dtypes.canonicalize_dtype(INT64))

    def _held(self, dtype: DType) -> DType:
        if dtype.kind not in "biuf" or self.jax.dtypes.canonicalize_dtype(dtype) != dtype:
            raise TypeError(f"JAX can't hold {dtype} here; 64 bits need jax_enable_x64")
        return dtype

    def dtype(self, x: Array) -> DType:
        return numpy.dtype("f2" if x.dtype == self.module.bfloat16 else x.dtype)

    def empty(self, shape: tuple[int, ...], dtype: DType) -> Array:
        return self.module.zeros(shape, self._held(dtype), device=self.place)

    def filled(self, x: Array, number: Any) -> Array:
        return self.module.full(x.shape, x.dtype.type(number), x.dtype, device=self.place)

    def from_host(self, x: Array) -> Array:
        self._held(x.dtype)
        return self.jax.device_put(x, self.place)

    def astype(self, x: Array, dtype: DType) -> Array:
        return x.astype(self._held(dtype))

    def dense(self, x: Array) -> Array:
        return x

    def address(self, x: Array) -> int:
        return int(x.block_until_ready().unsafe_buffer_pointer()) if x.size else 0

    def finish(self) -> None:
        lib.gpc_stream_wait(device(self.ordinal), None)

    def restore(self, x: Array, like: Array) -> Array:
        return x.astype(like.dtype)


NUMPY = Kind(CPU)
_torch = functools.cache(Torch)
_cupy = functools.cache(CuPy)


def _kind_of(x: Array) -> Kind | None:
    """None for NumPy's arrays and whatever else it can read."""
    if (torch := sys.modules.get("torch")) and isinstance(x, torch.Tensor):
        if not x.is_cuda and x.device.type != "cpu":
            raise ValueError(f"gpucore runs on the CPU and on CUDA, not on {x.device}")
        return _torch(x.get_device())
    if (cupy := sys.modules.get("cupy")) and isinstance(x, cupy.ndarray):
        return _cupy(x.device.id)
    if (jax := sys.modules.get("jax")) and isinstance(x, jax.Array):
        if isinstance(x, jax.core.Tracer):
            raise TypeError("gpucore can't be traced by JAX; call it outside jit")
        place, *others = x.devices()
        if others or place.platform not in ("cpu", "gpu"):
            raise ValueError("a JAX array must lie on one CPU or GPU")
        return Jax(CPU if place.platform == "cpu" else place.local_hardware_id, place)
    return None


def on_host(x: Any) -> Array:
    """A NumPy array, of a list, a number or any array on the host."""
    if isinstance(x, numpy.ma.MaskedArray):
        raise TypeError("gpucore would ignore the array's mask; pass its compressed() or filled()")
    if hasattr(x, "__dlpack__") and not hasattr(x, "__array__"):
        return numpy.from_dlpack(x)
    array = numpy.asarray(x)
    # NumPy makes floats of Python integers on both sides of 2^63.
    if array.dtype.kind == "f" and isinstance(x, list | tuple) and array.size and abs(array).max() >= 2**53:
        exact = numpy.asarray(x, object)
        if not all(a == b or a != a for a, b in zip(exact.flat, array.ravel().tolist(), strict=True)):
            with contextlib.suppress(OverflowError):
                if all(isinstance(item, int) and item >= 0 for item in exact.flat):
                    return exact.astype("u8")
            raise ValueError("no dtype holds all the numbers in the list exactly")
    return array


def kind_of(*arrays: Any) -> Kind:
    """The kind that the arrays share. Lists, numbers and NumPy's arrays go with any."""
    found = NUMPY
    for x in arrays:
        kind = _kind_of(x) or found
        if found is not NUMPY and (kind.name, kind.ordinal) != (found.name, found.ordinal):
            raise ValueError(f"the arrays must be of one kind, but there are {found} and {kind}")
        found = kind
    return found


def is_plain(x: Any) -> bool:
    return _kind_of(x) is None


def adopt(kind: Kind, x: Any) -> Array:
    return kind.from_host(on_host(x)) if is_plain(x) else x
