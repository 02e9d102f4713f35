"""The priority queue."""

from ctypes import byref
from typing import Any

import numpy

from ._arrays import NUMPY, Array, Kind
from ._container import Container
from ._keys import count_of, stored
from ._library import KEY_TYPES, Handle, QueueOptions
from ._library import device as open_device


class PriorityQueue(Container):
    """An exact queue of keys with values, which gives the least keys first.

    >>> q = PriorityQueue("float32", "int32")
    >>> q.push([2.5, 0.5, 1.5], [25, 5, 15])
    >>> [part.tolist() for part in q.pop(2)], len(q)
    ([[0.5, 1.5], [5, 15]], 1)
    """

    _structure = "pqueue"
    popped: Array = 0
    """The number of items that the latest pop or peek gave. With a capacity, an array of no dimensions."""

    def __init__(
        self, key_dtype: Any = "float32", value_dtype: Any = "int32", device: Any = "cpu", capacity: int | None = None
    ) -> None:
        super().__init__(key_dtype, value_dtype, device, capacity)
        types = KEY_TYPES[stored(self.key_dtype)], stored(self.value_dtype).itemsize
        options = QueueOptions(capacity=capacity or 0, view_room=bool(capacity))
        self._handle = Handle.create("pqueue", open_device(self._ordinal), *types, byref(options))

    def push(self, keys: Array, values: Array) -> None:
        """Adds the items. A key of -0 comes back as +0."""
        kind, keys, values = self._pairs(keys, values)
        if self.key_dtype.kind == "f":
            # The library would put a NaN with a sign first.
            keys = kind.dense(kind.module.where((keys != keys) | (keys == 0), abs(keys), keys))
        self._write(kind, "push", keys, values)

    def _first(self, kind: Kind, name: str, count: int) -> tuple[Array, Array]:
        with self._lock:
            count = min(count_of(count, "count"), len(self))
            pairs = self._empty_pairs(kind, (count,))
            self._call(kind, name, *pairs, count, None)
        return self._decoded(kind, *pairs)

    def _greatest_key(self) -> Any:
        letter = self.key_dtype.kind
        if letter in "bf":
            return 1 if letter == "b" else numpy.inf
        return numpy.iinfo(self.key_dtype if letter in "iu" else stored(self.key_dtype)).max

    def _take(self, name: str, count: int) -> tuple[Array, Array]:
        kind = self._kind
        if not self.capacity:
            keys, values = self._first(kind, name, count)
            self.popped = len(keys)
            return keys, values
        keys, values = self._empty_pairs(kind, (count_of(count, "count"),))
        keys, values = kind.filled(keys, self._greatest_key()), kind.filled(values, 0)
        popped = kind.empty_counts(1)
        self._call(kind, name, keys, values, count, popped)
        self.popped = kind.read_counts(popped, 1).reshape(())
        return self._decoded(kind, keys, values)

    def pop(self, count: int = 1) -> tuple[Array, Array]:
        """Removes the first `count` items, or all if there are fewer, and returns their keys and values in order.

        With a capacity there are always `count`: after the first `popped` come the greatest key and zeros.

        >>> q = PriorityQueue(capacity=10)
        >>> q.push([2.5], [25])
        >>> q.pop(2)[0].tolist(), int(q.popped)
        ([2.5, inf], 1)
        """
        return self._take("pop", count)

    def peek(self, count: int = 1) -> tuple[Array, Array]:
        """What that pop would return."""
        return self._take("peek", count)

    def __getstate__(self) -> dict[str, Any]:
        return self._state(*self._first(NUMPY, "peek", len(self)))

    def __setstate__(self, state: dict[str, Any]) -> None:
        PriorityQueue.__init__(self, *self._arguments_of(state))
        self.push(state["keys"], state["values"])
