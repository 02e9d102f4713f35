"""Puts gpucore's kernels in the place of PyTorch's, in its dispatcher, and counts what becomes of each call."""

import collections
import threading
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import torch
from torch.torch_version import TorchVersion

from . import _gains, _kernels

TAKEN = "taken"
_NO_GAIN = "PyTorch is about as fast at this size and shape"
_MEMORY = "memory was short"


class _Operator(NamedTuple):
    name: str
    arguments: str  # their names, which must be PyTorch's
    serve: Callable[..., Any]
    gains: Callable[..., bool] = _gains.always
    is_composite: bool = False  # of others, and so without a derivative of its own


_QUANTILE = "self q dim keepdim interpolation"
_OPERATORS = (
    _Operator("sort.stable", "self stable dim descending", _kernels.sort, _gains.sort),
    _Operator("argsort", "self dim descending", _kernels.argsort, _gains.argsort, True),
    _Operator("argsort.stable", "self stable dim descending", _kernels.argsort, _gains.argsort, True),
    _Operator("topk", "self k dim largest sorted", _kernels.topk, _gains.topk),
    _Operator("kthvalue", "self k dim keepdim", _kernels.kthvalue, _gains.kthvalue),
    _Operator("median", "self", _kernels.median),
    _Operator("median.dim", "self dim keepdim", _kernels.median_along, _gains.median_along),
    _Operator("quantile", _QUANTILE, _kernels.quantile, is_composite=True),
    _Operator("quantile.scalar", _QUANTILE, _kernels.quantile, is_composite=True),
    _Operator("quantile.out", f"{_QUANTILE} out", _kernels.quantile, is_composite=True),
    _Operator("quantile.scalar_out", f"{_QUANTILE} out", _kernels.quantile, is_composite=True),
    _Operator("_unique2", "self sorted return_inverse return_counts", _kernels.unique, _gains.unique),
    _Operator("unique_dim", "self dim sorted return_inverse return_counts", _kernels.unique_along, _gains.unique_along),
    _Operator("isin.Tensor_Tensor", "elements test_elements assume_unique invert", _kernels.isin),
    _Operator(
        "searchsorted.Tensor",
        "sorted_sequence self out_int32 right side sorter",
        _kernels.searchsorted,
        _gains.searchsorted,
    ),
)

_lock = threading.RLock()
_counts: dict[str, collections.defaultdict[str, int]] = collections.defaultdict(lambda: collections.defaultdict(int))
_library: Any = None
_setting: tuple[bool, str] | None = None


def _kernel(operator: _Operator, theirs: Callable[..., Any], always: bool) -> Callable[..., Any]:
    from ._operators import uncompiled

    name = operator.name.partition(".")[0].replace("_unique2", "unique").removesuffix("_dim")
    serve, gains, counts = operator.serve, _gains.always if always else operator.gains, _counts[name]
    is_argsort = name == "argsort"
    short_cut = _kernels.their_argsort if is_argsort else _kernels.their_sort if name == "sort" else None

    def kernel(keys: Any, *arguments: Any, **options: Any) -> Any:
        # A composite's tensors may be symbolic, and a test of their sizes would bind them.
        if is_argsort and not _kernels.is_plain(arguments[0]):
            counts[_kernels.NOT_PLAIN] += 1
            return theirs(keys, *arguments, **options)
        if not gains(*arguments, **options):
            counts[_NO_GAIN] += 1
            return short_cut(*arguments, **options) if short_cut else theirs(keys, *arguments, **options)
        try:
            result = serve(*arguments, **options)
        except MemoryError:
            result = _MEMORY
        except ValueError as error:  # such as a card that this build can't use
            result = str(error)
        if type(result) is str:
            counts[result] += 1
            return theirs(keys, *arguments, **options)
        counts[TAKEN] += 1
        return result

    return uncompiled(kernel)


