"""PyTorch's own calls give with the switch what they give without it."""

import itertools
import subprocess
import sys
import warnings
from unittest.mock import Mock

import pytest

import gpucore

torch = pytest.importorskip("torch")
NAMES = "sort", "argsort", "topk", "kthvalue", "median", "quantile", "unique", "isin", "searchsorted"
DTYPES = [getattr(torch, name) for name in "uint8 int16 int32 int64 float16 bfloat16 float32 float64".split()]


@pytest.fixture
def switch(torch_device):
    gpucore.torch.report(reset=True)
    yield lambda: gpucore.torch.enable(always=True, device=torch_device)
    gpucore.torch.disable()


def taken(name):
    return gpucore.torch.report().get((name, "taken"), 0)


def parts(result):
    return list(result) if isinstance(result, tuple) else [result]


def layout(x):
    return (
        x.dtype,
        x.shape,
        [stride for stride, size in zip(x.stride(), x.shape, strict=True) if size > 1 and x.numel()],
    )


def assert_same(name, found, wanted, x, dim):
    """Which of several equal items an index names is free, but in a sort."""
    found, wanted = parts(found), parts(wanted)
    assert list(map(layout, found)) == list(map(layout, wanted))
    if name in ("topk", "kthvalue", "median") and len(found) == 2 and x.ndim:
        indices = found.pop()
        found.append(x.gather(dim, indices if indices.ndim == x.ndim else indices.unsqueeze(dim)).view_as(indices))
        wanted[1] = wanted[0]
    torch.testing.assert_close(found, wanted, rtol=0, atol=0, equal_nan=True)


def sample(dtype, device, shape=(3, 50, 4)):
    x = torch.randint(-20, 20, shape, generator=torch.Generator().manual_seed(0)).to(dtype)
    if dtype.is_floating_point:
        x = x / 3
        x.view(-1)[[5, 6, 90, 91, 92]] = torch.tensor([torch.nan, -0.0, torch.inf, -torch.inf, torch.nan], dtype=dtype)
    return x.to(device)


def calls(x, dim):
    yield "sort", lambda: x.sort(dim=dim, descending=True, stable=True)
    yield "argsort", lambda: x.argsort(dim=dim, stable=True)
    yield "topk", lambda: x.topk(2, dim)
    yield "topk", lambda: x.topk(3, dim, largest=False)
    yield "kthvalue", lambda: x.kthvalue(2, dim, keepdim=True)
    yield "median", lambda: x.median(dim)
    yield "median", lambda: x[1:].median()
    yield (
        "isin",
        lambda: torch.isin(
            x if x.is_cuda else x.contiguous(), x[0, :3].clone(memory_format=torch.contiguous_format), invert=True
        ),
    )
    yield (
        "searchsorted",
        lambda: torch.searchsorted(x[1, 1].nan_to_num().sort().values, x.contiguous(), side="right", out_int32=True),
    )
    if x.dtype in (torch.float32, torch.float64):
        for way in "linear", "lower", "higher", "nearest", "midpoint":
            yield "quantile", lambda way=way: x.quantile(0.7, dim, interpolation=way)
            yield "quantile", lambda way=way: x.quantile(torch.linspace(0, 1, 50).to(x), dim, True, interpolation=way)
        yield "quantile", lambda: torch.quantile(x[1:], torch.tensor(0.3).to(x), out=x.new_empty(0))
    if not x.is_floating_point():
        yield "unique", lambda: x.unique(return_inverse=True, return_counts=True)
        yield "unique", lambda: (x > 0).to(x).unique(return_inverse=True, return_counts=True, dim=dim)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
def test_results_and_strides_are_pytorchs(switch, torch_device, dtype):
    whole = sample(dtype, torch_device)
    for x, dim in (
        (whole, -1),
        (whole, 1),
        (whole.transpose(0, 2), 1),
        (whole[:, ::2], 0),
        (whole.view(3, 2, -1).repeat(1, 2, 2), 2),
    ):
        for name, call in calls(x, dim):
            wanted, before = call(), taken(name)
            with switch():
                found = call()
            assert taken(name) > before
            assert_same(name, found, wanted, x, dim)


def test_what_gains_nothing_is_left(switch, torch_device):
    x = sample(torch.float32, torch_device).requires_grad_()
    for name, call in itertools.islice(calls(x, 1), 6):
        wanted = call()
        with gpucore.torch.enable(device=torch_device):
            assert_same(name, call(), wanted, x, 1)
    assert len(gpucore.torch.report()) == 5 and all("as fast" in why for _, why in gpucore.torch.report())


