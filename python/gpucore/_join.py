"""Joins, which give row numbers, and merges. Sides compare exactly, and a null or a NaN matches nothing."""

import math
from fractions import Fraction
from typing import Any, NamedTuple

import numpy

from . import _native
from ._calls import Call, adopt, count_of, directed, key_arrays, one_length, result, without_strings
from ._compare import comparable, scales_of
from ._forms import BOOL, FLOAT64, Array, Form
from ._kinds import CPU, NUMPY, is_abstract, surely
from ._methods import KEEPS_LEFT, choice_of, flags_for
from ._native import Column
from ._sort import Sorted
from ._take import take, traceable

_LEAST_CHECKED_BYTES = 1 << 30


class Rows(NamedTuple):
    left_rows: Array
    right_rows: Array


def _in_one_unit(columns: list[Column]) -> list[Column]:
    """As `comparable`, for any number. A second round brings the early ones to what the later ones needed."""
    anchor = max(range(len(columns)), key=lambda i: columns[i].length)
    units = [Fraction(1)] * len(columns)
    for i in [i for i in range(len(columns)) if i != anchor] * 2:
        columns[anchor].scale = columns[i].scale = 1
        columns[anchor], columns[i] = comparable(columns[anchor], columns[i])
        units[i] = Fraction(columns[i].scale, columns[anchor].scale)
    for column, unit in zip(columns, units, strict=True):
        column.scale = int(unit * math.lcm(*(unit.denominator for unit in units)))
    return columns


def _sides(
    name: str,
    device: Any,
    left_by: Any,
    right_by: Any,
    left: tuple[Any, ...] = (),
    right: tuple[Any, ...] = (),
    *,
    waits: bool,
) -> tuple[Call, tuple[Column, ...], tuple[Column, ...]]:
    """Each side's keys, and then its times."""
    left_keys, right_keys = (() if by is None else key_arrays(by) for by in (left_by, right_by))
    if len(left_keys) != len(right_keys):
        raise ValueError(f"{name} has {len(left_keys)} columns of keys on the left, and {len(right_keys)} on the right")
    call, *columns = take(device, *left_keys, *left, *right_keys, *right, waits=waits)
    keys, half = len(left_keys), len(columns) // 2
    lefts, rights = columns[:half], columns[half:]
    one_length(lefts, f"the left of {name}")
    one_length(rights, f"the right of {name}")
    for column in lefts[keys:] + rights[keys:]:
        without_strings(column, f"{name}, but for its keys,")
    for i in range(keys):
        lefts[i], rights[i] = comparable(lefts[i], rights[i], strict=False)
    if any(column.form.time is not None or column.form.categories for column in lefts[keys:] + rights[keys:]):
        times = _in_one_unit(lefts[keys:] + rights[keys:])
        lefts[keys:], rights[keys:] = times[: len(left)], times[len(left) :]
    return call, tuple(lefts), tuple(rights)


def _rows(name: str, call: Call, lefts: tuple[Column, ...], rights: tuple[Column, ...], flags: int, size: Any) -> Rows:
    room = 0 if size is None else count_of(size, "size")
    matches, count = call.prepare(name, lefts + rights, flags | flags_for(size))
    count += room
    needed = 2 * count * call.kind.index_form.width
    try:
        # A host promises memory that it does not have.
        if not call.kind.is_traced and needed > _LEAST_CHECKED_BYTES:
            holders = [call, Call.on(CPU)] if call.kind.ordinal == CPU else [call]
            if needed > min(map(_native.memory_bytes, holders)):
                raise MemoryError
        left, right = call.indices((count,), lefts[0].length), call.indices((count,), rights[0].length)
        call.run(name, (), (left, right), (), (), matches)
    except MemoryError as error:
        raise MemoryError(f"the join has {count:,} rows, whose numbers need {needed:,} bytes") from error
    return Rows(left.array, right.array)


@traceable
def join(left: Any, right: Any, how: str = "inner", *, size: int | None = None, device: Any = None) -> Rows:
    """The pairs of rows with equal keys, by left row and then by right row. Each side is a column, or a tuple of them.

    For "left", a row without a match is paired with -1. It waits for the number of pairs, unless `size` gives it; they
    are then cut, or padded with -1.

    >>> [rows.tolist() for rows in join([5, 8, 6], [6, 5, 5], "left")]
    [[0, 0, 1, 2], [1, 2, -1, 0]]
    """
    keeps_left = choice_of(how, ("inner", "left"), "how")
    call, lefts, rights = _sides("join", device, left, right, waits=size is None)
    return _rows("join", call, lefts, rights, KEEPS_LEFT if keeps_left else 0, size)


@traceable
def join_overlaps(
    left: Any, right: Any, left_by: Any = None, right_by: Any = None, *, size: int | None = None, device: Any = None
) -> Rows:
    """The pairs of rows whose intervals meet, and whose keys, if any, are equal. Each side is (starts, ends).

    Intervals are half-open, and an empty one meets nothing. The pairs' order is the same for the same input, but is not
    by row. `size` is as in join, and with it an interval that ends before it starts is empty instead of an error.

    >>> [rows.tolist() for rows in join_overlaps(([0, 4], [4, 9]), ([3, 9], [5, 12]))]
    [[0, 1], [0, 0]]
    """
    if not all(isinstance(side, tuple | list) and len(side) == 2 for side in (left, right)):
        raise TypeError("each side of join_overlaps is a pair of columns: (starts, ends)")
    sides = _sides("join_overlaps", device, left_by, right_by, tuple(left), tuple(right), waits=size is None)
    return _rows("join_overlaps", *sides, 0, size)


