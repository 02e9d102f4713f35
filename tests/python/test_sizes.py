"""Each kind of job on as much as fits a budget of memory, checked piece by piece.

The budget is 64 MiB. With GPUCORE_TEST_FILL=1 it is nine tenths of what is free on a GPU, so run this file alone.
"""

import gc
import os

import pytest

import gpucore

torch = pytest.importorskip("torch")
ODD = -0x61C8864680B583EB  # Its multiples are distinct, and in no order.


@pytest.fixture
def budget(torch_device):
    fills = torch_device == "cuda" and "GPUCORE_TEST_FILL" in os.environ
    if fills:
        gc.collect()
        torch.cuda.empty_cache()
        torch.cuda.reset_peak_memory_stats()
    torch.manual_seed(1)
    with torch.device(torch_device):
        yield int(0.9 * torch.cuda.mem_get_info()[0]) if fills else 2**26
    if fills:
        print(f" {torch.cuda.max_memory_allocated() / 1e9:.0f} GB at the peak")


def pieces(count):
    """Each has a slice and its numbers."""
    step = min(count // 7 + 1, 2**26)
    for start in range(0, count, step):
        yield slice(start, start + step), torch.arange(start, min(start + step, count))


def made(count, item_at, dtype=torch.int64):
    x = torch.empty(count, dtype=dtype)
    for piece, numbers in pieces(count):
        x[piece] = item_at(numbers)
    return x


def digest(x):
    """Of the items in any order."""
    return sum((x[piece] * (x[piece] >> 7)).sum() for piece, _ in pieces(len(x)))


def is_ascending(x):
    return all((x[1:][piece] >= x[:-1][piece]).all() for piece, _ in pieces(len(x) - 1))


def test_quantiles_and_top_k(budget):
    x = made(budget // 5, lambda numbers: torch.randn(len(numbers)), torch.float32)
    shares = [0.001, 0.5, 0.999]
    for share, found in zip(shares, gpucore.quantile(x, shares, method="lower"), strict=True):
        below, up_to = (
            sum(test(x[piece], found).sum() for piece, _ in pieces(len(x))) for test in (torch.lt, torch.le)
        )
        assert below <= int(share * (len(x) - 1)) < up_to
    values, indices = gpucore.top_k(x, 100)
    assert values.equal(torch.cat([x[piece].topk(100).values for piece, _ in pieces(len(x))]).topk(100).values)
    assert x[indices].equal(values)


def test_sort(budget):
    x = made(budget // 27, lambda numbers: numbers * ODD)
    ordered = gpucore.sort(x)
    assert is_ascending(ordered) and digest(ordered) == digest(x)


def test_search(budget):
    ordered = made(budget // 10, lambda numbers: 3 * numbers)
    sought = torch.randint(3 * len(ordered) - 2, (len(ordered) // 1000,))
    assert gpucore.searchsorted(ordered, sought).equal((sought + 2) // 3)


def test_sums_by_group(budget):
    groups = budget // 64 // 16
    keys = made(16 * groups, lambda numbers: numbers % groups * ODD)
    values = made(len(keys), lambda numbers: numbers % groups * ODD >> 20)
    grouped = gpucore.group_by(keys)
    assert len(grouped.keys) == groups and is_ascending(grouped.keys)
    assert grouped.sum(values).equal(16 * (grouped.keys >> 20))


def test_a_join_of_all_with_all(budget):
    side = torch.zeros(int((budget / 17) ** 0.5), dtype=torch.int64)
    left, right = gpucore.join(side, side)
    assert len(left) == len(side) ** 2
    assert all((left[piece] * len(side) + right[piece]).equal(numbers) for piece, numbers in pieces(len(left)))


def test_map(budget, torch_device):
    table, count = gpucore.OrderedMap("int64", "int64", device=torch_device), budget // 80
    for _, numbers in pieces(count):
        table.insert(numbers * ODD, numbers)
    assert len(table) == count
    assert all(table.find(numbers * ODD)[0].equal(numbers) for _, numbers in pieces(count))
    assert not table.find(torch.arange(count, count + 1000) * ODD)[1].any()


def test_queue(budget, torch_device):
    queue, count = gpucore.PriorityQueue("int64", "int64", device=torch_device), budget // 56
    pushed, last = 0, -(2**63)
    for _, numbers in pieces(count):
        queue.push(numbers * ODD, numbers)
        pushed += digest(numbers)
    for _, numbers in pieces(count):
        keys, values = queue.pop(len(numbers))
        assert keys[0] >= last and is_ascending(keys) and keys.equal(values * ODD)
        pushed, last = pushed - digest(values), keys[-1]
    assert len(queue) == 0 and pushed == 0
