"""What torch.compile reads in the place of the package's functions. It can't follow them, but the later stages can."""

import sys
from collections.abc import Callable
from typing import Any

import torch
from torch.fx.experimental.symbolic_shapes import guard_scalar

from .._group import Groups

_package: Any = sys.modules[__name__.partition(".")[0]]
_METHODS = [name for name, member in vars(Groups).items() if hasattr(member, "__wrapped__")]


def _concrete(x: Any) -> Any:
    """Shares are part of a plan."""
    if type(x) in (list, tuple):
        return type(x)(map(_concrete, x))
    return guard_scalar(x) if isinstance(x, torch.SymFloat) else x


@torch.compiler.disable  # type: ignore[untyped-decorator]
def _apart(is_member: bool, name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """A member's first argument is the groups, or what makes them."""
    owner, arguments = _package, _concrete(arguments)
    if is_member:
        owner, arguments = Groups(*arguments[0]) if isinstance(arguments[0], tuple) else arguments[0], arguments[1:]
    found = getattr(owner, name)
    return found(*arguments, **{key: _concrete(value) for key, value in options.items()}) if callable(found) else found


@torch.compiler.allow_in_graph  # type: ignore[untyped-decorator]
def _whole(is_member: bool, name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    return _apart(is_member, name, arguments, options)


def _leaves(x: Any) -> list[Any]:
    return [leaf for item in x for leaf in _leaves(item)] if isinstance(x, list | tuple) else [x]


def _can_trace(given: Any) -> bool:
    """torch.compile would make tensors of NumPy's arrays."""
    leaves = _leaves(given)
    is_plain = [
        isinstance(x, torch.Tensor | torch.dtype | torch.device | int | float | str) or x is None for x in leaves
    ]
    return all(is_plain) and any(isinstance(x, torch.Tensor) for x in leaves)


class CompiledGroups:
    """In the place of Groups. Each of its results groups the keys anew."""

    def __init__(self, keys: Any, size: int | None = None, device: Any = None) -> None:
        self._arguments = keys, size, device
        if size is None:
            self._arguments = keys, self._get("count").shape[0], device

    def _get(self, name: str, *arguments: Any, **options: Any) -> Any:
        arguments = (self._arguments, *arguments)
        return (_whole if _can_trace([arguments, list(options.values())]) else _apart)(True, name, arguments, options)

    def __len__(self) -> Any:
        return self._arguments[1]

    @property
    def keys(self) -> Any:
        return self._get("keys")

    @property
    def inverse(self) -> Any:
        return self._get("inverse")


def _method(name: str) -> Callable[..., Any]:
    return lambda self, *arguments, **options: self._get(name, *arguments, **options)


for _name in _METHODS:
    setattr(CompiledGroups, _name, _method(_name))


def in_graph(name: str, arguments: tuple[Any, ...], options: dict[str, Any]) -> Any:
    """Calls that can't be traced break the graph."""
    if name.startswith("Groups."):
        groups, name = arguments[0], name.removeprefix("Groups.")
        if "inverse" in groups._results and _can_trace(
            [groups._results["inverse"], arguments[1:], list(options.values())]
        ):
            return CompiledGroups(groups._results["inverse"], len(groups))._get(name, *arguments[1:], **options)
        return _apart(True, name, arguments, options)
    if not _can_trace([arguments, list(options.values())]):
        return _apart(False, name, arguments, options)
    return CompiledGroups(*arguments, **options) if name == "group_by" else _whole(False, name, arguments, options)
