"""Readies two columns to be compared: times in different units, and categories with different codes."""

import math
from collections.abc import Callable
from typing import Any

import numpy

from ._forms import Array, Categories, DType, Form
from ._frames import column_of_items, items_of
from ._kinds import NUMPY
from ._lists import is_held
from ._native import Column
from ._strings import string_column, taken_strings

_FRACTIONS = {unit: 1000**power for power, unit in enumerate(["as", "fs", "ps", "ns", "us", "ms", "s"])}
_ATTOSECONDS = _FRACTIONS | {unit: s * 10**18 for unit, s in {"m": 60, "h": 3600, "D": 86400, "W": 604800}.items()}
_MONTHS = {"M": 1, "Y": 12}


def _with_values(column: Column, values: Array, categories: Categories | None = None) -> Column:
    """Other values under the same nulls, in the same order."""
    made = column_of_items(items_of(column)._replace(values=values, time=None), categories=categories)
    made.descending, made.nulls_first = column.descending, column.nulls_first
    return made


def _looked_up(column: Column, table: Array) -> Array:
    return table.take(column.array, mode="clip") if len(table) else numpy.zeros(column.shape, table.dtype)


def without_categories(column: Column) -> Column:
    """The labels in the place of their codes."""
    if not (categories := column.form.categories):
        return column
    if categories.labels.dtype.kind not in "biufmM":
        raise TypeError("the column's categories are no numbers or times, so only other categories compare with them")
    return _with_values(column, _looked_up(column, categories.labels))


def _in_categories(column: Column, categories: Categories, strict: bool) -> Column:
    """Labels that those lack come after them."""
    own = column.form.categories
    if own is categories:
        return column
    if own is None:
        labels, codes = numpy.unique(column.array, return_inverse=True)
        column = _with_values(column, codes.reshape(column.shape))
    labels = own.labels if own else labels
    # Python compares its integers and floats exactly, and NumPy does not.
    listed: Callable[[Array], list[Any]] = list if labels.dtype.kind in "mM" else numpy.ndarray.tolist
    places = {label: place for place, label in enumerate(listed(categories.labels))}
    table = numpy.array([places.get(label, len(places) + i) for i, label in enumerate(listed(labels))], "int64")
    made = _with_values(column, _looked_up(column, table), categories)
    valid = items_of(made).valid()
    if strict and (made.array[True if valid is None else valid] >= len(places)).any():
        raise ValueError("a value is not among the ordered categories, so it has no place in their order")
    return made


def _with_shared_codes(a: Column, b: Column, strict: bool) -> tuple[Column, Column]:
    first, second = a.form.categories, b.form.categories
    if first and second and first.ordered and second.ordered and strict and list(first.labels) != list(second.labels):
        raise TypeError("the columns have different ordered categories")
    shared = next((one for one in (first, second) if one and one.ordered), None)
    if not shared and first and second and first.labels.dtype == second.labels.dtype == object:
        shared = Categories(numpy.union1d(first.labels, second.labels), False)
    if not shared:
        return comparable(without_categories(a), without_categories(b))
    if any(not one.form.categories and (one.form.kind is not NUMPY or shared.labels.dtype == object) for one in (a, b)):
        raise TypeError(f"{a.form} and {b.form} can't be compared")
    return _in_categories(a, shared, strict), _in_categories(b, shared, strict)


def _as_strings(column: Column, other: Form, strict: bool) -> Column:
    form = column.form
    if form.strings:
        return column
    labels = form.categories.labels if form.categories else None
    if column.length == 0:
        made = string_column(numpy.empty(column.shape, "U1"))
    elif (
        labels is None
        or (strict and form.categories and form.categories.ordered)
        or not (made := string_column(labels))
    ):
        raise TypeError(f"{'ordered ' * (labels is not None and strict)}{form} and {other} can't be compared")
    else:
        made = taken_strings(made, column)
    assert made
    made.descending, made.nulls_first = column.descending, column.nulls_first
    return made


def _in_days(column: Column) -> Column:
    """Months and years have no one length."""
    time = column.form.time
    if time is None or time.kind == "m" or numpy.datetime_data(time)[0] not in _MONTHS:
        return column
    if not is_held(column.array, days := numpy.dtype("M8[D]")):
        raise ValueError(f"some of the {time} lie too far off to be counted in days")
    return _with_values(column, column.array.astype(days))


def scales_of(first: DType, second: DType) -> tuple[int, int] | None:
    """Of two units of time, in their greatest common one. None if there is none."""
    (one, ones), (other, others) = numpy.datetime_data(first), numpy.datetime_data(second)
    if "generic" in (one, other):
        return 1, 1
    for lengths in _ATTOSECONDS, _MONTHS:
        if one in lengths and other in lengths:
            ones, others = ones * lengths[one], others * lengths[other]
            common = math.gcd(ones, others)
            return (ones // common, others // common) if max(ones, others) // common < 2**64 else None
    return None


def comparable(a: Column, b: Column, strict: bool = True, zones: bool = True) -> tuple[Column, Column]:
    """Columns of the same values that the library can compare. It may set the scales of the given ones.

    Without `strict`, only equality must be right. Without `zones`, a time with none is taken as UTC.
    """
    first, second = a.form, b.form
    if first.strings or second.strings:
        return _as_strings(a, second, strict), _as_strings(b, first, strict)
    if first.categories or second.categories:
        return _with_shared_codes(a, b, strict)
    if first.time is None and second.time is None:
        return a, b
    if 0 in (a.length, b.length) and (first.time is None or second.time is None):
        return a, b
    if first.time is None or second.time is None or first.time.kind != second.time.kind:
        raise TypeError(f"{first} and {second} can't be compared")
    # A bare NaT has no unit, and goes with any time.
    is_bare = any(numpy.datetime_data(time)[0] == "generic" for time in (first.time, second.time))
    if zones and first.zoned != second.zoned and not is_bare:
        raise TypeError(f"a time with a zone can't be compared with one without: {first} and {second}")
    if not (scales := scales_of(first.time, second.time)):
        days = _in_days(a), _in_days(b)
        if days == (a, b):
            raise TypeError(f"{first} and {second} have no unit in common")
        return comparable(*days, zones=False)
    a.scale, b.scale = scales
    return a, b
