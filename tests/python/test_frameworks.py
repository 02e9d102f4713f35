"""What is particular to PyTorch, JAX and other arrays, and the examples."""

import runpy
from pathlib import Path

import numpy
import pytest

import gpucore


def test_any_dlpack_array_on_the_host():
    class Foreign:
        array = numpy.array([2, 1])

        def __dlpack__(self, **options):
            return self.array.__dlpack__(**options)

    assert gpucore.sort(Foreign()).tolist() == [1, 2]


def test_odd_tensors():
    torch = pytest.importorskip("torch")
    x = torch.tensor([3e38, -1.0, 2.0], dtype=torch.bfloat16, requires_grad=True)
    assert torch.equal(gpucore.sort(x), x.sort().values)
    assert gpucore.searchsorted(gpucore.sort(x), x).tolist() == [2, 0, 1]
    with pytest.raises(TypeError, match="dense"):
        gpucore.sort(torch.ones(2).to_sparse())
    with pytest.raises(ValueError, match="meta"):
        gpucore.sort(torch.ones(2, device="meta"))
    a = torch.arange(5)
    searcher = gpucore.Searcher(a)
    a.resize_(1 << 20)
    with pytest.raises(ValueError, match="resized"):
        searcher.searchsorted([1])


def test_jax():
    jax = pytest.importorskip("jax")
    x = jax.numpy.array([3, 1, 3, 2])
    results = [gpucore.sort(x), gpucore.argsort(x), *gpucore.unique_counts(x), gpucore.searchsorted(x[1:3], x)]
    m = gpucore.OrderedMap("int32", "int32", "cpu" if x.device.platform == "cpu" else "cuda:0")
    m.add(x, x)
    results += [m.rank(x), m.select(x[1:2])[1]]
    assert all(isinstance(result, jax.Array) and result.device == x.device for result in results)
    wanted = [[1, 2, 3, 3], [1, 3, 0, 2], [1, 2, 3], [1, 1, 2], [1, 0, 1, 1], [2, 0, 2, 1], [2]]
    assert [result.tolist() for result in results] == wanted
    with pytest.raises(TypeError, match="x64"):
        gpucore.argsort(x, index_dtype="int64")
    with pytest.raises(TypeError, match="jit"):
        jax.jit(gpucore.sort)(x)


def test_devices_must_agree(cuda_torch):
    x = cuda_torch.arange(3, device="cuda")
    with pytest.raises(ValueError, match="cuda:0"):
        gpucore.OrderedMap().find(x)
    with pytest.raises(ValueError, match="one kind"):
        gpucore.searchsorted(x, x.cpu())


def test_a_side_stream(cuda_torch):
    torch = cuda_torch
    m = gpucore.OrderedMap(device="cuda:0")
    with torch.cuda.stream(torch.cuda.Stream()):
        x = torch.zeros(1 << 20, dtype=torch.int64, device="cuda")
        torch.cuda._sleep(10**8)
        x += torch.randperm(len(x), device="cuda")
        result = gpucore.sort(x)
        m.insert(x, x)
        assert torch.equal(result, x.sort().values) and torch.equal(m.items()[0], result)


def test_a_graph_replays(cuda_torch):
    torch = cuda_torch
    x = torch.zeros(1 << 20, device="cuda")
    graph = torch.cuda.CUDAGraph()

    def work():
        return gpucore.argsort(x), gpucore.searchsorted(gpucore.sort(x), x), gpucore.top_k(x, 5)[0]

    work()
    with torch.cuda.graph(graph):
        results = work()
    for _ in range(3):
        x.normal_()
        graph.replay()
        wanted = x.argsort(stable=True), torch.searchsorted(x.sort().values, x), x.topk(5).values
        assert all(map(torch.equal, results, wanted))


def test_a_graph_replays_a_map_and_a_queue(cuda_torch):
    torch = cuda_torch
    m = gpucore.OrderedMap(device="cuda", capacity=250)
    q = gpucore.PriorityQueue("int64", "int64", device="cuda", capacity=1000)
    keys = torch.arange(100, device="cuda")
    graph = torch.cuda.CUDAGraph()

    def work():
        m.add(keys, 1)
        q.push(keys, keys)
        keys.add_(50)
        return m.rank(keys), m.erase_range(0, 9), q.pop(120)[0], q.popped

    work()
    with torch.cuda.graph(graph):
        ranks, removed, popped, count = work()
    for turn in range(1, 4):
        graph.replay()
        assert (int(ranks[0]), int(removed), int(count)) == (50 * turn + 40, 0, 100)
        assert popped[:100].tolist() == list(range(50 * turn, 50 * turn + 100))
    assert len(m) == 240 and m.items()[1].tolist() == [1] * 40 + [2] * 150 + [1] * 50
    graph.replay()
    with pytest.raises(MemoryError, match="capacity of 250"):
        m.check()
    assert len(m) == 240


def test_torchs_memory_limit_holds(cuda_torch):
    x = cuda_torch.zeros(1 << 26, device="cuda")
    cuda_torch.cuda.empty_cache()
    cuda_torch.cuda.set_per_process_memory_fraction(2.5 * x.nbytes / cuda_torch.cuda.mem_get_info()[1])
    try:
        with pytest.raises(MemoryError):
            gpucore.sort(x)
    finally:
        cuda_torch.cuda.set_per_process_memory_fraction(1.0)


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[2] / "examples").glob("*.py")), ids=lambda path: path.stem
)
def test_examples_agree_with_their_twins(path):
    torch = pytest.importorskip("torch")
    example = runpy.run_path(path)
    data = example["make_data"](1 << 14, "cuda" if torch.cuda.is_available() else "cpu")
    assert torch.equal(example["with_gpucore"](*data), example["with_torch"](*data))
