"""Order statistics, against NumPy, SciPy and pandas."""

import datetime

import numpy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_allclose, assert_array_equal

import gpucore

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
METHODS = st.sampled_from(["linear", "lower", "higher", "nearest", "midpoint"])
DTYPES = st.sampled_from(["u1", "i1", "i2", "i4", "i8", "f2", "f4", "f8"])
SHAPES = arrays.array_shapes(max_dims=3, max_side=12)
SHARE = st.floats(0, 1) | st.sampled_from([0.25, 0.5, 0, 1])
SHARES = SHARE | st.lists(SHARE, max_size=6) | arrays.arrays("f8", (2, 2), elements=SHARE)


@st.composite
def tame_arrays(draw, shapes=SHAPES):
    """NumPy's differences of these don't overflow."""
    dtype = numpy.dtype(draw(DTYPES))
    numbers: st.SearchStrategy[float] = st.integers(0 if dtype.kind == "u" else -60, 60)
    if dtype.kind == "f":
        numbers = st.floats(-1000, 1000, width=8 * dtype.itemsize) | st.sampled_from([1.0, 2.0, 3.0, numpy.nan])
    return draw(arrays.arrays(dtype, shapes, elements=numbers, fill=st.nothing()))


def axes_of(x):
    return st.none() | st.integers(-x.ndim, x.ndim - 1)


def assert_same(kind, got, wanted):
    assert_array_equal(got if kind.name == "numpy" else kind.read(got), wanted, strict=True)


@given(x=tame_arrays(), q=SHARES, method=METHODS, keepdims=st.booleans(), data=st.data())
def test_quantiles_have_numpys_bits(kind, x, q, method, keepdims, data):
    axis = data.draw(axes_of(x) | arrays.valid_tuple_axes(x.ndim, min_size=1))
    got = gpucore.quantile(kind.make(x), q, axis, method, keepdims=keepdims)
    wanted = numpy.quantile(x, q, axis, method=method, keepdims=keepdims)
    if numpy.lib.NumpyVersion(numpy.__version__) >= "2.4.3":
        assert_same(kind, got, wanted)
    else:
        # Older ones round the share itself to the array's dtype.
        wanted = numpy.quantile(x.astype("f8"), q, axis, method=method, keepdims=keepdims)
        assert_allclose(kind.read(got), wanted, atol=2000 * numpy.finfo(x.dtype if x.dtype.kind == "f" else "f8").eps)
    assert_same(kind, gpucore.median(kind.make(x), axis, keepdims=keepdims), numpy.median(x, axis, keepdims=keepdims))


@given(x=tame_arrays(), q=st.lists(st.floats(0, 1), min_size=1, max_size=6), method=METHODS, data=st.data())
def test_nans_are_passed_over(kind, x, q, method, data):
    x, axis = x.astype("f8"), data.draw(axes_of(x))
    got = gpucore.nanquantile(kind.make(x), q, axis, method)
    assert_same(kind, got, numpy.nanquantile(x, q, axis, method=method))
    assert_same(kind, gpucore.nanmedian(kind.make(x), axis), numpy.nanmedian(x, axis))


@given(x=arrays.arrays(DTYPES | st.just("?"), SHAPES), largest=st.booleans(), data=st.data())
def test_top_k_and_kth_are_those_of_a_stable_sort(kind, x, largest, data):
    axis = data.draw(axes_of(x))
    items, along = (x.ravel(), 0) if axis is None else (x, axis)
    places = numpy.unique(items, return_inverse=True)[1].reshape(items.shape)
    k = data.draw(st.integers(0, items.shape[along]))
    wanted = numpy.argsort(-places if largest else places, along, "stable").take(numpy.arange(k), along)
    values, indices = gpucore.top_k(kind.make(x), k, largest, axis)
    assert_same(kind, indices, wanted)
    assert kind.read(values).tobytes() == numpy.take_along_axis(items, wanted, along).tobytes()
    wanted = numpy.argsort(places, along, "stable").take([k - 1], along)
    values, indices = gpucore.kth(kind.make(x), k - 1, axis)
    assert_same(kind, indices, wanted.squeeze(along))
    assert kind.read(values).tobytes() == numpy.take_along_axis(items, wanted, along).tobytes()


