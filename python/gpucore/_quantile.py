"""Exact quantiles: of an array, along axes, and in a rolling window."""

import math
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy

from ._calls import Call, count_of, result, rows, without_strings
from ._forms import FLOAT64, INT64, TIME, DType, Shape
from ._frames import host_column, items_of, masked
from ._kinds import NUMPY, is_abstract, kind_of, surely, tracks_gradient
from ._methods import LINEAR, LOWER, MEAN, PICKING, QUANTILE_METHODS, choice_of
from ._native import Column
from ._select import unwrapped
from ._take import take, traceable, traced_call

Axes = int | tuple[int, ...] | None


class Shares(NamedTuple):
    values: tuple[float, ...]
    shape: Shape = ()
    dtype: DType | None = None  # None for one of Python's numbers, which widens no result
    traced: Any = None  # an array in the place of the values

    @property
    def floats(self) -> tuple[float, ...]:
        return tuple(map(float, self.values))

    def columns(self, call: Call) -> tuple[Column, ...]:
        """PyTorch's may lie on the host beside values on a GPU."""
        return () if self.traced is None else (call.kind.column(self.traced),)


def shares_of(q: Any) -> Shares:
    if type(q) in (int, float):
        shares = Shares((q,))
    elif is_abstract(q) or tracks_gradient(q):
        form = take(None, q, derives=True)[1].form
        shares = Shares((), tuple(q.shape), form.dtype, q)
    else:
        given = numpy.asarray(kind_of(q).to_host(q))
        if given.dtype.kind not in "biuf":
            raise TypeError(f"q is one number or several, not {given.dtype}")
        shares = Shares(tuple(given.ravel().tolist()), given.shape, given.dtype)
    for share in shares.values:
        if not 0 <= share <= 1:
            raise ValueError(f"q is {share}, but quantiles must be in the range [0, 1]")
    return shares


def _take(device: Any, x: Any, shares: Shares) -> tuple[Call, Column]:
    call = None if shares.traced is None else traced_call(device, [x, shares.traced], derives=True)
    return (call, call.adopt(x)) if call else take(device, x, derives=True)


def _axes_of(axis: Axes, dimensions: int) -> tuple[int, ...]:
    given = range(dimensions) if axis is None else axis if isinstance(axis, tuple) else (axis,)
    axes = tuple(number % dimensions for number in map(operator.index, given) if -dimensions <= number < dimensions)
    if len(set(axes)) < len(given):
        raise ValueError(f"axis {axis} repeats, or is out of bounds for an array of {dimensions} dimensions")
    return axes


def _rows_across(column: Column, axis: Axes) -> tuple[Column, Shape]:
    """As `rows`, for several axes too."""
    if not isinstance(axis, tuple):
        return rows(column, axis)[:2]
    axes, kind = _axes_of(axis, len(column.shape)), column.form.kind
    if len(axes) == len(column.shape):
        return column, (column.length,)
    rest = tuple(size for number, size in enumerate(column.shape) if number not in axes)
    array = masked(column.array, items_of(column).valid()) if column.validity else column.array
    moved = kind.moveaxis(array, axes, tuple(range(-len(axes), 0)))
    column = host_column(moved) if column.validity else kind.column(moved, column.form)
    return column, (*rest, math.prod(moved.shape[len(rest) :]))


def _written(
    call: Call, column: Column, shape: Shape, method: int, floats: DType | None, run: Callable[[Column, Column], None]
) -> Any:
    """What run(items, output) writes: numbers of that dtype, or for None or for times, items of the column's type."""
    form = column.form
    if form.categories and (floats or method not in PICKING):
        raise TypeError("nothing lies between two categories; take a quantile by lower, higher or nearest")
    if floats and not form.time:
        run(column, output := call.new(floats, shape))
        return output.array
    output = call.like(column, shape)
    if not form.time or form.type == TIME:
        run(column, output)
        return result(output)
    # Arrow's times are plain integers, of 32 or 64 bits.
    wide = form.but(dtype=INT64, native=INT64, type=TIME, width=8)
    items = NUMPY.column(column.array.astype(INT64, copy=False), wide)
    if column.validity:
        items.set_validity(column.validity, column.first_bit)
    run(items, output := call.like(items, shape, nullable=True))
    narrow = NUMPY.column(output.array.astype(form.dtype), form)
    if output.validity:
        narrow.set_validity(output.validity, 0)
    return result(narrow)


def _result_floats(call: Call, column: Column, shares: Shares, method: int) -> DType | None:
    """As NumPy promotes them."""
    form, widest = column.form, call.kind.widest_float
    if method in PICKING or form.time:
        return None
    if shares.dtype is None:
        return form.dtype if form.is_float else widest
    if shares.dtype == FLOAT64 or shares.dtype.kind != "f" or form.dtype.kind == "V":
        return widest
    promoted = numpy.result_type(form.dtype, shares.dtype)
    return promoted if promoted == form.dtype or promoted.itemsize == 4 else widest


