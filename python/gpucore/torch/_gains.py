"""Where gpucore is faster than PyTorch, as `bench/switch --always` finds on an H100. Any arguments may come here.

Small calls that are left to PyTorch pay for these tests, so each looks at the size first.
"""

from torch import Tensor


def length_of(x: Tensor, dim: int) -> int:
    return x.shape[dim] if -x.ndim <= dim < x.ndim else 0


def sort(x: Tensor, dim: int) -> bool:
    """PyTorch sorts 16 bits in two passes, and a few long rows one by one."""
    size, length, is_wide = x.numel(), length_of(x, dim), x.itemsize >= 4
    if length == size:
        return is_wide
    if size < 2**17 or length == 0:
        return False
    if x.stride(dim) != 1:
        return is_wide and size >= 2**22 and length <= 2**16
    return length <= 2**16 and (size >= 2**20 or length >= 2**15) if is_wide else length <= 16 and size >= 2**20


def argsort(x: Tensor, dim: int) -> bool:
    """Left to PyTorch, it would pass through the switch again as a sort, so small ones are taken."""
    size, length = x.numel(), length_of(x, dim)
    if length == size or size < 2**17:
        return length == size or (length > 0 and x.stride(dim) == 1)
    return sort(x, dim) or (0 < length <= 512 and x.stride(dim) == 1)


def topk(x: Tensor, dim: int, k: int, is_sorted: bool) -> bool:
    size, length = x.numel(), length_of(x, dim)
    if size < 2**15 or length == 0:
        return length == size
    is_wide, are_few = x.itemsize >= 4, k <= 8 or 16 * k <= length
    if not (is_sorted or are_few):
        return False
    if x.stride(dim) != 1 and length < size:
        return is_wide and size >= 2**22 and (are_few or length <= 2**16)
    if length == size or (are_few and length >= 2**15):
        return True
    return size >= 2**20 and (length <= 2**16 if is_wide else k <= 16 or (length <= 512 and size >= 2**22))


def kthvalue(x: Tensor, dim: int) -> bool:
    """PyTorch gives each row one block."""
    if (size := x.numel()) < 2**15:
        return False
    length = length_of(x, dim)
    if length >= 2**17 or length < 256:
        return length >= 2**17
    if x.stride(dim) != 1:
        return size >= 2**22
    return x.itemsize >= 4 if length >= 2**15 else x.itemsize >= 2 and size >= (2**22 if length < 2048 else 2**24)


def median_along(x: Tensor, dim: int) -> bool:
    """Floats cost a search for NaNs."""
    return kthvalue(x, dim) and (not x.is_floating_point() or x.numel() >= 2**24 or x.shape[dim] >= 2**17)


def unique(x: Tensor, inverts: bool) -> bool:
    """Floats cost a wait, to see a NaN."""
    if x.itemsize < (4 if inverts else 8):
        return inverts and x.numel() >= 2**24
    return not x.is_floating_point() or x.numel() >= 2**22


def unique_along(x: Tensor, dim: int) -> bool:
    return 2**20 <= x.numel() <= 16 * x.shape[dim]


def searchsorted(ordered: Tensor, x: Tensor) -> bool:
    """A bisection is fast while the array stays in the cache."""
    return x.numel() >= 2**21 and ordered.nbytes >= 2**22
