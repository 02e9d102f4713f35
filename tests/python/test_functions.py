"""The sorts and searches, against NumPy's."""

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal

import gpucore

NUMBERS = st.sampled_from("bool int8 uint8 int16 int32 int64 float16 float32 float64".split()).map(numpy.dtype)
OTHERS = st.sampled_from(["uint16", "uint32", "uint64", ">i4", ">f8", "M8[ns]", "M8[D]", "m8[s]"]).map(numpy.dtype)
SHAPES = arrays.array_shapes(min_dims=1, max_dims=3, min_side=0, max_side=6)


def stable_order(x, axis, descending):
    if not descending:
        return numpy.argsort(x, axis, kind="stable")
    return x.shape[axis] - 1 - numpy.flip(numpy.argsort(numpy.flip(x, axis), axis, kind="stable"), axis)


def check_sorts(kind, x, axis, descending):
    axis %= x.ndim
    order = stable_order(x, axis, descending)
    assert_array_equal(kind.read(gpucore.argsort(kind.make(x), axis, descending)), order)
    result = kind.read(gpucore.sort(kind.make(x), axis - x.ndim, descending))
    wanted = numpy.take_along_axis(x, order, axis)
    assert result.dtype == x.dtype
    assert_array_equal(result, wanted)
    if x.dtype.kind == "f":
        assert_array_equal(numpy.signbit(result[result == 0]), numpy.signbit(wanted[wanted == 0]))
    k = x.shape[axis] // 2
    values, indices = gpucore.top_k(kind.make(x), k, descending, axis)
    assert_array_equal(kind.read(indices), order.take(numpy.arange(k), axis))
    assert_array_equal(kind.read(values), wanted.take(numpy.arange(k), axis))


@given(x=arrays.arrays(NUMBERS, SHAPES), axis=st.integers(0, 2), descending=st.booleans())
def test_sorts(kind, x, axis, descending):
    check_sorts(kind, x, axis, descending)


@pytest.mark.parametrize("kind", ["numpy"], indirect=True)
@given(x=arrays.arrays(OTHERS, SHAPES), axis=st.integers(0, 2), descending=st.booleans())
def test_sorts_of_numpys_own_dtypes(kind, x, axis, descending):
    x.flags.writeable = False
    check_sorts(kind, x[::-1], axis, descending)


@pytest.mark.parametrize("dtype", ["int64", "float32"])
def test_large_arrays(kind, dtype):
    x = (numpy.random.default_rng(1).lognormal(size=1 << 20) * 1000).astype(dtype)
    check_sorts(kind, x, 0, True)
    ordered = kind.make(numpy.sort(x))
    wanted = numpy.searchsorted(numpy.sort(x), x)
    assert_array_equal(kind.read(gpucore.searchsorted(ordered, kind.make(x))), wanted)
    assert_array_equal(kind.read(gpucore.Searcher(ordered).searchsorted(kind.make(x))), wanted)
    assert_array_equal(kind.read(gpucore.sort(kind.make(x)[::3])), numpy.sort(x[::3]))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("descending", [False, True])
def test_long_rows_of_awkward_floats(kind, dtype, descending):
    random, limits = numpy.random.default_rng(1), numpy.finfo(dtype)
    x = random.normal(size=(6, 1500)).astype(dtype)
    x[1] *= limits.smallest_subnormal * 100
    x[2] *= limits.max / 8
    x[3] = random.choice([-0.0, 0.0], 1500)
    x[4, ::3] = random.choice([numpy.nan, -numpy.nan, numpy.inf, -numpy.inf, limits.max], 500)
    x[5] = 1 + random.integers(0, 700, 1500) * limits.eps
    check_sorts(kind, x, 1, descending)


@given(columns=st.lists(arrays.arrays(NUMBERS, 9), min_size=1, max_size=6))
def test_lexsort(kind, columns):
    assert_array_equal(kind.read(gpucore.lexsort([kind.make(x) for x in columns])), numpy.lexsort(columns))


@given(x=arrays.arrays(NUMBERS, SHAPES))
def test_unique_counts(kind, x):
    for ours, theirs in zip(gpucore.unique_counts(kind.make(x)), numpy.unique(x, return_counts=True), strict=True):
        assert_array_equal(kind.read(ours), theirs)


@given(data=st.data(), dtype=NUMBERS, side=st.sampled_from(["left", "right"]))
def test_searchsorted(kind, data, dtype, side):
    a = numpy.sort(data.draw(arrays.arrays(dtype, st.integers(0, 30))))
    v = data.draw(arrays.arrays(dtype, SHAPES))
    wanted = numpy.searchsorted(a, v, side)
    assert_array_equal(kind.read(gpucore.searchsorted(kind.make(a), kind.make(v), side)), wanted)
    assert_array_equal(kind.read(gpucore.Searcher(kind.make(a)).searchsorted(kind.make(v), side)), wanted)


def test_dtypes_may_differ_where_nothing_is_lost(kind):
    a = kind.make(numpy.array([1, 2, 3], "int32"))
    assert kind.read(gpucore.searchsorted(a, [1.5, 2**40])).tolist() == [1, 3]
    assert kind.read(gpucore.Searcher(a).searchsorted(-(2**40))) == 0
    assert kind.read(gpucore.searchsorted(kind.make(numpy.array([0.1], "float32")), 0.1, "right")) == 0
    with pytest.raises(ValueError, match="would change"):
        gpucore.searchsorted(kind.make(numpy.array([2**53 + 1])), [0.5])


def test_lists_and_times():
    assert gpucore.sort([2**63 + 1, 5]).tolist() == [5, 2**63 + 1]
    assert gpucore.argsort([[3, 1], [0, 2]], axis=None, index_dtype="int32").dtype == "int32"
    days = numpy.array(["2024-03-05", "2024-03-06", "NaT"], "M8[D]")
    assert gpucore.searchsorted(days, numpy.datetime64("2024-03-05T12:00")) == 1


@pytest.mark.parametrize(
    ("error", "cause", "call"),
    [
        (TypeError, "complex128", lambda: gpucore.sort([1j])),
        (TypeError, "<U1", lambda: gpucore.sort(["a"])),
        (TypeError, "object", lambda: gpucore.sort([2**70])),
        (TypeError, "mask", lambda: gpucore.sort(numpy.ma.array([1], mask=[True]))),
        (ValueError, "exactly", lambda: gpucore.sort([2**63 + 1, -1])),
        (ValueError, "axis 1", lambda: gpucore.sort([1], 1)),
        (TypeError, "float32", lambda: gpucore.argsort([1], index_dtype="float32")),
        (ValueError, "only 1", lambda: gpucore.top_k([1], 2)),
        (ValueError, "negative", lambda: gpucore.top_k([1], -1)),
        (ValueError, "one length", lambda: gpucore.lexsort([[1], [1, 2]])),
        (ValueError, "one dimension", lambda: gpucore.searchsorted([[1]], 1)),
        (ValueError, "side", lambda: gpucore.searchsorted([1], 1, "middle")),
        (MemoryError, "allocate", lambda: gpucore.sort(numpy.broadcast_to(numpy.int8(1), 2**46))),
    ],
)
def test_refusals(error, cause, call):
    with pytest.raises(error, match=cause):
        call()