def _quantile(x: Any, shares: Shares, axis: Axes, method: int, omits: bool, keepdims: bool, device: Any) -> Any:
    call, column = _take(device, x, shares)
    without_strings(column, "a quantile")
    whole, kind = column.shape, column.form.kind
    column, shape = _rows_across(column, axis)
    rest, length = shape[:-1], shape[-1]
    if surely(length == 0):
        raise ValueError("an empty array or axis has no quantiles")
    if method == LINEAR and shares.values and all(isinstance(share, int) for share in shares.values):
        method = LOWER

    def run(items: Column, output: Column) -> None:
        call.run("quantiles", (items, *shares.columns(call)), (output,), (length, method, omits), shares.floats)

    found = _written(call, column, rest + shares.shape, method, _result_floats(call, column, shares, method), run)
    if rest and shares.shape:
        count = len(shares.shape)
        found = kind.moveaxis(found, tuple(range(-count, 0)), tuple(range(count)))
    if keepdims:
        axes = _axes_of(axis, len(whole))
        kept = tuple(1 if number in axes else size for number, size in enumerate(whole))
        found = (numpy.asanyarray(found) if kind is NUMPY else found).reshape(shares.shape + kept)
    return unwrapped(found)


@traceable
def quantile(
    x: Any, q: Any, axis: Axes = None, method: str = "linear", *, keepdims: bool = False, device: Any = None
) -> Any:
    """The exact quantiles at one share or several, as NumPy gives them. Nulls are passed over, and a NaN gives NaN.

    >>> quantile([4, 1, 2, 8], [0.5, 1.0]).tolist(), int(quantile([4, 1, 2, 8], 0.5, method="lower"))
    ([3.0, 8.0], 2)
    """
    return _quantile(x, shares_of(q), axis, choice_of(method, QUANTILE_METHODS, "method"), False, keepdims, device)


@traceable
def nanquantile(
    x: Any, q: Any, axis: Axes = None, method: str = "linear", *, keepdims: bool = False, device: Any = None
) -> Any:
    """As `quantile`, but NaNs and NaTs are passed over too.

    >>> float(nanquantile([1, float("nan"), 5], 0.25))
    2.0
    """
    return _quantile(x, shares_of(q), axis, choice_of(method, QUANTILE_METHODS, "method"), True, keepdims, device)


@traceable
def median(x: Any, axis: Axes = None, *, keepdims: bool = False, device: Any = None) -> Any:
    """The middle item, or the mean of the middle two. Nulls are passed over, and a NaN gives NaN.

    >>> median([[1, 9, 2], [4, 4, 0]], axis=1).tolist()
    [2.0, 4.0]
    """
    return _quantile(x, Shares((0.5,)), axis, MEAN, False, keepdims, device)


@traceable
def nanmedian(x: Any, axis: Axes = None, *, keepdims: bool = False, device: Any = None) -> Any:
    """As `median`, but NaNs and NaTs are passed over too.

    >>> float(nanmedian([1, float("nan"), 5]))
    3.0
    """
    return _quantile(x, Shares((0.5,)), axis, MEAN, True, keepdims, device)


@traceable
def rolling_quantile(
    x: Any, window: int, q: float, min_periods: int | None = None, method: str = "linear", *, device: Any = None
) -> Any:
    """For each item, the quantile of the window that ends with it, as pandas gives it, but infinities count.

    NaNs and nulls are passed over. Where fewer than `min_periods` items are left, by default the window, it is NaN.

    >>> rolling_quantile([1, 9, 2, 4], 3, 0.5).tolist()
    [nan, nan, 2.0, 4.0]
    """
    shares, number = shares_of(q), choice_of(method, QUANTILE_METHODS, "method")
    window = count_of(window, "window")
    least = window if min_periods is None else count_of(min_periods, "min_periods")
    call, column = _take(device, x, shares)
    without_strings(column, "a quantile")
    if surely(window == 0) or surely(least > window):
        raise ValueError(f"window is {window}, but must be at least 1, and at least min_periods, which is {least}")
    if len(column.shape) != 1 or shares.shape:
        raise ValueError(f"rolling_quantile takes one column and one q, not the shapes {column.shape}, {shares.shape}")

    def run(items: Column, output: Column) -> None:
        call.run("rolling_quantile", (items, *shares.columns(call)), (output,), (window, number, least), shares.floats)

    return _written(call, column, column.shape, number, call.kind.widest_float, run)
