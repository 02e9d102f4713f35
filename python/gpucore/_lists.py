"""NumPy arrays of Python's own numbers, times and lists. NumPy's common type may change items, so each is checked."""

import datetime
import numbers
import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy

from ._forms import Array, DType

_Time = numpy.datetime64 | numpy.timedelta64
_TIMES = datetime.date, datetime.timedelta, numpy.datetime64, numpy.timedelta64


def _is_nested(x: Any) -> bool:
    return isinstance(x, Sequence) and not isinstance(x, str | bytes)


def _leaves(x: Any) -> Iterator[Any]:
    if _is_nested(x):
        for item in x:
            yield from _leaves(item)
    elif isinstance(x, numpy.ndarray):
        yield from x.flat
    else:
        yield x


def _time_of(item: Any) -> _Time:
    """One with a zone goes by UTC."""
    if hasattr(item, "to_numpy"):  # pandas's have nanoseconds
        return item.to_numpy()  # type: ignore[no-any-return]
    if isinstance(item, datetime.timedelta):
        microseconds = item // datetime.timedelta(microseconds=1)
        if abs(microseconds) >= 2**63:
            raise ValueError(f"no dtype holds {item} exactly")
        return numpy.timedelta64(microseconds, "us")
    if isinstance(item, datetime.datetime) and (offset := item.utcoffset()) is not None:
        return numpy.datetime64(item.replace(tzinfo=None)) - numpy.timedelta64(offset)
    return item if isinstance(item, _Time) else numpy.datetime64(item)


def is_held(times: Array, dtype: DType) -> bool:
    """Whether another unit keeps them. Where it can't, NumPy wraps round, or since 2.5 raises."""
    try:
        return bool(numpy.array_equal(times.astype(dtype).astype(times.dtype), times, equal_nan=True))
    except OverflowError:
        return False


def _times(items: list[Any]) -> tuple[Array, bool]:
    nat = getattr(sys.modules.get("pandas"), "NaT", None)
    known = [item for item in items if item is not nat]
    times = [_time_of(item) for item in known]
    zones = {getattr(item, "tzinfo", None) is not None for item, time in zip(known, times, strict=True) if time == time}
    if len(zones) > 1 or len({time.dtype.kind for time in times}) > 1:
        raise TypeError("the list mixes times with a zone, times without one, or durations")
    dtype = numpy.result_type(*{time.dtype for time in times} or ["M8"])
    if any(not is_held(time, dtype) for time in times):
        raise ValueError(f"{dtype} does not hold all the times in the list exactly")
    rest = iter(times)
    return numpy.array(["NaT" if item is nat else next(rest) for item in items], dtype), True in zones


def _numbers(items: list[Any]) -> Array:
    items = [item.item() if isinstance(item, numpy.generic) else item for item in items]
    if all(isinstance(item, int) for item in items):
        for dtype in "int64", "uint64":
            if numpy.iinfo(dtype).min <= min(items, default=0) and max(items, default=0) <= numpy.iinfo(dtype).max:
                return numpy.array(items, dtype)
    if any(isinstance(item, int) and (abs(item) > sys.float_info.max or float(item) != item) for item in items):
        raise ValueError("no dtype holds all the numbers in the list exactly")
    return numpy.array(items, "float64")


def exact_array(x: Any) -> tuple[Array, bool]:
    """The array, and whether it has times with a zone."""
    if hasattr(x, "__dlpack__") and not hasattr(x, "__array__"):
        return numpy.from_dlpack(x), False
    array = numpy.asarray(x)
    if array.ndim > 1 and _is_nested(x) and any(numpy.ma.is_masked(row) for row in x):
        raise TypeError("a list of masked arrays would lose their masks; pass one masked array")
    letter = array.dtype.kind
    is_suspect = _is_nested(x) and (letter in "mM" or (array.dtype == "float64" and (abs(array) >= 2**53).any()))
    if letter != "O" and not is_suspect:
        return array, False
    items = list(_leaves(x if _is_nested(x) else array))
    if len(items) == array.size and items and all(isinstance(item, _TIMES) for item in items):
        times, zoned = _times(items)
        return times.reshape(array.shape), zoned
    for item in items:
        if not isinstance(item, numbers.Integral | float | numpy.floating | numpy.bool_) or isinstance(item, _TIMES):
            raise TypeError(f"gpucore takes numbers or times, not an object such as {item!r} among them")
    return _numbers(items).reshape(array.shape), False
