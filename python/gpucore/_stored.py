"""The structures hold six types. This brings any column into one of them, exactly, and back."""

import enum
from typing import Any

import numpy

from . import _native
from ._calls import Call, without_strings
from ._compare import comparable, without_categories
from ._forms import BOOL, INT64, Array, DType, Form, Shape, type_of
from ._kinds import CPU, NUMPY, Kind
from ._lists import exact_array
from ._native import Column


class Rounding(enum.IntEnum):
    NOT = 0
    DOWN = 1
    UP = 2
    BELOW = 3
    ABOVE = 4


class Stored:
    """Keys or values of one dtype, which are kept as `wide`."""

    def __init__(self, dtype: DType, what: str) -> None:
        self.dtype, self.what = dtype, what
        self._is_time = dtype.kind in "mM"
        self.wide = INT64 if self._is_time else numpy.dtype(f"{dtype.kind.replace('b', 'u')}{max(dtype.itemsize, 4)}")
        self.type = type_of(self.wide)

    def prepared(self, x: Any) -> Any:
        """Python's own floats are rounded, and its strings may be dates."""
        if not isinstance(x, list | tuple | float | str):
            return x
        array, zoned = exact_array(x)
        if array.size == 0:
            return array.astype(self.dtype)
        if array.dtype.kind == "U" and self.dtype.kind == "M":
            return numpy.vectorize(numpy.datetime64, [object])(array).tolist()
        if array.dtype.kind == self.dtype.kind == "f":
            with numpy.errstate(over="ignore"):
                rounded = array.astype(self.dtype)
            return rounded if (numpy.isinf(rounded) == numpy.isinf(array)).all() else array
        return x if zoned else array

    def _fits(self, column: Column) -> bool:
        form = column.form
        is_plain = not (
            column.stride or column.validity or form.time or form.categories or form.strings or self._is_time
        )
        return is_plain and form.dtype == self.dtype == self.wide

    @staticmethod
    def _place(call: Call, column: Column) -> tuple[Call, Kind]:
        """A column is converted where it lies."""
        return (Call.on(CPU), NUMPY) if column.ordinal == CPU else (call, call.kind)

    def _target(self, kind: Kind, column: Column, dtype: DType, shape: Shape) -> tuple[Column, Column]:
        """The column, and an output that it compares with."""
        column = without_strings(without_categories(column), f"a structure of {self.dtype}")
        if (column.form.time is not None) != self._is_time and column.length:
            raise TypeError(f"the {self.what} are {column.form}, where {self.dtype} is needed")
        given = kind.new(shape, kind.form(self.dtype if self._is_time else dtype))
        if self._is_time:
            given.array[...] = "NaT"
        column, target = comparable(column, given, zones=False)
        if target is not given:
            raise TypeError(f"the {self.what} are {column.form}, where {self.dtype} is needed")
        return column, target

    def _finished(self, call: Call, column: Column, shape: Shape) -> Column:
        if self._is_time:
            # NaT is the least integer, and must come last.
            column = NUMPY.column(numpy.asarray(numpy.subtract(column.array.view("u8"), 1, dtype="u8")).view(INT64))
        spreads = column.shape == () and column.ordinal == CPU and (shape != () or call.kind.has_streams)
        return call.spread(column, shape) if spreads else column

    def cast(self, call: Call, column: Column, shape: Shape) -> Column:
        """For a write: the same values, or an error. A single one serves all places."""
        if self._fits(column) and column.shape == shape and (shape or column.ordinal == call.ordinal):
            return column
        if self._fits(column) and column.shape == () and column.form.kind is NUMPY:
            return self._finished(call, column, shape)
        if column.form.is_float and self.dtype.kind != "f" and column.length:
            raise TypeError(f"the {self.what} are {column.form}, where {self.dtype} is needed")
        here, kind = self._place(call, column)
        form, nulls = column.form, " with nulls" if column.validity else ""
        for dtype in dict.fromkeys([self.dtype] if self._is_time else [self.dtype, self.wide]):
            column, target = self._target(kind, column, dtype, column.shape if kind is NUMPY else shape)
            try:
                here.run("cast", (column,), (target,))
            except ValueError:
                raise ValueError(f"the {self.what} are {form}{nulls}, and some would change as {self.dtype}") from None
            column = target
        return self._finished(call, column, shape)

    def rounded(self, call: Call, column: Column, rounding: Rounding) -> tuple[Column, Array | None]:
        """For a read: the nearest values on one side, and flags for those that have one, or None if all do."""
        if self._fits(column) and rounding < Rounding.BELOW and (column.shape or column.ordinal == call.ordinal):
            return column, None
        here, kind = self._place(call, column)
        column, target = self._target(kind, column, self.wide, column.shape)
        found = column.form.kind.new(column.shape, column.form.kind.form(BOOL))
        _native.round_items(here, column, rounding, target, found)
        return self._finished(call, target, column.shape), found.array

    def ranges(self, call: Call, lows: Column, highs: Column) -> tuple[Column, Column]:
        """Ranges that hold the same values."""
        shape = lows.shape
        if highs.shape != shape:
            raise ValueError(f"low has the shape {shape}, and high {highs.shape}")
        if self._fits(lows) and self._fits(highs) and (shape or lows.ordinal == highs.ordinal == call.ordinal):
            return lows, highs
        here, kind = self._place(call, max(lows, highs, key=lambda column: column.ordinal))
        (lows, to_lows), (highs, to_highs) = (self._target(kind, end, self.wide, shape) for end in (lows, highs))
        if kind.has_streams and shape == ():
            lows, highs = (call.spread(end) if end.ordinal == CPU else end for end in (lows, highs))
        _native.round_ranges(here, lows, highs, to_lows, to_highs)
        return self._finished(call, to_lows, shape), self._finished(call, to_highs, shape)

    def limit(self, greatest: bool) -> Any:
        """The least or the greatest number, as it is kept."""
        if self.dtype.kind in "bf":
            return int(greatest) if self.dtype.kind == "b" else numpy.inf if greatest else -numpy.inf
        limits = numpy.iinfo(self.wide if self._is_time else self.dtype)
        return limits.max if greatest else limits.min

    def form(self, call: Call) -> Form:
        """Of a result as it is kept. Only NumPy has times."""
        return (NUMPY if self._is_time else call.kind).form(self.wide)

    def new(self, call: Call, shape: Shape, number: Any = None) -> Column:
        form = self.form(call)
        return (
            form.kind.new(shape, form)
            if number is None
            else form.kind.column(form.kind.full(shape, form, number), form)
        )

    def result(self, call: Call, column: Column) -> Array:
        if self._is_time:
            return numpy.asarray(numpy.add(column.array.view("u8"), 1, dtype="u8")).view(self.dtype)
        if self.dtype == self.wide:
            return column.array
        narrow = call.new(self.dtype, column.shape)
        _native.round_items(self._place(call, column)[0], column, Rounding.DOWN, narrow, None)
        return narrow.array
