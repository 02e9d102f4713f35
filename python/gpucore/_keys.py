"""Any dtype that NumPy can order, as one of the library's six, and casts that lose nothing."""

import functools
import operator
from typing import Any

import numpy

from ._arrays import INT64, NUMPY, Array, DType, Kind, is_plain, on_host


@functools.cache
def stored(dtype: DType) -> DType:
    """The library's type for keys or values of this one."""
    if dtype.kind in "mM":
        return INT64
    if dtype.kind not in "biuf" or dtype.itemsize > 8:
        raise TypeError(f"gpucore takes booleans, integers, floats and times, not {dtype}")
    return numpy.dtype(f"{dtype.kind.replace('b', 'u')}{max(dtype.itemsize, 4)}")


def encode(kind: Kind, x: Array) -> Array:
    """A dense array of the stored type, in the same order."""
    dtype = kind.dtype(x)
    if dtype.kind in "mM":
        # NaT is the least integer, and must come last.
        return numpy.asarray(numpy.subtract(x.astype(INT64).view("u8"), 1, dtype="u8"), order="C").view(INT64)
    return kind.dense(kind.astype(x, stored(dtype)))


def decode(kind: Kind, x: Array, dtype: DType) -> Array:
    if dtype.kind in "mM":
        return numpy.add(x.view("u8"), 1, dtype="u8").view(INT64).astype(dtype)
    return kind.astype(x, dtype)


def decode_like(kind: Kind, x: Array, like: Array) -> Array:
    return decode(kind, x, like.dtype) if kind is NUMPY else kind.restore(x, like)


def _is_safe(given: DType, wanted: DType) -> bool:
    """Unlike NumPy, this knows that a float64 can't hold every int64, nor a finer time every time."""
    if given.kind in "mM" or wanted.kind in "mM":
        return given == wanted
    return numpy.can_cast(given, wanted) and not (given.kind in "iu" and wanted.kind == "f" and given.itemsize == 8)


def _cast_array(kind: Kind, x: Array, dtype: DType, what: str) -> Array:
    given = kind.dtype(x)
    if _is_safe(given, dtype) and (kind is NUMPY or given.itemsize != 2 or dtype.itemsize > 2):
        return kind.astype(x, dtype)
    stored(given)
    if (given.kind == "f" and dtype.kind != "f") or (given.kind != dtype.kind and {given.kind, dtype.kind} & set("mM")):
        raise TypeError(f"the {what} are {given}, where {dtype} is needed")
    with numpy.errstate(all="ignore"):
        result = kind.astype(x, dtype)
        same = (kind.restore(result, x) == x) | (x != x)
        if given.kind != dtype.kind and "u" in (given.kind, dtype.kind) and "i" in (given.kind, dtype.kind):
            same &= (x if given.kind == "i" else result) >= 0
    if not same.all():
        raise ValueError(f"the {what} are {given}, and some would change as {dtype}")
    return result


def cast(kind: Kind, x: Any, dtype: DType, what: str, rounds: bool = True) -> Array:
    """An array of this kind and dtype with the same numbers. Python's own floats may be rounded."""
    if not is_plain(x):
        return _cast_array(kind, x, dtype, what)
    array = on_host(x)
    is_pythons = isinstance(x, list | tuple | float)
    if is_pythons and array.size == 0:
        array = array.astype(dtype)
    elif rounds and is_pythons and array.dtype.kind == dtype.kind == "f":
        with numpy.errstate(over="ignore"):
            rounded = array.astype(dtype)
        array = rounded if (numpy.isinf(rounded) == numpy.isinf(array)).all() else array
    elif dtype.kind == "M" and array.dtype.kind in "UO":
        array = array.astype("M8")
    return kind.from_host(_cast_array(NUMPY, array, dtype, what))


def count_of(count: Any, what: str) -> int:
    number = operator.index(count)
    if number < 0:
        raise ValueError(f"{what} is {number}, but can't be negative")
    return number


def dtype_named(name: Any) -> DType:
    """Takes PyTorch's dtypes too."""
    text = str(name)
    dtype = numpy.dtype(text.removeprefix("torch.") if text.startswith("torch.") else name).newbyteorder("=")
    stored(dtype)
    if name is None or (dtype.kind in "mM" and numpy.datetime_data(dtype)[0] == "generic"):
        raise TypeError(f"{name} is not a whole dtype, such as int64 or datetime64[ns]")
    return dtype
