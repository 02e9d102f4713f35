"""The map against a dict, and the queue against a list."""

import pickle
from bisect import bisect_left, bisect_right
from concurrent.futures import ThreadPoolExecutor
from datetime import datetime
from pathlib import Path

import numpy
import pytest
from conftest import exact
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal

import gpucore

BATCHES = st.lists(st.integers(-20, 20), max_size=12)
STEPS = st.lists(st.tuples(st.sampled_from("insert put add find_or_insert erase erase_range".split()), BATCHES))
DTYPES = st.sampled_from(["int32", "int64", "float32", "float64"])
ANY_DTYPES = DTYPES | st.sampled_from(["bool", "int8", "uint8", "uint32", "uint64", "float16"])


def lists(kind, parts):
    return [kind.read(part).tolist() for part in parts]


def check_reads(kind, m, model, dtype):
    keys = sorted(model)
    sought = list(range(-22, 23))
    asked = kind.make(numpy.array(sought, dtype))
    assert len(m) == len(model)
    assert lists(kind, m.find(asked)) == [[model.get(key, 0) for key in sought], [key in model for key in sought]]
    floors = [max((other for other in keys if other <= key), default=None) for key in sought]
    ceilings = [min((other for other in keys if other >= key), default=None) for key in sought]
    for call, wanted in (m.floor, floors), (m.ceiling, ceilings):
        got = zip(*lists(kind, call(asked)), strict=True)
        assert [(key, value) if found else None for key, value, found in got] == [
            None if key is None else (key, model[key]) for key in wanted
        ]
    assert kind.read(m.rank(asked)).tolist() == [sum(other < key for other in keys) for key in sought]
    pairs = [keys, [model[key] for key in keys]]
    assert lists(kind, m.items()) == lists(kind, m.select(kind.make(numpy.arange(len(keys))))) == pairs
    assert lists(kind, m.range(-3, 7))[0] == [key for key in keys if -3 <= key <= 7]


@given(steps=STEPS, key_dtype=DTYPES, value_dtype=DTYPES, capacity=st.sampled_from([None, 41]))
def test_map(kind, steps, key_dtype, value_dtype, capacity):
    m = gpucore.OrderedMap(key_dtype, value_dtype, kind.device, capacity)
    m.insert(kind.make(numpy.array([0], key_dtype)), 9)
    frozen, model = m.snapshot(), {0: 9}
    for name, keys in steps:
        batch = kind.make(numpy.array(keys, key_dtype))
        if name == "erase":
            assert kind.read(m.erase(batch)).tolist() == [model.pop(key, None) is not None for key in keys]
        elif name == "erase_range":
            gone = [key for key in model if any(low <= key <= low + 2 for low in keys)]
            assert m.erase_range(batch, batch + 2) == len([model.pop(key) for key in gone])
        else:
            result, added = (
                kind.read(getattr(m, name)(batch, kind.make(numpy.arange(len(keys), dtype=value_dtype)))),
                [],
            )
            for value, key in enumerate(keys):
                added.append(key not in model)
                model[key] = {"put": value, "add": model.get(key, 0) + value}.get(name, model.get(key, value))
            assert result.tolist() == ([model[key] for key in keys] if name == "find_or_insert" else added)
    check_reads(kind, m, model, key_dtype)
    del m
    check_reads(kind, frozen, {0: 9}, key_dtype)


@given(
    steps=st.lists(BATCHES, max_size=6), dtype=st.sampled_from(["int32", "int64"]), capacity=st.sampled_from([None, 41])
)
def test_assign(kind, steps, dtype, capacity):
    m, model, rows = gpucore.OrderedMap("int16", dtype, kind.device, capacity, next_row=5), {}, 5
    for keys in steps:
        for key in keys:
            rows += model.setdefault(key, rows) == rows
        assert kind.read(m.assign(kind.make(numpy.array(keys, "int16")))).tolist() == [model[key] for key in keys]
        assert m.erase(0) == (model.pop(0, None) is not None)
        m = pickle.loads(pickle.dumps(m))
    assert m.next_row == m.snapshot().next_row == rows


@given(steps=st.lists(st.tuples(BATCHES, st.integers(0, 9))), dtype=DTYPES)
def test_queue(kind, steps, dtype):
    q, model = gpucore.PriorityQueue(dtype, "int16", kind.device), []
    for keys, count in steps:
        q.push(kind.make(numpy.array(keys, dtype)), kind.make(numpy.array(keys, "int64") * 2))
        model = sorted(model + keys)
        first, model = model[:count], model[count:]
        assert lists(kind, q.peek(count)) == lists(kind, q.pop(count)) == [first, [2 * key for key in first]]
        assert len(q) == len(model)


