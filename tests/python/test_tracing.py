"""Each function, as PyTorch and JAX trace, batch and differentiate it, beside the direct call on NumPy's arrays."""

import io
import json
import subprocess
import sys
from pathlib import Path

import numpy
import pytest
from conftest import leaves, needs_gpu
from numpy.testing import assert_allclose

import gpucore as g

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")


def reductions(x, k, size=7):
    groups = g.group_by(k, size=size)
    names = "sum", "mean", "min", "max", "first", "last", "argmin", "argmax", "count"
    return groups.keys, groups.inverse, groups.count(), groups.sum(k), [getattr(groups, name)(x) for name in names]


def order_in_groups(x, k):
    groups = g.group_by((k, k > 2), size=4)
    return groups.keys, groups.quantile(x, [0.3, 0.9]), groups.median(x), groups.rank(x), groups.top_k(x, 2)


# Of 24 floats and as many small integers.
JOBS = {
    "sort": lambda x, k: (g.sort(x), g.sort(x.reshape(4, -1), 0, True, return_indices=True), g.argsort(k)),
    "columns": lambda x, k: (g.lexsort([x, k], [True, False]), g.sort_pairs((x, k), x.reshape(-1, 1))),
    "segments": lambda x, k: g.sort(x, offsets=[0, 5, 5, 24]),
    "search": lambda x, k: (g.searchsorted(g.sort(k), x * 3, "right"), g.searchsorted([0.1, 2], x), g.isin(k, [1, 4])),
    "select": lambda x, k: (
        g.top_k(x.reshape(-1, 6), 2),
        g.kth(x, 3),
        g.rankdata(x, nan_policy="omit"),
        g.rankdata(k, "min"),
    ),
    "quantile": lambda x, k: (g.nanquantile(x, 0.3), g.nanmedian(x.reshape(2, -1), 1), g.median(k)),
    "shares": lambda x, k: g.nanquantile(x.reshape(2, 2, -1), [0.2, 0.7], (0, 2), "nearest", keepdims=True),
    "traced shares": lambda x, k: g.nanquantile(x.reshape(2, -1), x[:3] ** 2 / (1 + x[:3] ** 2), 1),
    "rolling": lambda x, k: (g.rolling_quantile(x, 4, 0.4, 2), g.rolling_quantile(x, 3, 0.8, 1, "midpoint")),
    "unique": lambda x, k: (
        g.unique_all(k, size=7),
        g.unique_counts(k, size=3),
        g.unique(k.reshape(-1, 2), axis=0, size=5),
    ),
    "reductions": reductions,
    "order in groups": order_in_groups,
    "merge": lambda x, k: (
        g.merge(g.sort(x[:9]), g.sort(x[9:]), return_indices=True),
        g.merge(g.sort(k > 2), g.sort(k)),
    ),
    "joins": lambda x, k: (g.join(k[:9], k[9:], "left", size=40), g.join_overlaps((x, x + 1), (k, k + 1), size=90)),
    "as-of": lambda x, k: g.join_asof(x[:9], x[9:], k[:9], k[9:], "nearest", tolerance=0.7),
    "split": lambda x, k: g.split_at(x, [-0.5, 0.25]),
}
UNSIZED = {
    "unique": lambda x, k: (g.unique_all(k), g.unique(k.reshape(-1, 2), return_inverse=True, axis=0)),
    "groups": lambda x, k: reductions(x, k, None),
    "joins": lambda x, k: (g.join(k[:9], k[9:]), g.join_overlaps((k, k + 2), (k, k + 1))),
}
DERIVED = [name for name in JOBS if name not in ("search", "unique", "joins", "as-of")]
each_job = pytest.mark.parametrize("job", JOBS.values(), ids=list(JOBS))


def inputs(seed=0, dtype="float32"):
    random = numpy.random.default_rng(seed)
    x = random.normal(size=24).astype(dtype)
    x[7] = numpy.nan
    return x, random.integers(0, 6, 24).astype("int32")


def on_host(x):
    return numpy.asarray(x.detach().cpu() if hasattr(x, "detach") else x)


