"""The library's calls, and columns to and from a caller's arrays. A function has this shape:

call, column = take(device, x)
output = call.like(column)
call.run("something", (column,), (output,))
return result(output)
"""

import math
import operator
from collections.abc import Sequence, Sized
from typing import Any, cast

import numpy

from . import _native
from ._devices import device_named, resident
from ._forms import BYTE, INT64, OPAQUE, TYPES, Array, DType, Form, Shape, dtype_named
from ._frames import host_column, items_of, masked
from ._kinds import CPU, NUMPY, Kind, device_name, kind_of, surely
from ._kinds import device as open_device
from ._native import Column
from ._strings import string_column


class Call(_native.Call):
    """Where the work runs: a device, a stream and an allocator. `kind` is that of indices, counts and flags."""

    __slots__ = ()

    @classmethod
    def on(cls, ordinal: int, kind: Kind = NUMPY, worker: Kind | None = None, allocator: object = None) -> "Call":
        """The stream and the scratch are the worker's, which by default is the framework at work on the device."""
        device = open_device(ordinal, allocator)
        worker = worker or (kind if kind.ordinal == ordinal else resident(ordinal))
        allocate = worker.allocate if worker.ordinal != CPU else None
        return cls(kind, device, ordinal, worker.stream(), allocate, worker.waits)

    def new(self, dtype: DType, shape: Shape) -> Column:
        return self.kind.new(shape, self.kind.form(dtype))

    def indices(self, shape: Shape, greatest: int = 0, dtype: Any = None) -> Column:
        kind = self.kind
        form = kind.index_form if dtype is None else kind.form(dtype_named(dtype))
        if form.dtype is not INT64:
            if not form.is_integer or form.width < 4:
                raise TypeError(f"indices are integers of 32 or 64 bits, not {form}")
            if surely(greatest > numpy.iinfo(form.dtype).max):
                raise ValueError(f"{form} can't hold indices up to {greatest}")
        return kind.new(shape, form)

    def like(self, column: Column, shape: Shape | None = None, nullable: bool = False) -> Column:
        """An output for the column's items. It has a validity if that has, or with `nullable` if its form can."""
        form = column.form
        has_nulls = bool(column.validity or (nullable and form.give))
        return self.of_form(form, column.shape if shape is None else shape, has_nulls)

    def of_form(self, form: Form, shape: Shape, has_nulls: bool) -> Column:
        if form.strings:
            output = form.kind.allocate(8 * math.prod(shape)).reinterpreted(form.but(type=TYPES["uint64"]), shape)
        else:
            output = form.kind.new(shape, form)
        if has_nulls:
            output.set_validity(NUMPY.new(((output.length + 7) // 8,), NUMPY.form(BYTE)), 0)
        return output

    def counts(self, shape: Shape) -> Column:
        """An output of 64-bit integers, even where the framework has none. `counted` gives its array."""
        if self.kind.index_form.dtype == INT64:
            return self.indices(shape)
        return self.kind.allocate(8 * math.prod(shape)).reinterpreted(NUMPY.form(INT64), shape)

    def counted(self, counts: Column) -> Array:
        if self.kind.index_form.dtype == INT64:
            return counts.array
        narrow = self.indices(counts.shape)
        self.run("cast", (counts,), (narrow,))
        return narrow.array

    def spread(self, column: Column, shape: Shape = ()) -> Column:
        """The one item of a column on the host, in all places. Unlike a copy to a GPU, a fill does not wait."""
        kind = self.kind if self.kind.has_streams else NUMPY
        integers = numpy.dtype(f"i{column.form.width}")
        filled = kind.full(shape, kind.form(integers), column.array.view(integers).item())
        return kind.column(filled).reinterpreted(column.form, shape)


def adopt(x: Any, any_type: bool = False) -> Column:
    """Without `any_type`, its items must have an order."""
    kind = kind_of(x)
    if any_type and type(x) is numpy.ndarray and x.dtype.kind in "SU":
        return host_column(x)
    column = (string_column(x) or host_column(x)) if kind is NUMPY else kind.column(x)
    return column if any_type else with_order(column)


def with_order(column: Column) -> Column:
    if column.form.type == OPAQUE:
        raise TypeError(f"gpucore takes booleans, integers, floats, times and strings, not {column.form}")
    return column


def shared_kind(*columns: Column) -> Kind:
    """Lists, numbers, NumPy's arrays and dataframes' columns go with any."""
    found = NUMPY
    for column in columns:
        kind = column.form.kind
        if found is not NUMPY and kind not in (NUMPY, found):
            raise ValueError(f"the arrays must be of one kind, but there are {found} and {kind}")
        found = found if kind is NUMPY else kind
    return found


def ordinal_for(device: Any, kind: Kind) -> int:
    """Where arrays of that kind are worked on."""
    ordinal = kind.ordinal if device is None else device_named(device)
    if kind.ordinal not in (CPU, ordinal):
        raise ValueError(f"the arrays are {kind}, and only those on the host can be worked on {device_name(ordinal)}")
    return ordinal


def call_for(device: Any, *columns: Column) -> Call:
    kind = shared_kind(*columns)
    return Call.on(ordinal_for(device, kind), kind)


def settled(call: Call, column: Column) -> Column:
    """A single number goes to the device by a fill, which a graph can hold."""
    is_number = column.shape == () and column.form.kind is NUMPY and not column.validity
    return (
        call.spread(column)
        if is_number and call.kind.has_streams and not column.form.categories and not column.form.strings
        else column
    )


def result(column: Column) -> Any:
    """An output, in the kind and the type of the column that it is like."""
    form = column.form
    if form.strings:
        return form.strings(column)
    if form.kind is not NUMPY:
        return column.array
    values, valid = column.array, items_of(column).valid() if column.validity else None
    if form.give is None:
        values = values.astype(form.time, copy=False) if form.time else values
        return values if valid is None else masked(values, valid)
    if values.ndim == 0:
        return form.give(values.reshape(1), None if valid is None else valid.reshape(1))[0]
    return form.give(values, valid)


def directed(column: Column, descending: Any, nulls: str) -> Column:
    if nulls not in ("first", "last"):
        raise ValueError(f"nulls is 'first' or 'last', not {nulls!r}")
    column.descending, column.nulls_first = bool(descending), nulls == "first"
    return column


def check_axis(axis: int, dimensions: int) -> None:
    if not -dimensions <= axis < dimensions:
        raise ValueError(f"axis {axis} is out of bounds for an array of {dimensions} dimensions")


def rows(column: Column, axis: int | None) -> tuple[Column, Shape, int]:
    """The column with the axis last, its shape, and the length of its rows, or 0 for a plain column."""
    shape = column.shape
    if shape and type(axis) is int and axis == -1:
        return column, shape, shape[-1] if len(shape) > 1 else 0
    if axis is None:
        return column, (column.length,), 0
    check_axis(operator.index(axis), len(shape))
    if len(shape) == 1:
        return column, shape, 0
    if axis % len(shape) != len(shape) - 1:
        kind = column.form.kind
        if column.form.strings:
            moved = adopt(numpy.moveaxis(column.array, axis, -1))
        elif column.validity:
            moved = host_column(numpy.moveaxis(masked(column.array, items_of(column).valid()), axis, -1))
        else:
            moved = kind.column(kind.moveaxis(column.array, axis, -1), column.form)
        column, shape = moved, moved.shape
    return column, shape, shape[-1]


def put_back(kind: Kind, array: Array, axis: int | None) -> Array:
    """Undoes the move that `rows` made."""
    if axis is None or axis == -1 or axis % len(shape := getattr(array, "shape", (0,))) == len(shape) - 1:
        return array
    return kind.moveaxis(array, -1, axis)


def without_strings(column: Column, what: str) -> Column:
    if column.form.strings:
        raise TypeError(f"{what} takes numbers or times, not strings")
    return column


def integer(number: Any) -> int:
    """PyTorch's symbolic ones stay so."""
    return cast(int, number) if type(number).__name__ == "SymInt" else int(operator.index(number))


def count_of(count: Any, what: str) -> int:
    if type(count) is int and 0 <= count < 2**63:
        return count
    number = integer(count)
    if surely(number < 0) or surely(number >= 2**63):
        raise ValueError(f"{what} is {number}, but can't be {'negative' if number < 0 else 'so large'}")
    return number


def key_arrays(keys: Any) -> Sequence[Any]:
    """A tuple of columns or a list of arrays as it is, and anything else as one column. A list of lists may be rows."""
    if isinstance(keys, tuple):
        are_several = any(hasattr(key, "__len__") and not isinstance(key, str | bytes) for key in keys)
    else:
        first = keys[0] if isinstance(keys, list) and keys else ""
        are_several = isinstance(first, Sized) and not isinstance(first, Sequence) and getattr(first, "ndim", 1) == 1
    return keys if are_several else (keys,)


def one_length(columns: tuple[Column, ...] | list[Column], what: str) -> int:
    shapes = [column.shape for column in columns]
    if not shapes or any(len(shape) != 1 or surely(shape[0] != shapes[0][0]) for shape in shapes):
        raise ValueError(f"{what} needs columns of one length, not the shapes {shapes}")
    return shapes[0][0]
