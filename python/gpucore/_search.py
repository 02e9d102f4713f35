"""Searches in a caller's sorted array."""

import functools
import math
import threading
from ctypes import byref, c_uint64
from typing import Any

import numpy

from ._arrays import Array, DType, Kind, adopt, is_plain, kind_of, on_host
from ._keys import cast, encode, stored
from ._library import FLOATS_AS_NUMPY, KEY_TYPES, Handle, SearcherOptions, device, lib


def _create(ordinal: int, dtype: DType, rank_bytes: int) -> tuple[Handle, threading.Lock]:
    options = SearcherOptions(floats=FLOATS_AS_NUMPY, rank_bytes=rank_bytes)
    return Handle.create("searcher", device(ordinal), KEY_TYPES[dtype], byref(options)), threading.Lock()


_shared = functools.cache(_create)


def _lend(kind: Kind, handle: Handle, keys: Array) -> Array:
    """Gives the searcher the framework's memory for an index of the keys, and returns it."""
    size = c_uint64()
    lib.gpc_searcher_estimate(KEY_TYPES[kind.dtype(keys)], len(keys), byref(size))
    memory, address = kind.scratch(size.value)
    lib.gpc_searcher_borrow(handle, address, size.value)
    return memory


def _sorted_array(kind: Kind, a: Any) -> Array:
    a = adopt(kind, a)
    if a.ndim != 1:
        raise ValueError(f"the sorted array must have one dimension, not {a.ndim}")
    if len(a) > numpy.iinfo(kind.index_dtype).max:
        raise ValueError(f"{kind.index_dtype} can't number {len(a)} items")
    return a


def _bound(side: str) -> int:
    if side not in ("left", "right"):
        raise ValueError(f"side is 'left' or 'right', not {side!r}")
    return int(side == "right")


def _exactly(kind: Kind, v: Any, dtype: DType) -> Array | None:
    """The sought keys, encoded as those of this dtype are, if that changes none."""
    try:
        return encode(kind, cast(kind, v, dtype if dtype.kind in "mM" else stored(dtype), "sought keys", False))
    except (TypeError, ValueError):
        return None


def searchsorted(a: Array, v: Array, side: str = "left") -> Array:
    """For each item of v, how many of the sorted array a are less, or for side "right" at most as great.

    >>> searchsorted([10, 20, 20, 30], [20, 25], side="right").tolist()
    [3, 3]
    """
    bound = _bound(side)
    kind = kind_of(a, v)
    a = _sorted_array(kind, a)
    sought = _exactly(kind, v, kind.dtype(a))
    if sought is None:
        common = numpy.result_type(kind.dtype(a), on_host(v).dtype if is_plain(v) else kind.dtype(v))
        stored(common)
        a = cast(kind, a, common, "sorted keys")
        sought = encode(kind, cast(kind, v, common, "sought keys"))
    keys = encode(kind, a)
    ranks = kind.empty(sought.shape, kind.index_dtype)
    handle, lock = _shared(kind.ordinal, kind.dtype(keys), kind.index_dtype.itemsize)
    with lock:
        _held = _lend(kind, handle, keys)
        arrays = kind.address(keys), len(keys), kind.address(sought), math.prod(sought.shape)
        lib.gpc_search(handle, *arrays, bound, kind.address(ranks), kind.stream())
    kind.finish()
    return ranks


class Searcher:
    """An index of a sorted array, for many searches. The array must not change meanwhile.

    >>> Searcher([10, 20, 30]).searchsorted([5, 30]).tolist()
    [0, 2]
    """

    def __init__(self, a: Array) -> None:
        kind = self._kind = kind_of(a)
        self._array = _sorted_array(kind, a)
        self._keys = encode(kind, self._array)
        self._place = kind.address(self._keys), len(self._keys)
        self._handle, _ = _create(kind.ordinal, kind.dtype(self._keys), kind.index_dtype.itemsize)
        self._index = _lend(kind, self._handle, self._keys)
        lib.gpc_searcher_index(self._handle, *self._place, kind.stream())
        kind.finish()

    def searchsorted(self, v: Array, side: str = "left") -> Array:
        """As gpucore.searchsorted."""
        kind = kind_of(self._array, v)
        if (self._kind.address(self._keys), len(self._keys)) != self._place:
            raise ValueError("the sorted array has been resized")
        sought = _exactly(kind, v, self._kind.dtype(self._array)) if kind.name == self._kind.name else None
        if sought is None:
            return searchsorted(self._array, v, side)
        ranks = kind.empty(sought.shape, self._kind.index_dtype)
        arrays = kind.address(sought), math.prod(sought.shape), _bound(side), kind.address(ranks)
        lib.gpc_searcher_bounds(self._handle, *arrays, kind.stream())
        kind.finish()
        return ranks

    def __len__(self) -> int:
        return len(self._keys)

    def __repr__(self) -> str:
        return f"<Searcher of {len(self)} {self._array.dtype} keys, {self._kind}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Searcher, (self._array,)
