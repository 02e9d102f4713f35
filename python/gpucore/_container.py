"""What the map and the queue share: pairs of two dtypes on one device."""

import math
import threading
from ctypes import byref, c_int, c_uint64
from typing import Any

from ._arrays import NUMPY, Array, DType, Kind, kind_of
from ._keys import cast, count_of, decode, dtype_named, encode, stored
from ._library import Handle, device_name, device_named, lib

PICKLE_VERSION = 1


class Container:
    """Results of calls that take no array are of the kind that was last written.

    With a capacity, all memory is taken at once, and calls on a GPU's arrays don't wait, so a CUDA graph can hold
    them. One that would pass the capacity changes nothing, and the next `check` or `len` raises for it.
    """

    _structure: str
    _handle: Handle
    key_dtype: DType
    value_dtype: DType

    def __init__(self, key_dtype: Any, value_dtype: Any, device: Any, capacity: int | None) -> None:
        if capacity is not None and not 0 < count_of(capacity, "capacity") < 2**63:
            raise ValueError(f"the capacity is {capacity}, but must be from 1 to 2**63 - 1, or None")
        self.capacity = capacity
        self.key_dtype = dtype_named(key_dtype)
        self.value_dtype = dtype_named(value_dtype)
        self._ordinal = device_named(str(device))
        self._kind = NUMPY
        # Keeps the size as it is between asking for it and filling arrays of that size.
        self._lock = threading.RLock()

    @property
    def device(self) -> str:
        return device_name(self._ordinal)

    def _kind_for(self, *arrays: Any) -> Kind:
        kind = kind_of(*arrays)
        if kind is not NUMPY and kind.ordinal != self._ordinal:
            raise ValueError(f"the arrays are {kind}, but the {type(self).__name__} is on {self.device}")
        return kind

    def _keys(self, kind: Kind, keys: Any) -> Array:
        return encode(kind, cast(kind, keys, self.key_dtype, "keys"))

    def _pairs(self, keys: Any, values: Any) -> tuple[Kind, Array, Array]:
        """One value serves all keys."""
        kind = self._kind_for(keys, values)
        keys = self._keys(kind, keys)
        values = cast(kind, values, self.value_dtype, "values")
        if values.ndim > 0 and values.shape != keys.shape:
            raise ValueError(f"the keys have the shape {tuple(keys.shape)}, and the values {tuple(values.shape)}")
        return kind, keys, encode(kind, kind.module.broadcast_to(values, keys.shape))

    def _empty_pairs(self, kind: Kind, shape: tuple[int, ...]) -> tuple[Array, Array]:
        return kind.empty(shape, stored(self.key_dtype)), kind.empty(shape, stored(self.value_dtype))

    def _decoded(self, kind: Kind, keys: Array, values: Array) -> tuple[Array, Array]:
        return decode(kind, keys, self.key_dtype), decode(kind, values, self.value_dtype)

    def _call(self, kind: Kind, name: str, *arguments: Any) -> None:
        """Arrays go by their addresses."""
        plain = [kind.address(one) if hasattr(one, "shape") else one for one in arguments]
        with self._lock:
            getattr(lib, f"gpc_{self._structure}_{name}")(self._handle, *plain, kind.stream())
        kind.finish()

    def _count(self, keys: Array) -> int:
        """Of a write."""
        return int(math.prod(keys.shape))

    def _write(self, kind: Kind, name: str, keys: Array, values: Array, *outputs: Any) -> None:
        self._call(kind, name, keys, values, self._count(keys), *outputs)
        self._kind = kind

    def clear(self) -> None:
        """Removes everything, and keeps the memory."""
        self._call(self._kind, "clear")

    def _size(self, outcome: Any = None) -> int:
        size = c_uint64()
        if self.capacity:
            self._call(self._kind, "check", byref(size), outcome)
        else:
            getattr(lib, f"gpc_{self._structure}_size")(self._handle, byref(size))
        return size.value

    def __len__(self) -> int:
        outcome = c_int()
        size = self._size(byref(outcome))
        if outcome.value:
            raise MemoryError(f"an earlier call would have passed the capacity of {self.capacity}, and changed nothing")
        return size

    def check(self) -> None:
        """Waits, and raises MemoryError if a call has lacked room since the last check."""
        len(self)

    def __repr__(self) -> str:
        size = f"{self._size()} of {self.capacity}" if self.capacity else self._size()
        return f"<{type(self).__name__} of {size} pairs, {self.key_dtype} to {self.value_dtype}, on {self.device}>"

    def _state(self, keys: Array, values: Array, **others: Any) -> dict[str, Any]:
        others["capacity"] = self.capacity
        return {"version": PICKLE_VERSION, "device": self.device, "keys": keys, "values": values, **others}

    @staticmethod
    def _arguments_of(state: dict[str, Any]) -> tuple[DType, DType, str, int | None]:
        if state["version"] > PICKLE_VERSION:
            raise ValueError(f"the pickle has version {state['version']}, and this gpucore reads {PICKLE_VERSION}")
        return state["keys"].dtype, state["values"].dtype, state["device"], state.get("capacity")