@given(x=tame_arrays(), method=st.sampled_from(["average", "min", "max", "dense", "ordinal"]), data=st.data())
def test_ranks_are_scipys(kind, x, method, data):
    stats = pytest.importorskip("scipy.stats")
    options = {"axis": data.draw(axes_of(x)), "nan_policy": data.draw(st.sampled_from(["propagate", "omit"]))}
    got, wanted = kind.read(gpucore.rankdata(kind.make(x), method, **options)), stats.rankdata(x, method, **options)
    wanted = numpy.where(wanted < 1, numpy.nan, wanted)  # SciPy 1.10 casts a row's NaNs to integers
    assert_array_equal(got, wanted)
    is_float = method == "average" or numpy.isnan(wanted).any() or (x.dtype.kind == "f" and kind.device != "cpu")
    assert got.dtype == ("f8" if is_float else "i8")


@given(x=tame_arrays(st.integers(0, 90)), window=st.integers(1, 100), q=SHARE, method=METHODS, data=st.data())
def test_windows_are_those_of_pandas(kind, x, window, q, method, data):
    pandas = pytest.importorskip("pandas")
    least = data.draw(st.none() | st.integers(0, min(window, 4)))
    got = kind.read(gpucore.rolling_quantile(kind.make(x), window, q, least, method))
    assert got.dtype == "f8"
    assert_allclose(got, pandas.Series(x).rolling(window, least).quantile(q, method), rtol=0, atol=1e-12)


@pytest.mark.parametrize("period", [1, 2, 64, 1000, 2**15, 2**23])
def test_long_arrays_with_a_period(kind, period):
    x = (numpy.arange(2**23 if kind.device != "cpu" else 2**19) % period).astype("f4")
    shares = [0.001, 0.5, 0.75]
    assert_same(kind, gpucore.quantile(kind.make(x), shares), numpy.quantile(x, shares))
    assert_same(kind, gpucore.top_k(kind.make(x), 300).indices, numpy.argsort(-x, kind="stable")[:300])


def test_true_values_where_numpy_overflows(device):
    assert gpucore.quantile(numpy.array([-100, 100], "i1"), 0.75, device=device) == 50
    assert gpucore.median(numpy.array([3e38, 3e38, 2e38, 1], "f4"), device=device) == numpy.float32(2.5e38)
    assert gpucore.quantile([1, 2, numpy.inf], [0.5, 0.75, 1.0], device=device).tolist() == [2, numpy.inf, numpy.inf]
    assert gpucore.rolling_quantile([1, numpy.inf, 3], 3, 0.5, device=device)[2] == 3


def test_times(device):
    x = numpy.array(["2026-01-01", "NaT", "2026-01-04", "2026-02-01"], "M8[s]")
    assert numpy.isnat(gpucore.median(x, device=device))
    assert_array_equal(
        gpucore.nanquantile(x, [0.1, 0.9], device=device), numpy.quantile(x[[0, 2, 3]], [0.1, 0.9]), strict=True
    )
    spans = numpy.array([-3, -2, 5, -9], "m8[ms]")
    assert gpucore.median(spans, device=device) == numpy.median(spans)
    assert gpucore.rolling_quantile(x, 2, 0.5, device=device).astype(str).tolist() == ["NaT"] * 3 + [
        "2026-01-18T00:00:00"
    ]
    assert gpucore.top_k(x, 2, device=device).indices.tolist() == [1, 3]


def test_nulls_and_dataframes(device):
    pandas, pyarrow = pytest.importorskip("pandas"), pytest.importorskip("pyarrow")
    column = pandas.Series([5, None, 1, 2, None], dtype="Int32")
    assert gpucore.median(column, device=device) == 2
    assert gpucore.quantile(column, [0.9], method="higher", device=device).dtype == "Int32"
    assert gpucore.quantile(column[1:2], 0.5, method="lower", device=device) is pandas.NA
    assert gpucore.top_k(column, 4, device=device).values.tolist() == [5, 2, 1, pandas.NA]
    assert tuple(gpucore.kth(column, 2, device=device)) == (5, 0)
    assert_array_equal(gpucore.rankdata(column, "min", device=device), [3, numpy.nan, 1, 2, numpy.nan])
    assert gpucore.rolling_quantile(column, 2, 0.5, 1, device=device).tolist() == [5, 5, 1, 1.5, 2]
    zoned = pandas.Series(pandas.to_datetime(["2026-01-01", "2026-01-03"]).tz_localize("Asia/Tokyo"))
    assert gpucore.median(zoned, device=device) == zoned.median()
    days = pyarrow.array([datetime.date(2026, 1, 1), None, datetime.date(2026, 1, 5)])
    assert gpucore.median(days, device=device).as_py() == datetime.date(2026, 1, 3)
    assert gpucore.rolling_quantile(days, 1, 0.5, device=device) == days
    sizes = pandas.Categorical(["S", "L", "M", "L", "S"], ["S", "M", "L"], ordered=True)
    assert gpucore.quantile(sizes, 0.5, method="lower", device=device) == "M"
    with pytest.raises(TypeError, match="between two categories"):
        gpucore.median(sizes)
    masked = numpy.ma.masked_less(numpy.arange(24).reshape(2, 3, 4), 3)
    assert_array_equal(gpucore.median(masked, (0, 2), device=device), [13, 11.5, 15.5])


