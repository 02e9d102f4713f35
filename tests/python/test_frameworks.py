"""What is particular to PyTorch, JAX and other arrays."""

import gc
import os
import subprocess
import sys

import numpy
import pytest
from conftest import needs_gpu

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


def test_tensors_that_are_not_what_they_hold(torch_device):
    import torch

    class Elsewhere(torch.Tensor):
        @classmethod
        def __torch_dispatch__(cls, *arguments, **options):
            raise NotImplementedError

    x = torch.tensor([1.0, 3.0, 2.0], device=torch_device)
    wrapper = torch.Tensor._make_wrapper_subclass(Elsewhere, (3,), device=torch_device)
    with pytest.raises(TypeError, match="Elsewhere"):
        gpucore.OrderedMap("float32", device=torch_device).insert(wrapper, 0)
    assert gpucore.sort(torch.nn.Parameter(x)).tolist() == [1, 2, 3]
    assert gpucore.sort(torch.complex(x, x).conj().imag).tolist() == [-3, -2, -1]
    assert gpucore.sort_pairs(x, torch.complex(x, x).conj()).values.imag.tolist() == [-1, -2, -3]
    assert gpucore.sort(torch._efficientzerotensor(3, device=torch_device).clone()).tolist() == [0, 0, 0]
    with pytest.raises(TypeError, match="no memory"):
        gpucore.sort(torch._efficientzerotensor(3, device=torch_device))


@pytest.mark.parametrize("axis", [0, -1, None])
def test_gradients_are_pytorchs(torch_device, axis):
    import torch

    x = torch.tensor([[3.0, 1.0, 3.0], [2.0, 5.0, 0.0]], device=torch_device, requires_grad=True)

    def theirs(x):
        return (x.reshape(-1) if axis is None else x).sort(dim=axis or 0, stable=True).values

    weights = torch.arange(6.0, device=torch_device).reshape(theirs(x).shape)
    ours = gpucore.sort(x, axis)
    assert torch.equal(*(torch.autograd.grad(y, x, weights)[0] for y in (ours, theirs(x))))
    with torch.autograd.forward_ad.dual_level():
        dual = torch.autograd.forward_ad.make_dual(x.detach(), weights.reshape(x.shape))
        tangents = (torch.autograd.forward_ad.unpack_dual(y).tangent for y in (gpucore.sort(dual, axis), theirs(dual)))
        assert torch.equal(*tangents)
    moved = gpucore.sort_pairs(torch.tensor([7, 5], device=torch_device), x).values
    assert torch.autograd.grad(moved[0].sum(), x)[0].tolist() == [[0, 0, 0], [1, 1, 1]]


@pytest.mark.filterwarnings("ignore")
def test_traces_of_a_map_raise(torch_device):
    import torch
    from torch.fx.experimental.proxy_tensor import make_fx

    x = torch.tensor([2.0, 1.0], device=torch_device)
    m = gpucore.OrderedMap("float32", device=torch_device)
    m.insert(x, 0)
    tracers = make_fx, lambda f: make_fx(f, pre_dispatch=True), lambda f: make_fx(f, tracing_mode="fake")
    scripted = [lambda f: lambda x: torch.jit.trace(f, x)] * hasattr(torch.jit, "trace")
    for tracer in *tracers, *scripted:
        for function in lambda x: m.find(x).found, lambda x: m.items().keys + x:
            with pytest.raises(RuntimeError, match="traced"):
                tracer(function)(x)
    with pytest.raises(RuntimeError, match="traced"):
        torch.vmap(m.find)(x.reshape(1, 2))
    for tracer in scripted:
        with pytest.raises(RuntimeError, match="torch.jit"):
            tracer(lambda x: gpucore.argsort(x))(x)
    with torch.device(torch_device):
        assert gpucore.argsort(x).tolist() == [1, 0]


