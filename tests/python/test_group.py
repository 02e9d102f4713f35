"""unique and group_by, against NumPy and pandas."""

import pickle

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal

import gpucore

NUMBERS = st.sampled_from(["bool", "uint8", "int16", "int32", "int64", "float16", "float32", "float64"])
SHAPES = arrays.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=6)
KEYS = st.sampled_from([0.0, -0.0, 1.0, -2.0, numpy.inf, numpy.nan])
VALUES = st.integers(-20, 20).map(lambda number: number / 4) | st.just(numpy.nan)
TABLES = st.lists(st.tuples(KEYS, st.integers(0, 2), VALUES), min_size=1, max_size=60)


@given(x=arrays.arrays(NUMBERS, SHAPES), flags=st.tuples(*[st.booleans()] * 3))
def test_unique(kind, x, flags):
    ours = gpucore.unique(kind.make(x), *flags)
    values, first, inverse, counts = numpy.unique(x.reshape(-1), True, True, True)
    further = [part for part, flag in zip((first, inverse.reshape(x.shape), counts), flags, strict=True) if flag]
    for got, wanted in zip(ours if any(flags) else [ours], [values, *further], strict=True):
        assert_array_equal(kind.read(got), wanted, strict=True)


@given(x=arrays.arrays("int32", arrays.array_shapes(min_dims=1, min_side=0), elements=st.integers(-1, 1)), at=st.data())
def test_unique_along_an_axis(kind, x, at):
    axis = at.draw(st.integers(-x.ndim, x.ndim - 1))
    ours = gpucore.unique(kind.make(x), True, True, True, axis)
    values, *rest = numpy.unique(x, True, True, True, axis)
    for got, wanted in zip(ours, [values, *(part.reshape(-1) for part in rest)], strict=True):
        assert_array_equal(kind.read(got), wanted, strict=True)


def test_the_array_apis_names(kind):
    x = kind.make(numpy.array([7, 3, 7]))
    assert kind.read(gpucore.unique_values(x)).tolist() == [3, 7]
    assert kind.read(gpucore.unique_counts(x).counts).tolist() == [1, 2]
    assert kind.read(gpucore.unique_inverse(x).inverse_indices).tolist() == [1, 0, 1]
    whole = pickle.loads(pickle.dumps(gpucore.unique_all(x)))
    assert whole._fields == ("values", "indices", "inverse_indices", "counts")
    assert kind.read(whole.indices).tolist() == [1, 0]


@pytest.mark.parametrize("size", [0, 2, 3, 5])
def test_a_size_cuts_and_pads_as_jax_does(kind, size):
    jax = pytest.importorskip("jax")
    x = numpy.array([7, 3, 7, 9, 3, 7], "int32")
    with jax.default_device(jax.devices("cpu")[0]):
        wanted = jax.numpy.unique(x, True, True, True, size=size)
    for got, part in zip(gpucore.unique_all(kind.make(x), size=size), wanted, strict=True):
        assert_array_equal(kind.read(got), part)


