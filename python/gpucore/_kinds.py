"""What differs between the frameworks' arrays. None is imported here: an array brings its own."""

from __future__ import annotations

import contextlib
import functools
import math
import sys
import threading
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy

from . import _native
from ._forms import BFLOAT16, BYTE, DTYPES, INT64, OPAQUE, Array, Capsule, DType, Form, Shape, type_of
from ._native import Column

CPU = -1  # in the place of a GPU's number
_devices: dict[tuple[int, object], Capsule] = {}


def device(ordinal: int, allocator: object = None) -> Capsule:
    """The CPU or a GPU, which stays open."""
    key = ordinal, allocator
    return _devices.get(key) or _devices.setdefault(key, _native.open_device(ordinal, allocator))


def device_name(ordinal: int) -> str:
    return "cpu" if ordinal == CPU else f"cuda:{ordinal}"


def surely(condition: Any) -> bool:
    """False where a symbolic length leaves it open. The library then checks when it runs."""
    if type(condition) is bool:
        return condition
    symbolic = sys.modules.get("torch.fx.experimental.symbolic_shapes")
    is_symbolic = symbolic and isinstance(condition, sys.modules["torch"].SymBool)
    return bool(symbolic.statically_known_true(condition) if symbolic and is_symbolic else condition)


def is_tensor(x: Any) -> bool:
    return (torch := sys.modules.get("torch")) is not None and isinstance(x, torch.Tensor)


def is_jax(x: Any) -> bool:
    return (jax := sys.modules.get("jax")) is not None and isinstance(x, jax.Array)


@functools.cache
def torch_guards() -> tuple[Callable[[], object], ...]:
    """Quick tests, of which one is true whenever PyTorch traces, or a dispatch mode is on."""
    torch = sys.modules["torch"]
    inner = torch._C
    traces_early = functools.partial(inner._dispatch_tls_is_dispatch_key_included, torch.DispatchKey.PreDispatch)
    return inner._is_tracing, inner._are_functorch_transforms_active, inner._len_torch_dispatch_stack, traces_early


def torch_is_tracing() -> bool:
    inner, proxies = sys.modules["torch"]._C, sys.modules.get("torch.fx.experimental.proxy_tensor")
    keys = inner._TorchDispatchModeKey
    return bool(
        inner._is_tracing()
        or inner._are_functorch_transforms_active()
        or inner._get_dispatch_mode(keys.FAKE)
        or inner._get_dispatch_mode(keys.FUNCTIONAL)
        or (proxies and proxies.get_proxy_mode())
    )


def is_abstract(x: Any) -> bool:
    """Whether a framework is tracing the array, so that its items are not to be read."""
    if is_tensor(x):
        return torch_is_tracing() or isinstance(x, sys.modules["torch"]._subclasses.FakeTensor)
    return is_jax(x) and isinstance(x, sys.modules["jax"].core.Tracer)


def tracks_gradient(x: Any) -> bool:
    if not is_tensor(x):
        return False
    torch = sys.modules["torch"]
    forward = torch.autograd.forward_ad
    is_backward = x.requires_grad and torch.is_grad_enabled()
    if not is_backward and forward._current_level < 0:
        return False
    # Within an operator's kernel, autograd has seen the call already.
    if torch._C._dispatch_tls_is_dispatch_key_excluded(torch.DispatchKey.AutogradFunctionality):
        return False
    return bool(is_backward) or forward.unpack_dual(x).tangent is not None


def torch_dtype(dtype: DType) -> Any:
    native = getattr(sys.modules["torch"], "bfloat16" if dtype == BFLOAT16 else dtype.name, None)
    if native is None:
        raise TypeError(f"PyTorch has no {dtype}")
    return native


@functools.cache
def _dtypes_of_torch() -> dict[Any, DType]:
    return {torch_dtype(dtype): dtype for dtype in DTYPES.values()}


def torch_form(kind: Kind, x: Array) -> Form:
    if x.layout != kind.module.strided or x.is_nested or x.is_quantized:
        raise TypeError(f"gpucore takes dense tensors, not nested or quantized ones or those of {x.layout}")
    dtype, width = _dtypes_of_torch().get(x.dtype), x.element_size()
    return Form(kind, numpy.dtype(f"V{width}"), x.dtype, OPAQUE, width) if dtype is None else kind.form(dtype)


def jax_dtype(dtype: DType) -> DType:
    jax = sys.modules["jax"]
    if not isinstance(dtype, numpy.dtype):
        raise TypeError(f"gpucore takes arrays of numbers, not of {dtype}")
    native = numpy.dtype(jax.numpy.bfloat16) if dtype == BFLOAT16 else dtype
    if native.kind in "mM" or jax.dtypes.canonicalize_dtype(native) != native:
        raise TypeError(f"JAX can't hold {dtype} here; 64 bits need jax_enable_x64")
    return native


def jax_index_dtype() -> DType:
    return INT64 if sys.modules["jax"].config.jax_enable_x64 else numpy.dtype("int32")


