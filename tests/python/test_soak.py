"""Seeded random calls on a GPU against the CPU back end, from several threads and streams, with allocations that fail.

GPUCORE_TEST_SOAK=N runs each for N seconds, GPUCORE_TEST_SEED=N starts at that seed, and a failure names its own.
"""

import collections
import concurrent.futures
import contextlib
import gc
import itertools
import os
import sys
import time

import numpy
import pytest
from conftest import leaves
from numpy.testing import assert_allclose, assert_array_equal

import gpucore as g

THREADS = 4
DTYPES = "bool uint8 int16 int32 uint32 int64 uint64 float16 float32 float64".split()
METHODS = "linear", "lower", "higher", "nearest", "midpoint"


def column(random, size, dtypes=DTYPES):
    """Of any bits, few values, a narrow range, Zipf's law, lumps, or in order."""
    dtype, law = numpy.dtype(random.choice(dtypes)), random.integers(6)
    if law == 0 and dtype.kind != "b":
        return numpy.frombuffer(random.bytes(size * dtype.itemsize), dtype).copy()
    x = {
        1: lambda: random.choice(random.integers(0, 2**62, random.integers(1, 300)), size),
        2: lambda: random.integers(-50, random.integers(1, 10**5), size),
        3: lambda: random.zipf(1.3, size),
        4: lambda: random.integers(0, 2**62, size) >> random.integers(0, 62, size),
    }.get(law, lambda: numpy.cumsum(random.integers(0, 3, size)))()
    with numpy.errstate(over="ignore"):
        return x.astype(dtype)


def strings(random, size):
    lengths = random.integers(0, random.choice([3, 12, 70]), size)
    data = random.integers(97, 97 + random.integers(1, 5), lengths.sum() + 1).astype("uint8")
    return data, numpy.concatenate([[0], lengths.cumsum()])


def reduced(keys, values, size, share):
    groups = g.group_by(keys, size=size)
    exact = [getattr(groups, name)(values) for name in ("min", "argmax", "first", "count", "rank")]
    return (
        groups.keys,
        groups.inverse,
        exact,
        groups.quantile(values, share),
        groups.top_k(values, 2),
        groups.mean(values),
    )