def test_results_hold_no_more_memory_than_they_show():
    assert all(part.base is None and len(part) == 500 for part in gpucore.unique_counts(numpy.arange(1000) // 2))


def grouped(kind, table):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(table, columns=["a", "b", "x"])
    a, b, x = (kind.make(frame[name].to_numpy()) for name in frame)
    return gpucore.group_by((a, b)), x, frame, frame.groupby(["a", "b"], dropna=False)


@given(table=TABLES)
def test_reductions(kind, table):
    groups, x, frame, theirs = grouped(kind, table)
    assert len(groups) == theirs.ngroups
    assert_array_equal([kind.read(key) for key in groups.keys], theirs.size().index.to_frame().to_numpy(float).T)
    assert_array_equal(kind.read(groups.inverse), theirs.ngroup())
    assert_array_equal(kind.read(groups.count()), theirs.size())
    for name in "count", "sum", "mean", "min", "max", "first", "last", "median":
        assert_array_equal(kind.read(getattr(groups, name)(x)), theirs.x.agg(name))
    parts = [frame.x[theirs.ngroup() == group].dropna() for group in range(len(groups))]
    assert kind.read(groups.argmin(x)).tolist() == [part.idxmin() if len(part) else -1 for part in parts]
    assert kind.read(groups.argmax(x)).tolist() == [part.idxmax() if len(part) else -1 for part in parts]


@given(table=TABLES, method=st.sampled_from(["linear", "lower", "higher", "nearest", "midpoint"]), q=st.floats(0, 1))
def test_quantiles(kind, table, method, q):
    groups, x, frame, theirs = grouped(kind, table)
    parts = [frame.x[theirs.ngroup() == group].dropna() for group in range(len(groups))]
    wanted = [numpy.quantile(part, [q, 1], method=method) if len(part) else [numpy.nan] * 2 for part in parts]
    assert_array_equal(kind.read(groups.quantile(x, [q, 1], method)), wanted)
    assert_array_equal(kind.read(groups.quantile(x, q, method)), numpy.array(wanted)[:, 0])


@given(table=TABLES, method=st.sampled_from(["average", "min", "max", "dense", "ordinal"]), descending=st.booleans())
def test_ranks_and_top_k(kind, table, method, descending):
    groups, x, frame, theirs = grouped(kind, table)
    wanted = theirs.x.rank(method.replace("ordinal", "first"), ascending=not descending)
    assert_array_equal(kind.read(groups.rank(x, method, descending)), wanted)
    values, rows = map(kind.read, groups.top_k(x, 2, descending))
    for group in range(len(groups)):
        part = frame.x[theirs.ngroup() == group].dropna().sort_values(ascending=not descending, kind="stable")
        assert rows[group].tolist() == [*part.index, -1, -1][:2]
        assert_array_equal(values[group], [*part, numpy.nan, numpy.nan][:2])


def test_sums_accumulate_widely(kind):
    groups = gpucore.group_by(kind.make(numpy.zeros(3, "int8")))
    assert kind.read(groups.sum(kind.make(numpy.full(3, 2**31 - 1, "int32")))).tolist() == [3 * (2**31 - 1)]
    assert kind.read(groups.sum(kind.make(numpy.full(3, 255, "uint8")))).tolist() == [765]
    assert kind.read(groups.sum(kind.make(numpy.ones(3, bool)))).tolist() == [3]
    total = kind.read(groups.sum(kind.make(numpy.array([2**30, 1, -(2**30)], "float32"))))
    assert_array_equal(total, numpy.ones(1, "float32"), strict=True)


def test_a_size_pads_with_empty_groups(kind):
    groups, x = gpucore.group_by(kind.make(numpy.array([5, 2, 5])), size=3), kind.make(numpy.array([1.0, 2.0, 4.0]))
    assert len(groups) == 3
    assert kind.read(groups.count()).tolist() == [1, 2, 0]
    assert kind.read(groups.sum(x)).tolist() == [2, 5, 0]
    assert kind.read(groups.argmax(x)).tolist() == [1, 2, -1]
    assert_array_equal(kind.read(groups.median(x)), [2, 2.5, numpy.nan])
    assert kind.read(gpucore.group_by(kind.make(numpy.array([5, 2, 5])), size=1).sum(x)).tolist() == [2]


@pytest.mark.parametrize("variety", [3, 2000, 10**9])
def test_many_rows(kind, variety):
    random = numpy.random.default_rng(variety)
    rows = 2**17 + 5 if kind.device == "cpu" else 2**23 + 5
    keys, x = random.integers(-1, variety, rows), random.random(rows)
    values, inverse = numpy.unique(keys, return_inverse=True)
    groups = gpucore.group_by(kind.make(keys))
    assert_array_equal(kind.read(groups.keys), values)
    assert_array_equal(kind.read(groups.inverse), inverse)
    assert_allclose(kind.read(groups.sum(kind.make(x))), numpy.bincount(inverse, x))


def test_dataframes_keep_their_types(device):
    pandas = pytest.importorskip("pandas")
    times = pandas.to_datetime(["2020-01-03", None, "2020-01-01", "2020-01-02"]).tz_localize("Asia/Tokyo")
    frame = pandas.DataFrame(
        {"name": pandas.Categorical(["b", None, "a", "b"]), "n": pandas.array([1, None, 3, 4], "Int32"), "t": times}
    )
    groups, theirs = gpucore.group_by(frame.name, device=device), frame.groupby("name", dropna=False, observed=True)
    pandas.testing.assert_series_equal(groups.keys, theirs.size().index.to_series().reset_index(drop=True))
    for column, name in ("n", "max"), ("t", "min"), ("t", "mean"), ("t", "median"):
        wanted = theirs[column].agg(name).reset_index(drop=True)
        pandas.testing.assert_series_equal(getattr(groups, name)(frame[column]), wanted)
    assert groups.sum(frame.n).tolist() == [3, 5, 0]
    assert groups.top_k(frame.n, 2).values.tolist() == [[3, None], [4, 1], [None, None]]
    assert gpucore.unique(frame.n, device=device).tolist() == [1, 3, 4, pandas.NA]
    for values, method in (frame.t, groups.sum), (frame.name, groups.mean):
        with pytest.raises(TypeError, match="have no"):
            method(values)


def test_jax_without_64_bits():
    jax = pytest.importorskip("jax")
    groups = gpucore.group_by(jax.numpy.array([1, 0, 1]))
    assert groups.sum(jax.numpy.array([1, 2, 4])).tolist() == [2, 5]
    assert groups.mean(jax.numpy.array([1, 2, 4])).tolist() == [2, 2.5]
    assert gpucore.unique(jax.numpy.array([[1, 2], [0, 5], [1, 2]]), axis=0).tolist() == [[0, 5], [1, 2]]
    with pytest.raises(ValueError, match="would change"):
        groups.sum(jax.numpy.full(3, 2**30))


def test_a_list_of_arrays_is_several_columns():
    groups = gpucore.group_by([numpy.array([2, 1, 2]), numpy.array([0.5, 7, 0.5])])
    assert [part.tolist() for part in (*groups.keys, groups.count())] == [[1, 2], [7, 0.5], [1, 2]]
    assert gpucore.group_by(list(map(numpy.array, [2, 1, 2]))).count().tolist() == [1, 2]
    with pytest.raises(ValueError, match="one length"):
        gpucore.group_by([[2, 1], [3, 4]])


def test_bad_input_is_named():
    with pytest.raises(ValueError, match="one length"):
        gpucore.group_by(([1, 2], [1]))
    with pytest.raises(ValueError, match="2 keys"):
        gpucore.group_by([1, 2]).sum([1])
    with pytest.raises(ValueError, match="q is 50"):
        gpucore.group_by([1, 2]).quantile([1, 2], 50)
    with pytest.raises(ValueError, match="negative"):
        gpucore.unique([1], size=-1)
    with pytest.raises(ValueError, match="empty"):
        gpucore.unique([], size=1)
    with pytest.raises(ValueError, match="axis 1"):
        gpucore.unique([1], axis=1)


def test_a_graph_captures_calls_with_a_size(cuda_torch):
    keys, x = cuda_torch.zeros(4, dtype=int, device="cuda"), cuda_torch.arange(4.0, device="cuda")

    def work():
        groups = gpucore.group_by(keys, size=3)
        return groups.sum(x), groups.median(x), *gpucore.unique_counts(keys, size=3)

    work()
    with cuda_torch.cuda.graph(graph := cuda_torch.cuda.CUDAGraph()):
        results = work()
    keys.copy_(cuda_torch.tensor([9, 4, 9, 6]))
    graph.replay()
    assert [part.tolist() for part in results] == [[1, 3, 2], [1, 3, 1], [4, 6, 9], [1, 1, 2]]


@pytest.mark.parametrize("size", [None, 70_000, 400_000])
def test_unique_of_many_rows_with_few_heads(kind, size):
    x = numpy.random.default_rng(1).integers(60_000, size=300_001)
    wanted = numpy.unique(x, return_index=True, return_counts=True)
    ours = [kind.read(part) for part in gpucore.unique(kind.make(x), True, False, True, size=size)]
    for part, theirs in zip(ours, wanted, strict=True):
        assert (part[: len(theirs)] == theirs).all()
    assert not ours[2][len(wanted[0]) :].any()