def _tolerance(given: Any, times: Column) -> Column:
    """One number on the host, in the unit that the times are compared in."""
    if is_abstract(given):
        raise TypeError("the tolerance is a number, and can't be traced")
    column = adopt(given)
    column = column if column.form.kind is NUMPY else adopt(given.tolist())
    unit, own = times.form.time, column.form.time
    if column.shape != () or (unit is None) != (own is None) or (own is not None and own.kind != "m"):
        raise TypeError(f"the tolerance for {times.form} is one {'number' if unit is None else 'duration'}")
    number = (column.array if own is None else column.array.view("int64")).item()
    if column.validity or not number >= 0:
        raise ValueError(f"the tolerance is {given}, but must be at least 0")
    if unit is None or own is None:
        return column
    if not (scales := scales_of(unit, own)):
        raise TypeError(f"{unit} and {own} have no unit in common")
    number = number * scales[1] * times.scale // scales[0]
    return NUMPY.column(numpy.array(number, "uint64" if number < 2**64 else FLOAT64))


@traceable
def join_asof(
    left: Any,
    right: Any,
    left_by: Any = None,
    right_by: Any = None,
    direction: str = "backward",
    tolerance: Any = None,
    allow_exact_matches: bool = True,
    *,
    device: Any = None,
) -> Array:
    """For each left time, the row of the latest right one up to it, or -1, as in pandas.merge_asof. None need be sorted.

    With keys, it is among the rows whose keys are equal. "forward" takes the earliest from it on, and "nearest" the
    nearer of the two. Of equal times, the last row counts going backward and the first going forward.

    >>> join_asof([1, 5, 10], [7, 2, 2], tolerance=3).tolist()
    [-1, 2, 0]
    """
    way = choice_of(direction, ("backward", "forward", "nearest"), "direction")
    call, lefts, rights = _sides("join_asof", device, left_by, right_by, (left,), (right,), waits=False)
    times = rights[-1] if surely(rights[-1].length > lefts[-1].length) else lefts[-1]
    if times.form.categories and (direction == "nearest" or tolerance is not None):
        raise TypeError("categories have no distances")
    limit = None if tolerance is None or surely(times.length == 0) else _tolerance(tolerance, times)
    bound = (limit.form.type, int.from_bytes(limit.array.tobytes(), "little", signed=True)) if limit else ()
    rows = call.indices(lefts[0].shape, rights[0].length)
    call.run("join_asof", lefts + rights, (rows,), (way, not allow_exact_matches, *bound))
    return rows.array


@traceable
def isin(x: Any, wanted: Any, *, device: Any = None) -> Array:
    """Whether each item equals any wanted one.

    >>> isin([[1, 2], [3, 4]], [4.0, 1.5, 1]).tolist()
    [[True, False], [False, True]]
    """
    call, items, sought = take(device, x, list(wanted) if isinstance(wanted, set | frozenset) else wanted)
    items, sought = comparable(items, sought, strict=False)
    found = call.new(BOOL, items.shape)
    call.run("isin", (items, sought), (found,))
    return found.array


def _merged_form(call: Call, a: Column, b: Column) -> Form:
    first, second = a.form, b.form
    if first.categories or second.categories:
        if not (first.categories and second.categories and first.categories.ordered == second.categories.ordered):
            raise TypeError(f"{first} and {second} can't be merged")
        if not numpy.array_equal(first.categories.labels, second.categories.labels):
            raise TypeError("the columns have different categories")
        return first
    if (first.time is None) != (second.time is None) and 0 in (a.length, b.length):
        return first if b.length == 0 else second
    if comparable(a, b) != (a, b) or min(a.scale, b.scale) > 1:
        raise TypeError(f"neither of {first} and {second} can hold the other")
    if first.time is None and first.dtype != second.dtype:
        return call.kind.form(numpy.promote_types(first.dtype, second.dtype))
    return max((a, b), key=lambda one: (one.scale == 1, one.form.kind is call.kind, bool(one.validity))).form


def _in_form(call: Call, column: Column, form: Form) -> Column:
    if column.form.type == form.type and column.scale == 1:
        return column
    cast = call.of_form(form, column.shape, bool(column.validity))
    call.run("cast", (column,), (cast,))
    return cast


@traceable
def merge(
    a: Any, b: Any, descending: bool = False, *, return_indices: bool = False, nulls: str = "last", device: Any = None
) -> Any:
    """The items of two sorted arrays, in order; of equal ones, a's come first. Indices count b's items after a's.

    >>> [part.tolist() for part in merge([1, 3], [2, 3], return_indices=True)]
    [[1, 2, 3, 3], [0, 2, 1, 3]]
    """
    call, first, second = take(device, a, b, derives=True, waits=True)
    shape = (sum(one_length([without_strings(column, "merge")], "merge") for column in (first, second)),)
    form = first.form
    if form is not second.form:
        form = _merged_form(call, first, second)
        first, second = _in_form(call, first, form), _in_form(call, second, form)
    if (first.validity or second.validity) and form.kind is not NUMPY:
        raise TypeError(f"the arrays of {form.kind} can't hold nulls")
    merged = call.of_form(form, shape, bool(first.validity or second.validity))
    indices = call.indices(shape, shape[0]) if return_indices else None
    call.run("merge", (directed(first, descending, nulls), directed(second, descending, nulls)), (merged, indices))
    return Sorted(result(merged), indices.array) if indices else result(merged)