def test_a_pytorch_without_the_exchange_interface():
    pytest.importorskip("torch")
    script = (
        "import torch, gpucore; torch.Tensor.__dlpack_c_exchange_api__ = None;"
        "x = torch.tensor([[2.0, 1.0]], requires_grad=True).T; assert gpucore.sort(x, 0).tolist() == [[1], [2]]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_jax_layouts_and_subnormals():
    jax = pytest.importorskip("jax")
    from jax.experimental.layout import Format, Layout

    x = numpy.array([[3, 1, 2], [0, 5, 4]], "float32")
    array = jax.numpy.asarray(x)
    turned = jax.device_put(array, Format(Layout(major_to_minor=(1, 0)), array.sharding))
    for axis in 0, 1, None:
        assert gpucore.sort(turned, axis).tolist() == numpy.sort(x, axis).tolist()
    for dtype in "float16", "float32", jax.numpy.bfloat16:
        least = jax.numpy.finfo(dtype).smallest_subnormal
        tiny = numpy.array([least, -least, 0], dtype)
        assert numpy.asarray(gpucore.sort(jax.numpy.asarray(tiny))).tobytes() == tiny[[1, 2, 0]].tobytes()
        q = gpucore.PriorityQueue("float32", device="cpu" if array.device.platform == "cpu" else "cuda:0")
        q.push(jax.numpy.asarray(tiny), [2, 0, 1])
        assert q.pop(3).values.tolist() == [0, 1, 2]


def test_jax():
    jax = pytest.importorskip("jax")
    x = jax.numpy.array([3, 1, 3, 2])
    results = [gpucore.sort(x), gpucore.argsort(x), gpucore.searchsorted(x[1:3], x)]
    m = gpucore.OrderedMap("int32", "int32", "cpu" if x.device.platform == "cpu" else "cuda:0")
    m.add(x, x)
    results += [m.rank(x), m.select(x[1:2])[1]]
    assert all(isinstance(result, jax.Array) and result.device == x.device for result in results)
    wanted = [[1, 2, 3, 3], [1, 3, 0, 2], [1, 0, 1, 1], [2, 0, 2, 1], [2]]
    assert [result.tolist() for result in results] == wanted
    with pytest.raises(TypeError, match="x64"):
        gpucore.argsort(x, index_dtype="int64")
    with pytest.raises(TypeError, match="jit"):
        jax.jit(m.rank)(x)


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
        return gpucore.argsort(x), gpucore.searchsorted(gpucore.sort(x), x), gpucore.searchsorted(x[:1], 0.5)

    work()
    with torch.cuda.graph(graph):
        results = work()
    for _ in range(3):
        x.normal_()
        graph.replay()
        wanted = x.argsort(stable=True), torch.searchsorted(x.sort().values, x), (x[0] < 0.5).long()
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


def test_a_graph_replays_an_assign(cuda_torch):
    torch = cuda_torch
    table = gpucore.OrderedMap(device="cuda", capacity=7)
    keys, graph = torch.tensor([9, 8, 9, 7], device="cuda"), torch.cuda.CUDAGraph()
    table.assign(keys)
    with torch.cuda.graph(graph):
        rows, served = table.assign(keys.sub_(2), return_served=True)
    for wanted in [2, 3, 2, 4], [4, 5, 4, 6], [6, -1, 6, -1]:
        graph.replay()
        assert rows.tolist() == wanted and served.tolist() == [row >= 0 for row in wanted]
    assert table.next_row == 7


def test_a_graph_holds_the_clear_of_a_map_that_no_tensor_has_reached(cuda_torch):
    m = gpucore.OrderedMap(device="cuda", capacity=10)
    graph = cuda_torch.cuda.CUDAGraph()
    with cuda_torch.cuda.graph(graph):
        m.clear()
    m.insert([1], [1])
    graph.replay()
    assert len(m) == 0


def test_a_sort_does_not_wait_for_another_streams(cuda_torch):
    torch = cuda_torch
    x, busy, free = torch.randn(1 << 20, device="cuda"), torch.cuda.Stream(), torch.cuda.Stream()
    for sleep in 0, 10**9:  # The first round loads the kernels and fills the caches.
        torch.cuda.synchronize()
        with torch.cuda.stream(busy):
            torch.cuda._sleep(sleep)
            gpucore.searchsorted(gpucore.sort(x), x)
        with torch.cuda.stream(free):
            gpucore.searchsorted(gpucore.sort(x), x)
        free.synchronize()
    assert not busy.query()


@pytest.mark.parametrize("capacity", [None, 1 << 22])
@pytest.mark.parametrize("structure", [gpucore.OrderedMap, gpucore.PriorityQueue])
def test_structures_draw_on_pytorchs_cache(cuda_torch, structure, capacity):
    torch = cuda_torch
    keys = torch.arange(1 << 22, device="cuda")
    gc.collect()
    structure(device="cuda").clear()  # Frees what earlier tests' graphs have held.
    before = torch.cuda.memory_allocated()
    held = structure("int64", "int64", "cuda", capacity)
    getattr(held, "insert", getattr(held, "push", None))(keys, keys)
    assert torch.cuda.memory_allocated() - before >= held.memory().held >= 2 * keys.nbytes
    assert torch.equal(held.items().keys, keys)
    del held
    assert torch.cuda.memory_allocated() == before


def test_a_map_draws_on_cupys_cache():
    cupy = needs_gpu("cupy")
    keys, pool, m = cupy.arange(1 << 22), cupy.get_default_memory_pool(), gpucore.OrderedMap(device="cuda")
    before = pool.used_bytes()
    with cupy.cuda.Stream():
        m.insert(keys, keys)
    assert pool.used_bytes() - before >= 2 * keys.nbytes and bool((m.items().values == keys).all())
    del m
    assert pool.used_bytes() == before


def test_a_collected_map_spares_a_capture(cuda_torch):
    torch = cuda_torch
    x, m, graph = torch.arange(1000, device="cuda"), gpucore.OrderedMap(device="cuda"), torch.cuda.CUDAGraph()
    m.insert(x, x)
    with torch.cuda.graph(graph):
        x += 1
        del m
    graph.replay()
    assert int(x[0]) == 1


def test_a_graph_replays_on_cudas_own_allocator(cuda_torch):
    script = """if True:
        import torch, gpucore
        x, graph = torch.randn(1 << 20, device="cuda"), torch.cuda.CUDAGraph()
        q = gpucore.PriorityQueue("float32", None, "cuda", capacity=1 << 20)
        def work():
            return gpucore.searchsorted(gpucore.sort(x + 1), x + 1), q.push_pop(x + 1, count=5).keys, q.clear()
        work()
        with torch.cuda.graph(graph):
            ranks, least, _ = work()
        x.normal_()
        graph.replay()
        ordered = (x + 1).sort().values
        assert torch.equal(ranks, torch.searchsorted(ordered, x + 1)) and torch.equal(least, ordered[:5])
    """
    settings = os.environ | {"PYTORCH_CUDA_ALLOC_CONF": "backend:cudaMallocAsync"}
    subprocess.run([sys.executable, "-c", script], check=True, env=settings)


def test_a_searcher_serves_other_streams(kind):
    if kind.device == "cpu":
        pytest.skip("the CPU has no streams")
    x = kind.make(numpy.arange(1 << 20))
    searcher, cuda = gpucore.Searcher(x), sys.modules[kind.name].cuda
    with cuda.stream(cuda.Stream()) if kind.name == "torch" else cuda.Stream(non_blocking=True):
        assert bool((searcher.searchsorted(x) == x).all())


def test_host_data_on_a_gpu_with_no_framework(device):
    script = (
        "import sys, numpy, gpucore; x = numpy.arange(3_000_000)[::-1].copy(); device = sys.argv[1];"
        "assert (gpucore.argsort(x, device=device) == x).all();"
        "assert (gpucore.Searcher(x[::-1], device=device).searchsorted(x) == x).all();"
        "m = gpucore.OrderedMap(device=device); m.insert(x, x); assert (m.rank(x) == x).all();"
        "assert not {'torch', 'cupy', 'jax', 'pandas', 'pyarrow'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, device], check=True)


def test_torchs_memory_limit_holds(cuda_torch):
    x = cuda_torch.zeros(1 << 26, device="cuda")
    cuda_torch.cuda.empty_cache()
    cuda_torch.cuda.set_per_process_memory_fraction(2.5 * x.nbytes / cuda_torch.cuda.mem_get_info()[1])
    try:
        with pytest.raises(MemoryError):
            gpucore.sort(x)
        with pytest.raises(MemoryError):
            gpucore.PriorityQueue("float32", "float32", "cuda").push(x, x)
    finally:
        cuda_torch.cuda.set_per_process_memory_fraction(1.0)