def test_floats_order_as_in_numpy(kind):
    keys = kind.make(numpy.array([-numpy.nan, -0.0, numpy.inf], "float32"))
    q, m = gpucore.PriorityQueue(device=kind.device), gpucore.OrderedMap("float32", device=kind.device)
    q.push(keys, [0, 1, 2])
    m.insert(keys, [0, 1, 2])
    assert lists(kind, [q.pop(3)[1], m.items()[1]]) == [[1, 2, 0]] * 2
    assert 0.0 in m and 0.1 not in m


def test_times():
    m = gpucore.OrderedMap("datetime64[s]", "bool")
    m.insert(numpy.array(["2024-03-05", "NaT"], "M8[D]"), True)
    assert_array_equal(m.floor("2024-03-06")[0], numpy.datetime64("2024-03-05"))
    assert_array_equal(m.items()[0], numpy.array(["2024-03-05", "NaT"], "M8[s]"))
    later = numpy.datetime64("2024-03-05T00:00:00.5")
    assert later not in m and m.rank(later) == 1 and numpy.isnat(m.ceiling(later).keys)
    with pytest.raises(ValueError, match="would change"):
        m.insert(later, True)


def test_pickles(kind):
    m, q = gpucore.OrderedMap("int8", "float64", kind.device), gpucore.PriorityQueue(device=kind.device)
    m.insert([2, 1], [0.5, 0.25])
    q.push([2, 1], [7, 8])
    copies = pickle.loads(pickle.dumps([m, m.snapshot(), q]))
    assert list(map(repr, copies)) == list(map(repr, [m, m, q]))
    assert [part.tolist() for part in (*copies[1].items(), *copies[2].pop(5))] == [[1, 2], [0.25, 0.5], [1, 2], [8, 7]]
    assert copies[0].erase(1)
    with pytest.raises(TypeError, match="snapshot"):
        copies[1].erase(1)


def test_a_pickle_that_names_no_capacity():
    stored = pickle.loads((Path(__file__).parents[2] / "data/version-1.pickle").read_bytes())
    assert [[part.tolist() for part in one.items()] for one in stored] == [[[1, 2], [0.25, 0.5]], [[1, 2], [8, 7]]]
    assert [one.capacity for one in stored] == [None, None]


@pytest.mark.parametrize("version", [1, 2])
def test_pickles_of_each_version(version):
    stored = pickle.loads((Path(__file__).parents[2] / f"data/version-{version}-all.pickle").read_bytes())
    held = {name: [part.tolist() for part in one.items()] for name, one in stored.items() if name != "searcher"}
    assert held["map"] == held["snapshot"] == [[1, 2], [0.25, 0.5]]
    assert held["queue"] == [[1, 2], [8, 7]] and stored["queue"].key_dtype == "float32"
    assert held["fixed map"] == [[datetime(2024, 3, 4), datetime(2024, 3, 5), None], [True, False, True]]
    assert held["fixed queue"] == [[3, 2**64 - 1], [2, -1]]
    assert (stored["fixed map"].capacity, stored["fixed map"].batch, stored["fixed queue"].capacity) == (5, 2, 4)
    assert stored["map"].next_row == 0 and (version == 1 or stored["table"].assign([4, 8]).tolist() == [2, 1])
    assert stored["searcher"].searchsorted([5, 30]).tolist() == [0, 2]
    with pytest.raises(TypeError, match="snapshot"):
        stored["snapshot"].erase(1)
    with pytest.raises(ValueError, match="version 3"):
        stored["map"].__setstate__(stored["map"].__getstate__() | {"version": 3})


def test_a_pickle_loads_on_another_device(kind):
    q = gpucore.PriorityQueue("int8", None, kind.device, largest=True)
    q.push([1, 3, 2])
    searcher = gpucore.Searcher(kind.make(numpy.array([3, 2, 1])), descending=True)
    assert q.to(kind.device) is q and q.to("cpu").peek(3).keys.tolist() == [3, 2, 1]
    assert searcher.to("cpu").searchsorted([3, 0]).tolist() == [0, 3]
    for original in q, searcher, gpucore.Cdf([1, 2]):
        copy, state = type(original).__new__(type(original)), original.__getstate__() | {"device": "cuda:99"}
        with pytest.raises(ValueError, match="loading_on"):
            copy.__setstate__(state)
        with gpucore.loading_on(kind.device):
            copy.__setstate__(state)
        assert copy.device == kind.device