@pytest.mark.parametrize("method", ["linear", "lower", "nearest", "midpoint"])
def test_gradients_are_pytorchs(torch_device, method):
    import torch

    x = torch.randn(4, 9, generator=torch.Generator().manual_seed(1), dtype=torch.float64).to(torch_device)
    x[1, 2] = torch.nan
    x.requires_grad_()
    q = torch.tensor([0.2, 0.5], dtype=torch.float64, device=torch_device)
    for ours, theirs in [
        (gpucore.nanquantile(x, q, 0, method), x.nanquantile(q, 0, interpolation=method)),
        (gpucore.top_k(x, 2, axis=0).values, x.topk(2, 0).values),
        (gpucore.kth(x, 2, 0).values, x.kthvalue(3, 0).values),
    ]:
        torch.testing.assert_close(ours, theirs, equal_nan=True)
        weights = torch.arange(ours.numel(), device=torch_device).view(ours.shape)
        torch.testing.assert_close(*(torch.autograd.grad((y * weights).sum(), x) for y in (ours, theirs)))


def test_bfloat16(torch_device):
    import torch

    x = torch.tensor([3, 1, 2, 9], dtype=torch.bfloat16, device=torch_device)
    assert gpucore.median(x).dtype == torch.bfloat16
    assert (gpucore.median(x).item(), gpucore.quantile(x, [0.5]).tolist()) == (2.5, [2.5])


def test_jax():
    jax = pytest.importorskip("jax")
    x = jax.numpy.array([[3, 1, 2], [9, 7, 7]])
    assert gpucore.quantile(x, [0.25], 1).tolist() == [[1.5, 7]]
    assert gpucore.rankdata(x, "min", axis=1).tolist() == [[3, 1, 2], [3, 1, 1]]
    assert gpucore.kth(x, 0, 0).values.tolist() == [3, 1, 2]


def test_no_rows(kind):
    x = kind.make(numpy.zeros((0, 5), "f4"))
    assert gpucore.top_k(x, 2).values.shape == (0, 2)
    assert gpucore.median(x, 1).shape == gpucore.kth(x, 1).indices.shape == (0,)
    assert gpucore.rankdata(x, axis=0).shape == (0, 5)
    assert gpucore.top_k(x, 0, axis=0).values.shape == (0, 5)


@pytest.mark.parametrize(
    ("cause", "call"),
    [
        ("q is 1.5", lambda: gpucore.quantile([1], [0.5, 1.5])),
        ("q is nan", lambda: gpucore.rolling_quantile([1], 1, numpy.nan)),
        ("empty", lambda: gpucore.median([])),
        ("one of linear", lambda: gpucore.quantile([1], 0.5, method="hazen")),
        ("repeats", lambda: gpucore.median([[1]], (0, 0))),
        ("axis 1", lambda: gpucore.median([1], 1)),
        ("only 1", lambda: gpucore.top_k([1], 2)),
        ("negative", lambda: gpucore.top_k([1], -1)),
        ("k is 1", lambda: gpucore.kth([1], 1)),
        ("window is 0", lambda: gpucore.rolling_quantile([1], 0, 0.5)),
        ("min_periods, which is 3", lambda: gpucore.rolling_quantile([1], 2, 0.5, 3)),
        ("one column", lambda: gpucore.rolling_quantile([[1]], 1, 0.5)),
        ("at most 4294901760", lambda: gpucore.rankdata(numpy.zeros(2**32, "uint8"))),
        ("NaNs", lambda: gpucore.rankdata([1, numpy.nan], nan_policy="raise")),
    ],
)
def test_refusals(cause, call):
    with pytest.raises(ValueError, match=cause):
        call()