def draw(random, most):
    """A name, a function, and its arrays."""
    n, m = (int(2 ** random.uniform(0, most)) for _ in range(2))
    x, y, other = column(random, n), column(random, n), column(random, m)
    row = int(2 ** random.uniform(0, numpy.log2(n)))
    table = x[: n // row * row].reshape(-1, row)
    numbers = column(random, n // row * row, DTYPES[1:]).reshape(-1, row)
    small, times, later = (random.integers(0, n + m, size) for size in (n, n, m))
    k, flag, share, method = (
        int(random.integers(row)),
        bool(random.integers(2)),
        random.random(),
        random.choice(METHODS),
    )
    shares, size = (
        random.random(random.choice([1, 3, 40, 200])).tolist(),
        None if flag else int(random.integers(1, n + 9)),
    )
    way, offsets = random.choice(["backward", "forward", "nearest"]), numpy.sort([0, *random.integers(0, n, 30), n])
    calls = {
        "sort": (lambda x: g.sort(x, None, flag, return_indices=True), x),
        "sort rows": (lambda x: g.sort(x, -1, flag, return_indices=True), table),
        "sort segments": (lambda x, offsets: g.argsort(x, offsets=offsets), x, offsets),
        "sort pairs": (lambda x, y, z: g.sort_pairs((x, y), z, [flag, False]), x, y, small),
        "search": (lambda x, y: g.searchsorted(g.sort(x), y, "right" if flag else "left"), x, other),
        "top-k": (lambda x: g.top_k(x, k + 1 if flag else min(k + 1, 50), flag), table),
        "kth": (lambda x: g.kth(x, k), table),
        "quantiles": (lambda x: g.nanquantile(x, shares, -1 if flag and len(x) < 5000 else None, method), numbers),
        "rolling": (lambda x: g.rolling_quantile(x.reshape(-1), k % 3000 + 1, share, 1, method), numbers),
        "ranks": (lambda x: g.rankdata(x, axis=-1 if flag else None, nan_policy="omit"), table),
        "unique": (lambda x: g.unique_all(x, size=size), x),
        "groups": (lambda x, y, z: reduced((x, y) if k % 2 else x, z, size, share), x, y, small),
        "isin": (g.isin, x, other),
        "merge": (
            lambda x, y: g.merge(g.sort(x), g.sort(y), return_indices=True),
            x,
            column(random, m, [x.dtype.name]),
        ),
        "join": (lambda x, y: g.join(x, y, "left" if flag else "inner", size=n + m), x, other),
        "join, waiting": (g.join, small, later),
        "as-of": (lambda *sides: g.join_asof(*sides, direction=way, tolerance=size), times, later, x, other),
        "overlaps": (lambda a, b: by_row(g.join_overlaps((a, a + k % 9), (b, b + 2))), times, later),
        "strings": (lambda *parts: g.argsort(g.Strings(*parts), descending=flag), *strings(random, min(n, 2**18))),
    }
    name = str(random.choice(list(calls)))
    return name, calls[name][0], calls[name][1:]


def by_row(pairs):
    return g.sort(pairs.left_rows * 2**32 + pairs.right_rows)


@contextlib.contextmanager
def surroundings(kind, random):
    """A stream of its own. In up to a quarter of CuPy's calls, one of the first allocations fails."""
    refusals = []
    if kind.device == "cpu":
        yield refusals
    elif kind.name == "torch":
        cuda = sys.modules["torch"].cuda
        with cuda.stream(cuda.Stream()):
            yield refusals
    else:
        cupy, count, doomed = sys.modules["cupy"], itertools.count(), random.integers(4, 100)

        def allocate(size):
            if next(count) == doomed < 28:
                refusals.append(size)
                raise MemoryError
            return pool.malloc(size)

        pool = cupy.cuda.MemoryPool()
        with cupy.cuda.Stream(non_blocking=True) as stream, cupy.cuda.using_allocator(allocate):
            yield refusals
            stream.synchronize()
        gc.collect(0)
        assert pool.used_bytes() == 0
        pool.free_all_blocks()  # CuPy 14 never frees those of a pool that is dropped.


def outcome(kind, function, arrays):
    try:
        return [kind.read(part) for part in leaves(function(*map(kind.make, arrays)))]
    except MemoryError:
        return None


def soak(kind, seeds, deadline, most):
    counts = collections.Counter()
    while counts.total() < 10 or time.monotonic() < deadline:
        random = numpy.random.default_rng(seed := next(seeds))
        name, function, arrays = draw(random, most)
        with surroundings(kind, random) as refusals:
            found = outcome(kind, function, arrays)
        counts["refused" if found is None else name] += 1
        assert found is not None or refusals, f"{name}, seed {seed}"
        for ours, theirs in zip(found, leaves(function(*arrays)), strict=True) if found else []:
            compare = assert_allclose if name == "groups" and ours.dtype.kind == "f" else assert_array_equal
            compare(ours, theirs, err_msg=f"{name}, seed {seed}")
    return counts


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_random_calls_agree_with_the_cpu(kind):
    if kind.name == "numpy":
        pytest.skip("it is the reference")
    deadline = time.monotonic() + float(os.environ.get("GPUCORE_TEST_SOAK", 1))
    seeds, most = itertools.count(int(os.environ.get("GPUCORE_TEST_SEED", 0))), 12 if kind.device == "cpu" else 21
    with concurrent.futures.ThreadPoolExecutor(THREADS) as threads:
        counts = sum(threads.map(lambda _: soak(kind, seeds, deadline, most), range(THREADS)), collections.Counter())
    print(dict(counts))
    assert counts.total() > counts["refused"]
