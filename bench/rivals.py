"""Inputs for races against PyTorch, its ways of doing what it has no call for, and the race itself."""

import sys
from collections.abc import Callable
from typing import Any

import torch
from timing import Work, milliseconds
from torch import Tensor

Race = tuple[Work, Work]  # ours and the rival's; each gives an array or several
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def wide(count: int) -> Tensor:
    return torch.randint(-(2**63), 2**63 - 1, (count,))


def zipf(count: int, most: int) -> Tensor:
    """Numbers under `most`, each about as frequent as 1 / (number + 1)."""
    return (most ** torch.rand(count, dtype=torch.float64)).long() - 1


def starts_of(counts: Tensor) -> Tensor:
    return counts.cumsum(0) - counts


def order_by(major: Tensor, minor: Tensor) -> Tensor:
    order = minor.argsort(stable=True)
    return order[major[order].argsort(stable=True)]


def sums_by(keys: Tensor, values: Tensor) -> Tensor:
    ordered, order = keys.sort()
    ends = ordered.unique_consecutive(return_counts=True)[1].cumsum(0)
    sums = values[order].cumsum(0)[ends - 1]
    return sums.diff(prepend=sums.new_zeros(1))


def pairs_between(lows: Tensor, highs: Tensor, order: Tensor) -> tuple[Tensor, Tensor]:
    counts = highs - lows
    left_rows = torch.repeat_interleave(counts)
    return left_rows, order[torch.arange(len(left_rows), device=DEVICE) + (lows - starts_of(counts))[left_rows]]


def equal_pairs(left: Tensor, right: Tensor) -> tuple[Tensor, Tensor]:
    keys, order = right.sort(stable=True)
    return pairs_between(torch.searchsorted(keys, left), torch.searchsorted(keys, left, side="right"), order)


def same(ours: Any, theirs: Any) -> bool:
    if isinstance(theirs, Tensor):
        return ours.shape == theirs.shape and bool((ours == theirs).all())
    return len(ours) == len(theirs) and all(map(same, ours, theirs))


def run(name: str, make: Callable[[], Race], seed: int = 1) -> tuple[float, float]:
    """The milliseconds of both, with allocation included. Results that differ end the program."""
    torch.manual_seed(seed)
    with torch.device(DEVICE):
        ours, rival = make()
    if not same(ours(), rival()):
        sys.exit(f"{name}: the results differ")
    wait = torch.get_device_module(DEVICE).synchronize
    return milliseconds(ours, wait), milliseconds(rival, wait)
