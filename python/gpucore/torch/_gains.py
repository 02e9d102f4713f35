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


def _is_one_launch(size: int, length: int) -> bool:
    return length <= 32 or size <= 2**13 or (length <= 256 and size * length <= 2**25)


def sort(x: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = None) -> bool:
    """PyTorch sorts 16 bits in two passes, and a few long rows one by one."""
    size, length = x.numel(), length_of(x, dim)
    if length == size or length == 0:
        return size <= 2**15 or x.itemsize >= 4
    if x.stride(dim) != 1:
        return size >= 2**22 and length <= 2**16 and x.itemsize >= 4
    return _is_one_launch(size, length) or (x.itemsize >= 4 and (length <= 2**16 or size <= 2**22))


def argsort(x: Tensor, dim: int = -1, descending: bool = False, stable: bool | None = None) -> bool:
    size, length = x.numel(), length_of(x, dim)
    if length == size or length == 0:
        return size <= 2**15 or size >= 2**20 or x.itemsize >= 4
    if x.stride(dim) != 1:
        return size >= 2**22 and length <= 2**16 and x.itemsize >= 4
    if x.itemsize < 4 and not _is_one_launch(size, length):
        return (size >= 2**20 and length <= 512) or (size >= 2**17 and 2**15 <= length <= 2**16)
    return length <= 2**16 or size <= 2**22


def topk(x: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> bool:
    size, length, is_wide = x.numel(), length_of(x, dim), x.itemsize >= 4
    are_few = k <= 32 or 16 * k <= length
    if length == size or length == 0:
        return sorted or are_few
    if x.stride(dim) != 1:
        return is_wide and size >= 2**22 and (are_few or (sorted and length <= 2**16))
    if k <= 32 or (are_few and length >= 2**15):
        return True
    return (sorted or are_few) and (size >= 2**20 and length <= 2**16 if is_wide else size >= 2**22 and length <= 512)


def kthvalue(x: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> bool:
    """PyTorch gives each row one block."""
    if (size := x.numel()) < 2**15:
        return False
    length = length_of(x, dim)
    if length >= 2**17 or length < 256:
        return length >= 2**17
    if x.stride(dim) != 1:
        return size >= 2**22 and x.itemsize > 1
    return x.itemsize > 1 and (length >= 2**15 or size >= (2**20 if length < 2048 else 2**22))


def median_along(x: Tensor, dim: int, keepdim: bool = False) -> bool:
    """Floats cost a search for NaNs."""
    if x.numel() < 2**15 or not kthvalue(x, 0, dim):
        return False
    return not x.is_floating_point() or x.numel() >= 2**24 or x.shape[dim] >= 2**17


def unique(x: Tensor, sorted: bool = True, return_inverse: bool = False, return_counts: bool = False) -> bool:
    """Floats cost a wait, to see a NaN."""
    if x.itemsize < (4 if return_inverse else 8):
        return return_inverse and x.numel() >= 2**24
    return not x.is_floating_point() or x.numel() >= 2**22


def unique_along(x: Tensor, dim: int, *flags: bool) -> bool:
    return 2**20 <= x.numel() <= 16 * length_of(x, dim)


def searchsorted(ordered: Tensor, x: Tensor, **options: Any) -> bool:
    """A bisection is fast while the items that it meets stay in the cache. Shared memory is faster still."""
    if (size := x.numel()) < 2**21 or x.itemsize < 4:
        return False
    return ordered.numel() >= 2**20 or (size >= 2**24 and ordered.numel() <= 2**15)
