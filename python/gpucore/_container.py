"""What the map and the queue share: pairs of two dtypes on one device."""

import abc
import threading
from typing import Any, NamedTuple, Self

from . import _native
from ._calls import Call, adopt, count_of, shared_kind
from ._devices import CACHE, device_for_pickle, device_named, resident
from ._forms import Array, Capsule, DType, Shape, dtype_named
from ._kinds import NUMPY, Kind, Torch, device_name
from ._kinds import device as open_device
from ._native import Column
from ._sort import Pairs
from ._stored import Stored

PICKLE_VERSION = 2


class Memory(NamedTuple):
    """Bytes of the device's memory."""

    used: int
    held: int
    peak: int


class Container(abc.ABC):
    """Results of calls that take no array are of the kind that was last written.

    With a capacity, all memory is taken at once, and calls on a GPU's arrays don't wait, so a CUDA graph can hold
    them. One that would pass the capacity changes nothing, and the next `check` or `len` raises for it.
    """

    _handle: Capsule
    key_dtype: DType
    value_dtype: DType | None

    def __init__(self, key_dtype: Any, value_dtype: Any, device: Any, capacity: int | None, max_bytes: int | None):
        if capacity is not None and not 0 < capacity < 2**63:
            raise ValueError(f"the capacity is {capacity}, but must be from 1 to 2**63 - 1, or None")
        self.capacity = capacity and count_of(capacity, "capacity")
        self.max_bytes = max_bytes and count_of(max_bytes, "max_bytes")
        self.key_dtype = dtype_named(key_dtype)
        self.value_dtype = None if value_dtype is None else dtype_named(value_dtype)
        self._keys = Stored(self.key_dtype, "keys")
        self._values = None if self.value_dtype is None else Stored(self.value_dtype, "values")
        self._types = self._keys.type, self._values.type if self._values else 0
        self._ordinal = device_named(device)
        open_device(self._ordinal)
        self._kind = NUMPY
        self._lender = resident(self._ordinal)
        # Keeps the size as it is between asking for it and filling arrays of that size.
        self._lock = threading.RLock()

    @property
    def device(self) -> str:
        return device_name(self._ordinal)

    def _call(self, kind: Kind | None = None) -> Call:
        """For results of that kind; by default of the last that was written."""
        kind = kind or self._kind
        worker = kind if kind.ordinal == self._ordinal else resident(self._ordinal, self._kind)
        (kind if isinstance(kind, Torch) else worker).check_mode()
        CACHE.user.kind = worker if worker.has_streams else self._lender
        return Call.on(self._ordinal, kind, worker, CACHE if self._lender.has_streams else None)

    def _take(self, *arrays: Any, follows_writes: bool = False) -> tuple[Call, tuple[Column, ...]]:
        """With `follows_writes`, results for plain arguments are of the kind that was last written."""
        taken = _native.take_tensors(Call, arrays)
        columns = taken[1:] if taken else tuple(map(adopt, arrays))
        kind = shared_kind(*columns)
        if kind is not NUMPY and kind.ordinal != self._ordinal:
            raise ValueError(f"the arrays are {kind}, but the {type(self).__name__} is on {self.device}")
        return self._call(None if follows_writes and kind is NUMPY else kind), columns

    def _take_pairs(self, keys: Any, values: Any, *others: Any) -> tuple[Call, Column, Column | None, list[Column]]:
        """For a write. One value serves all keys."""
        if (values is None) != (self._values is None):
            raise TypeError(
                f"the values are {self.value_dtype}, so they can't be {'None' if self._values else 'given'}"
            )
        arrays = [self._keys.prepared(keys), *others] + ([self._values.prepared(values)] if self._values else [])
        call, (given, *rest) = self._take(*arrays)
        shape, stored = given.shape, None
        for part in filter(None, (self._keys, self._values)):
            part.form(call)  # Later results are of this kind, so it must hold them.
        if self._values:
            if rest[-1].shape not in ((), shape):
                raise ValueError(f"the keys have the shape {shape}, and the values {rest[-1].shape}")
            stored = self._values.cast(call, rest.pop(), shape)
        return call, self._keys.cast(call, given, shape), stored, rest

    def _new_pairs(self, call: Call, shape: Shape) -> tuple[Column, Column | None]:
        return self._keys.new(call, shape), self._new_values(call, shape)

    def _new_values(self, call: Call, shape: Shape) -> Column | None:
        return self._values.new(call, shape) if self._values else None

    def _value_result(self, call: Call, values: Column | None) -> Array:
        return self._values.result(call, values) if self._values and values else None

    def _results(self, call: Call, keys: Column, values: Column | None) -> Pairs:
        return Pairs(self._keys.result(call, keys), self._value_result(call, values))

    @abc.abstractmethod
    def _standing(self, asks: bool) -> tuple[int, bool]:
        """The size and, if it asks, whether a call has lacked room since that was last asked."""

    @abc.abstractmethod
    def _items(self, call: Call) -> Pairs: ...

    @abc.abstractmethod
    def _options(self) -> dict[str, Any]:
        """The rest of a pickle's state."""

    @abc.abstractmethod
    def _restore(self, state: dict[str, Any], device: Any) -> None: ...

    def items(self) -> Pairs:
        """All keys in order, and their values."""
        return self._items(self._call())

    def __len__(self) -> int:
        size, has_lacked_room = self._standing(True)
        if has_lacked_room:
            raise MemoryError(f"an earlier call would have passed the capacity of {self.capacity}, and changed nothing")
        return size

    def check(self) -> None:
        """Waits, and raises MemoryError if a call has lacked room since the last check."""
        len(self)

    def __repr__(self) -> str:
        size = f"{self._standing(False)[0]}{f' of {self.capacity}' if self.capacity else ''}"
        held = f"pairs, {self.key_dtype} to {self.value_dtype}" if self._values else f"{self.key_dtype} keys"
        return f"<{type(self).__name__} of {size} {held}, on {self.device}>"

    def to(self, device: Any) -> Self:
        """A copy on that device, or itself if it is there."""
        if device_named(device) == self._ordinal:
            return self
        copy = type(self).__new__(type(self))
        copy._restore(self.__getstate__(), device)
        return copy

    def __getstate__(self) -> dict[str, Any]:
        state = {"version": PICKLE_VERSION, "device": self.device, "capacity": self.capacity}
        return state | self._items(self._call(NUMPY))._asdict() | {"max_bytes": self.max_bytes} | self._options()

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > PICKLE_VERSION:
            raise ValueError(f"the pickle has version {state['version']}, and this gpucore reads {PICKLE_VERSION}")
        if state["version"] == 1:
            absent = dict.fromkeys(("capacity", "batch", "max_bytes"))
            state = absent | {"lock_free": False, "next_row": 0, "largest": False} | state
        self._restore(state, device_for_pickle(state["device"]))

    @staticmethod
    def _dtypes_of(state: dict[str, Any]) -> tuple[DType, DType | None]:
        return state["keys"].dtype, None if state["values"] is None else state["values"].dtype
