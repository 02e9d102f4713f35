"""The sorts. Their results and scratch come from the caller's framework."""

import functools
import math
import operator
from collections.abc import Sequence
from ctypes import addressof, byref, c_uint64
from typing import Any

from ._arrays import Array, DType, Kind, adopt, kind_of
from ._keys import count_of, decode_like, dtype_named, encode
from ._library import FLOATS_AS_NUMPY, KEY_TYPES, Column, Handle, SortBatch, SorterOptions, device, lib

_MOST_COLUMNS = 4
_MOST_KEY_BYTES = 16


class _Sorter:
    def __init__(
        self, ordinal: int, dtypes: tuple[DType, ...], descending: bool, stable: bool, index_bytes: int, selects: bool
    ) -> None:
        self.options = SorterOptions(
            value_bytes=index_bytes,
            indices=index_bytes > 0,
            stable=stable,
            descending=descending,
            floats=FLOATS_AS_NUMPY,
            selects=selects,
            ties=tuple(Column(KEY_TYPES[dtype]) for dtype in dtypes[1:]),
        )
        self.arguments = device(ordinal), KEY_TYPES[dtypes[0]], byref(self.options)
        self.handle = Handle.create("sorter", *self.arguments)
        self.scratch_bytes = functools.lru_cache(64)(self._estimate)

    def _estimate(self, count: int) -> int:
        size = c_uint64()
        lib.gpc_sorter_estimate(*self.arguments, count, byref(size))
        return size.value

    def run(self, kind: Kind, columns: Sequence[Array], keys: Array, indices: Array, **fields: int) -> None:
        """Either output may be None."""
        count = math.prod(columns[0].shape)
        if count == 0:
            return
        size = self.scratch_bytes(count)
        _held, scratch = kind.scratch(size)
        batch = SortBatch(count=count, scratch=scratch, scratch_bytes=size, **fields)
        for number, column in enumerate(columns):
            batch.keys[number] = kind.address(column)
        if keys is not None:
            batch.sorted_keys[0] = kind.address(keys)
        if indices is not None:
            batch.sorted_values = kind.address(indices)
        lib.gpc_sort(self.handle, byref(batch), kind.stream())
        kind.finish()


_sorter = functools.cache(_Sorter)


def _rows(kind: Kind, x: Array, axis: int | None) -> tuple[Array, int]:
    """The keys with the axis last, and the length of their rows, or 0 for one row."""
    if axis is None:
        x = x.reshape(-1)
    elif not -x.ndim <= operator.index(axis) < x.ndim:
        raise ValueError(f"axis {axis} is out of bounds for an array of {x.ndim} dimensions")
    elif axis % x.ndim != x.ndim - 1:
        x = kind.module.moveaxis(x, axis, -1)
    return encode(kind, x), x.shape[-1] if math.prod(x.shape[:-1]) > 1 else 0


def _put_back(kind: Kind, result: Array, axis: int | None) -> Array:
    return result if axis is None or axis % result.ndim == result.ndim - 1 else kind.module.moveaxis(result, -1, axis)


def _index_dtype(kind: Kind, named: Any, length: int) -> DType:
    dtype = kind.index_dtype if named is None else dtype_named(named)
    if dtype.kind not in "iu" or dtype.itemsize < 4:
        raise TypeError(f"indices are integers of 32 or 64 bits, not {dtype}")
    if length > 2 ** (8 * dtype.itemsize - (dtype.kind == "i")):
        raise ValueError(f"{dtype} can't number {length} items")
    return dtype


def sort(x: Array, axis: int | None = -1, descending: bool = False, stable: bool = True) -> Array:
    """A sorted copy, along an axis, or of all items for None.

    >>> sort([[3, 1, 2], [9, 8, 7]]).tolist()
    [[1, 2, 3], [7, 8, 9]]
    """
    kind = kind_of(x)
    x = adopt(kind, x)
    keys, row_length = _rows(kind, x, axis)
    dtype = kind.dtype(keys)
    result = kind.empty(keys.shape, dtype)
    # Equal integers are alike, so their order can't show.
    sorter = _sorter(kind.ordinal, (dtype,), bool(descending), bool(stable) and dtype.kind == "f", 0, False)
    sorter.run(kind, [keys], result, None, row_length=row_length)
    return _put_back(kind, decode_like(kind, result, x), axis)