@settings(max_examples=200)
@given(data=st.data(), capacity=st.sampled_from([None, 50]))
def test_reads_across_dtypes_are_exact(kind, data, capacity):
    stored, sought = (data.draw(arrays.arrays(ANY_DTYPES, 6)) for _ in range(2))
    with numpy.errstate(all="ignore"):
        stored = numpy.concatenate([stored, sought.astype(stored.dtype)])
        sought = numpy.concatenate([sought, stored.astype(sought.dtype)])
    m = gpucore.OrderedMap(stored.dtype, None, kind.device, capacity)
    m.insert(kind.make(stored))
    keys, asked = sorted(set(exact(stored))), kind.make(sought)
    lows, highs = ([place(keys, key) for key in exact(sought)] for place in (bisect_left, bisect_right))
    assert kind.read(m.rank(asked)).tolist() == lows
    assert kind.read(m.find(asked).found).tolist() == [low < high for low, high in zip(lows, highs, strict=True)]
    for read, places, step in (m.ceiling, lows, 0), (m.next, highs, 0), (m.floor, highs, -1), (m.previous, lows, -1):
        found_keys, _, found = read(asked)
        got = [key if flag else None for key, flag in zip(exact(kind.read(found_keys)), kind.read(found), strict=True)]
        assert got == [keys[place + step] if 0 <= place + step < len(keys) else None for place in places]
    parts = [keys[low:high] for low, high in zip(lows, highs[::-1], strict=True)]
    ends = asked, kind.make(sought[::-1])
    assert kind.read(m.count_range(*ends)).tolist() == list(map(len, parts))
    assert exact(kind.read(m.ranges(*ends).keys)) == [key for part in parts for key in part]
    assert kind.read(m.scan(asked, 2).counts).tolist() == [min(2, len(keys) - low) for low in lows]
    assert m.erase_range(*ends) == len(set().union(*parts))


def test_pythons_numbers_among_unsigned_keys(kind):
    m = gpucore.OrderedMap("uint64", device=kind.device)
    m.insert(kind.make(numpy.array([0, 1, 2, 2**64 - 1], "uint64")), 0)
    assert kind.read(m.range(1.5, numpy.inf).keys).tolist() == [2, 2**64 - 1]
    assert len(m.range(2**64, numpy.inf).keys) == len(m.range(-5, -1).keys) == 0
    assert -1 not in m and 2**64 not in m and 1.0 in m


@pytest.mark.parametrize(("given", "held"), [("int64", "float64"), ("uint64", "float32"), ("int32", "float32")])
def test_a_cast_that_saturates_raises(kind, given, held):
    m = gpucore.OrderedMap(held, device=kind.device)
    with pytest.raises(ValueError, match="would change"):
        m.insert(kind.make(numpy.array([numpy.iinfo(given).max], given)), 0)


def test_the_rest_of_the_map(kind):
    m = gpucore.OrderedMap(device=kind.device, lock_free=True)
    assert not m.least().found
    m.reserve(100_000)
    m.load(kind.make(numpy.array([5, 1, 5])), [50, 10, 51])
    assert lists(kind, [*m.least(), *m.greatest()]) == [1, 10, True, 5, 50, True]
    ops = [gpucore.Op.ERASE, gpucore.Op.PUT, gpucore.Op.FIND]
    _, values, found = lists(kind, m.apply(ops, kind.make(numpy.array([1, 7, 5])), 70))
    assert (values[2], found) == (50, [True] * 3)
    held = m.memory().held
    m.trim()
    m.rebuild()
    assert m.memory().held < held <= m.memory().peak and lists(kind, m.items()) == [[5, 7], [50, 70]]
    with pytest.raises(MemoryError, match="limit"):
        gpucore.OrderedMap(device=kind.device, max_bytes=1 << 20).insert(numpy.arange(1 << 20), 0)


@given(steps=st.lists(st.tuples(BATCHES, st.integers(-50, 50))), largest=st.booleans(), fixed=st.booleans())
def test_push_pop_and_pop_below(kind, steps, largest, fixed):
    q, model = gpucore.PriorityQueue("int8", "int8", kind.device, 1000 * fixed or None, largest=largest), []
    for keys, number in steps:
        batch = kind.make(numpy.array(keys, "int8"))
        model = sorted(model + keys, reverse=largest)
        if number % 3 == 0:
            pairs, count = q.push_pop(batch, batch, abs(number) // 9), abs(number) // 9
        else:
            q.push(batch, batch)
            bound = number / 2 if abs(number) < 45 else number * 1000
            pairs = q.pop_below(kind.make(numpy.array(bound)) if number % 3 == 1 else bound)
            count = sum(key > bound if largest else key < bound for key in model)
        first, model = model[:count], model[count:]
        keys, values = lists(kind, pairs)
        assert int(q.popped) == len(first) and keys[: len(first)] == values[: len(first)] == first
        assert set(keys[len(first) :]) <= ({-128 if largest else 127} if fixed else set())


@pytest.mark.parametrize("capacity", [None, 5])
def test_times_beside_a_frameworks_values(kind, capacity):
    q, times = gpucore.PriorityQueue("M8[s]", device=kind.device, capacity=capacity), numpy.array([9, 4], "M8[s]")
    q.push(times, kind.make(numpy.array([1, 0], "int32")))
    keys, values = q.pop_below(times[0], 2)
    assert (keys[0], kind.read(values)[0], int(q.popped), len(q)) == (times[1], 0, 1, 1)


def test_the_default_queue_tells_unix_times_apart():
    q = gpucore.PriorityQueue()
    q.push([1_700_000_060.0, 1_700_000_000.0], [1, 0])
    assert [part.tolist() for part in q.pop(2)] == [[1_700_000_000, 1_700_000_060], [0, 1]]


def test_each_thread_has_its_own_popped():
    q = gpucore.PriorityQueue()
    q.push([1, 2, 3], 0)
    q.pop(2)
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(lambda: (q.pop(2), q.popped)).result()[1] == 1
    assert q.popped == 2


def test_threads_share_a_map():
    m = gpucore.OrderedMap()

    def work(number):
        m.add(numpy.arange(5000), 1)
        m.insert([-1 - number], 0)
        return (numpy.diff(m.items()[0]) > 0).all()

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(40)))
    assert (m.find(numpy.arange(5000))[0] == 40).all()


