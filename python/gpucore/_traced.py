"""Calls that a framework runs itself, and so can trace, batch and differentiate.

A function's code is the same as for a direct call. Its columns are placeholders, and each operation becomes a plan.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from ._forms import Array, DType, Form, Shape
from ._kinds import Kind, surely
from ._native import Column

UNKNOWN = -1  # a length that the data decides
_BY_ROWS = "sort", "top_k", "kth", "quantiles", "ranks"
_BY_ITEMS = {"search": 1, "isin": 0, "cast": 0}  # the input whose items are worked on one by one


@dataclasses.dataclass(frozen=True)
class Plan:
    """All of an operation but its inputs, which are flat, as its outputs are. See Call.run in _native.pyi."""

    name: str
    descending: tuple[bool, ...]  # for each input
    types: tuple[int, ...]  # for each output; 0 if it is not wanted
    lengths: tuple[int, ...]
    settings: tuple[int, ...] = ()
    shares: tuple[float, ...] = ()
    key_count: int = 0  # the first inputs, which are prepared with the flags
    flags: int = 0
    device: str | None = None
    wide_types: tuple[int, ...] = ()  # for each input, 0, or a type that the framework holds in two halves

    def but(self, **changes: Any) -> Plan:
        return dataclasses.replace(self, **changes)

    def wanted(self, each: Sequence[Any]) -> list[Any]:
        """The reverse of `spread`."""
        return [item for item, number in zip(each, self.types, strict=True) if number]

    def spread(self, wanted: Sequence[Any]) -> list[Any]:
        """One item for each output, from one for each that is wanted."""
        rest = iter(wanted)
        return [next(rest) if number else None for number in self.types]

    def batched(self, size: int, mapped: Sequence[bool], first_length: int) -> tuple[Plan, Sequence[int]] | None:
        """One for a whole batch, and which of its inputs are the members' end to end. None if it needs a loop."""
        if any(surely(length == UNKNOWN) for length in self.lengths):
            raise TypeError("under vmap, a result whose length depends on the data needs size=")
        whole = self.but(lengths=tuple(size * length for length in self.lengths))
        if self.name in _BY_ITEMS and sum(mapped) == 1 and mapped[_BY_ITEMS[self.name]]:
            return whole, [_BY_ITEMS[self.name]]
        keys = len(self.types) - 1 if self.name == "sort" else 1
        if self.name not in _BY_ROWS or len(mapped) > keys or surely(first_length == 0):
            return None
        row_length = first_length if surely(self.settings[0] == 0) else self.settings[0]
        return whole.but(settings=(row_length, *self.settings[1:])), range(keys)


class Prepared(NamedTuple):
    """In the place of a handle of groups or of pairs. Each operation on it makes them anew."""

    columns: tuple[Column, ...]
    flags: int


class Placeholder:
    """In the place of a Column. An output's data comes when its operation is run."""

    validity = None
    stride = 0
    scale = 1
    descending = nulls_first = False

    def __init__(self, form: Form, shape: Shape, data: Array = None, is_wide: bool = False) -> None:
        self.form, self.shape, self.data, self.is_wide = form, shape, data, is_wide
        self.length = math.prod(shape)

    @property
    def array(self) -> Array:
        if self.is_wide:
            raise TypeError(f"JAX can't hold {self.form.dtype} here; 64 bits need jax_enable_x64")
        return self.data

    def reinterpreted(self, form: Form, shape: Shape) -> Placeholder:
        """For an output of 64 bits where the framework has none."""
        return Placeholder(form, shape, is_wide=True)


class Traced(Kind):
    """One framework's arrays on one device, as that framework's operators take them."""

    is_traced = True

    def column(self, x: Array, form: Form | None = None) -> Column:
        return cast(Column, Placeholder(form or self.form_of(x), tuple(x.shape), x))

    def new(self, shape: Shape, form: Form) -> Column:
        return cast(Column, Placeholder(form, shape))

    def constant(self, column: Column) -> Column:
        """Of plain numbers on the host."""
        raise NotImplementedError

    def operate(self, plan: Plan, inputs: Sequence[Array]) -> Sequence[Array]:
        """The outputs that are wanted."""
        raise NotImplementedError

    def arange(self, length: int) -> Array:
        raise NotImplementedError

    def converted(self, x: Any, dtype: DType | Any) -> Array:
        """From numbers or an array, to a dtype as the framework names it."""
        raise NotImplementedError

    def added(self, length: int, places: Array, items: Array) -> Array:
        """Zeros, with each item added at its place."""
        raise NotImplementedError

    def shaped(self, plan: Plan, inputs: Sequence[Array], shapes: tuple[Shape, ...]) -> Sequence[Array]:
        outputs = self.operate(plan, [x if x.ndim == 1 else x.reshape(-1) for x in inputs])
        return [x if len(shape) == 1 else x.reshape(shape) for x, shape in zip(outputs, shapes, strict=True)]

    def run(self, plan: Plan, inputs: Sequence[Any], outputs: Sequence[Any]) -> None:
        """The columns are placeholders, and fill in the rest of the plan."""
        plan = plan.but(
            descending=tuple(bool(column.descending) for column in inputs),
            wide_types=tuple(column.form.type if column.is_wide else 0 for column in inputs),
            types=tuple(column.form.type if column else 0 for column in outputs),
            lengths=tuple(column.length if column else 0 for column in outputs),
        )
        wanted = list(filter(None, outputs))
        arrays = self.shaped(plan, [column.data for column in inputs], tuple(column.shape for column in wanted))
        for column, array in zip(wanted, arrays, strict=True):
            column.data = array
