"""The distinct items of an array. All NaNs are one item, and so are all nulls."""

import math
from collections import namedtuple
from typing import Any

from . import _native
from ._calls import Call, check_axis, count_of, result
from ._forms import Array, Shape
from ._frames import items_of, masked
from ._kinds import surely
from ._methods import KEYS_ONLY, WITH_INVERSE, flags_for
from ._native import Column
from ._sort import as_rows
from ._take import take, traceable

UniqueIndex = namedtuple("UniqueIndex", "values indices")
UniqueInverse = namedtuple("UniqueInverse", "values inverse_indices")
UniqueCounts = namedtuple("UniqueCounts", "values counts")
UniqueIndexInverse = namedtuple("UniqueIndexInverse", "values indices inverse_indices")
UniqueIndexCounts = namedtuple("UniqueIndexCounts", "values indices counts")
UniqueInverseCounts = namedtuple("UniqueInverseCounts", "values inverse_indices counts")
UniqueAll = namedtuple("UniqueAll", "values indices inverse_indices counts")
# By a bit for each further part.
_RESULTS: list[Any] = [lambda values: values, UniqueIndex, UniqueInverse, UniqueIndexInverse]
_RESULTS += [UniqueCounts, UniqueIndexCounts, UniqueInverseCounts, UniqueAll]


def describe(
    call: Call, keys: tuple[Column, ...], shape: Shape, size: int | None, wanted: list[bool]
) -> tuple[Column | None, ...]:
    """Those that are wanted of the first column's keys, the first rows, the inverse and the counts."""
    rows = keys[0].length
    if size is not None and surely(count_of(size, "size") > 0) and surely(rows == 0):
        raise ValueError("an empty array has no item to pad with")
    needs = WITH_INVERSE if wanted[2] else 0 if wanted[1] else KEYS_ONLY
    groups, count = call.prepare("unique", keys, flags_for(size) | needs)
    each = (count if size is None else count_of(size, "size"),)
    values = call.like(keys[0], each) if wanted[0] else None
    firsts = call.indices(each, rows) if wanted[1] else None
    inverse = call.indices(shape, rows) if wanted[2] else None
    counts = call.indices(each, rows) if wanted[3] else None
    call.run("unique", (), (firsts, inverse, counts, *filter(None, [values])), (), (), groups)
    return values, firsts, inverse, counts


def unique_slices(column: Column, axis: int, size: int | None, wanted: list[bool], device: Any) -> list[Any]:
    kind = column.form.kind
    array = (
        masked(column.array, items_of(column).valid()) if column.validity and not column.form.strings else column.array
    )
    slices = kind.moveaxis(array, axis, 0) if axis else array
    table = slices.reshape(slices.shape[0], math.prod(slices.shape[1:]))
    keys = [table[:, i] for i in range(table.shape[1])] or [(table != table).any(1)]
    call, *columns = take(device, *keys, waits=size is None)
    _, firsts, *rest = describe(call, tuple(columns), (table.shape[0],), size, [False, True, *wanted[2:]])
    assert firsts
    if call.kind.is_traced or column.validity or column.form.strings or column.length == 0:
        values = slices[firsts.array]
    else:
        whole = kind.column(slices, column.form)
        picked = call.like(whole, (firsts.length, *whole.shape[1:]))
        _native.take(call, as_rows(whole), firsts, as_rows(picked))
        values = result(picked)
    return [kind.moveaxis(values, 0, axis) if axis else values, firsts if wanted[1] else None, *rest]


@traceable
def unique(
    x: Any,
    return_index: bool = False,
    return_inverse: bool = False,
    return_counts: bool = False,
    axis: int | None = None,
    size: int | None = None,
    *,
    device: Any = None,
) -> Any:
    """The distinct items in order, or slices along an axis, as numpy.unique gives them.

    It waits for their number, unless `size` gives it. The results are then cut, or padded with the first item, its
    index and counts of 0.

    >>> [part.tolist() for part in unique([7, 3, 7], return_inverse=True, return_counts=True)]
    [[3, 7], [1, 0, 1], [1, 2]]
    >>> unique([[1, 2], [0, 5], [1, 2]], axis=0, size=3).tolist()
    [[0, 5], [1, 2], [0, 5]]
    """
    wanted = [True, bool(return_index), bool(return_inverse), bool(return_counts)]
    call, column = take(device, x, waits=size is None)
    if axis is not None:
        check_axis(axis, len(column.shape))
    if axis is not None and len(column.shape) > 1:
        values, *parts = unique_slices(column, axis, size, wanted, device)
    else:
        keys, *parts = describe(call, (column,), column.shape, size, wanted)
        values = keys and result(keys)
    return _RESULTS[wanted[1] + 2 * wanted[2] + 4 * wanted[3]](values, *[part.array for part in parts if part])


@traceable
def unique_values(x: Any, *, size: int | None = None, device: Any = None) -> Array:
    """The distinct items in order.

    >>> unique_values([7, 3, 7]).tolist()
    [3, 7]
    """
    return unique(x, size=size, device=device)


@traceable
def unique_counts(x: Any, *, size: int | None = None, device: Any = None) -> Any:
    """The distinct items in order, and how often each occurs.

    >>> [part.tolist() for part in unique_counts([7, 3, 7])]
    [[3, 7], [1, 2]]
    """
    call, column = take(device, x, waits=size is None)
    values, _, _, counts = describe(call, (column,), (), size, [True, False, False, True])
    assert values and counts
    return UniqueCounts(result(values), counts.array)


@traceable
def unique_inverse(x: Any, *, size: int | None = None, device: Any = None) -> Any:
    """The distinct items in order, and each item's place among them.

    >>> unique_inverse([7, 3, 7]).inverse_indices.tolist()
    [1, 0, 1]
    """
    return unique(x, return_inverse=True, size=size, device=device)


@traceable
def unique_all(x: Any, *, size: int | None = None, device: Any = None) -> Any:
    """The distinct items in order, their first indices, each item's place among them, and their counts.

    >>> [part.tolist() for part in unique_all([7, 3, 7])]
    [[3, 7], [1, 0], [1, 0, 1], [1, 2]]
    """
    return unique(x, True, True, True, size=size, device=device)