def assert_same(found, wanted):
    for ours, theirs in zip(leaves(found), leaves(wanted), strict=True):
        assert tuple(ours.shape) == numpy.shape(theirs)
        assert_allclose(on_host(ours), on_host(theirs), rtol=1e-5, atol=1e-6)


def batch():
    members = [inputs(seed) for seed in range(3)]
    return members, [numpy.stack(arrays) for arrays in zip(*members, strict=True)]


def stacked(results):
    return [numpy.stack(parts) for parts in zip(*map(leaves, results), strict=True)]


def loss(job, module):
    """A number that each float of the results moves, by a weight of its own."""

    def total(x, k):
        parts = [part.reshape(-1) for part in leaves(job(x, k)) if "float" in str(part.dtype)]
        return sum((module.where(part == part, part, 0) * (part == part).cumsum(0)).sum() for part in parts)

    return total


def slopes(job):
    """By differences of the direct call."""
    (x, k), total = inputs(dtype="float64"), loss(job, numpy)
    return numpy.array([(total(x + step, k) - total(x - step, k)) / 2e-6 for step in 1e-6 * numpy.eye(len(x))])


def assert_slopes(found, job):
    """A NaN has no slope to compare with."""
    assert_allclose(numpy.delete(on_host(found), 7), numpy.delete(slopes(job), 7), rtol=1e-4, atol=1e-3)


@pytest.fixture
def tensors(torch_device):
    import torch

    torch.compiler.reset()
    return lambda arrays: [torch.tensor(x, device=torch_device) for x in arrays]


@pytest.fixture(params=["cpu", "cuda"])
def jax(request):
    jax = pytest.importorskip("jax")
    if request.param == "cuda" and jax.default_backend() != "gpu":
        pytest.skip("no GPU")
    with jax.default_device(jax.devices(request.param)[0]):
        yield jax


def module_of(job):
    import torch

    return type("Job", (torch.nn.Module,), {"forward": lambda self, x, k: leaves(job(x, k))})()


@pytest.mark.parametrize(
    "job", [*JOBS.values(), *UNSIZED.values()], ids=[*JOBS, *(f"unsized {name}" for name in UNSIZED)]
)
def test_pytorch_traces(tensors, job):
    import torch
    from torch.fx.experimental.proxy_tensor import make_fx

    example, other = tensors(inputs(1)), tensors(inputs())
    compiled = torch.compile(job, fullgraph=True, backend="aot_eager")
    exported = torch.export.export(module_of(job), tuple(example)).module()
    for traced in compiled, exported, make_fx(module_of(job))(*example):
        assert_same(traced(*other), job(*inputs()))


def operator_calls(job, x, k):
    """One for each operator and dtype, with its results. To opcheck no NaN equals another, so those have none."""
    import torch
    from torch.fx.experimental.proxy_tensor import make_fx
    from torch.utils._python_dispatch import TorchDispatchMode

    calls = {}

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments=(), options=None):
            results = operator(*arguments, **options or {})
            if operator.namespace == "gpucore" and not any(x.isnan().any() for x in results):
                calls.setdefault((operator, results[0].dtype), (operator, arguments, results))
            return results

    traced = make_fx(module_of(job))(x, k)
    with Recorder():
        traced(x.nan_to_num(), torch.arange(24).to(k) % 7)
    assert calls
    return calls.values()


@each_job
def test_the_operators_pass_opcheck(tensors, job):
    import torch

    for operator, (arrays, *rest), _ in operator_calls(job, *tensors(inputs())):
        torch.library.opcheck(operator, ([x.clone().requires_grad_(x.is_floating_point()) for x in arrays], *rest))


def test_the_calls_that_exported_programs_hold(tensors):
    import torch

    from gpucore.torch._operators import NAMES

    def arrays(stored):
        return tensors(numpy.array(items, dtype) for dtype, items in stored)

    calls = list(map(json.loads, (Path(__file__).parents[2] / "data/version-1.operators").read_text().splitlines()))
    assert {name for name, *_ in calls} == set(NAMES)
    for name, given, rest, wanted in calls:
        torch.testing.assert_close(getattr(torch.ops.gpucore, name)(arrays(given), *rest), arrays(wanted))


