"""The learned model of a distribution, and the partition of keys at splitters such as it gives."""

from typing import Any, NamedTuple

import numpy

from . import _native
from ._calls import Call, adopt, call_for, count_of, one_length
from ._devices import device_for_pickle, device_named
from ._forms import FLOAT64, TYPES, Array, DType, dtype_named
from ._kinds import NUMPY, device_name
from ._native import MOST_SPLITTERS, Column
from ._search import searchsorted
from ._sort import sort
from ._stored import Rounding, Stored
from ._take import TracedCall, traceable, traced_call


def _stored_as(column: Column) -> Stored:
    form = column.form
    if form.categories or form.strings:
        raise TypeError(f"gpucore needs numbers or times here, not {form}")
    return Stored(dtype_named("float32" if form.type == TYPES["bfloat16"] else form.time or form.dtype), "keys")


class Cdf:
    """A piecewise-linear CDF through a sample of the keys, which estimates the share of keys below any key.

    With `extremes`, the least and the greatest key are in the sample. For exact shares, see `quantile`.

    >>> model = Cdf([0.0, 10.0, 20.0, 30.0, 40.0])
    >>> model([5.0, 30.0]).tolist(), model.quantiles(3).tolist()
    ([0.125, 0.75], [0.0, 20.0, 40.0])
    >>> copy = Cdf.from_bytes(model.to_bytes())
    >>> copy.predict([30.0], 100).tolist(), str(copy.dtype), copy.device
    ([75], 'float64', 'cpu')
    """

    def __init__(self, keys: Any, sample: int = 4096, seed: int = 0, extremes: bool = False, *, device: Any = None):
        column = adopt(keys)
        call = call_for(device, column)
        self._keys, self._ordinal, self._kind = _stored_as(column), call.ordinal, call.kind
        if not 2 <= sample <= 2**22:
            raise ValueError(f"the sample is {sample}, but must be from 2 to 2**22")
        stored = self._keys.cast(call, column, column.shape)
        options = count_of(sample, "sample"), count_of(seed, "seed"), bool(extremes)
        self._handle = _native.model_fit(call, self._keys.type, stored.length, stored, *options)

    @property
    def dtype(self) -> DType:
        return self._keys.dtype

    @property
    def device(self) -> str:
        return device_name(self._ordinal)

    def _sought(self, keys: Any) -> tuple[Call, Column]:
        column = adopt(self._keys.prepared(keys))
        if column.validity:
            raise ValueError("a null has no place in a distribution")
        call = call_for(self.device, column)
        return call, self._keys.rounded(call, column, Rounding.UP)[0]

    def __call__(self, keys: Any) -> Array:
        """Each key's CDF, as float64."""
        call, sought = self._sought(keys)
        shares = call.new(FLOAT64, sought.shape)
        _native.model_evaluate(call, self._handle, sought.length, sought, 0, shares)
        return shares.array

    def predict(self, keys: Any, size: int) -> Array:
        """Each key's CDF times `size`, rounded down, and below it: its likely place among so many sorted keys."""
        if count_of(size, "size") == 0:
            raise ValueError("size is 0, but there must be a place")
        call, sought = self._sought(keys)
        places = call.counts(sought.shape)
        _native.model_evaluate(call, self._handle, sought.length, sought, int(size), places)
        return call.counted(places)

    def quantiles(self, count: int) -> Array:
        """So many keys at even steps of the CDF, from 0 to 1."""
        if not 2 <= count <= 2**32:
            raise ValueError(f"the count is {count}, but must be from 2 to 2**32")
        call = Call.on(self._ordinal, self._kind)
        keys = self._keys.new(call, (count_of(count, "count"),))
        _native.model_quantiles(call, self._handle, keys.length, keys)
        return self._keys.result(call, keys)

    def to_bytes(self) -> bytes:
        """A model file, as the programs read and write. It knows the keys only by the type that they are kept as."""
        return _native.model_save(Call.on(self._ordinal), self._handle)

    @classmethod
    def from_bytes(cls, file: bytes, device: Any = "cpu") -> "Cdf":
        model = cls.__new__(cls)
        model._ordinal, model._kind = device_named(device), NUMPY
        model._handle, key_type = _native.model_load(Call.on(model._ordinal), bytes(file))
        model._keys = Stored(numpy.dtype(list(TYPES)[key_type - 1]), "keys")
        return model

    def __getstate__(self) -> dict[str, Any]:
        return {"file": self.to_bytes(), "dtype": self.dtype, "device": self.device}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(vars(Cdf.from_bytes(state["file"], device_for_pickle(state["device"]))))
        keys = Stored(dtype_named(state["dtype"]), "keys")
        if keys.type != self._keys.type:
            raise ValueError(f"the pickled model is not one of {keys.dtype}")
        self._keys = keys


class Parts(NamedTuple):
    keys: Array
    places: Array
    counts: Array


def _traced_parts(call: TracedCall, keys: Any, splitters: Any, device: Any) -> Parts:
    """By a search and a sort, as the partition needs a handle."""
    kind, column = call.kind, call.adopt(keys)
    splitters = _stored_as(column).prepared(splitters)
    one_length([column], "split_at")
    parts, order = sort(
        searchsorted(splitters, column.array, "right", device=device), return_indices=True, device=device
    )
    ends = searchsorted(parts, kind.arange(call.adopt(splitters).length + 2), device=device)
    return Parts(
        column.array[order], kind.added(column.length, order, kind.arange(column.length)), ends[1:] - ends[:-1]
    )


@traceable
def split_at(keys: Any, splitters: Any, *, device: Any = None) -> Parts:
    """A stable partition: the keys by part, where each went, and the parts' sizes.

    The splitters ascend, and a key goes after each that it equals or follows.

    >>> [part.tolist() for part in split_at([7, 1, 5, 2], [5])]
    [[1, 2, 7, 5], [2, 0, 3, 1], [2, 2]]
    """
    if traced := traced_call(device, [keys, splitters], derives=True, waits=True):
        return _traced_parts(traced, keys, splitters, device)
    column = adopt(keys)
    stored = _stored_as(column)
    bounds = adopt(stored.prepared(splitters))
    length = one_length([column], "split_at")
    if one_length([bounds], "split_at") > MOST_SPLITTERS:
        raise ValueError(f"there are {bounds.length} splitters, and at most {MOST_SPLITTERS} are allowed")
    call = call_for(device, column, bounds)
    arrays = length, stored.cast(call, column, column.shape), bounds.length, stored.cast(call, bounds, bounds.shape)
    parted, places, counts = stored.new(call, (length,)), call.counts((length,)), call.counts((bounds.length + 1,))
    _native.partition(call, stored.type, *arrays, parted, places, counts)
    return Parts(stored.result(call, parted), call.counted(places), call.counted(counts))
