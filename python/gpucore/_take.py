"""From a caller's arrays to a call and its columns: a direct one, or one that the framework runs."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any, TypeVar, cast, overload

import numpy

from . import _native
from ._calls import Call, adopt, call_for, integer, ordinal_for, settled, with_order
from ._forms import OPAQUE, Capsule
from ._jax import TracedJax
from ._kinds import (
    CPU,
    NUMPY,
    device_name,
    is_abstract,
    is_jax,
    is_tensor,
    jax_index_dtype,
    kind_at,
    kind_of,
    tracks_gradient,
)
from ._kinds import device as open_device
from ._methods import NEVER_WAIT
from ._native import Column
from ._traced import UNKNOWN, Plan, Prepared, Traced

_Function = TypeVar("_Function", bound=Callable[..., Any])


class TracedCall(Call):
    """Its columns are placeholders."""

    kind: Traced
    device: str | None

    @classmethod
    def of(cls, kind: Traced, device: Any) -> "TracedCall":
        call = cls(kind, open_device(CPU), kind.ordinal, 0, None, False)
        # JAX alone decides where a traced call runs.
        ordinal = ordinal_for(None if isinstance(kind, TracedJax) else device, kind)
        call.device = None if ordinal == kind.ordinal else device_name(ordinal)
        return call

    def adopt(self, x: Any, any_type: bool = False) -> Column:
        """JAX checks the devices of its arrays itself."""
        kind = self.kind
        if is_jax(x) if isinstance(kind, TracedJax) else is_tensor(x) and _traced_kind(x) is kind:
            return kind.column(x) if any_type else with_order(kind.column(x))
        other = _traced_kind(x) if is_tensor(x) or is_jax(x) else (column := adopt(x)).form.kind
        if other is not NUMPY:
            raise ValueError(f"the arrays must be of one kind, but there are {kind} and {other}")
        if not _is_plain(column):
            raise TypeError(f"a call that {kind.name} traces takes numbers without nulls, not these {column.form}")
        return kind.constant(column)

    def prepare(self, name: str, columns: tuple[Column, ...], flags: int, /) -> tuple[Capsule, int]:
        return Prepared(columns, flags), 0 if flags & NEVER_WAIT else UNKNOWN

    def run(
        self,
        name: str,
        inputs: tuple[Column | None, ...],
        outputs: tuple[Column | None, ...],
        settings: tuple[int, ...] = (),
        shares: tuple[float, ...] = (),
        of: Capsule = None,
        /,
    ) -> None:
        keys, flags = of or ((), 0)
        settings = tuple(map(integer, settings))
        plan = Plan(name, (), (), (), settings, shares, len(keys), flags, self.device)
        self.kind.run(plan, [*keys, *filter(None, inputs)], outputs)


def _traced_kind(x: Any) -> Traced:
    if is_tensor(x):
        if sys.modules["torch"].__version__ < "2.7":
            raise RuntimeError("gradients and traces through gpucore need PyTorch 2.7 or later; detach the tensor")
        from .torch._operators import traced_kind

        return traced_kind(x)
    ordinal = CPU if is_abstract(x) else kind_of(x).ordinal
    return cast(Traced, kind_at(TracedJax, ordinal, jax_index_dtype()))


def _is_plain(column: Column) -> bool:
    form = column.form
    return not (column.validity or form.time or form.categories or form.strings or form.type == OPAQUE)


def traced_call(device: Any, arrays: Sequence[Any], derives: bool = False, waits: bool = False) -> TracedCall | None:
    """A call that the framework runs, if it must or should. See `take`."""
    for x in arrays:
        if is_abstract(x) or (derives and tracks_gradient(x)):
            return TracedCall.of(_traced_kind(x), device)
    held = [x for x in arrays if is_jax(x)]
    if not held or waits or device is not None:
        return None
    if len(set(map(kind_of, held))) > 1 or not all(is_jax(x) or _is_plain(adopt(x)) for x in arrays):
        return None
    return TracedCall.of(_traced_kind(held[0]), None)


@overload
def take(device: Any, first: Any, /, *, derives: bool = ..., waits: bool = ...) -> tuple[Call, Column]: ...
@overload
def take(device: Any, a: Any, b: Any, /, *, derives: bool = ..., waits: bool = ...) -> tuple[Call, Column, Column]: ...
@overload
def take(device: Any, /, *arrays: Any, derives: bool = ..., waits: bool = ...) -> tuple[Call, *tuple[Column, ...]]: ...
def take(device: Any, /, *arrays: Any, derives: bool = False, waits: bool = False) -> tuple[Call, *tuple[Column, ...]]:
    """The call for these arrays, and a new column of each.

    With `derives`, the results carry gradients. JAX runs a call on its arrays itself, so that it need not wait, unless
    the call `waits` anyway.
    """
    if device is None and (taken := _native.take_tensors(Call, arrays)):
        if not (derives and any(map(tracks_gradient, arrays))):
            return taken
    if traced := traced_call(device, arrays, derives, waits):
        return traced, *map(traced.adopt, arrays)
    columns = list(map(adopt, arrays))
    call = call_for(device, *columns)
    return call, *(settled(call, column) for column in columns)


def _is_compiling() -> bool:
    """Whether torch.compile is reading this code. It then reads the attribute below, and PyTorch need not be imported."""
    return False


_is_compiling._torchdynamo_inline = lambda: True  # type: ignore[attr-defined]


def traceable(function: _Function) -> _Function:
    """Has torch.compile put the call in its graph whole, where the later stages trace it."""
    name = function.__qualname__

    def call(*arguments: Any, **options: Any) -> Any:
        if _is_compiling():
            from .torch._compile import in_graph

            assert numpy  # torch.compile would not read code that names no library of arrays, but what it calls.
            return in_graph(name, arguments, options)
        return function(*arguments, **options)

    # torch.compile counts recompilations by code.
    call.__code__ = call.__code__.replace(co_name=function.__name__, co_qualname=name)
    return cast(_Function, functools.wraps(function)(call))
