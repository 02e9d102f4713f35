"""What a column's items are, and how a result of such items goes back to the caller."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy

if TYPE_CHECKING:
    from ._kinds import Kind
    from ._native import Column

Array = Any
Capsule = Any
DType = numpy.dtype[Any]
Shape = tuple[int, ...]
BOOL, BYTE, INT64, FLOAT64 = map(numpy.dtype, ("bool", "uint8", "int64", "float64"))
BFLOAT16 = numpy.dtype([("bfloat16", "u2")])  # NumPy has none of its own.

# The numbers of gpc_type.
_NAMES = "uint32 int32 float32 uint64 int64 float64 uint8 int8 uint16 int16 float16 bfloat16 bool".split()
TYPES = {name: number for number, name in enumerate(_NAMES, 1)}
DTYPES = {number: BFLOAT16 if name == "bfloat16" else numpy.dtype(name) for name, number in TYPES.items()}
FLOAT_TYPES = {number for name, number in TYPES.items() if "float" in name}
TIME, OPAQUE, STRING = 15, 16, 17


def type_of(dtype: DType) -> int:
    name = "bfloat16" if dtype == BFLOAT16 else dtype.name
    return TIME if dtype.kind in "mM" else TYPES.get(name, OPAQUE)


@dataclasses.dataclass(frozen=True, eq=False)
class Categories:
    """The items are places in `labels`. Unless they are ordered, the labels ascend."""

    labels: Array
    ordered: bool


@dataclasses.dataclass(frozen=True, eq=False)
class Form:
    kind: Kind
    dtype: DType
    native: Any  # the same dtype, as the framework names it
    type: int
    width: int  # the bytes in an item
    time: DType | None = None  # for times, NumPy's dtype with their unit
    zoned: bool = False
    categories: Categories | None = None
    # For a column that is no plain array: makes one of the values, and of a flag for each that is valid, or None.
    give: Callable[[Array, Array | None], Any] | None = None

    # For strings, whose results are codes: makes the caller's kind of column of those.
    strings: Callable[[Column], Any] | None = None

    def but(self, **changes: Any) -> Form:
        return dataclasses.replace(self, **changes)

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f" or self.type in FLOAT_TYPES

    @property
    def is_integer(self) -> bool:
        return self.dtype.kind in "iu" and self.time is None and self.categories is None and self.strings is None

    def __str__(self) -> str:
        if self.categories or self.strings:
            return "strings" if self.strings else "categories"
        return f"{self.time} with a zone" if self.zoned else str(self.time or self.native)


def dtype_named(name: Any) -> DType:
    """Takes PyTorch's dtypes too."""
    text = str(name)
    dtype = numpy.dtype(text.removeprefix("torch.") if text.startswith("torch.") else name).newbyteorder("=")
    if dtype.kind not in "biufmM" or dtype.itemsize > 8:
        raise TypeError(f"a dtype here is one of NumPy's for booleans, integers, floats or times, not {dtype}")
    if name is None or (dtype.kind in "mM" and numpy.datetime_data(dtype)[0] == "generic"):
        raise TypeError(f"{name} is not a whole dtype, such as int64 or datetime64[ns]")
    return dtype
