"""PyTorch's operators by gpucore. Each takes the operator's arguments.

It gives the operator's result, or the reason for leaving the call to PyTorch, which so also raises all errors.
"""

import array
import functools
import math
import operator
from collections.abc import Callable
from typing import Any, cast

import torch
from torch import Tensor

from .. import _quantile, _search, _unique
from .._calls import Call
from .._forms import BOOL
from .._kinds import surely, torch_guards, tracks_gradient
from .._methods import LOWER, NEAREST
from .._native import Column, take_tensors
from .._take import take
from . import _gains

_DTYPE = "the dtype is not served"
_ARGUMENTS = "the arguments are not served"
_DETERMINISTIC = "deterministic algorithms are on"
NOT_PLAIN = "the call is traced or differentiated, or a mode is on"
_CAPTURE = "a graph is being captured"

_INTEGERS = {torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64}
_DTYPES = {*_INTEGERS, torch.float16, torch.bfloat16, torch.float32, torch.float64}
_QUANTILE_LIMIT = 2**24  # PyTorch's
_MOST_DIMENSIONS = 24  # likewise, on a GPU
_ROUNDINGS: dict[str, list[Callable[[float], int]]] = {
    "linear": [math.floor, math.ceil],
    "midpoint": [math.floor, math.ceil],
    "lower": [math.floor],
    "higher": [math.ceil],
    "nearest": [round],
}


def _unfit(x: Tensor, dim: int | None) -> str | None:
    if x.dtype not in _DTYPES:
        return _DTYPE
    if (
        x.numel() == 0
        or not -(ndim := x.ndim) <= (dim or 0) < ndim <= _MOST_DIMENSIONS
        or getattr(x, "has_names", bool)()
    ):
        return _ARGUMENTS
    return None


def _is_capturing(x: Tensor) -> bool:
    return x.is_cuda and torch.cuda.is_current_stream_capturing()


def is_plain(x: Tensor) -> bool:
    """For operators that PyTorch composes of others, and so are met before modes and subclasses are."""
    return (type(x) is Tensor or type(x) is torch.nn.Parameter) and not any(map(operator.call, torch_guards()))


def _rows(x: Tensor, dim: int) -> tuple[Call, Column]:
    """With that dimension last. These kernels go below the package's functions, to make up for the dispatcher's time."""
    x = x if dim == -1 or dim == x.ndim - 1 else x.movedim(dim, -1)
    taken = take_tensors(Call, (x,)) or take_tensors(Call, (x.contiguous(),)) or take(None, x)
    return cast("tuple[Call, Column]", taken)


def _laid_out_as(x: Tensor, dim: int, rows: Column) -> Tensor:
    result: Tensor = rows.array if dim == -1 or dim == x.ndim - 1 else rows.array.movedim(-1, dim)
    return result if result.stride() == x.stride() else torch.empty_like(x, dtype=result.dtype).copy_(result)


def _sorted(x: Tensor, dim: int, descending: bool, gives_values: bool) -> Any:
    call, column = _rows(x, dim)
    kind, shape, column.descending = call.kind, column.shape, descending
    values, indices = kind.new(shape, column.form) if gives_values else None, kind.new(shape, kind.index_form)
    call.run("sort", (column,), (values, indices), (shape[-1],))
    return (_laid_out_as(x, dim, values), _laid_out_as(x, dim, indices)) if values else _laid_out_as(x, dim, indices)


def sort(x: Tensor, *, stable: bool | None = None, dim: int = -1, descending: bool = False) -> Any:
    return _unfit(x, dim) or _sorted(x, dim, descending, True)