@pytest.mark.parametrize(("shape", "dim"), [((2**17, 8), 1), ((2**15, 8), 0)])
def test_short_rows_and_long_columns_are_taken(switch, torch_device, shape, dim):
    x = sample(torch.float32, torch_device, shape)
    for name, call in itertools.islice(calls(x, dim), 6):
        wanted = call()
        with gpucore.torch.enable(device=torch_device):
            assert_same(name, call(), wanted, x, dim)
    assert {why for _, why in gpucore.torch.report()} == {"taken"}


def test_a_sort_that_is_left_is_differentiated_and_transformed(switch, torch_device):
    x = torch.randn(5, 3, 2, generator=torch.Generator().manual_seed(0)).to(torch_device)

    def loss(x):
        return (x.sort(0, descending=True).values * x).sum()

    def results():
        leaf = x.clone().requires_grad_()
        with torch.inference_mode():
            inferred = x.sort(0)
        backward, forward = torch.autograd.grad(loss(leaf), leaf), torch.func.jvp(loss, (x,), (x,))
        return tuple(inferred), backward, forward, torch.vmap(torch.func.grad(loss))(x)

    wanted = results()
    with gpucore.torch.enable(device=torch_device):
        torch.testing.assert_close(results(), wanted)
    assert list(gpucore.torch.report().values()) == [4] and taken("sort") == 0


def test_each_nan_is_distinct(switch, torch_device):
    x = torch.tensor([2, torch.nan, 1, torch.nan, 2], device=torch_device)
    wanted = x.unique()
    with switch():
        values, inverse, counts = x.unique(return_inverse=True, return_counts=True)
    assert values.isnan().sum() == wanted.isnan().sum() == 2 and taken("unique") == 1
    assert (values[:2].tolist(), inverse.tolist(), counts.tolist()) == ([1, 2], [1, 2, 0, 3, 1], [1, 2, 1, 1])


def test_gradients_and_transforms(switch, torch_device):
    x = torch.randn(3, 9, generator=torch.Generator().manual_seed(0)).to(torch_device)

    def loss(x):
        picked = x.topk(2).values.sum() + x.kthvalue(3).values.sum() + x.median(-1).values.sum() + x.median()
        return (x.sort().values * x.argsort()).sum() + picked + x.quantile(0.3)

    def results():
        leaf = x.clone().requires_grad_()
        with torch.inference_mode():
            inferred = loss(x)
        compiled = torch.compile(loss, fullgraph=x.is_cuda, backend="aot_eager")
        transformed = torch.vmap(torch.func.grad(loss))(x), torch.func.jvp(loss, (x,), (x,))
        return torch.autograd.grad(loss(leaf), leaf), inferred.clone(), compiled(x), transformed

    with warnings.catch_warnings(action="ignore"):
        wanted = results()
        torch.compiler.reset()
        with switch():
            torch.testing.assert_close(results(), wanted)
    assert all(map(taken, NAMES[:6]))


def test_errors_are_pytorchs(switch, torch_device):
    x = torch.arange(6.0, device=torch_device)
    for call in [
        lambda: x.sort(2),
        lambda: x.argsort(2),
        lambda: x.topk(7),
        lambda: x.kthvalue(0),
        lambda: x[:0].median(0),
        lambda: x.quantile(1.5),
        lambda: x.long().quantile(0.5),
        lambda: x.quantile(x.double() / 9),
        lambda: x.quantile(0.5, interpolation="cubic"),
        lambda: x.long().unique(dim=1),
        lambda: torch.searchsorted(x, x, side="left", right=True),
        lambda: x.to(torch.complex64).sort(),
    ]:
        with pytest.raises((RuntimeError, IndexError, TypeError, ValueError)) as theirs:
            call()
        with switch(), pytest.raises(theirs.type) as ours:
            call()
        assert str(ours.value) == str(theirs.value)


def test_deterministic_mode_is_pytorchs(switch, torch_device):
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        with switch(), warnings.catch_warnings(action="ignore"):
            torch.ones(5, device=torch_device).median(0)
    finally:
        torch.use_deterministic_algorithms(False)
    assert gpucore.torch.report() == {("median", "deterministic algorithms are on"): 1}


