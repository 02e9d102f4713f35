"""Groups of rows with equal keys, and what is computed for each."""

from collections.abc import Callable
from typing import Any

import numpy

from . import _native
from ._calls import Call, adopt, call_for, count_of, directed, key_arrays, one_length, result, without_strings
from ._compare import without_categories
from ._forms import INT64, Array, Form, Shape
from ._kinds import NUMPY, device_name, is_abstract, surely
from ._methods import QUANTILE_METHODS, RANK_METHODS, REDUCTIONS, choice_of, flags_for
from ._native import Column
from ._quantile import shares_of
from ._sort import Sorted
from ._take import TracedCall, take, traceable, traced_call
from ._traced import UNKNOWN, Prepared


def _like(call: Call, form: Form, has_nulls: bool, shape: Shape) -> Column:
    """A dataframe has no column of two dimensions."""
    form = form.but(give=None) if len(shape) > 1 and form.give else form
    return call.of_form(form, shape, has_nulls or form.give is not None)


def _check_numbers(values: Column, what: str, times: str) -> None:
    time = values.form.time
    if values.form.categories or (time is not None and time.kind not in times):
        raise TypeError(f"{values.form} have no {what}")


class Groups:
    """What group_by gives. Each method takes a value for each row, and passes over nulls and NaNs.

    A group with no values has a sum of 0 and a row of -1. Its other results are null where the values' column can hold
    one, and otherwise NaN, NaT or 0.

    >>> groups, x = Groups([7, 3, 7, 7]), [1.0, 2.0, 8.0, 3.0]
    >>> groups.keys.tolist(), groups.inverse.tolist(), groups.count().tolist()
    ([3, 7], [1, 0, 1, 1], [1, 3])
    >>> [float(reduce(x)[1]) for reduce in (groups.sum, groups.mean, groups.min, groups.max, groups.first, groups.last)]
    [12.0, 4.0, 1.0, 8.0, 1.0, 3.0]
    >>> groups.argmin(x).tolist(), groups.argmax(x).tolist(), groups.rank(x).tolist()
    ([1, 0], [1, 2], [1.0, 1.0, 3.0, 2.0])
    >>> groups.median(x).tolist(), groups.quantile(x, 0.75).tolist(), groups.top_k(x, 2).indices.tolist()
    ([2.0, 3.0], [2.0, 5.5], [[1, -1], [2, 3]])
    """

    def __init__(self, keys: Any, size: int | None = None, device: Any = None) -> None:
        arrays = key_arrays(keys)
        call, *columns = take(device, *arrays, waits=size is None)
        self._rows = one_length(columns, "group_by")
        room = 0 if size is None else count_of(size, "size")
        self._flags = flags_for(size)
        self._handle, count = call.prepare("unique", tuple(columns), self._flags)
        self._size = room + count
        self._are_several = arrays is keys
        self._forms = [(column.form, column.validity is not None) for column in columns]
        self._ordinal, self._kind, self._stream = call.ordinal, call.kind, call.stream
        self._traced = call if isinstance(call, TracedCall) else None
        self._results: dict[str, Any] = {}
        if count == UNKNOWN:
            self._size = self.count().shape[0]

    def _run(
        self,
        name: str,
        call: Call,
        inputs: tuple[Column, ...],
        outputs: tuple[Column | None, ...],
        settings: tuple[int, ...] = (),
        shares: tuple[float, ...] = (),
    ) -> None:
        handle = self._handle
        if isinstance(call, TracedCall) and not self._traced:
            handle = Prepared((call.adopt(self.inverse),), self._flags)
        call.run(name, inputs, outputs, settings, shares, handle)
        # The groups' memory goes back to the stream that it came from.
        if not call.kind.is_traced and call.stream != self._stream:
            _native.wait_for(call)

    def _call(self) -> Call:
        return self._traced or Call.on(self._ordinal, self._kind)

    def _take(self, values: Any, *others: Any, derives: bool = True) -> tuple[Call, Column]:
        traced = self._traced or traced_call(device_name(self._ordinal), [values, *others], derives, waits=True)
        column = traced.adopt(values) if traced else adopt(values)
        without_strings(column, "a group's reduction")
        if len(column.shape) != 1 or surely(column.shape[0] != self._rows):
            raise ValueError(f"there are {self._rows} keys, and the values have the shape {column.shape}")
        if traced:
            return traced, column
        self._kind.check_mode()
        if column.form.kind is NUMPY:
            return self._call(), column
        return call_for(device_name(self._ordinal), column), column

    def __len__(self) -> int:
        return self._size

    def __repr__(self) -> str:
        return f"<{self._size} Groups of {self._rows} rows, on {device_name(self._ordinal)}>"

    def _kept(self, name: str, make: Callable[[Call], Any]) -> Any:
        """What a trace makes must not outlive it."""
        if name in self._results:
            return self._results[name]
        with self._kind.untraced():
            made = make(self._call())
            if not any(map(is_abstract, made if isinstance(made, tuple) else [made])):
                self._results[name] = made
        return made

    def _keys(self, call: Call) -> Any:
        outputs = tuple(call.of_form(form, (self._size,), has_nulls) for form, has_nulls in self._forms)
        self._run("unique", call, (), (None, None, None, *outputs))
        return tuple(map(result, outputs)) if self._are_several else result(outputs[0])

    def _inverse(self, call: Call) -> Array:
        inverse = call.indices((self._rows,), self._rows)
        self._run("unique", call, (), (None, inverse, None))
        return inverse.array

    @property
    def keys(self) -> Any:
        """Each group's key, in order; a tuple of columns if the keys were one."""
        return self._kept("keys", self._keys)

    @property
    def inverse(self) -> Array:
        """Each row's group."""
        return self._kept("inverse", self._inverse)

    @traceable
    def count(self, values: Any = None) -> Array:
        """The rows of each group, or its values that are not null or NaN."""
        if values is not None:
            return self._numbers(values, "count")
        with self._kind.untraced():
            call = self._call()
            counts = call.indices((self._size,), self._rows)
            self._run("unique", call, (), (None, None, counts))
        return counts.array

    def _reduce(self, call: Call, values: Column, name: str, output: Column) -> Column:
        self._run("group_reduce", call, (values,), (output,), (REDUCTIONS.index(name),))
        return output

    def _numbers(self, values: Any, name: str) -> Array:
        call, column = self._take(values, derives=False)
        return self._reduce(call, column, name, call.indices((self._size,), self._rows)).array

    def _items(self, values: Any, name: str) -> Any:
        call, column = self._take(values)
        output = _like(call, column.form, bool(column.validity), (self._size,))
        return result(self._reduce(call, column, name, output))

    def _between(self, call: Call, values: Column, shape: Shape) -> Column:
        """An output for what lies between values."""
        if values.form.time is not None:
            return _like(call, values.form, bool(values.validity), shape)
        return call.new(values.form.dtype, shape) if values.form.is_float else call.new(call.kind.widest_float, shape)

    @traceable
    def sum(self, values: Any) -> Any:
        """Floats accumulate in float64, in the same order in every run, and integers in 64 bits."""
        call, column = self._take(values)
        _check_numbers(column, "sum", "m")
        shape, form = (self._size,), column.form
        if form.is_float or form.time is not None:
            return result(self._reduce(call, column, "sum", self._between(call, column, shape)))
        if form.dtype.kind == "u" and call.kind.index_form.dtype == INT64 and (form.width > 1 or call.kind is NUMPY):
            return self._reduce(call, column, "sum", call.new(numpy.dtype("uint64"), shape)).array
        return call.counted(self._reduce(call, column, "sum", call.counts(shape)))

    @traceable
    def mean(self, values: Any) -> Any:
        call, column = self._take(values)
        _check_numbers(column, "mean", "mM")
        return result(self._reduce(call, column, "mean", self._between(call, column, (self._size,))))

    @traceable
    def min(self, values: Any) -> Any:
        return self._items(values, "min")

    @traceable
    def max(self, values: Any) -> Any:
        return self._items(values, "max")

    @traceable
    def first(self, values: Any) -> Any:
        return self._items(values, "first")

    @traceable
    def last(self, values: Any) -> Any:
        return self._items(values, "last")

    @traceable
    def argmin(self, values: Any) -> Array:
        """The first row that has the group's least value."""
        return self._numbers(values, "argmin")

    @traceable
    def argmax(self, values: Any) -> Array:
        """The first row that has the group's greatest value."""
        return self._numbers(values, "argmax")

    @traceable
    def quantile(self, values: Any, q: Any, method: str = "linear") -> Any:
        """As numpy.nanquantile. For a sequence of shares, each group has a row of results."""
        shares, number = shares_of(q), choice_of(method, QUANTILE_METHODS, "method")
        call, column = self._take(values, shares.traced)
        _check_numbers(column, "quantiles", "mM")
        if len(shares.shape) > 1:
            raise ValueError(f"q is one share or a sequence of them, not of the shape {shares.shape}")
        shape = (self._size, *shares.shape)
        if method in ("linear", "midpoint") or column.form.is_float:
            output = self._between(call, column, shape)
        else:
            output = _like(call, column.form, bool(column.validity), shape)
        self._run("group_quantiles", call, (column, *shares.columns(call)), (output,), (0, number), shares.floats)
        return result(output)

    @traceable
    def median(self, values: Any) -> Any:
        return self.quantile(values, 0.5, "midpoint")

    @traceable
    def rank(self, values: Any, method: str = "average", descending: bool = False) -> Array:
        """Each row's rank in its group, from 1, as a float; NaN for a null or a NaN. The methods are rankdata's."""
        call, column = self._take(values, derives=False)
        ranks = call.new(call.kind.widest_float, column.shape)
        number = choice_of(method, RANK_METHODS, "method")
        self._run("group_ranks", call, (directed(column, descending, "last"),), (ranks,), (number,))
        return ranks.array

    @traceable
    def top_k(self, values: Any, k: int, largest: bool = True) -> Sorted:
        """For each group a row of its k greatest values, or least, and one of their rows. Ties go by row."""
        call, column = self._take(values)
        column, shape = without_categories(column), (self._size, count_of(k, "k"))
        top, rows = _like(call, column.form, bool(column.validity), shape), call.indices(shape, self._rows)
        self._run("group_top_k", call, (directed(column, largest, "last"),), (top, rows), shape[1:])
        return Sorted(result(top), rows.array)


@traceable
def group_by(keys: Any, *, size: int | None = None, device: Any = None) -> Groups:
    """Groups rows by a column, or a tuple of them, in key order. NaNs form one last group, and then so do nulls.

    It waits for the number of groups, unless `size` gives it. Results are then cut, or padded with empty groups.

    >>> groups = group_by([7, 3, 7])
    >>> groups.keys.tolist(), groups.sum([1, 2, 4]).tolist(), groups.quantile([1, 2, 4], 0.5).tolist()
    ([3, 7], [2, 5], [2.0, 2.5])
    """
    return Groups(keys, size, device)