def argsort(x: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Any:
    return _unfit(x, dim) or _sorted(x, dim, descending, False)


def their_sort(x: Tensor, dim: int = -1, descending: bool = False, *, stable: bool | None = None) -> Any:
    """With `out`, a sort passes the switch by. That is quicker than a boxed call of PyTorch's kernel."""
    if x.is_cuda and x.is_contiguous() and x.get_device() == torch._C._cuda_getDevice():
        empty, shape, strides = cast(Any, torch._C._dynamo.guards)._empty_strided_cuda, tuple(x.shape), x.stride()
        results = empty(shape, strides, x.dtype), empty(shape, strides, torch.int64)
    else:
        results = torch.empty_like(x), torch.empty_like(x, dtype=torch.int64)
    return torch.sort(x, dim=dim, descending=descending, stable=stable, out=results)


def their_argsort(x: Tensor, dim: int = -1, descending: bool = False, *, stable: bool = False) -> Any:
    """PyTorch's own would pass through the switch again, as a sort."""
    return their_sort(x.detach() if tracks_gradient(x) else x, dim, descending, stable=stable)[1]


def _selected(name: str, x: Tensor, dim: int, k: int, largest: bool, widths: tuple[int, ...]) -> tuple[Tensor, Tensor]:
    """`widths` has the length that the results have along the dimension, if they keep it."""
    call, column = _rows(x, dim)
    kind, shape, column.descending = call.kind, column.shape[:-1] + widths, largest
    values, indices = kind.new(shape, column.form), kind.new(shape, kind.index_form)
    call.run(name, (column,), (values, indices), (column.shape[-1], k))
    if widths and dim != -1 and dim != x.ndim - 1:
        return values.array.movedim(-1, dim).contiguous(), indices.array.movedim(-1, dim).contiguous()
    return values.array, indices.array


def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    return _unfit(x, dim) or (_selected("top_k", x, dim, k, largest, (k,)) if 0 < k <= x.shape[dim] else _ARGUMENTS)


def kthvalue(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    if reason := _unfit(x, dim):
        return reason
    if not 0 < k <= x.shape[dim]:
        return _ARGUMENTS
    if torch._C._get_deterministic_algorithms():
        return _DETERMINISTIC
    return _selected("kth", x, dim, k - 1, False, (1,) * keepdim)


def median_along(x: Tensor, dim: int, keepdim: bool = False) -> Any:
    if reason := _unfit(x, dim):
        return reason
    found = kthvalue(x, (x.shape[dim] + 1) // 2, dim, keepdim)
    if isinstance(found, str) or not x.is_floating_point():
        return found
    # Where there is a NaN, it is the median.
    greatest = x.max(dim, keepdim)
    has_nan = greatest.values.isnan()
    return tuple(torch.where(has_nan, nan, middle, out=middle) for nan, middle in zip(greatest, found, strict=True))


def _picked(x: Tensor, dim: int | None, shares: tuple[float, ...], method: int, widths: tuple[int, ...]) -> Tensor:
    call, column = _rows(x, -1 if dim is None else dim)
    rest, length = ((), column.length) if dim is None else (column.shape[:-1], column.shape[-1])
    found = call.kind.new(rest + widths, column.form)
    call.run("quantiles", (column,), (found,), (length, method), shares)
    return cast(Tensor, found.array)


def median(x: Tensor) -> Any:
    return _unfit(x, None) or _picked(x, None, (0.5,), LOWER, ())


@functools.cache
def has_wide_ranks() -> bool:
    """Whether PyTorch's quantile finds its ranks in float64, and so has no limit, as later releases do."""
    return bool(torch.arange(-700, 301, dtype=torch.float32, device="cpu").quantile(0.7) != 0)


@functools.lru_cache(64)
def _shares_around(given: tuple[float, ...], code: str, last: int, interpolation: str) -> tuple[Any, float]:
    """Those of the items to interpolate, and the first weight. Each rank is rounded as PyTorch does."""
    if not all(0 <= share <= 1 for share in given):
        return None, 0
    ranks = array.array("d" if has_wide_ranks() else code, [share * last for share in array.array(code, given)])
    shares = tuple(rounded(rank) / (last or 1) for rounded in _ROUNDINGS[interpolation] for rank in ranks)
    return shares, 0.5 if interpolation == "midpoint" else ranks[0] % 1


def _as_pytorch_rounds(x: Tensor, q: Any, length: int, dim: int | None, keepdim: bool, interpolation: str) -> Any:
    """PyTorch interpolates, so that results keep their last bit."""
    is_several, last = isinstance(q, Tensor) and q.ndim > 0, length - 1
    given = tuple(q.tolist()) if is_several else (float(q),)
    shares, weights = _shares_around(given, "f" if x.dtype == torch.float32 else "d", last, interpolation)
    if not shares:
        return _ARGUMENTS
    widths, interpolates = (len(given),) * is_several, len(shares) > len(given)
    found = _picked(x, dim, shares, NEAREST, (2,) * interpolates + widths)
    if interpolates:
        if is_several and interpolation == "linear":
            weights = (q.double() * last).frac_().to(q) if has_wide_ranks() else (q * last).frac_()
        low, high = found.unbind(-1 - is_several)
        found = low.lerp(high, weights)
    if keepdim:
        kept = [1 if dim is None or axis == dim % x.ndim else size for axis, size in enumerate(x.shape)]
        found = found.view(*kept, *widths)
    return found.movedim(-1, 0) if is_several else found


def quantile(
    x: Tensor,
    q: Any,
    dim: int | None = None,
    keepdim: bool = False,
    *,
    interpolation: str = "linear",
    out: Tensor | None = None,
) -> Any:
    if x.dtype not in (torch.float32, torch.float64):
        return _DTYPE
    others = [one for one in (q, out) if isinstance(one, Tensor)]
    is_simple = is_plain(x) and not tracks_gradient(x) and all(is_plain(y) and not tracks_gradient(y) for y in others)
    length = x.numel() if dim is None else _gains.length_of(x, dim)
    # What PyTorch refuses is taken even in a trace, or with a gradient.
    is_past = surely(length > _QUANTILE_LIMIT) and not has_wide_ranks()
    if not is_simple and (out is not None or not is_past):
        return NOT_PLAIN
    if reason := _unfit(x, dim):
        return reason
    if interpolation not in _ROUNDINGS or any((one.dtype, one.device) != (x.dtype, x.device) for one in others):
        return _ARGUMENTS
    if isinstance(q, Tensor) and (q.ndim > 1 or q.numel() == 0):
        return _ARGUMENTS
    if isinstance(q, Tensor) and is_simple and _is_capturing(x):
        return _CAPTURE
    if not is_past:
        result = _as_pytorch_rounds(x, q, length, dim, keepdim, interpolation)
    else:
        try:
            result = _quantile.quantile(
                x, q if isinstance(q, Tensor) else float(q), dim, interpolation, keepdims=keepdim
            )
        except ValueError:
            return _ARGUMENTS
    if out is None or isinstance(result, str):
        return result
    return out.resize_(result.shape).copy_(result) if out.numel() == 0 or out.shape == result.shape else _ARGUMENTS


def _unique_parts(x: Tensor, inverts: bool, counts: bool, dim: int | None) -> Any:
    if _is_capturing(x):
        return _CAPTURE
    call, column = _rows(x, -1)
    wanted = [True, False, inverts, counts]
    if dim is None or x.ndim == 1:
        keys, _, *parts = _unique.describe(call, (column,), column.shape, None, wanted)
        values = keys and keys.array
    else:
        values, _, *parts = _unique.unique_slices(column, dim, None, wanted, None)
    return values, *[(part or call.indices((0,))).array for part in parts]


def unique(x: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False) -> Any:
    if reason := _unfit(x, None):
        return reason
    found = _unique_parts(x, return_inverse, return_counts, None)
    if isinstance(found, str) or not x.is_floating_point() or (last := found[0][-1].item()) == last:
        return found
    # To PyTorch, each NaN is an item of its own.
    (values, inverse, counts), is_nan = found, x.isnan()
    nans = x[is_nan]
    if return_inverse:
        inverse[is_nan] = torch.arange(len(nans), device=x.device) + (len(values) - 1)
    if return_counts:
        counts = torch.cat([counts[:-1], counts.new_ones(len(nans))])
    return torch.cat([values[:-1], nans]), inverse, counts


def unique_along(
    x: Tensor, dim: int, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False
) -> Any:
    """PyTorch's order of slices with NaNs is its own."""
    if reason := _unfit(x, dim) if x.dtype in _INTEGERS else _DTYPE:
        return reason
    found = _unique_parts(x, return_inverse, return_counts, dim)
    return found if isinstance(found, str) else (found[0].contiguous() if x.is_cuda else found[0], *found[1:])


def isin(x: Tensor, wanted: Tensor, *, assume_unique: bool = False, invert: bool = False) -> Any:
    if reason := _unfit(x, None) or _unfit(wanted, None):
        return reason
    if (x.dtype, x.device) != (wanted.dtype, wanted.device):
        return _DTYPE
    call, items, sought = cast("tuple[Call, Column, Column]", take_tensors(Call, (x, wanted))) or take(None, x, wanted)
    call.run("isin", (items, sought), (found := call.new(BOOL, items.shape),))
    return found.array.logical_not_() if invert else found.array


def searchsorted(
    ordered: Tensor,
    x: Tensor,
    *,
    out_int32: bool = False,
    right: bool = False,
    side: str | None = None,
    sorter: Tensor | None = None,
) -> Any:
    if reason := _unfit(x, None) or _unfit(ordered, None):
        return reason
    if (x.dtype, x.device) != (ordered.dtype, ordered.device):
        return _DTYPE
    if ordered.ndim > 1 or sorter is not None or side not in (None, "right", "right" if right else "left"):
        return _ARGUMENTS
    if out_int32 and len(ordered) >= 2**31 - 1:
        return _ARGUMENTS
    side, dtype = side or ("right" if right else "left"), "int32" if out_int32 else None
    return _search.searchsorted(ordered, x, side, index_dtype=dtype)