def test_quantile_has_no_limit(torch_device):
    x = torch.zeros(2**24 + 3, device=torch_device)
    x[-1] = 8
    x = x.roll(5)
    with gpucore.torch.enable(device=torch_device), torch.inference_mode():
        assert x.quantile(1 - 2**-24).item() == 0 and x.quantile(1.0, interpolation="lower").item() == 8
        assert x.quantile(torch.tensor([0.0, 1.0]).to(x)).tolist() == [0, 8]
    if x.is_cuda:
        with gpucore.torch.enable():
            assert torch.autograd.grad(x.requires_grad_().quantile(1.0), x)[0].nonzero().tolist() == [[4]]


def test_the_switch_nests_and_goes_off(switch, torch_device):
    x = torch.ones(3, device=torch_device)
    with switch():
        with switch():
            x.sort()
        x.sort()
        gpucore.torch.disable()
        x.sort()
    x.sort()
    assert gpucore.torch.report() == {("sort", "taken"): 2}


def test_a_pytorch_that_cannot_be_served(switch, torch_device, monkeypatch):
    monkeypatch.delattr(torch.library, "get_kernel")
    with pytest.warns(RuntimeWarning, match="changed nothing"), switch():
        torch.ones(3, device=torch_device).sort()
    assert not gpucore.torch.report()


@pytest.mark.parametrize("error", [MemoryError(), ValueError("cuda:0 can't be used: built without CUDA")])
def test_pytorch_does_what_gpucore_cannot(switch, torch_device, monkeypatch, error):
    monkeypatch.setattr("gpucore.torch._kernels.take_tensors", Mock(side_effect=error))
    with switch():
        assert torch.tensor([2, 1], device=torch_device).sort().values.tolist() == [1, 2]
    assert gpucore.torch.report() == {("sort", str(error) or "memory was short"): 1}


def test_a_script_runs_under_the_switch(tmp_path):
    (tmp_path / "beside.py").write_text("import torch; device = 'cuda' if torch.cuda.is_available() else 'cpu'")
    (script := tmp_path / "job.py").write_text(
        "import sys, torch, beside\n"
        "x = torch.arange(2.0**20 + 1, device=beside.device)\n"
        "if beside.device == 'cuda':\n"  # Its first call is captured.
        "    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):\n"
        "        ordered = (-x).sort().values\n"
        "    graph.replay()\n"
        "    assert ordered.equal(-x.flip(0))\n"
        "print(__name__, sys.argv[1:], int(x.median())); sys.exit(3)"
    )
    command = [sys.executable, "-m", "gpucore.torch", "--report", script, "--report", "-m"]
    ended = subprocess.run(command, capture_output=True, text=True)
    assert (ended.returncode, ended.stdout) == (3, "__main__ ['--report', '-m'] 524288\n"), ended.stderr
    assert "outcome" in ended.stderr and ("median       taken" in ended.stderr) == torch.cuda.is_available()


@pytest.mark.filterwarnings("ignore")
def test_pytorchs_own_samples(switch, torch_device):
    """With -s, it prints the counts."""
    pytest.importorskip("expecttest")
    from torch.testing._internal.common_methods_invocations import op_db

    def run(op, one):
        """Only a stable sort has one right answer."""
        if op.name not in ("sort", "argsort"):
            return op(one.input, *one.args, **one.kwargs)
        return op(one.input, **one.kwargs | dict(zip(("dim", "descending"), one.args, strict=False), stable=True))

    samples = errors = 0
    for op in (op for op in op_db if op.name in NAMES):
        for dtype in op.supported_dtypes(torch_device):
            given = list(op.reference_inputs(torch_device, dtype))
            all_wanted = [run(op, one) for one in given]
            with switch():
                all_found = [run(op, one) for one in given]
            for one, found, wanted in zip(given, all_found, all_wanted, strict=True):
                dim = (*one.args[op.name != "median" :], one.kwargs.get("dim", -1))[0]
                if op.name == "topk" and one.args[3:] == (False,):
                    found, wanted = (result.values.sort(dim).values for result in (found, wanted))
                assert_same(op.name, found, wanted, one.input, dim)
            samples += len(given)
        for one in op.error_inputs(torch_device) if op.error_inputs_func else []:
            with switch(), pytest.raises(one.error_type, match=one.error_regex or None):
                op(one.sample_input.input, *one.sample_input.args, **one.sample_input.kwargs)
            errors += 1
    print(f"\n{samples} samples and {errors} errors\n{gpucore.torch.report()}")
    assert all(map(taken, NAMES))
