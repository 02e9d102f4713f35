"""Each operation's derivative, as a sparse matrix, for PyTorch and JAX alike. A NaN that is passed over has none."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy

from ._forms import FLOAT_TYPES, Array, Form
from ._kinds import surely
from ._methods import HIGHER, KEYS_ONLY, LINEAR, LOWER, NEAREST, PICKING, REDUCTIONS
from ._traced import Plan, Traced


class Entries(NamedTuple):
    """An output's item at each row moves by so much for each unit of an input's item at that column."""

    output: int
    input: int
    rows: Array = None  # None for all, in order; likewise the next
    columns: Array = None
    weights: Array = None  # None for ones
    valid: Array = None  # flags for the entries that count, or None

    def transposed(self) -> "Entries":
        return self._replace(output=self.input, input=self.output, rows=self.columns, columns=self.rows)


class Run(NamedTuple):
    """An operation that has run. Of the outputs only indices are used, and the inputs only if `reads_inputs`."""

    kind: Traced
    plan: Plan
    inputs: Sequence[Array]
    outputs: Sequence[Array]

    def again(self, inputs: Sequence[Array], types: tuple[int, ...], length: int, **changes: Any) -> Array:
        """The one output of a related operation on the same groups."""
        plan = self.plan.but(types=types, lengths=tuple(length if number else 0 for number in types), **changes)
        inputs = [*self.inputs[: plan.key_count], *inputs]
        descending = (*plan.descending, *[False] * len(inputs))[: len(inputs)]
        return self.kind.operate(plan.but(descending=descending), inputs)[0]

    @property
    def index_type(self) -> int:
        return self.kind.index_form.type

    @property
    def floats(self) -> Form:
        """The widest."""
        return self.kind.form(self.kind.widest_float)

    @property
    def values(self) -> Array:
        return self.inputs[self.plan.key_count]

    def reduced(self, name: str, length: int) -> Array:
        settings = (REDUCTIONS.index(name),)
        return self.again([self.values], (self.index_type,), length, name="group_reduce", settings=settings)

    def picked(self, numbers: Array, others: Sequence[Array] = (), **changes: Any) -> Array:
        """What the operation picks if each value but NaN gives way to its number; -1 for none."""
        kind, module, floats, integers = self.kind, self.kind.module, self.floats, self.kind.index_form.native
        # Floats of 32 bits can't hold all the numbers, but their bits can, in the same order.
        by_bits, least = floats.width == 4, 1 << 23
        marks = (numbers + least).view(floats.native) if by_bits else kind.converted(numbers, floats.native)
        marks = module.where(module.isnan(self.values), numpy.nan, marks)
        found = self.again([marks, *others], (floats.type,), self.plan.lengths[0], **changes)
        numbers = found.view(integers) - least if by_bits else kind.converted(found, integers)
        return module.where(module.isnan(found), -1, numbers)


def _sort(run: Run) -> Iterator[Entries]:
    *keys, indices = run.plan.types
    length = run.plan.wanted(run.plan.lengths)[0]
    order = run.outputs[-1] if indices else run.again(run.inputs, (*[0] * len(keys), run.index_type), length)
    if not surely((row := run.plan.settings[0]) == 0):
        order = order + run.kind.arange(length) // row * row
    return (Entries(i, i, columns=order) for i, number in enumerate(keys) if number)


def _top_k(run: Run) -> Iterator[Entries]:
    (row, k), indices = run.plan.settings, run.outputs[1]
    rows = run.kind.arange(indices.shape[0]) // (1 if run.plan.name == "kth" else k)
    yield Entries(0, 0, columns=indices + rows * row)


def _merge(run: Run) -> Iterator[Entries]:
    length, first = run.plan.lengths[0], run.inputs[0].shape[0]
    sources = run.again(run.inputs, (0, run.index_type), length)
    yield Entries(0, 0, columns=sources, valid=sources < first)
    yield Entries(0, 1, columns=sources - first, valid=sources >= first)


def _counts(run: Run, share_count: int) -> Array:
    """The items that each row of quantiles is taken from."""
    is_valid, (extent, *_) = ~run.kind.module.isnan(run.values), run.plan.settings
    if run.plan.name == "group_quantiles":
        return run.reduced("count", run.plan.lengths[0] // share_count)
    if run.plan.name == "quantiles":
        return is_valid.reshape(-1, extent).sum(1)
    totals, before = is_valid.cumsum(0), run.kind.arange(is_valid.shape[0]) - extent
    return totals - run.kind.module.where(before >= 0, totals[before.clip(0)], 0)


def _quantiles(run: Run) -> Iterator[Entries]:
    """The same operation on the values' ranks tells which values it used."""
    kind, module, plan, (x, *given) = run.kind, run.kind.module, run.plan, run.inputs[run.plan.key_count :]
    length, place, method = x.shape[0], plan.key_count, plan.settings[1]
    sorting = Plan("sort", (False,), (0, run.index_type), (0, length), (0,), device=plan.device)
    order = kind.operate(sorting, [x])[0]
    ranks = kind.added(length, order, kind.arange(length))

    def rank_by(method: int) -> Array:
        return run.picked(ranks, given, settings=(plan.settings[0], method, *plan.settings[2:]))

    low = rank_by(method if method in PICKING else LOWER)
    valid, lows = low >= 0, order[low.clip(0)]
    if method in PICKING:
        yield Entries(0, place, columns=lows, valid=valid)
        return
    highs, weights = order[rank_by(HIGHER).clip(0)], 0.5
    if method == LINEAR:
        floats = run.floats.native
        shares = kind.converted(given[0] if given else plan.shares, floats)
        spans = kind.converted(_counts(run, shares.shape[0]) - 1, floats)[:, None]
        # Rounding may put a place on the wrong side of a rank, but not far from it.
        distances = abs(spans * shares - (spans * shares).round()).reshape(-1)
        weights = module.where(rank_by(NEAREST) == low, distances, 1 - distances)
        if given:
            gaps = kind.converted(x[highs], floats) - kind.converted(x[lows], floats)
            slopes = (gaps.reshape(-1, shares.shape[0]) * spans).reshape(-1)
            yield Entries(0, place + 1, None, kind.arange(slopes.shape[0]) % shares.shape[0], slopes, valid)
    yield Entries(0, place, None, lows, 1 - weights, valid)
    yield Entries(0, place, None, highs, weights, valid)