def argsort(
    x: Array, axis: int | None = -1, descending: bool = False, stable: bool = True, index_dtype: Any = None
) -> Array:
    """The indices that would sort the array. They are int64 unless `index_dtype` names another.

    >>> argsort([2.5, -1.0, 2.5], descending=True).tolist()
    [0, 2, 1]
    """
    kind = kind_of(x)
    keys, row_length = _rows(kind, adopt(kind, x), axis)
    dtype = _index_dtype(kind, index_dtype, keys.shape[-1])
    indices = kind.empty(keys.shape, dtype)
    sorter = _sorter(kind.ordinal, (kind.dtype(keys),), bool(descending), bool(stable), dtype.itemsize, False)
    sorter.run(kind, [keys], None, indices, row_length=row_length)
    return _put_back(kind, indices, axis)


def lexsort(columns: Sequence[Array]) -> Array:
    """The indices that sort by the last column, then by the one before, and so on.

    >>> lexsort([[2, 1, 0], [5, 5, 9]]).tolist()
    [1, 0, 2]
    """
    given = list(columns)
    kind = kind_of(*given)
    arrays = [adopt(kind, column) for column in given]
    if not arrays or any(array.ndim != 1 or array.shape != arrays[0].shape for array in arrays):
        raise ValueError(f"lexsort needs columns of one length, not the shapes {[tuple(a.shape) for a in arrays]}")
    order = None
    # Each stable pass takes as many columns as the library can, from the least significant on.
    while arrays:
        keys: list[Array] = []
        while arrays and len(keys) < _MOST_COLUMNS:
            if sum(max(kind.dtype(key).itemsize, 4) for key in [*keys, arrays[0]]) > _MOST_KEY_BYTES:
                break
            column = arrays.pop(0)
            keys.insert(0, encode(kind, column if order is None else column[order]))
        dtype = _index_dtype(kind, None, len(keys[0]))
        indices = kind.empty(keys[0].shape, dtype)
        sorter = _sorter(kind.ordinal, tuple(map(kind.dtype, keys)), False, True, dtype.itemsize, False)
        sorter.run(kind, keys, None, indices)
        order = indices if order is None else order[indices]
    return order


def top_k(x: Array, k: int, largest: bool = True, axis: int | None = -1) -> tuple[Array, Array]:
    """The k largest or smallest items along an axis, in order, and their indices. Ties go by position.

    >>> [part.tolist() for part in top_k([4, 9, 1, 9], 3)]
    [[9, 9, 4], [1, 3, 0]]
    """
    kind = kind_of(x)
    x = adopt(kind, x)
    keys, row_length = _rows(kind, x, axis)
    k = count_of(k, "k")
    if k > keys.shape[-1]:
        raise ValueError(f"k is {k}, but there are only {keys.shape[-1]} items")
    dtype = _index_dtype(kind, None, keys.shape[-1])
    values = kind.empty((*keys.shape[:-1], k), kind.dtype(keys))
    indices = kind.empty(values.shape, dtype)
    if k > 0:
        sorter = _sorter(kind.ordinal, (kind.dtype(keys),), bool(largest), True, dtype.itemsize, True)
        sorter.run(kind, [keys], values, indices, row_length=row_length, top=k)
    return _put_back(kind, decode_like(kind, values, x), axis), _put_back(kind, indices, axis)


def unique_counts(x: Array) -> tuple[Array, Array]:
    """The distinct items in order, and how often each occurs. All NaNs are one item. It waits for the device.

    >>> [part.tolist() for part in unique_counts([7, 3, 7])]
    [[3, 7], [1, 2]]
    """
    kind = kind_of(x)
    x = adopt(kind, x)
    keys, _ = _rows(kind, x, None)
    values = kind.empty(keys.shape, kind.dtype(keys))
    counts = kind.empty_counts(len(keys))
    distinct = c_uint64()
    sorter = _sorter(kind.ordinal, (kind.dtype(keys),), False, False, 0, True)
    sorter.run(kind, [keys], values, None, distinct=addressof(distinct), repeats=kind.address(counts))
    values, counts = values[: distinct.value], kind.read_counts(counts, distinct.value)
    # The results lie in arrays as long as the input. A copy frees those, where it costs little and saves much.
    if 8 * distinct.value < len(keys):
        values, counts = kind.copy(values), kind.copy(counts)
    return decode_like(kind, values, x), counts
