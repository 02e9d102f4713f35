"""The names of the library's methods, in the order of its enumerations, and its flags."""

from collections.abc import Sequence
from typing import Any

QUANTILE_METHODS = "linear", "lower", "higher", "nearest", "midpoint"
LINEAR, LOWER, HIGHER, NEAREST, MIDPOINT, MEAN = range(6)
PICKING = LOWER, HIGHER, NEAREST
RANK_METHODS = "average", "min", "max", "dense", "ordinal"
REDUCTIONS = "count", "sum", "mean", "min", "max", "argmin", "argmax", "first", "last"
NEVER_WAIT, KEYS_ONLY, WITH_INVERSE, KEEPS_LEFT = 1, 2, 4, 256


def choice_of(name: Any, names: Sequence[str], what: str) -> int:
    if name not in names:
        raise ValueError(f"{what} is one of {', '.join(names)}, not {name!r}")
    return names.index(name)


def flags_for(size: int | None) -> int:
    """A caller who gives a result's size does not wait for it."""
    return 0 if size is None else NEVER_WAIT