class Kind:
    """One framework's arrays on one device; here NumPy's."""

    name = "NumPy"
    module: Any = numpy
    has_streams = False  # and frees memory in their order
    waits = False  # its arrays must be complete when a call returns
    is_traced = False

    def __init__(self, ordinal: int) -> None:
        self.ordinal = ordinal
        self.form: Callable[[DType], Form] = functools.cache(self._form)
        # PyTorch's vmap knows it by the first name only.
        self.moveaxis = getattr(self.module, "movedim", self.module.moveaxis)
        self.index_form = self.form(self._index_dtype())
        self.widest_float: DType = numpy.dtype(f"f{self.index_form.width}")  # JAX may have no 64 bits.

    def __str__(self) -> str:
        return f"{self.name} on {device_name(self.ordinal)}"

    def _index_dtype(self) -> DType:
        return INT64

    def _native_dtype(self, dtype: DType) -> Any:
        return dtype

    def _form(self, dtype: DType) -> Form:
        native = self._native_dtype(dtype)
        time = dtype if dtype.kind in "mM" else None
        return Form(self, dtype, native, type_of(dtype), dtype.itemsize, time)

    def form_of(self, x: Array) -> Form:
        return self.form(x.dtype)

    def _view(self, x: Array, form: Form) -> Column | None:
        return _native.view_buffer(x, form)

    def dense(self, x: Array) -> Array:
        """A copy whose items lie side by side in order."""
        return x.copy()

    def column(self, x: Array, form: Form | None = None) -> Column:
        """Of the array where it lies, or of a copy if no one stride describes it."""
        form = form or self.form_of(x)
        column = self._view(x, form) or self._view(self.dense(x), form)
        if column is None:
            raise ValueError(f"the array of {self} is not aligned")
        return column

    def empty(self, shape: Shape, form: Form) -> Array:
        return numpy.empty(shape, form.native)

    def full(self, shape: Shape, form: Form, number: Any) -> Array:
        return numpy.full(shape, number, form.native)

    def new(self, shape: Shape, form: Form) -> Column:
        return self.column(self.empty(shape, form), form)

    def allocate(self, size: int) -> Column:
        return self.new((size,), self.form(BYTE))

    def stream(self) -> int:
        return 0

    def used_on(self, stream: int, memory: Column) -> None:
        """Keeps the framework from reusing it until the work now on another stream has ended."""

    def to_host(self, x: Array) -> Array:
        return x

    def check_mode(self) -> None:
        """Raises if a direct call can't be made now."""

    @contextlib.contextmanager
    def untraced(self) -> Iterator[None]:
        """Within it, new arrays are real even while the framework traces."""
        yield


@functools.lru_cache(256)
def _dense_strides(shape: Shape) -> Shape:
    return tuple(math.prod(max(size, 1) for size in shape[axis + 1 :]) for axis in range(len(shape)))


class Torch(Kind):
    name = "PyTorch"
    _places: ClassVar[dict[int, tuple[Kind, Capsule, tuple[Form | None, ...]]]] = {}

    def __init__(self, ordinal: int) -> None:
        torch = self.module = sys.modules["torch"]
        self.has_streams = ordinal != CPU
        self.device = torch.device(device_name(ordinal))
        self._is_only_card = self.has_streams and torch.cuda.device_count() == 1
        if self.has_streams:
            self._current, self._empty_here = torch._C._cuda_getDevice, torch._C._dynamo.guards._empty_strided_cuda
        super().__init__(ordinal)
        self._places[ordinal] = self, device(ordinal), (None, *map(self.form, DTYPES.values()), None, None, None)
        exchange = getattr(torch.Tensor, "__dlpack_c_exchange_api__", None)
        self._exchanges = exchange is not None and _native.serve_tensors(
            torch.Tensor, exchange, torch_guards(), torch.Tensor.is_neg, self._places
        )

    def _native_dtype(self, dtype: DType) -> Any:
        return torch_dtype(dtype)

    def check_mode(self) -> None:
        """A trace would record the results' allocation, and none of the work."""
        if torch_is_tracing():
            raise RuntimeError("of gpucore, only the functions of numbers can be traced; call this outside the trace")

    @contextlib.contextmanager
    def untraced(self) -> Iterator[None]:
        if not torch_is_tracing() or self.module._C._is_tracing():
            self.check_mode()
            yield
            return
        with self.module.utils._python_dispatch._disable_current_modes(), self.module._C._DisableFuncTorch():
            yield

    def form_of(self, x: Array) -> Form:
        self.check_mode()
        if type(x).__torch_dispatch__ is not self.module.Tensor.__torch_dispatch__:
            raise TypeError(f"a {type(x).__name__} keeps its items elsewhere; pass a plain tensor")
        return torch_form(self, x)

    def _view(self, x: Array, form: Form) -> Column | None:
        if x.is_neg() or x.is_conj():
            return None
        if self._exchanges:
            return _native.view_tensor(x, form)
        return _native.view_dlpack(x, form, self.module.to_dlpack(x.detach()))

    def dense(self, x: Array) -> Array:
        return x.clone(memory_format=self.module.contiguous_format)

    def empty(self, shape: Shape, form: Form) -> Array:
        return self.new(shape, form).array

    def full(self, shape: Shape, form: Form, number: Any) -> Array:
        return self.empty(shape, form).fill_(number)

    def new(self, shape: Shape, form: Form) -> Column:
        try:
            # What compiled models call. It takes a fifth of the time of `empty`, but knows only the current card.
            if self._is_only_card or (self.has_streams and self._current() == self.ordinal):
                x = self._empty_here(shape, (1,) if len(shape) == 1 else _dense_strides(shape), form.native)
            else:
                x = self.module.empty(size=shape, dtype=form.native, device=self.device)
        except RuntimeError as error:
            if "memory" in str(error):
                raise MemoryError(str(error)) from error
            raise
        return (self._exchanges and _native.view_tensor(x, form)) or self.column(x, form)

    def stream(self) -> int:
        return int(self.module._C._cuda_getCurrentRawStream(self.ordinal)) if self.has_streams else 0

    def stream_at(self, address: int) -> Any:
        cuda = self.module.cuda
        return cuda.ExternalStream(address, self.ordinal) if address else cuda.default_stream(self.ordinal)

    def used_on(self, stream: int, memory: Column) -> None:
        memory.array.record_stream(self.stream_at(stream))

    def to_host(self, x: Array) -> Array:
        return x.cpu()


