"""The skip list."""

import math
from ctypes import byref, c_uint64
from typing import Any

import numpy

from ._arrays import NUMPY, Array, Kind
from ._container import Container
from ._keys import cast, count_of, decode, stored
from ._library import FLOATS_AS_NUMPY, KEY_TYPES, Handle, MapOptions
from ._library import device as open_device

_BOOL = numpy.dtype(bool)
_LEAST_BATCH = 1 << 16


class OrderedMap(Container):
    """A map from keys to values, in the keys' order. Each call takes a batch, of any shape.

    Where a key is not found, the key and the value returned for it mean nothing. Of two writes to one key in a
    batch, either may come first.

    >>> m = OrderedMap("int64", "float32")
    >>> m.insert([30, 10, 20], [3.0, 1.0, 2.0]).tolist()
    [True, True, True]
    >>> keys, values, found = m.floor([25, 5])
    >>> int(keys[0]), float(values[0]), found.tolist()
    (20, 2.0, [True, False])
    """

    _structure = "skiplist"
    _frozen = False
    batch: int | None = None

    def __init__(
        self,
        key_dtype: Any = "int64",
        value_dtype: Any = "int64",
        device: Any = "cpu",
        capacity: int | None = None,
        batch: int | None = None,
    ) -> None:
        """With a capacity, `batch` is the most keys in a write: by default the capacity, or 65,536 if that is more."""
        super().__init__(key_dtype, value_dtype, device, capacity)
        self.batch = capacity and min(count_of(batch or max(capacity, _LEAST_BATCH), "batch"), 2**63)
        options = MapOptions(value_type=KEY_TYPES[stored(self.value_dtype)], floats=FLOATS_AS_NUMPY)
        if capacity:
            options.capacity, options.batch, options.view_writes = capacity, self.batch, 1
        key_type = KEY_TYPES[stored(self.key_dtype)]
        self._handle = Handle.create("skiplist", open_device(self._ordinal), key_type, byref(options))

    def _count(self, keys: Array) -> int:
        count = super()._count(keys)
        if self.batch and count > self.batch:
            raise ValueError(f"the write has {count} keys, and the map was made with batch={self.batch}")
        return count

    def _store(self, name: str, keys: Array, values: Array) -> Array:
        kind, keys, values = self._pairs(keys, values)
        added = kind.empty(keys.shape, _BOOL)
        self._write(kind, name, keys, values, added)
        return added

    def insert(self, keys: Array, values: Array) -> Array:
        """Adds the pairs whose keys are absent, and tells which those were."""
        return self._store("insert", keys, values)

    def put(self, keys: Array, values: Array) -> Array:
        """The same, but a key that is present gets the new value."""
        return self._store("put", keys, values)

    def add(self, keys: Array, values: Array) -> Array:
        """Adds to each key's value, from 0 where it is absent. Repeats all count.

        >>> counts = OrderedMap()
        >>> _ = counts.add([7, 3, 7], 1)
        >>> [part.tolist() for part in counts.items()]
        [[3, 7], [1, 2]]
        """
        if self.value_dtype != stored(self.value_dtype):
            raise TypeError(f"add needs values that are numbers of 32 or 64 bits, not {self.value_dtype}")
        return self._store("add", keys, values)

    def find_or_insert(self, keys: Array, values: Array) -> Array:
        """Inserts, and returns the value that then stands under each key."""
        kind, keys, values = self._pairs(keys, values)
        standing = kind.empty(keys.shape, stored(self.value_dtype))
        self._write(kind, "find_or_insert", keys, values, standing, None)
        return decode(kind, standing, self.value_dtype)

    def _batch(self, keys: Array) -> tuple[Kind, Array, int]:
        kind = self._kind_for(keys)
        keys = self._keys(kind, keys)
        return kind, keys, math.prod(keys.shape)

    def erase(self, keys: Array) -> Array:
        """Removes the keys, and tells which were present."""
        kind, keys, _ = self._batch(keys)
        removed = kind.empty(keys.shape, _BOOL)
        self._call(kind, "erase", keys, self._count(keys), removed)
        return removed

    def _ends(self, low: Array, high: Array) -> tuple[Kind, Array, Array]:
        kind = self._kind_for(low, high)
        # Single numbers need not come from the host, which would wait.
        if self.capacity and kind is NUMPY and self._kind.ordinal == self._ordinal:
            kind = self._kind
        low, high = self._keys(kind, low), self._keys(kind, high)
        if low.shape != high.shape:
            raise ValueError(f"low has the shape {tuple(low.shape)}, and high {tuple(high.shape)}")
        return kind, low, high

    def erase_range(self, low: Array, high: Array) -> Any:
        """Removes the keys from low to high, both included, which may be arrays.

        It returns their number: an int, or with a capacity an array of no dimensions.
        """
        kind, low, high = self._ends(low, high)
        if not self.capacity:
            removed = c_uint64()
            self._call(kind, "erase_range", low, high, self._count(low), byref(removed))
            return removed.value
        counts = kind.empty_counts(1)
        self._call(kind, "erase_range", low, high, self._count(low), counts)
        return kind.read_counts(counts, 1).reshape(())

    def find(self, keys: Array) -> tuple[Array, Array]:
        """Each key's value, and whether it was found."""
        kind, keys, count = self._batch(keys)
        values, found = kind.empty(keys.shape, stored(self.value_dtype)), kind.empty(keys.shape, _BOOL)
        self._call(kind, "find", keys, count, values, found)
        return decode(kind, values, self.value_dtype), found

    def _nearest(self, name: str, keys: Array) -> tuple[Array, Array, Array]:
        kind, keys, count = self._batch(keys)
        pairs, found = self._empty_pairs(kind, keys.shape), kind.empty(keys.shape, _BOOL)
        self._call(kind, name, keys, count, *pairs, found)
        return *self._decoded(kind, *pairs), found

    def floor(self, keys: Array) -> tuple[Array, Array, Array]:
        """The greatest key at or below each key, its value, and whether there is one."""
        return self._nearest("floor", keys)

    def ceiling(self, keys: Array) -> tuple[Array, Array, Array]:
        """The least key at or above each key, its value, and whether there is one."""
        return self._nearest("ceiling", keys)

    def rank(self, keys: Array) -> Array:
        """How many of the map's keys are less than each key."""
        kind, keys, count = self._batch(keys)
        ranks = kind.empty_counts(count)
        self._call(kind, "rank", keys, count, ranks)
        return kind.read_counts(ranks, count).reshape(keys.shape)

    def select(self, ranks: Array) -> tuple[Array, Array]:
        """The keys and values with these ranks, from 0. It waits to see that all are within the map."""
        kind = self._kind_for(ranks)
        ranks = cast(kind, ranks, kind.index_dtype, "ranks")
        pairs, found = self._empty_pairs(kind, ranks.shape), kind.empty(ranks.shape, _BOOL)
        self._call(kind, "select", kind.write_counts(ranks), math.prod(ranks.shape), *pairs, found)
        self.check()
        if not found.all():
            raise ValueError(f"a rank is outside the map's {len(self)} pairs")
        return self._decoded(kind, *pairs)

    def range(self, low: Any, high: Any) -> tuple[Array, Array]:
        """The keys from low to high, both included, and their values."""
        kind, low, high = self._ends(low, high)
        if math.prod(low.shape) != 1:
            raise ValueError(f"low and high must be single keys, not of the shape {tuple(low.shape)}")
        ends = kind.address(low), kind.address(high)
        kind = self._kind if kind is NUMPY else kind
        size = c_uint64()
        with self._lock:
            self.check()
            self._call(kind, "count_range", *ends, 1, byref(size))
            pairs = self._empty_pairs(kind, (size.value,))
            self._call(kind, "scan", ends[0], 1, size.value, *pairs, None)
        return self._decoded(kind, *pairs)

    def _export(self, kind: Kind) -> tuple[Array, Array]:
        with self._lock:
            size = len(self)
            pairs = self._empty_pairs(kind, (size,))
            self._call(kind, "export", *pairs, size)
        return self._decoded(kind, *pairs)

    def items(self) -> tuple[Array, Array]:
        """All keys in order, and their values."""
        return self._export(self._kind)

    def snapshot(self) -> "OrderedMap":
        """A read-only map that keeps the pairs of this moment, which it copies only if it has a capacity.

        >>> m = OrderedMap()
        >>> frozen = m.snapshot()
        >>> _ = m.insert([1], [1])
        >>> len(m), len(frozen)
        (1, 0)
        """
        if self._frozen:
            return self
        self.check()
        handle = Handle()
        self._call(self._kind, "snapshot", byref(handle))
        frozen = OrderedMap.__new__(OrderedMap)
        Container.__init__(frozen, self.key_dtype, self.value_dtype, self.device, None)
        frozen._handle, frozen._kind, frozen._frozen = handle.owned("skiplist"), self._kind, True
        return frozen

    def __contains__(self, key: Any) -> bool:
        self.check()
        return bool(self.find(key)[1])

    def __getstate__(self) -> dict[str, Any]:
        return self._state(*self._export(NUMPY), frozen=self._frozen, batch=self.batch)

    def __setstate__(self, state: dict[str, Any]) -> None:
        filled = OrderedMap(*self._arguments_of(state), state.get("batch"))
        step = filled.batch or len(state["keys"]) + 1
        for first in range(0, len(state["keys"]), step):
            part = slice(first, first + step)
            filled._write(NUMPY, "load", *filled._pairs(state["keys"][part], state["values"][part])[1:], None)
        vars(self).update(vars(filled.snapshot() if state["frozen"] else filled))
