"""The sorts. All are stable."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from . import _native
from ._calls import Call, adopt, call_for, directed, key_arrays, one_length, put_back, result, rows
from ._forms import OPAQUE, Array
from ._kinds import is_jax, surely, tracks_gradient
from ._native import Column
from ._take import take, traceable, traced_call


class Sorted(NamedTuple):
    values: Array
    indices: Array


class Pairs(NamedTuple):
    keys: Array
    values: Array


def _offsets(column: Column, offsets: Column) -> Column:
    if len(column.shape) != 1 or len(offsets.shape) != 1 or surely(offsets.length == 0):
        raise ValueError(f"offsets part a column, but their shape is {offsets.shape} and its {column.shape}")
    if not offsets.form.is_integer or offsets.validity:
        raise TypeError(f"offsets are integers without nulls, not {offsets.form}")
    return offsets


def _take_with_offsets(device: Any, x: Any, offsets: Any, derives: bool) -> tuple[Call, Column, Column | None]:
    if offsets is None:
        call, column = take(device, x, derives=derives)
        return call, column, None
    call, column, parts = take(device, x, offsets, derives=derives, waits=True)
    return call, column, _offsets(column, parts)


@traceable
def sort(
    x: Any,
    axis: int | None = -1,
    descending: bool = False,
    stable: bool = True,
    *,
    return_indices: bool = False,
    offsets: Any = None,
    nulls: str = "last",
    device: Any = None,
) -> Any:
    """A sorted copy, along an axis, or of all items for None. `offsets` part a column into segments, each sorted alone.

    >>> sort([[3, 1, 2], [9, 8, 7]]).tolist()
    [[1, 2, 3], [7, 8, 9]]
    >>> [part.tolist() for part in sort([3, 1, 2, 0], offsets=[0, 2, 4], return_indices=True)]
    [[1, 3, 0, 2], [1, 0, 3, 2]]
    """
    call, column, parts = _take_with_offsets(device, x, offsets, derives=True)
    column, shape, row_length = rows(column, axis)
    # Strings are fetched by their indices too, where those count from the column's start.
    fetch = column.form.strings if column.form.strings and not row_length else None
    output = None if fetch else call.like(column, shape)
    indices = call.indices(shape, shape[-1] - 1) if return_indices or fetch or tracks_gradient(x) else None
    call.run("sort", (directed(column, descending, nulls), parts), (output, indices), (row_length,))
    order = indices and indices.array
    values = fetch(cast(Column, indices)) if fetch else result(cast(Column, output))
    values = put_back(column.form.kind, values, axis)
    return Sorted(values, put_back(call.kind, order, axis)) if return_indices else values


@traceable
def argsort(
    x: Any,
    axis: int | None = -1,
    descending: bool = False,
    stable: bool = True,
    index_dtype: Any = None,
    *,
    offsets: Any = None,
    nulls: str = "last",
    device: Any = None,
) -> Array:
    """The indices that would sort the array. They are int64 unless `index_dtype` names another.

    >>> argsort([2.5, -1.0, 2.5], descending=True).tolist()
    [0, 2, 1]
    """
    call, column, parts = _take_with_offsets(device, x, offsets, derives=False)
    column, shape, row_length = rows(column, axis)
    indices = call.indices(shape, shape[-1] - 1, index_dtype)
    call.run("sort", (directed(column, descending, nulls), parts), (None, indices), (row_length,))
    return put_back(call.kind, indices.array, axis)


def _all_directed(columns: Sequence[Column], descending: Any, nulls: Any) -> tuple[Column, ...]:
    """Each of the two is one for all columns, or one for each."""
    count = len(columns)
    directions = (
        list(descending) if getattr(descending, "ndim", isinstance(descending, Sequence)) else [descending] * count
    )
    places = [nulls] * count if isinstance(nulls, str) else list(nulls)
    if not len(directions) == len(places) == count:
        raise ValueError(f"there are {count} columns, {len(directions)} directions and {len(places)} places for nulls")
    return tuple(map(directed, columns, directions, places))


@traceable
def lexsort(
    columns: Sequence[Any],
    descending: bool | Sequence[bool] = False,
    *,
    nulls: str | Sequence[str] = "last",
    device: Any = None,
) -> Array:
    """The indices that sort by the last column, then by the one before, and so on.

    >>> lexsort([[2, 1, 0], [5, 5, 9]]).tolist(), lexsort([[2, 1, 0], [5, 5, 9]], [False, True]).tolist()
    ([1, 0, 2], [2, 1, 0])
    """
    call, *keys = take(device, *columns)
    length = one_length(keys, "lexsort")
    indices = call.indices((length,), length - 1)
    call.run("sort", _all_directed(keys, descending, nulls)[::-1], (*[None] * len(keys), indices), (0,))
    return indices.array


def as_rows(column: Column) -> Column:
    """Each item is all that lies under one index of the first axis."""
    if len(column.shape) == 1:
        return column
    if column.validity:
        raise ValueError("values with nulls must have one dimension")
    if column.stride:
        column = column.form.kind.column(column.form.kind.dense(column.array), column.form)
    width = column.form.width * math.prod(column.shape[1:])
    return column.reinterpreted(column.form.but(type=OPAQUE, width=width), column.shape[:1])


@traceable
def sort_pairs(
    keys: Any,
    values: Any,
    descending: bool | Sequence[bool] = False,
    *,
    offsets: Any = None,
    nulls: str | Sequence[str] = "last",
    device: Any = None,
) -> Pairs:
    """The keys in order, and the values that go with them, which may be of any dtype, or rows.

    The keys may be a tuple of columns, the first column first.

    >>> [part.tolist() for part in sort_pairs([2, 1, 2], [[0, 0], [1, 1], [2, 2]])]
    [[1, 2, 2], [[1, 1], [0, 0], [2, 2]]]
    """
    arrays = key_arrays(keys)
    given = [*arrays, values] + ([] if offsets is None else [offsets])
    # Each part comes back in its own kind, which JAX can't give.
    traced = traced_call(device, given, waits=offsets is not None or not all(map(is_jax, given)))
    column_of = traced.adopt if traced else adopt
    columns, carried = list(map(column_of, arrays)), column_of(values, any_type=True)
    length = one_length(columns, "sort_pairs")
    shape = carried.shape if carried.form.strings else carried.shape[:1]
    if len(shape) != 1 or surely(shape[0] != length):
        raise ValueError(f"there are {length} keys, and the values have the shape {carried.shape}")
    parts = None if offsets is None else _offsets(columns[0], column_of(offsets))
    call = traced or call_for(device, *columns, carried, *filter(None, [parts]))
    ordered = _all_directed(columns, descending, nulls)
    outputs = tuple(map(call.like, columns))
    form, indices = carried.form, None
    if form.strings:
        indices = form.kind.new((length,), form.kind.index_form)
    elif traced or carried.length == 0 or any(map(tracks_gradient, given)):
        indices = call.indices((length,), length - 1)
    if indices:
        call.run("sort", (*ordered, parts), (*outputs, indices), (0,))
    if indices and form.strings:
        sorted_values = form.strings(indices)
    elif indices and (traced or tracks_gradient(values)):
        sorted_values = carried.array[indices.array]
    else:
        moved = call.like(carried)
        if not indices:
            call.run("sort_pairs", (*ordered, as_rows(carried), parts), (*outputs, as_rows(moved)))
        elif moved.length:
            _native.take(call, as_rows(carried), indices, as_rows(moved))
        sorted_values = result(moved)
    sorted_keys = tuple(
        x[indices.array] if indices and not traced and tracks_gradient(x) else result(output)
        for x, output in zip(arrays, outputs, strict=True)
    )
    return Pairs(sorted_keys if arrays is keys else sorted_keys[0], sorted_values)