class CuPy(Kind):
    name = "CuPy"
    has_streams = True

    def __init__(self, ordinal: int) -> None:
        self.module = sys.modules["cupy"]
        super().__init__(ordinal)

    def _current(self) -> Any:
        return self.module.cuda.Device(self.ordinal)

    def _native_dtype(self, dtype: DType) -> Any:
        if dtype.kind in "mM":
            raise TypeError(f"CuPy has no {dtype}")
        return dtype

    def _view(self, x: Array, form: Form) -> Column | None:
        return _native.view_dlpack(x, form, x.__dlpack__(stream=-1))

    def dense(self, x: Array) -> Array:
        with self._current():
            return x.copy()

    def empty(self, shape: Shape, form: Form) -> Array:
        with self._current():
            return self.module.empty(shape, form.native)

    def full(self, shape: Shape, form: Form, number: Any) -> Array:
        with self._current():
            return self.module.full(shape, number, form.native)

    def stream(self) -> int:
        return int(self.module.cuda.get_current_stream(self.ordinal).ptr)

    def used_on(self, stream: int, memory: Column) -> None:
        # CuPy can't be told, so that work must end now. In a capture there is none yet.
        runtime = self.module.cuda.runtime
        if not runtime.streamIsCapturing(stream):
            runtime.streamSynchronize(stream)

    def to_host(self, x: Array) -> Array:
        return x.get()


class Jax(Kind):
    """Outside its own operators JAX names no stream, so a direct call waits for its arrays, and then for its own work."""

    name = "JAX"
    waits = True

    def __init__(self, place: Any, index_dtype: DType) -> None:
        self.module = sys.modules["jax"].numpy
        self.place, self._widest = place, index_dtype
        super().__init__(CPU if place.platform == "cpu" else place.local_hardware_id)

    def _index_dtype(self) -> DType:
        return self._widest

    def _native_dtype(self, dtype: DType) -> Any:
        return jax_dtype(dtype)

    def _view(self, x: Array, form: Form) -> Column | None:
        return _native.view_dlpack(x, form, x.block_until_ready().__dlpack__())

    def dense(self, x: Array) -> Array:
        # A copy would keep the layout.
        return x.reshape(-1).reshape(x.shape)

    def empty(self, shape: Shape, form: Form) -> Array:
        return self.full(shape, form, 0)

    def full(self, shape: Shape, form: Form, number: Any) -> Array:
        return self.module.full(shape, form.native.type(number), form.native, device=self.place)

    def to_host(self, x: Array) -> Array:
        return numpy.asarray(x)

    @contextlib.contextmanager
    def untraced(self) -> Iterator[None]:
        with sys.modules["jax"].ensure_compile_time_eval():
            yield


NUMPY = Kind(CPU)
_made: dict[tuple[Any, ...], Kind] = {}
_making = threading.RLock()


def kind_at(maker: Callable[..., Kind], *place: Any) -> Kind:
    """Kinds compare by identity, so there is one of each, whichever thread makes it."""
    key = maker, *place
    if key not in _made:
        with _making:
            if key not in _made:
                _made[key] = maker(*place)
    return _made[key]


def kind_of(x: Any) -> Kind:
    """NumPy's for all that is no other framework's array."""
    if is_tensor(x):
        if not x.is_cuda and x.device.type != "cpu":
            raise ValueError(f"gpucore runs on the CPU and on CUDA, not on {x.device}")
        return kind_at(Torch, x.get_device())
    if (cupy := sys.modules.get("cupy")) and isinstance(x, cupy.ndarray):
        return kind_at(CuPy, x.device.id)
    if is_jax(x):
        if is_abstract(x):
            raise TypeError("of gpucore, only the functions of numbers can be traced; call this outside jit")
        place, *others = x.devices()
        if others or place.platform not in ("cpu", "gpu"):
            raise ValueError("a JAX array must lie on one CPU or GPU")
        return kind_at(Jax, place, jax_index_dtype())
    return NUMPY
