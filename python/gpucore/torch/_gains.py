"""Whether gpucore is faster than PyTorch, as `bench/switch --always` finds. Each takes its operator's arguments, unchecked.

The small calls that are left to PyTorch pay for these tests, so each looks at the size first.
"""

from typing import Any

from torch import Tensor


def length_of(x: Tensor, dim: int) -> int:
    try:
        return x.shape[dim]
    except IndexError:
        return 0


def always(*arguments: Any, **options: Any) -> bool:
    return True


def _are_short(size: int, length: int) -> bool:
    return length <= 64 or size <= 2**13 or (length <= 256 and size * length <= 2**25)


def _suits_segments(x: Tensor, size: int, length: int) -> bool:
    """PyTorch sorts 16 bits in two passes, and rows of a million items one by one."""
    return x.itemsize >= 4 and (length < 10**6 or size <= 2**22)


def _repays_a_copy(size: int, length: int) -> bool:
    """A selection needs one along any dimension but the last."""
    return size >= 2**20 or (size >= 2**17 and length >= 2**14)


def sort(x: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = None) -> bool:
    size, length = x.numel(), length_of(x, dim)
    if length == size or length == 0:
        return size <= 2**15 or x.itemsize >= 4
    if x.stride(dim) != 1:
        return size >= 2**17 and _suits_segments(x, size, length)
    return _are_short(size, length) or _suits_segments(x, size, length)


def argsort(x: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = None) -> bool:
    size, length = x.numel(), length_of(x, dim)
    if length == size or length == 0:
        return size <= 2**15 or size >= 2**20 or x.itemsize >= 4
    if x.stride(dim) != 1:
        return size >= 2**13 and (_suits_segments(x, size, length) or 2**17 <= size <= 2**20)
    if x.itemsize < 4 and not _are_short(size, length):
        return (size >= 2**20 and length <= 512) or (size >= 2**17 and 2**15 <= length <= 2**16)
    return length < 10**6 or size <= 2**22


def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> bool:
    size, length = x.numel(), length_of(x, dim)
    are_few = k <= 32 or 16 * k <= length
    if length == size or length == 0:
        return sorted or are_few
    if x.stride(dim) != 1:
        if x.itemsize == 1 or not _repays_a_copy(size, length):
            return False
        return are_few or (sorted and (length <= 2**17 or _suits_segments(x, size, length)))
    if k <= 32 or (are_few and length >= 2**15):
        return True
    if not (sorted or are_few):
        return False
    if x.itemsize < 4:
        return size <= 2**13 or (size >= 2**20 and length <= 512) or (x.itemsize == 2 and 2**15 <= length <= 2**16)
    return (size <= 2**13 or size >= 2**20 or length >= 2**12) and _suits_segments(x, size, length)


def kthvalue(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> bool:
    """PyTorch gives each row one block."""
    if (size := x.numel()) < 2**15:
        return False
    length = length_of(x, dim)
    if length >= 2**17 or length == 0 or x.itemsize == 1:
        return length >= 2**17
    if x.stride(dim) != 1:
        return _repays_a_copy(size, length)
    return length <= 64 or length >= 2**15 or size >= (2**20 if length < 2048 else 2**22)


def median_along(x: Tensor, dim: int, keepdim: bool = False) -> bool:
    """Floats cost a search for NaNs."""
    if (size := x.numel()) < 2**15 or not kthvalue(x, 0, dim):
        return False
    length = x.shape[dim]
    return not x.is_floating_point() or size >= 2**22 or length >= 2**15 or size >= 2**17 * length


def unique(x: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False) -> bool:
    """Floats cost a wait, to see a NaN."""
    if return_inverse:
        return x.itemsize >= 4 or x.numel() >= 2**24
    return x.itemsize == 8 and x.numel() >= (2**22 if x.is_floating_point() else 2**13)


def unique_along(x: Tensor, dim: int, *flags: bool) -> bool:
    return 2**17 <= x.numel() <= 16 * length_of(x, dim)


def searchsorted(ordered: Tensor, x: Tensor, **options: Any) -> bool:
    """A bisection is fast while the items that it meets stay in the cache. Shared memory is faster still."""
    if (size := x.numel()) < 2**21 or x.itemsize < 4:
        return False
    return ordered.numel() >= 2**20 or (size >= 2**24 and ordered.numel() <= 2**15)