def _group_reduce(run: Run) -> Iterator[Entries]:
    name, size, place = REDUCTIONS[run.plan.settings[0]], run.plan.lengths[0], run.plan.key_count
    length = run.values.shape[0]
    if name in ("sum", "mean"):
        inverse = run.again([], (0, run.index_type, 0), length, name="unique", settings=())
        valid = (inverse < size) & ~run.kind.module.isnan(run.values)
        weights = None
        if name == "mean":
            floats = run.floats.native
            weights = (1 / run.kind.converted(run.reduced("count", size).clip(1), floats))[inverse.clip(0, size - 1)]
        yield Entries(0, place, inverse, None, weights, valid)
    else:
        rows = run.reduced(f"arg{name}", size) if name in ("min", "max") else run.picked(run.kind.arange(length))
        yield Entries(0, place, columns=rows, valid=rows >= 0)


def _group_top_k(run: Run) -> Iterator[Entries]:
    yield Entries(0, run.plan.key_count, columns=run.outputs[1], valid=run.outputs[1] >= 0)


def _unique(run: Run) -> Iterator[Entries]:
    firsts = run.again([], (run.index_type, 0, 0), run.plan.lengths[3], flags=run.plan.flags & ~KEYS_ONLY)
    return (Entries(3 + i, i, columns=firsts) for i in range(run.plan.key_count))


_RULES: dict[str, Callable[[Run], Iterator[Entries]]] = {
    "sort": _sort,
    "top_k": _top_k,
    "kth": _top_k,
    "merge": _merge,
    "cast": lambda run: iter([Entries(0, 0)]),
    "quantiles": _quantiles,
    "rolling_quantile": _quantiles,
    "group_quantiles": _quantiles,
    "group_reduce": _group_reduce,
    "group_top_k": _group_top_k,
    "unique": _unique,
}


def has_derivative(plan: Plan) -> bool:
    return plan.name in _RULES and not FLOAT_TYPES.isdisjoint(plan.types)


def reads_inputs(plan: Plan) -> bool:
    return _RULES[plan.name] not in (_top_k, _group_top_k) and not (plan.name == "sort" and plan.types[-1])


def products(
    run: Run, vectors: Sequence[Array], results: Sequence[tuple[int, Any] | None], transposes: bool = False
) -> list[Array]:
    """The derivative times a vector for each input, or its transpose times one for each output.

    `results` has the length and the dtype of each that is wanted. None stands for zeros, in and out.
    """
    kind, sums = run.kind, [None] * len(results)
    sizes = [vector.shape[0] for vector in vectors if vector is not None], [one[0] for one in results if one]
    if any(all(surely(size == 0) for size in side) for side in sizes):
        return sums
    for entries in _RULES[run.plan.name](run):
        entries = entries.transposed() if transposes else entries
        items, result = vectors[entries.input], results[entries.output]
        if items is None or result is None or surely(items.shape[0] == 0) or surely(result[0] == 0):
            continue
        rows, columns, (length, dtype) = entries.rows, entries.columns, result
        if entries.valid is not None:
            rows, columns = (None if x is None else kind.module.where(entries.valid, x, 0) for x in (rows, columns))
        items = items if columns is None else items[columns]
        if entries.weights is not None:
            items = items * entries.weights
        if entries.valid is not None:
            items = kind.module.where(entries.valid, items, 0)
        if rows is not None and items.dtype.itemsize < 4:
            items = kind.converted(items, kind.form(numpy.dtype("float32")).native)
        items = kind.converted(items if rows is None else kind.added(length, rows, items), dtype)
        sums[entries.output] = items if sums[entries.output] is None else sums[entries.output] + items
    return sums