@each_job
def test_pytorch_batches(tensors, job):
    import torch

    members, arrays = batch()
    x, k = tensors(arrays)
    assert_same(torch.vmap(job)(x, k), stacked(job(*member) for member in members))
    assert_same(torch.vmap(job, (1, None))(x.T, k[0]), stacked(job(x, members[0][1]) for x, _ in members))


@pytest.mark.parametrize("name", DERIVED)
def test_pytorch_differentiates(tensors, name):
    import torch

    job, (x, k) = JOBS[name], tensors(inputs(dtype="float64"))
    total = loss(job, torch)
    assert_slopes(torch.func.jacfwd(total)(x, k), job)
    assert_slopes(torch.vmap(torch.func.grad(total), (0, None))(x[None], k)[0], job)
    assert_slopes(torch.autograd.grad(total(x.requires_grad_(), k), x)[0], job)


def test_a_compiled_model_trains_on_any_length(tensors):
    import torch

    def job(x, k):
        groups = g.group_by(k)
        return g.sort(x)[:3], g.nanquantile(x, 0.3), groups.mean(x) / groups.count(), g.top_k(x[8:], 2).values

    x, k = tensors(inputs(dtype="float64"))
    # Inductor needs a compiler and many seconds for the CPU's code.
    compiled = torch.compile(job, fullgraph=True, dynamic=True, backend="inductor" if x.is_cuda else "aot_eager")
    assert_slopes(torch.autograd.grad(loss(compiled, torch)(x.requires_grad_(), k), x)[0], job)
    with torch.compiler.set_stance("fail_on_recompile"):
        assert_same(
            compiled(x[:20].detach().clone().requires_grad_(), k[:20].clone()), job(*(x[:20] for x in inputs()))
        )


def test_an_exported_program_is_stored_and_takes_any_length(tmp_path):
    torch = pytest.importorskip("torch")
    length = torch.export.Dim("length")
    module = module_of(lambda x, k: (g.sort(x[x > 0]), g.median(k), g.group_by(k, size=6).sum(x), g.isin(k, k + 3)))
    example = tuple(map(torch.tensor, inputs()))
    torch.export.save(torch.export.export(module, example, dynamic_shapes=[{0: length}] * 2), file := io.BytesIO())
    x, k = (torch.tensor(x[:11]) for x in inputs(1))
    loaded = torch.export.load(io.BytesIO(file.getvalue())).module()
    assert_same(loaded(x, k), module(x, k))
    assert torch.autograd.grad(loaded(x.requires_grad_(), k)[0].sum(), x)[0].tolist() == (x > 0).tolist()


def test_what_cannot_be_traced_breaks_the_graph(tensors):
    import torch

    x, k = tensors(inputs())
    groups, wanted = g.group_by(k), g.group_by(k).sum(x)

    def job(x):
        order = g.argsort(numpy.array([2, 1]))
        return isinstance(order, numpy.ndarray), g.sort(["b", "a"]), groups.sum(x)

    is_numpys, strings, sums = torch.compile(job, backend="eager")(x)
    assert is_numpys and list(strings) == ["a", "b"] and torch.equal(sums, wanted)
    assert_same(torch.compile(UNSIZED["groups"], backend="eager")(x, k), UNSIZED["groups"](x, k))
    assert_same(torch.compile(g.argsort, fullgraph=True, backend="eager")(x), g.argsort(x))


def test_groups_from_outside_a_trace(tensors):
    import torch
    from torch.fx.experimental.proxy_tensor import make_fx

    x, k = tensors(inputs())
    groups, wanted = g.group_by(k), reductions(*inputs(), None)

    def job(x):
        return groups.count() + 0, groups.sum(x)

    assert_same(make_fx(job)(x + 1)(x), (wanted[2], wanted[4][0]))
    assert_same(torch.compile(job, fullgraph=True, backend="aot_eager")(x), (wanted[2], wanted[4][0]))


def test_refusals_under_pytorch(tensors):
    import torch

    x, k = tensors(batch()[1])
    with pytest.raises(TypeError, match="size="):
        torch.vmap(g.unique)(k)
    with pytest.raises(TypeError, match="without nulls"):
        torch.vmap(lambda x: g.isin(x, numpy.ma.masked_less([1, 2], 2)))(x)
    with pytest.raises(ValueError, match="range"):
        torch.vmap(g.quantile)(x, k[:, 0] + 2.0)
    with pytest.raises(ValueError, match="out of order"):
        torch.vmap(g.merge)(x, x)


