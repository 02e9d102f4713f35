"""The skip list."""

import enum
import threading
from typing import Any, NamedTuple

import numpy

from . import _native
from ._calls import Call, adopt, count_of
from ._container import Container, Memory
from ._forms import BOOL, BYTE, INT64, Array, Shape
from ._kinds import NUMPY
from ._native import Column
from ._sort import Pairs
from ._stored import Rounding, Stored

_LEAST_BATCH = 1 << 16
# The numbers of gpc_skiplist_call.
_MIXED, _LOAD, _INSERT, _PUT, _FIND_OR_INSERT, _ADD, _ERASE, _ERASE_RANGE, _ASSIGN = range(9)
# The arrays of a write after its keys and values, in the order of map_apply.
_OTHER_ARRAYS = "highs", "hits", "found_keys", "found_values", "changed", "served"


class Op(enum.IntEnum):
    """The operations of OrderedMap.apply.

    >>> OrderedMap().apply([Op.PUT, Op.FIND], [5, 6], 1).found.shape
    (2,)
    """

    FIND = 0
    INSERT = 1
    PUT = 2
    ERASE = 3
    NEXT = 4
    PREVIOUS = 5


class Found(NamedTuple):
    values: Array
    found: Array


class Served(NamedTuple):
    values: Array
    served: Array


class FoundPairs(NamedTuple):
    keys: Array
    values: Array
    found: Array


class Scans(NamedTuple):
    keys: Array
    values: Array
    counts: Array


class Ranges(NamedTuple):
    keys: Array
    values: Array
    offsets: Array


