"""The operations as PyTorch's operators, in torch.ops.gpucore, with their fake kernels and their rules."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy
import torch

from .._calls import Call, adopt, call_for, directed
from .._derivatives import Run, has_derivative, products, reads_inputs
from .._forms import DTYPES, Array, DType, Form
from .._kinds import CPU, kind_at, surely, torch_dtype, torch_form, tracks_gradient
from .._native import Column
from .._traced import UNKNOWN, Plan, Traced

NAMES = (
    *("sort", "search", "top_k", "kth", "quantiles", "rolling_quantile", "ranks", "cast", "isin", "merge"),
    *("join", "join_asof", "join_overlaps", "unique", "group_reduce", "group_quantiles", "group_ranks", "group_top_k"),
)
# Exported programs hold these arguments, which are the fields of a Plan.
_SCHEMA = (
    "(Tensor[] inputs, bool[] descending, int[] types, SymInt[] lengths, SymInt[] settings, float[] shares,"
    " int key_count, int flags, str? device) -> Tensor[]"
)
_library = torch.library.Library("gpucore", "DEF")


class TracedTorch(Traced):
    name = "PyTorch"
    module = torch

    def __init__(self, device: torch.device) -> None:
        self.device = device
        super().__init__(CPU if device.type == "cpu" else device.index)

    def _native_dtype(self, dtype: DType) -> Any:
        return torch_dtype(dtype)

    def form_of(self, x: Array) -> Form:
        return torch_form(self, x)

    def constant(self, column: Column) -> Column:
        return self.column(torch.tensor(numpy.array(column.array), device=self.device))

    def arange(self, length: int) -> Array:
        return torch.arange(length, device=self.device)

    def converted(self, x: Any, dtype: Any) -> Array:
        return x.to(self.device, dtype) if torch.is_tensor(x) else torch.tensor(x, dtype=dtype, device=self.device)

    def added(self, length: int, places: Array, items: Array) -> Array:
        return items.new_zeros(length).index_add(0, places, items)

    def operate(self, plan: Plan, inputs: Sequence[Array]) -> Sequence[Array]:
        # torch.func can't meet an autograd.Function within an operator.
        if _derives(plan) and torch._C._are_functorch_transforms_active():
            return list(_derived(plan, *inputs))
        return _call(plan, inputs if _derives(plan) else [x.detach() if tracks_gradient(x) else x for x in inputs])


def traced_kind(x: torch.Tensor) -> Traced:
    if torch._C._is_tracing():
        raise RuntimeError("gpucore can't be traced by torch.jit; use torch.export")
    if x.device.type not in ("cpu", "cuda"):
        raise ValueError(f"gpucore runs on the CPU and on CUDA, not on {x.device}")
    return cast(Traced, kind_at(TracedTorch, x.device))


def _derives(plan: Plan) -> bool:
    """As in torch.unique, distinct items carry no gradient."""
    return has_derivative(plan) and plan.name != "unique"


def _call(plan: Plan, inputs: Sequence[Array]) -> list[Array]:
    operator = getattr(torch.ops.gpucore, plan.name).default
    fields = plan.descending, plan.types, plan.lengths, plan.settings, plan.shares
    return cast(list[Array], operator(list(inputs), *map(list, fields), plan.key_count, plan.flags, plan.device))


def _kernel(plan: Plan, inputs: list[Array]) -> list[Array]:
    columns = [directed(adopt(x), descending, "last") for x, descending in zip(inputs, plan.descending, strict=True)]
    call: Call = call_for(plan.device, columns[0])
    keys, own = tuple(columns[: plan.key_count]), tuple(columns[plan.key_count :])
    prepared, count = call.prepare(plan.name, keys, plan.flags) if keys else (None, 0)
    outputs = tuple(
        call.new(DTYPES[number], (count if length == UNKNOWN else length,)) if number else None
        for number, length in zip(plan.types, plan.lengths, strict=True)
    )
    call.run(plan.name, own, outputs, plan.settings, plan.shares, prepared)
    return [output.array for output in outputs if output]


def _fake(plan: Plan, inputs: list[Array]) -> list[Array]:
    count = functools.cache(lambda: torch.library.get_ctx().new_dynamic_size())
    return [
        inputs[0].new_empty((count() if surely(length == UNKNOWN) else length,), dtype=torch_dtype(DTYPES[number]))
        for number, length in zip(plan.types, plan.lengths, strict=True)
        if number
    ]


class _Derived(torch.autograd.Function):
    generate_vmap_rule = True

    @staticmethod
    def forward(plan: Plan, *inputs: Array) -> tuple[Array, ...]:
        with torch._C._AutoDispatchBelowAutograd():
            return tuple(_call(plan, inputs))

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: tuple[Array, ...]) -> None:
        plan, *arrays = inputs
        ctx.plan, ctx.kind, ctx.input_count = plan, traced_kind(arrays[0]), len(arrays)
        ctx.sides = [
            [(x.shape[0], x.dtype) if x.is_floating_point() else None for x in side] for side in (arrays, output)
        ]
        saved = [x if reads_inputs(plan) else None for x in arrays] + [
            None if x.is_floating_point() else x for x in output
        ]
        ctx.mark_non_differentiable(*(x for x in output if not x.is_floating_point()))
        ctx.save_for_backward(*saved)
        ctx.save_for_forward(*saved)

    @staticmethod
    def _run(ctx: Any) -> Run:
        saved = [None if x is None else x.detach() for x in ctx.saved_tensors]
        return Run(ctx.kind, ctx.plan, saved[: ctx.input_count], ctx.plan.spread(saved[ctx.input_count :]))

    @staticmethod
    def backward(ctx: Any, *gradients: Array) -> tuple[Array, ...]:
        inputs, outputs = ctx.sides
        vectors = ctx.plan.spread([x if side else None for x, side in zip(gradients, outputs, strict=True)])
        wanted = [side if needs else None for side, needs in zip(inputs, ctx.needs_input_grad[1:], strict=True)]
        found = products(_Derived._run(ctx), vectors, wanted, transposes=True)
        return None, *_or_zeros(ctx.kind, found, wanted)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Array) -> tuple[Array, ...]:
        inputs, outputs = ctx.sides
        vectors = [x if side else None for x, side in zip(tangents, inputs, strict=True)]
        found = products(_Derived._run(ctx), vectors, ctx.plan.spread(outputs))
        return _or_zeros(ctx.kind, ctx.plan.wanted(found), outputs)


_derived: Callable[..., tuple[Array, ...]] = _Derived.apply


def _or_zeros(kind: TracedTorch, found: Sequence[Array], wanted: Sequence[Any]) -> tuple[Array, ...]:
    return tuple(
        torch.zeros(side[0], dtype=side[1], device=kind.device) if x is None and side else x
        for x, side in zip(found, wanted, strict=True)
    )


def _with_gradient(plan: Plan, inputs: list[Array]) -> list[Array]:
    if _derives(plan) and any(map(tracks_gradient, inputs)):
        return list(_derived(plan, *inputs))
    return list(_Derived.forward(plan, *inputs))


def _batched(plan: Plan, inputs: list[Array], size: int, dimensions: list[int | None]) -> list[Array]:
    mapped = [dimension is not None for dimension in dimensions]
    inputs = [x if d is None else x.movedim(d, 0) for x, d in zip(inputs, dimensions, strict=True)]
    lengths = plan.wanted(plan.lengths)
    if whole := plan.batched(size, mapped, inputs[0].shape[-1]):
        joined = [x.expand(size, -1).reshape(-1) if i in whole[1] else x for i, x in enumerate(inputs)]
        return [x.reshape(size, length) for x, length in zip(_call(whole[0], joined), lengths, strict=True)]
    if size == 0:
        return [x.expand(0, -1) for x in _fake(plan, inputs)]
    members = ([x[i] if each else x for x, each in zip(inputs, mapped, strict=True)] for i in range(size))
    return [torch.stack(parts) for parts in zip(*(_call(plan, member) for member in members), strict=True)]


def uncompiled(kernel: Callable[..., Any]) -> Callable[..., Any]:
    """Between its graphs, torch.compile reads all the Python that runs. Unlike `disable`, this costs no time."""
    frames = torch._C._dynamo.eval_frame
    frames.set_code_exec_strategy(kernel.__code__, frames._FrameExecStrategy(*[frames._FrameAction.SKIP] * 2))
    return kernel


def _define(name: str) -> None:
    def on_plan(function: Callable[..., list[Array]], *more: Any) -> Callable[..., list[Array]]:
        def kernel(inputs: list[Array], *fields: Any) -> list[Array]:
            *lists, key_count, flags, device = fields
            return function(Plan(name, *map(tuple, lists), key_count, flags, device), inputs, *more)  # type: ignore[call-arg, arg-type]

        return uncompiled(kernel)

    def batch(info: Any, dimensions: Any, *arguments: Any) -> tuple[list[Array], list[int]]:
        outputs = on_plan(_batched, info.batch_size, dimensions[0])(*arguments)
        return outputs, [0] * len(outputs)

    tags = [torch.Tag.pt2_compliant_tag]
    _library.define(
        name + _SCHEMA, tags=tags + [torch.Tag.dynamic_output_shape] * (name in ("unique", "join", "join_overlaps"))
    )
    _library.impl(name, on_plan(_kernel), "CompositeExplicitAutograd")
    _library.impl(name, on_plan(_with_gradient), "Autograd")
    torch.library.register_fake(f"gpucore::{name}", on_plan(_fake), lib=_library)
    torch.library.register_vmap(f"gpucore::{name}", batch, lib=_library)


for _name in NAMES:
    _define(_name)
