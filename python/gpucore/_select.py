"""The first items, the k-th, and ranks."""

from typing import Any

import numpy

from ._calls import count_of, directed, integer, put_back, result, rows
from ._forms import TIME, Array
from ._kinds import CPU, is_abstract, surely
from ._methods import RANK_METHODS, choice_of
from ._native import MOST_SORTED
from ._sort import Sorted
from ._take import take, traceable


def unwrapped(array: Array) -> Any:
    """NumPy gives a scalar for no dimensions."""
    return array[()] if isinstance(array, numpy.ndarray) and array.ndim == 0 else array


@traceable
def top_k(
    x: Any, k: int, largest: bool = True, axis: int | None = -1, *, nulls: str = "last", device: Any = None
) -> Sorted:
    """The k largest or smallest items along an axis, in order, and their indices. Ties go by position.

    >>> [part.tolist() for part in top_k([4, 9, 1, 9], 3)]
    [[9, 9, 4], [1, 3, 0]]
    """
    call, column = take(device, x, derives=True)
    column, shape, _ = rows(column, axis)
    k, length = count_of(k, "k"), shape[-1]
    if surely(k > length):
        raise ValueError(f"k is {k}, but there are only {length} items")
    shape = (*shape[:-1], k)
    output = call.like(column, shape)
    indices = call.indices(shape, length - 1)
    call.run("top_k", (directed(column, largest, nulls),), (output, indices), (length, k))
    values = result(output)
    if axis == -1:
        return Sorted(values, indices.array)
    return Sorted(put_back(column.form.kind, values, axis), put_back(call.kind, indices.array, axis))


@traceable
def kth(x: Any, k: int, axis: int | None = -1, *, device: Any = None) -> Sorted:
    """The item that a stable sort would put at index k along an axis, and its index now.

    >>> [int(part) for part in kth([4, 9, 1, 9], 2)]
    [9, 1]
    """
    call, column = take(device, x, derives=True)
    column, shape, _ = rows(column, axis)
    k, length = integer(k), shape[-1]
    if surely(k < -length) or surely(k >= length):
        raise ValueError(f"k is {k}, but there are only {length} items, and it counts from 0")
    output = call.like(column, shape[:-1])
    indices = call.indices(shape[:-1], length - 1)
    call.run("kth", (column,), (output, indices), (length, k + length if surely(k < 0) else k))
    return Sorted(unwrapped(result(output)), unwrapped(indices.array))


@traceable
def rankdata(
    x: Any, method: str = "average", *, axis: int | None = None, nan_policy: str = "propagate", device: Any = None
) -> Array:
    """Each item's rank, from 1, as SciPy gives it. A null's is NaN.

    Methods other than "average" give integers, but floats where a rank is NaN. On a GPU or in a trace they give floats
    for any floats, since the dtype can't wait for the result.

    >>> rankdata([30, 10, 30]).tolist(), rankdata([30, 10, 30], "dense").tolist()
    ([2.5, 1.0, 2.5], [2, 1, 2])
    """
    number = choice_of(method, RANK_METHODS, "method")
    omits = choice_of(nan_policy, ("propagate", "omit", "raise"), "nan_policy") == 1
    call, column = take(device, x)
    column, shape, _ = rows(column, axis)
    kind, length = call.kind, shape[-1]
    if surely(length > MOST_SORTED):
        raise ValueError(f"rankdata ranks at most {MOST_SORTED} items together, not {length}")
    as_floats = method == "average" or column.form.is_float or column.form.type == TIME or column.validity
    if as_floats and surely(length > 2 ** numpy.finfo(call.kind.widest_float).nmant):
        raise ValueError(
            f"{call.kind.widest_float} can't hold the ranks of {length} items; 64 bits need jax_enable_x64"
        )
    ranks = call.new(call.kind.widest_float, shape) if as_floats else call.indices(shape, length)
    call.run("ranks", (column,), (ranks,), (length, number, omits))
    if nan_policy == "raise" and is_abstract(ranks.array):
        raise ValueError("a traced call can't look for NaNs, as nan_policy='raise' asks")
    narrows = as_floats and method != "average" and kind.ordinal == CPU and not is_abstract(ranks.array)
    has_nans = (narrows or nan_policy == "raise") and bool(kind.module.isnan(ranks.array).any())
    if has_nans and nan_policy == "raise":
        raise ValueError("the input holds NaNs or nulls")
    if narrows and not has_nans:
        floats, ranks = ranks, call.indices(shape, length)
        call.run("cast", (floats,), (ranks,))
    return put_back(kind, ranks.array, axis)