def _obstacle(key: str) -> str | None:
    if TorchVersion(torch.__version__) < "2.9" or not hasattr(torch.library, "get_kernel"):
        return "it needs torch.library.get_kernel, which came with 2.9"
    if key == "CUDA" and not torch.version.cuda:
        return "it was built without CUDA"
    for operator in _OPERATORS:
        name, _, overload = operator.name.partition(".")
        found = getattr(getattr(torch.ops.aten, name, None), overload or "default", None)
        if found is None or [argument.name for argument in found._schema.arguments] != operator.arguments.split():
            return f"its operator {operator.name} has other arguments"
        if operator.is_composite != found.has_kernel_for_dispatch_key(torch.DispatchKey.CompositeImplicitAutograd):
            return f"its operator {operator.name} is built another way"
    return None


def _set(setting: tuple[bool, str] | None) -> None:
    global _library, _setting
    with _lock, warnings.catch_warnings():
        if setting == _setting:
            return
        if _library:
            _library._destroy()
        _library, _setting = None, None
        if not setting:
            return
        always, key = setting
        _kernels.has_wide_ranks()  # It must ask PyTorch's own kernel.
        places = [(one, at) for one in _OPERATORS for at in [key, f"Autograd{key}"][: 1 + one.is_composite]]
        theirs = [torch.library.get_kernel(f"aten::{one.name}", at).call_boxed for one, at in places]
        warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
        _library, _setting = torch.library.Library("aten", "IMPL"), setting
        for (operator, at), original in zip(places, theirs, strict=True):
            _library.impl(operator.name, _kernel(operator, original, always), at, with_keyset=True, allow_override=True)


class enable:
    """Sends PyTorch's CUDA sort, argsort, topk, kthvalue, median, quantile, unique, isin and searchsorted to gpucore
    where it is faster, in all threads. As a context manager, it restores the earlier state at the end.

    For tests, `always` takes each call that can be served, and `device="cpu"` those on the CPU instead.

    >>> import gpucore, torch
    >>> with gpucore.torch.enable(always=True, device="cpu"):
    ...     torch.tensor([3.0, 1.0, 2.0]).median()
    tensor(2.)
    """

    def __init__(self, *, always: bool = False, device: str = "cuda") -> None:
        if device not in ("cuda", "cpu"):
            raise ValueError(f"device is 'cuda' or 'cpu', not {device!r}")
        self._earlier = _setting
        if obstacle := _obstacle(device.upper()):
            message = f"gpucore can't serve PyTorch {torch.__version__}, and has changed nothing: {obstacle}"
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        else:
            _set((always, device.upper()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        _set(self._earlier)

    def __repr__(self) -> str:
        return f"<gpucore's switch for PyTorch, now {'on' if _setting else 'off'}>"


def disable() -> None:
    """Gives PyTorch its own kernels back. No other thread may be within one of those calls.

    >>> import gpucore
    >>> switch = gpucore.torch.enable(device="cpu")
    >>> gpucore.torch.disable()
    >>> switch
    <gpucore's switch for PyTorch, now off>
    """
    _set(None)


class Report(dict[tuple[str, str], int]):
    """The count of calls for each operator and outcome, which is "taken" or the reason why not. It prints as a table."""

    def __str__(self) -> str:
        lines = [f"{count:>10,}  {name:<13}{outcome}" for (name, outcome), count in self.items()]
        return "\n".join([f"{'calls':>10}  {'operator':<13}outcome", *lines])


def report(*, reset: bool = False) -> Report:
    """What became of the calls since the start, or the last reset.

    >>> import gpucore, torch
    >>> with gpucore.torch.enable(always=True, device="cpu"):
    ...     _ = gpucore.torch.report(reset=True), torch.ones(9).topk(2), torch.ones(9, dtype=bool).sort()
    >>> print(gpucore.torch.report())
         calls  operator     outcome
             1  sort         the dtype is not served
             1  topk         taken
    """
    found = Report(sorted(((name, why), count) for name, each in _counts.items() for why, count in each.copy().items()))
    if reset:
        for each in _counts.values():
            each.clear()
    return found