class OrderedMap(Container):
    """A map from keys to values, in the keys' order. Each call takes a batch, of any shape.

    Where a key is not found, the key and the value returned for it mean nothing. A write acts as a loop over its
    keys would. A read takes keys of any dtype, and compares them exactly.

    >>> m = OrderedMap("int64", "float32")
    >>> m.insert([30, 10, 20], [3.0, 1.0, 2.0]).tolist()
    [True, True, True]
    >>> keys, values, found = m.floor([25.5, 5])
    >>> int(keys[0]), float(values[0]), found.tolist()
    (20, 2.0, [True, False])
    """

    _frozen = False

    def __init__(
        self,
        key_dtype: Any = "int64",
        value_dtype: Any = "int64",
        device: Any = "cpu",
        capacity: int | None = None,
        batch: int | None = None,
        *,
        max_bytes: int | None = None,
        lock_free: bool = False,
        next_row: int = 0,
    ) -> None:
        """With a capacity, `batch` is the most keys in a write: by default the capacity, or 65,536 if that is more.

        A value_dtype of None makes a set. With `lock_free`, every change goes through the concurrent protocol.
        `next_row` is the first that `assign` gives.
        """
        super().__init__(key_dtype, value_dtype, device, capacity, max_bytes)
        self.batch = self.capacity and count_of(batch or max(self.capacity, _LEAST_BATCH), "batch")
        self.lock_free = bool(lock_free)
        sizes = self.capacity or 0, self.batch or 0, self.max_bytes or 0, count_of(next_row, "next_row")
        self._handle = _native.map_create(self._call(), *self._types, *sizes, self.lock_free)

    def _write(
        self, call: Call, write: int, keys: Column, values: Column | None = None, **others: Column | None
    ) -> None:
        if self.batch and keys.length > self.batch:
            raise ValueError(f"the write has {keys.length} keys, and the map was made with batch={self.batch}")
        arrays: list[Any] = [others.get("ops"), keys, values, *map(others.get, _OTHER_ARRAYS)]
        with self._lock:
            _native.map_apply(call, self._handle, write, keys.length, *arrays)
        if write not in (_ERASE, _ERASE_RANGE):
            self._kind = call.kind

    def _store(self, write: int, keys: Any, values: Any) -> Array:
        call, stored_keys, stored_values, _ = self._take_pairs(keys, values)
        added = call.new(BOOL, stored_keys.shape)
        self._write(call, write, stored_keys, stored_values, hits=added)
        return added.array

    def insert(self, keys: Any, values: Any = None) -> Array:
        """Adds the pairs whose keys are absent, and tells which those were. Of equal keys the first wins."""
        return self._store(_INSERT, keys, values)

    def put(self, keys: Any, values: Any = None) -> Array:
        """The same, but a key that is present gets the new value. Of equal keys the last wins.

        >>> m = OrderedMap()
        >>> _ = m.put([5, 5], [1, 2])
        >>> m.find([5]).values.tolist(), m.find_or_insert([5, 6], 7).tolist()
        ([2], [2, 7])
        """
        return self._store(_PUT, keys, values)

    def add(self, keys: Any, values: Any) -> Array:
        """Adds to each key's value, from 0 where it is absent. Repeats all count.

        >>> counts = OrderedMap()
        >>> _ = counts.add([7, 3, 7], 1)
        >>> [part.tolist() for part in counts.items()]
        [[3, 7], [1, 2]]
        """
        if not self._values or self.value_dtype != self._values.wide:
            raise TypeError(f"add needs values that are numbers of 32 or 64 bits, not {self.value_dtype}")
        return self._store(_ADD, keys, values)

    def _find_or_store(self, call: Call, write: int, keys: Column, values: Column | None, return_served: bool) -> Any:
        standing = self._new_values(call, keys.shape)
        served = call.new(BOOL, keys.shape) if return_served else None
        self._write(call, write, keys, values, found_values=standing, served=served)
        result = self._value_result(call, standing)
        return Served(result, served.array) if served else result

    def find_or_insert(self, keys: Any, values: Any, *, return_served: bool = False) -> Any:
        """Inserts, and returns the value that then stands under each key.

        A call that would pass the capacity serves only the keys that are present. With `return_served`, the values
        come with a flag for each key that tells whether it was served.
        """
        call, stored_keys, stored_values, _ = self._take_pairs(keys, values)
        return self._find_or_store(call, _FIND_OR_INSERT, stored_keys, stored_values, return_served)

    def assign(self, keys: Any, *, return_served: bool = False) -> Any:
        """Gives each new key the next row, in the order of their first occurrences, and returns every key's value.

        No row is given twice, even after an erase. A key that is not served, as in `find_or_insert`, gets -1.

        >>> table = OrderedMap()
        >>> table.assign([70, 30, 70]).tolist(), table.assign([50, 30]).tolist(), table.next_row
        ([0, 1, 0], [2, 1], 3)
        """
        if not self._values or self.value_dtype != self._values.wide or self._values.wide.kind == "f":
            raise TypeError(f"assign needs values that are integers of 32 or 64 bits, not {self.value_dtype}")
        call, (given,) = self._take(self._keys.prepared(keys))
        return self._find_or_store(call, _ASSIGN, self._keys.cast(call, given, given.shape), None, return_served)

    @property
    def next_row(self) -> int:
        """The row that `assign` will give next. With a capacity, asking waits."""
        return _native.map_describe(self._call(), self._handle)[3]

    def load(self, keys: Any, values: Any = None) -> None:
        """An insert that returns nothing. It is the fastest way to fill a map."""
        call, stored_keys, stored_values, _ = self._take_pairs(keys, values)
        self._write(call, _LOAD, stored_keys, stored_values)

    def apply(self, ops: Any, keys: Any, values: Any = None) -> FoundPairs:
        """Runs an Op on each key, all concurrently. `found` tells which found, added or removed a key.

        >>> m = OrderedMap()
        >>> _ = m.insert([1, 5], [10, 50])
        >>> m.apply([Op.NEXT, Op.INSERT, Op.FIND], [1, 9, 2], 90).found.tolist()
        [True, True, False]
        """
        call, stored_keys, stored_values, (codes,) = self._take_pairs(keys, values, ops)
        shape = stored_keys.shape
        if codes.shape != shape or not codes.form.is_integer:
            raise ValueError(f"the keys have the shape {shape}, and the ops are {codes.form} of {codes.shape}")
        narrow, hits = call.new(BYTE, shape), call.new(BOOL, shape)
        call.run("cast", (codes,), (narrow,))
        found_keys, found_values = self._new_pairs(call, shape)
        outputs = {"hits": hits, "found_keys": found_keys, "found_values": found_values}
        self._write(call, _MIXED, stored_keys, stored_values, ops=narrow, **outputs)
        return FoundPairs(*self._results(call, found_keys, found_values), hits.array)

    def erase(self, keys: Any) -> Array:
        """Removes the keys, and tells which were present.

        >>> (m := OrderedMap()).load([10, 20, 30], [1, 2, 3])
        >>> m.erase([10, 11]).tolist(), int(m.erase_range(0, 25)), len(m), m.clear(), len(m)
        ([True, False], 1, 1, None, 0)
        """
        call, (given,) = self._take(self._keys.prepared(keys))
        removed = call.new(BOOL, given.shape)
        self._write(call, _ERASE, self._keys.cast(call, given, given.shape), hits=removed)
        return removed.array

    def _ends(self, low: Any, high: Any, follows_writes: bool = False) -> tuple[Call, Column, Column]:
        call, (lows, highs) = self._take(*map(self._keys.prepared, (low, high)), follows_writes=follows_writes)
        return call, *self._keys.ranges(call, lows, highs)

    def erase_range(self, low: Any, high: Any) -> Any:
        """Removes the keys from low to high, both included, which may be arrays.

        It returns their number: an int, or with a capacity an array of no dimensions.
        """
        call, lows, highs = self._ends(low, high, bool(self.capacity))
        removed = call.counts(()) if self.capacity else NUMPY.new((), NUMPY.index_form)
        self._write(call, _ERASE_RANGE, lows, highs=highs, changed=removed)
        return call.counted(removed) if self.capacity else int(removed.array)

    def _read(self, call: Call, name: str, sought: Column | None, shape: Shape, usable: Array = None) -> FoundPairs:
        keys = None if name == "find" else self._keys.new(call, shape)
        values, found = self._new_values(call, shape), call.new(BOOL, shape)
        _native.map_read(call, self._handle, name, found.length, sought, keys, values, found)
        flags = found.array if usable is None else call.kind.module.asarray(found.array & usable)
        return FoundPairs(keys and self._keys.result(call, keys), self._value_result(call, values), flags)

    def _nearest(self, name: str, keys: Any, rounding: Rounding) -> FoundPairs:
        call, (given,) = self._take(self._keys.prepared(keys))
        sought, usable = self._keys.rounded(call, given, rounding)
        return self._read(call, name, sought, given.shape, usable)

    def find(self, keys: Any) -> Found:
        """Each key's value, and whether it was found."""
        return Found(*self._nearest("find", keys, Rounding.NOT)[1:])

    def floor(self, keys: Any) -> FoundPairs:
        """The greatest key at or below each key, its value, and whether there is one."""
        return self._nearest("floor", keys, Rounding.DOWN)

    def ceiling(self, keys: Any) -> FoundPairs:
        """The same for the least key at or above each key.

        >>> (m := OrderedMap()).load([10, 20, 30], [1, 2, 3])
        >>> [int(near(20).keys) for near in (m.floor, m.ceiling, m.previous, m.next)]
        [20, 20, 10, 30]
        >>> int(m.least().keys), int(m.greatest().keys)
        (10, 30)
        """
        return self._nearest("ceiling", keys, Rounding.UP)

    def previous(self, keys: Any) -> FoundPairs:
        """The same for the greatest key below each key."""
        return self._nearest("floor", keys, Rounding.BELOW)

    def next(self, keys: Any) -> FoundPairs:
        """The same for the least key above each key."""
        return self._nearest("ceiling", keys, Rounding.ABOVE)

    def least(self) -> FoundPairs:
        """The first key, its value, and whether there is one, as arrays of no dimensions."""
        return self._read(self._call(), "least", None, ())

    def greatest(self) -> FoundPairs:
        """The same for the last key."""
        return self._read(self._call(), "greatest", None, ())

    def _count(self, call: Call, keys: Column, highs: Column | None) -> Array:
        counts = call.counts(keys.shape)
        _native.map_count(call, self._handle, keys.length, keys, highs, counts)
        return call.counted(counts)

    def rank(self, keys: Any) -> Array:
        """How many of the map's keys are less than each key.

        >>> (m := OrderedMap()).load([10, 20, 30], [1, 2, 3])
        >>> m.rank([25]).tolist(), m.select([2]).keys.tolist(), int(m.count_range(10, 25))
        ([2], [30], 2)
        """
        call, (given,) = self._take(self._keys.prepared(keys))
        sought, usable = self._keys.rounded(call, given, Rounding.UP)
        ranks = self._count(call, sought, None)
        if usable is None:
            return ranks
        # The rest are above all that a key can be. Unlike len, this count does not wait.
        whole = Stored(self._keys.wide, "keys").ranges(call, adopt(-numpy.inf), adopt(numpy.nan))
        return call.kind.module.where(usable, ranks, self._count(call, *whole))

    def count_range(self, low: Any, high: Any) -> Array:
        """How many keys there are from each low to its high, both included."""
        return self._count(*self._ends(low, high))

    def select(self, ranks: Any) -> Pairs:
        """The keys and values with these ranks, from 0. It waits to see that all are within the map."""
        call, (given,) = self._take(Stored(INT64, "ranks").prepared(ranks))
        if not given.form.is_integer:
            raise TypeError(f"ranks are integers, not {given.form}")
        wide = call.counts(given.shape)
        call.run("cast", (given,), (wide,))
        keys, values, found = self._read(call, "select", wide, given.shape)
        self.check()
        if not found.all():
            raise ValueError(f"a rank is outside the map's {len(self)} pairs")
        return Pairs(keys, values)

    def scan(self, keys: Any, limit: int) -> Scans:
        """A row of up to `limit` pairs from each key on, itself included, and how many of each row there are.

        >>> m = OrderedMap()
        >>> _ = m.insert([1, 5, 9], 0)
        >>> keys, _, counts = m.scan([2, 9], 2)
        >>> keys[0].tolist(), counts.tolist()
        ([5, 9], [2, 1])
        """
        call, (given,) = self._take(self._keys.prepared(keys))
        starts, usable = self._keys.rounded(call, given, Rounding.UP)
        pairs, counts = self._new_pairs(call, (*given.shape, count_of(limit, "limit"))), call.counts(given.shape)
        _native.map_scan(call, self._handle, starts.length, starts, int(limit), *pairs, counts)
        counted = call.counted(counts)
        return Scans(*self._results(call, *pairs), counted if usable is None else counted * usable)

    def _ranges(self, call: Call, lows: Column, highs: Column) -> Ranges:
        offsets = call.counts((lows.length + 1,))
        ends = call, self._handle, lows.length, lows, highs, offsets
        with self._lock:
            self.check()
            _native.map_ranges(*ends, 0, None, None)
            counted = call.counted(offsets)
            size = int(counted[-1])
            pairs = self._new_pairs(call, (size,))
            _native.map_ranges(*ends, size, *pairs)
        return Ranges(*self._results(call, *pairs), counted)

    def ranges(self, low: Any, high: Any) -> Ranges:
        """The pairs from each low to its high, both included. Those of range i go from offsets[i] up to the next.

        >>> (m := OrderedMap()).load([10, 20, 30], [1, 2, 3])
        >>> m.ranges([0, 20], [10, 99]).offsets.tolist(), m.range(20, 99).values.tolist()
        ([0, 1, 3], [2, 3])
        """
        return self._ranges(*self._ends(low, high))

    def range(self, low: Any, high: Any) -> Pairs:
        """The keys from one low to one high, both included, and their values."""
        call, lows, highs = self._ends(low, high, True)
        if lows.length != 1:
            raise ValueError(f"low and high must be single keys, not of the shape {lows.shape}")
        return Pairs(*self._ranges(call, lows, highs)[:2])

    def _items(self, call: Call) -> Pairs:
        with self._lock:
            size = len(self)
            pairs = self._new_pairs(call, (size,))
            _native.map_export(call, self._handle, size, *pairs)
        return self._results(call, *pairs)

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
        frozen = OrderedMap.__new__(OrderedMap)
        vars(frozen).update(vars(self), capacity=None, batch=None, _frozen=True, _lock=threading.RLock())
        frozen._handle = _native.map_snapshot(self._call(), self._handle)
        return frozen

    def __contains__(self, key: Any) -> bool:
        self.check()
        return bool(self.find(key).found)

    def _maintain(self, work: Any, *arguments: int) -> None:
        with self._lock:
            work(self._call(), self._handle, *arguments)

    def clear(self) -> None:
        """Removes everything, and keeps the memory."""
        self._maintain(_native.map_clear)

    def reserve(self, size: int, batch: int | None = None) -> None:
        """Takes the memory for so many pairs, written `batch` at a time; by default all at once."""
        self._maintain(_native.map_reserve, count_of(size, "size"), count_of(size if batch is None else batch, "batch"))

    def trim(self) -> None:
        """Ends any reservation, and gives back the memory that the pairs don't need.

        >>> (m := OrderedMap()).reserve(100_000)
        >>> reserved = m.memory().held
        >>> m.rebuild(), m.trim(), m.check(), m.memory().held < reserved, m.to("cpu").device
        (None, None, None, True, 'cpu')
        """
        self._maintain(_native.map_trim)

    def rebuild(self) -> None:
        """Packs the map anew. Writes do so where it pays."""
        self._maintain(_native.map_rebuild)

    def memory(self) -> Memory:
        return Memory(*_native.map_describe(self._call(), self._handle)[:3])

    def _standing(self, asks: bool) -> tuple[int, bool]:
        return _native.map_check(self._call(), self._handle, bool(self.capacity), asks)

    def _options(self) -> dict[str, Any]:
        return {"frozen": self._frozen, "batch": self.batch, "lock_free": self.lock_free, "next_row": self.next_row}

    def _restore(self, state: dict[str, Any], device: Any) -> None:
        options = {name: state[name] for name in ("capacity", "batch", "max_bytes", "lock_free", "next_row")}
        filled = OrderedMap(*self._dtypes_of(state), device, **options)
        keys, values = state["keys"], state["values"]
        step = filled.batch or len(keys) + 1
        for first in range(0, len(keys), step):
            filled.load(keys[first : first + step], None if values is None else values[first : first + step])
        vars(self).update(vars(filled.snapshot() if state["frozen"] else filled))
