"""The priority queue."""

import threading
from typing import Any

from . import _native
from ._calls import Call, count_of
from ._container import Container, Memory
from ._forms import Array
from ._kinds import CPU, NUMPY
from ._native import Column
from ._sort import Pairs
from ._stored import Rounding


class _Latest(threading.local):
    popped: Array = 0


def _first(column: Column, count: int) -> Column:
    """A copy, which holds no more memory than it shows."""
    kind = column.form.kind
    return kind.column(kind.dense(column.array[:count]))


class PriorityQueue(Container):
    """An exact queue of keys with values, which gives the least keys first, or with `largest` the greatest.

    Equal keys come in an order that the same calls repeat, which is not first in, first out.

    >>> q = PriorityQueue("float32", "int32")
    >>> q.push([2.5, 0.5, 1.5], [25, 5, 15])
    >>> [part.tolist() for part in q.pop(2)], len(q)
    ([[0.5, 1.5], [5, 15]], 1)
    >>> q.reserve(100), q.check(), q.memory().held > 0, q.to("cpu").device
    (None, None, True, 'cpu')
    >>> q.peek().values.tolist(), q.items().keys.tolist(), q.clear(), len(q)
    ([25], [2.5], None, 0)
    """

    def __init__(
        self,
        key_dtype: Any = "float64",
        value_dtype: Any = "int32",
        device: Any = "cpu",
        capacity: int | None = None,
        *,
        largest: bool = False,
        max_bytes: int | None = None,
    ) -> None:
        """A value_dtype of None makes a queue of bare keys."""
        super().__init__(key_dtype, value_dtype, device, capacity, max_bytes)
        self.largest = bool(largest)
        self._latest = _Latest()
        sizes = self.capacity or 0, self.max_bytes or 0
        self._handle = _native.queue_create(self._call(), *self._types, *sizes, self.largest)

    @property
    def popped(self) -> Array:
        """How many items this thread's latest pop or peek gave. With a capacity, an array of no dimensions."""
        return self._latest.popped

    def push(self, keys: Any, values: Any = None) -> None:
        """Adds the items."""
        call, stored_keys, stored_values, _ = self._take_pairs(keys, values)
        with self._lock:
            _native.queue_apply(call, self._handle, stored_keys.length, stored_keys, stored_values)
        self._kind = call.kind

    def _padded(self, call: Call, count: int) -> tuple[Column, Column | None]:
        keys = self._keys.new(call, (count,), self._keys.limit(not self.largest))
        return keys, self._values.new(call, (count,), 0) if self._values else None

    def _remove(
        self,
        call: Call,
        count: int,
        pushed: tuple[Column | None, Column | None] = (None, None),
        bound: Column | None = None,
        peeks: bool = False,
    ) -> Pairs:
        pushes = pushed[0].length if pushed[0] else 0
        with self._lock:
            if self.capacity:
                pairs, popped = self._padded(call, count), call.counts(())
            else:
                count = min(count, len(self) + pushes)
                pairs, popped = self._new_pairs(call, (count,)), NUMPY.new((), NUMPY.index_form)
            _native.queue_apply(call, self._handle, pushes, *pushed, count, *pairs, popped, bound, peeks)
        size = self._latest.popped = call.counted(popped) if self.capacity else int(popped.array)
        if not self.capacity and size < count:
            return self._results(call, _first(pairs[0], size), pairs[1] and _first(pairs[1], size))
        return self._results(call, *pairs)

    def pop(self, count: int = 1) -> Pairs:
        """Removes the first `count` items, or all if there are fewer, and returns their keys and values in order.

        With a capacity there are always `count`: after the first `popped` come the last possible key and zeros.

        >>> q = PriorityQueue(capacity=10)
        >>> q.push([2.5], [25])
        >>> q.pop(2)[0].tolist(), int(q.popped)
        ([2.5, inf], 1)
        """
        return self._remove(self._call(), count_of(count, "count"))

    def peek(self, count: int = 1) -> Pairs:
        """What that pop would return."""
        return self._remove(self._call(), count_of(count, "count"), peeks=True)

    def push_pop(self, keys: Any, values: Any = None, count: int | None = None) -> Pairs:
        """A push and then a pop, by default of as many, in fewer launches.

        >>> q = PriorityQueue()
        >>> q.push([1, 4], 0)
        >>> q.push_pop([3, 2], 0).keys.tolist()
        [1.0, 2.0]
        """
        call, stored_keys, stored_values, _ = self._take_pairs(keys, values)
        count = stored_keys.length if count is None else count_of(count, "count")
        pairs = self._remove(call, count, (stored_keys, stored_values))
        self._kind = call.kind
        return pairs

    def pop_below(self, bound: Any, count: int | None = None) -> Pairs:
        """Pops the items whose keys come before the bound, but no more than `count`.

        With `largest`, those are the keys above it. With a capacity, which is then the default count, it pads as pop.

        >>> q = PriorityQueue("int64")
        >>> q.push([3, 1, 2], 0)
        >>> q.pop_below(2.5).keys.tolist()
        [1, 2]
        """
        call, (given,) = self._take(self._keys.prepared(bound), follows_writes=True)
        if given.length != 1 or given.validity:
            raise ValueError(f"the bound is one key, not a null or an array of the shape {given.shape}")
        key, usable = self._keys.rounded(call, given, Rounding.DOWN if self.largest else Rounding.UP)
        if key.ordinal != CPU and not self.capacity:
            on_host = NUMPY.new(key.shape, NUMPY.form(self._keys.wide))
            call.run("cast", (key,), (on_host,))
            key = on_host
        count = self.capacity or 2**63 - 1 if count is None else count_of(count, "count")
        # A bound beyond all that a key can be holds nothing back.
        return self._remove(call, count, bound=key if usable is None or usable.all() else None)

    def _items(self, call: Call) -> Pairs:
        with self._lock:
            size = len(self)
            pairs = self._new_pairs(call, (size,))
            _native.queue_apply(call, self._handle, 0, None, None, size, *pairs, None, None, True)
        return self._results(call, *pairs)

    def clear(self) -> None:
        """Removes everything, and keeps the memory."""
        with self._lock:
            _native.queue_clear(self._call(), self._handle)

    def reserve(self, size: int) -> None:
        """Takes the memory for so many items."""
        _native.queue_reserve(self._call(), self._handle, count_of(size, "size"))

    def memory(self) -> Memory:
        return Memory(*_native.queue_describe(self._call(), self._handle))

    def _standing(self, asks: bool) -> tuple[int, bool]:
        return _native.queue_check(self._call(), self._handle, bool(self.capacity), asks)

    def _options(self) -> dict[str, Any]:
        return {"largest": self.largest}

    def _restore(self, state: dict[str, Any], device: Any) -> None:
        options = {name: state[name] for name in ("capacity", "largest", "max_bytes")}
        PriorityQueue.__init__(self, *self._dtypes_of(state), device, **options)
        self.push(state["keys"], state["values"])