@pytest.mark.parametrize(
    ("error", "cause", "call"),
    [
        (ValueError, "would change", lambda m: m.insert([2**40], [1])),
        (ValueError, "would change", lambda m: m.insert([1], numpy.array([0.1]))),
        (ValueError, "would change", lambda m: m.insert([1], [1e300])),
        (ValueError, "would change", lambda m: m.insert([1], [2**24 + 1])),
        (ValueError, "would change", lambda m: m.erase(numpy.array([2**32 - 1], "uint32"))),
        (TypeError, "float64", lambda m: m.insert([1.5], 0)),
        (TypeError, "object", lambda m: m.find(None)),
        (ValueError, "nulls", lambda m: m.insert(numpy.ma.array([1], mask=[True]), 0)),
        (TypeError, "None", lambda m: m.insert([1])),
        (TypeError, "datetime64", lambda m: m.find(numpy.datetime64(1, "s"))),
        (ValueError, "shape", lambda m: m.put([1, 2], [1])),
        (TypeError, "integers", lambda m: m.assign([1])),
        (ValueError, "outside", lambda m: m.select([-1])),
        (ValueError, "single keys", lambda m: m.range([1, 2], [3, 4])),
        (ValueError, "'tpu'", lambda m: gpucore.OrderedMap(device="tpu")),
        (ValueError, "cuda:99", lambda m: gpucore.OrderedMap(device="cuda:99")),
        (TypeError, "complex64", lambda m: gpucore.PriorityQueue("complex64")),
        (ValueError, "negative", lambda m: gpucore.PriorityQueue().pop(-1)),
    ],
)
def test_refusals(error, cause, call):
    m = gpucore.OrderedMap("int32", "float32")
    with pytest.raises(error, match=cause):
        call(m)
    assert len(m) == 0


def test_a_full_map_raises_later_and_recovers(kind):
    m = gpucore.OrderedMap(device=kind.device, capacity=3, batch=5)
    m.add(kind.make(numpy.array([1, 2, 1, 1, 2])), 1)
    assert not kind.read(m.insert(kind.make(numpy.array([3, 4])), 0)).any()
    keys = kind.make(numpy.array([2, 3, 4]))
    assert lists(kind, m.find_or_insert(keys, 9, return_served=True)) == [[2, 0, 0], [True, False, False]]
    assert lists(kind, m.assign(keys, return_served=True)) == [[2, -1, -1], [True, False, False]]
    assert "2 of 3" in repr(m)
    with pytest.raises(MemoryError, match="capacity of 3"):
        m.items()
    with pytest.raises(ValueError, match="batch=5"):
        m.erase(kind.make(numpy.arange(6)))
    assert int(m.erase_range(2, 9)) == 1
    copy = pickle.loads(pickle.dumps(m))
    assert (copy.capacity, copy.batch, [part.tolist() for part in copy.items()]) == (3, 5, [[1], [3]])
    for capacity in 0, -1, 2**64:
        with pytest.raises(ValueError, match="capacity"):
            gpucore.OrderedMap(capacity=capacity)


@pytest.mark.parametrize(("dtype", "padding"), [("int8", 127), ("int64", 2**63 - 1), ("float32", numpy.inf)])
def test_a_queue_with_a_capacity_pads_its_pops(kind, dtype, padding):
    q = gpucore.PriorityQueue(dtype, "int32", kind.device, capacity=3)
    for _ in range(2):
        q.push(kind.make(numpy.array([5, 4], dtype)), 7)
    with pytest.raises(MemoryError):
        len(q)
    assert len(pickle.loads(pickle.dumps(q))) == 2
    assert lists(kind, q.peek(3)) == lists(kind, q.pop(3)) == [[4, 5, padding], [7, 7, 0]]
    assert (kind.read(q.popped), len(q)) == (2, 0)