@each_job
def test_jax_traces_and_batches(jax, job):
    members, (x, k) = batch()
    assert_same(job(*map(jax.numpy.asarray, inputs())), job(*inputs()))
    assert_same(jax.jit(job)(*inputs()), job(*inputs()))
    assert_same(jax.jit(jax.vmap(job))(x, k), stacked(job(*member) for member in members))


@pytest.mark.parametrize("name", DERIVED)
def test_jax_differentiates(jax, name):
    assert_slopes(jax.jit(jax.grad(loss(jax.jit(JOBS[name]), jax.numpy)))(*inputs()), JOBS[name])


def test_jax_with_64_bits_and_nested_batches(jax):
    x = numpy.random.default_rng(0).integers(-(2**62), 2**62, (2, 3, 5))
    with jax.enable_x64():
        assert jax.vmap(jax.vmap(g.sort), 1)(jax.numpy.asarray(x)).tolist() == numpy.sort(x).swapaxes(0, 1).tolist()
        assert jax.jit(g.argsort)(x).dtype == "int64"
        assert jax.grad(lambda x: g.unique(x, size=2)[1])(jax.numpy.array([5.0, 2, 5])).tolist() == [1, 0, 0]


def test_jax_shares_fall_on_the_right_rank(jax):
    """In 32 bits, 10 * 0.7 is below 7, and 10 * 0.3 above 3."""
    x = jax.numpy.arange(101.0)
    shares = numpy.arange(101) / 100
    assert_allclose(jax.jit(jax.jacrev(lambda x: g.quantile(x, shares)))(x), numpy.eye(101), atol=1e-4)


def test_jax_keeps_subnormals(jax):
    x = numpy.array([3e-45, 0, -1e-45], "float32")
    assert jax.jit(lambda x: g.searchsorted([1e-46], x))(x).tolist() == [1, 0, 0]


def test_refusals_under_jax(jax):
    x, k = inputs()
    groups = g.group_by(jax.numpy.asarray(k))
    assert_same(jax.jit(lambda x: (groups.keys, groups.sum(x)))(x), (groups.keys, g.group_by(k).sum(x)))
    with pytest.raises(TypeError, match="size="):
        jax.jit(g.unique)(k)
    with pytest.raises(TypeError, match="x64"):
        jax.jit(lambda k: g.sort_pairs(k, numpy.arange(24)))(k)
    with pytest.raises(Exception, match="out of order"):
        jax.jit(g.merge)(x, x).block_until_ready()
    with pytest.raises(Exception, match="would change"):
        jax.jit(lambda k: g.group_by(k, size=1).sum(k + 2**30))(k * 0).block_until_ready()


def test_a_jax_call_does_not_wait():
    jax = pytest.importorskip("jax")
    if jax.default_backend() != "gpu":
        pytest.skip("no GPU")
    slow = jax.jit(lambda x: jax.lax.fori_loop(0, 20, lambda _, x: jax.numpy.tanh(x @ x), x)[0])
    x = jax.numpy.ones((8192, 8192))
    for _ in range(2):
        late = slow(x)
        results = g.argsort(late), g.median(late), g.group_by(late, size=2).sum(late)
        was_ready = late.is_ready()
        jax.block_until_ready(results)
    assert not was_ready


def test_cuda_graphs_hold_a_compiled_call():
    torch = needs_gpu("torch")
    compiled = torch.compile(lambda x: g.top_k(x * 2, 3).values + g.median(x), fullgraph=True, mode="reduce-overhead")
    for _ in range(4):
        x = torch.randn(100_001, device="cuda")
        assert torch.equal(compiled(x), (x * 2).topk(3).values + x.median())


def test_the_first_use_may_be_under_compilation():
    pytest.importorskip("torch")
    script = (
        "import gpucore, torch; f = torch.compile(lambda x: gpucore.sort(x), fullgraph=True, backend='eager');"
        "assert f(torch.tensor([2, 1])).tolist() == [1, 2]"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
