"""Searches in a caller's sorted array."""

from typing import Any

from . import _native
from ._calls import Call, adopt, call_for, directed, result, settled
from ._compare import comparable
from ._devices import device_for_pickle, device_named, resident
from ._forms import BYTE, Array
from ._kinds import CPU, NUMPY, device_name
from ._native import Column
from ._strings import Strings
from ._take import take, traceable

_ALIGNMENT = 256


def _check(ordered: Column, side: str = "left") -> None:
    if side not in ("left", "right"):
        raise ValueError(f"side is 'left' or 'right', not {side!r}")
    if len(ordered.shape) != 1:
        raise ValueError(f"the sorted array must have one dimension, not {len(ordered.shape)}")


@traceable
def searchsorted(
    a: Any,
    v: Any,
    side: str = "left",
    *,
    descending: bool = False,
    nulls: str = "last",
    index_dtype: Any = None,
    device: Any = None,
) -> Array:
    """For each item of v, how many of the sorted array a come before it, or for side "right" not after it.

    The two may have different dtypes, and compare exactly. The result is int64 unless `index_dtype` names another.

    >>> searchsorted([10, 20, 20, 30], [20, 25.5], side="right").tolist()
    [3, 3]
    """
    call, ordered, sought = take(device, a, v)
    if side != "left" or len(ordered.shape) != 1:
        _check(ordered, side)
    if ordered.form is not sought.form:
        ordered, sought = comparable(ordered, sought)
    if descending or nulls != "last":
        directed(ordered, descending, nulls)
    ranks = call.indices(sought.shape, ordered.length, index_dtype)
    call.run("search", (ordered, sought), (ranks,), (side == "right",))
    return ranks.array


class Searcher:
    """An index of a sorted array, for many searches. The array must not change meanwhile.

    With `device`, an array on the host is copied to that GPU, once.

    >>> Searcher([10, 20, 30]).searchsorted([5, 30]).tolist()
    [0, 2]
    >>> Searcher([10, 20, 30]).to("cpu").device
    'cpu'
    """

    def __init__(self, a: Any, *, descending: bool = False, nulls: str = "last", device: Any = None) -> None:
        column = self._column = directed(adopt(a), descending, nulls)
        _check(column)
        call = call_for(device, column)
        self._ordinal, self._stream, self._nulls = call.ordinal, call.stream, nulls
        self._index = None if column.form.strings else self._memory(call, max(_native.index_bytes(call, column), 1))
        if self._index:
            _native.index_column(call, column, self._index)
            # So that searches on any stream find it whole.
            _native.wait_for(call)

    @staticmethod
    def _memory(call: Call, size: int) -> Column:
        kind = call.kind if call.kind.ordinal == call.ordinal != CPU else resident(call.ordinal)
        if kind.ordinal != call.ordinal:
            return _native.allocate(call, call.ordinal, size, NUMPY.form(BYTE))
        memory = kind.allocate(size + _ALIGNMENT)
        skip = -memory.address % _ALIGNMENT
        return kind.column(memory.array[skip:]) if skip else memory

    @property
    def device(self) -> str:
        return device_name(self._ordinal)

    def searchsorted(self, v: Any, side: str = "left") -> Array:
        """As gpucore.searchsorted."""
        column, sought = self._column, adopt(v)
        _check(column, side)
        now = column if column.form.strings else column.form.kind.column(column.array, column.form)
        if (now.address, now.shape) != (column.address, column.shape):
            raise ValueError("the sorted array has been resized")
        is_copied = column.ordinal != self._ordinal and sought.form.kind is not NUMPY
        call = call_for(self.device, sought, *([] if is_copied else [column]))
        own = column.copy()
        ordered, sought = comparable(own, sought)
        ranks = call.indices(sought.shape, ordered.length)
        sought = sought if sought.scale > 1 else settled(call, sought)
        call.run("search", (ordered, sought, self._index if ordered is own else None), (ranks,), (side == "right",))
        if self._index and call.stream != self._stream:
            self._index.form.kind.used_on(call.stream, self._index)
        return ranks.array

    def _arguments(self, device: Any) -> dict[str, Any]:
        return {"descending": bool(self._column.descending), "nulls": self._nulls, "device": device}

    def _on_host(self) -> Any:
        column = self._column
        if isinstance(column.array, Strings):
            return Strings(*map(column.form.kind.to_host, (column.array.data, column.array.offsets)))
        return column.array if column.form.strings else column.form.kind.to_host(result(column))

    def to(self, device: Any) -> "Searcher":
        """One of the same array on that device."""
        if device_named(device) == self._ordinal:
            return self
        return Searcher(self._on_host(), **self._arguments(device))

    def __len__(self) -> int:
        return self._column.length

    def __repr__(self) -> str:
        return f"<Searcher of {len(self)} {self._column.form} keys, on {self.device}>"

    def __getstate__(self) -> dict[str, Any]:
        return {"a": self._on_host(), **self._arguments(self.device)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Searcher.__init__(self, **state | {"device": device_for_pickle(state["device"])})
