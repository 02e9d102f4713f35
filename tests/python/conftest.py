"""Each test that takes `kind` runs for every framework and device that is at hand."""

import os
from types import SimpleNamespace

import hypothesis
import numpy
import pytest

import gpucore

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
hypothesis.settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis.settings.load_profile("seeded")


def exact(x):
    """The items, in a form that puts NaN last. Python compares its integers and floats exactly."""
    return [(item != item, 0 if item != item else item) for item in x.tolist()]


def leaves(x):
    return [leaf for part in x for leaf in leaves(part)] if isinstance(x, tuple | list) else [x]


def needs_gpu(name):
    module = pytest.importorskip(name)
    if not module.cuda.is_available():
        pytest.skip("no GPU")
    return module


@pytest.fixture(scope="session", params=["numpy", "torch-cpu", "torch-cuda", "cupy"])
def kind(request):
    """`make` takes a NumPy array, and `read` gives one, if the result is of the right kind."""
    if request.param == "numpy":
        return SimpleNamespace(device="cpu", make=lambda x: x, read=lambda x: x.view(), name="numpy")
    if request.param == "cupy":
        cupy = needs_gpu("cupy")
        return SimpleNamespace(device="cuda:0", make=cupy.asarray, read=lambda x: x.get(), name="cupy")
    device = request.param.removeprefix("torch-").replace("cuda", "cuda:0")
    torch = pytest.importorskip("torch") if device == "cpu" else needs_gpu("torch")

    def read(x):
        assert str(x.device) == device
        return x.cpu().numpy()

    return SimpleNamespace(
        device=device, make=lambda x: torch.tensor(numpy.array(x), device=device), read=read, name="torch"
    )


@pytest.fixture(scope="session", params=["cpu", "cuda"])
def device(request):
    """Where data on the host is worked on."""
    try:
        gpucore.sort([1], device=request.param)
    except ValueError as error:
        pytest.skip(str(error))
    return request.param


@pytest.fixture(params=["cpu", "cuda"])
def torch_device(request):
    (pytest.importorskip if request.param == "cpu" else needs_gpu)("torch")
    return request.param


@pytest.fixture
def cuda_torch():
    return needs_gpu("torch")
