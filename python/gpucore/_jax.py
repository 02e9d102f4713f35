"""The operations as calls of XLA's foreign function interface, with their rules for vmap and grad."""

import functools
import sys
from collections.abc import Callable, Sequence
from typing import Any, cast

import numpy

from . import _native
from ._derivatives import Run, has_derivative, products
from ._forms import DTYPES, Array, DType, Form, Shape, type_of
from ._kinds import jax_dtype
from ._native import Column
from ._traced import UNKNOWN, Placeholder, Plan, Traced

_TARGET = "gpucore"
_SETTINGS = 4


@functools.cache
def _jax() -> Any:
    jax = sys.modules["jax"]
    jax.ffi.register_ffi_target(_TARGET, _native.xla_handler(False), platform="cpu")
    jax.ffi.register_ffi_target(_TARGET, _native.xla_handler(True), platform="CUDA")
    return jax


class TracedJax(Traced):
    name = "JAX"

    def __init__(self, ordinal: int, index_dtype: DType) -> None:
        self.jax, self._widest = _jax(), index_dtype
        self.module = self.jax.numpy
        self._compiled = self.jax.jit(super().shaped, static_argnums=(0, 2))
        super().__init__(ordinal)

    def _index_dtype(self) -> DType:
        return self._widest

    def _native_dtype(self, dtype: DType) -> Any:
        return jax_dtype(dtype)

    def _is_wide(self, dtype: DType) -> bool:
        return dtype.itemsize > self._widest.itemsize

    def constant(self, column: Column) -> Column:
        array, form = numpy.asarray(column.array), column.form
        if not self._is_wide(form.dtype):
            return self.column(self.module.asarray(array))
        wide = Form(self, form.dtype, form.dtype, form.type, form.width)
        return cast(Column, Placeholder(wide, column.shape, array.ravel().view("uint32"), is_wide=True))

    def arange(self, length: int) -> Array:
        return self.module.arange(length, dtype=self._widest)

    def converted(self, x: Any, dtype: Any) -> Array:
        return self.module.asarray(x, dtype)

    def added(self, length: int, places: Array, items: Array) -> Array:
        return self.module.zeros(length, items.dtype).at[places].add(items)

    def shaped(self, plan: Plan, inputs: Sequence[Array], shapes: tuple[Shape, ...]) -> Sequence[Array]:
        if UNKNOWN in plan.lengths:
            raise TypeError("when JAX traces a call, a result whose length depends on the data needs size=")
        return list(self._compiled(plan, inputs, shapes))

    def _call(self, plan: Plan, *inputs: Array) -> list[Array]:
        """python/native/xla.c reads the attributes."""
        numbers = [plan.key_count, plan.flags, *plan.settings, *[0] * (_SETTINGS - len(plan.settings))]
        for i, x in enumerate(inputs):
            numbers += [sum(plan.wide_types[i : i + 1]) or type_of(x.dtype), plan.descending[i]]
        outputs = [
            self.jax.ShapeDtypeStruct((2 * length,), "uint32")
            if self._is_wide(DTYPES[number])
            else self.jax.ShapeDtypeStruct((length,), jax_dtype(DTYPES[number]))
            for number, length in zip(plan.types, plan.lengths, strict=True)
            if number
        ]
        attributes = {"numbers": numpy.array([*numbers, *plan.types], "int64"), "shares": numpy.array(plan.shares, "d")}
        return list(self.jax.ffi.ffi_call(_TARGET, outputs)(*inputs, name=plan.name, **attributes))

    def _batching(self, plan: Plan) -> Callable[..., list[Array]]:
        function: Any = self.jax.custom_batching.custom_vmap(functools.partial(self._call, plan))

        def batch(size: int, mapped: Sequence[bool], *inputs: Array) -> tuple[list[Array], list[bool]]:
            if (whole := plan.batched(size, mapped, inputs[0].shape[-1])) and size:
                joined = [
                    self.module.broadcast_to(x, (size, x.shape[-1])).reshape(-1) if i in whole[1] else x
                    for i, x in enumerate(inputs)
                ]
                outputs = [x.reshape(size, len(x) // size) for x in self._batching(whole[0])(*joined)]
            else:
                outputs = self.jax.lax.map(
                    lambda members: function(
                        *(x if one is None else one for x, one in zip(inputs, members, strict=True))
                    ),
                    [x if each else None for x, each in zip(inputs, mapped, strict=True)],
                )
            return outputs, [True] * len(outputs)

        function.def_vmap(batch)
        return cast(Callable[..., list[Array]], function)

    def operate(self, plan: Plan, inputs: Sequence[Array]) -> Sequence[Array]:
        jax = self.jax
        if not has_derivative(plan):
            return self._batching(plan)(*map(jax.lax.stop_gradient, inputs))
        function = jax.custom_jvp(self._batching(plan))

        def is_float(x: Array) -> bool:
            return bool(self.module.issubdtype(x.dtype, self.module.floating))

        def derive(inputs: Sequence[Array], tangents: Sequence[Array]) -> tuple[list[Array], list[Array]]:
            if any(plan.wide_types[plan.key_count :][:1]):
                raise TypeError("a derivative of 64-bit values needs jax_enable_x64")
            outputs = function(*inputs)
            run = Run(self, plan, list(map(jax.lax.stop_gradient, inputs)), plan.spread(outputs))
            vectors = [tangent if is_float(x) else None for x, tangent in zip(inputs, tangents, strict=True)]
            found = products(run, vectors, plan.spread([(len(x), x.dtype) if is_float(x) else None for x in outputs]))
            zeros = (self.module.zeros_like(x) if is_float(x) else numpy.zeros(x.shape, jax.float0) for x in outputs)
            wanted = plan.wanted(found)
            return outputs, [zero if tangent is None else tangent for tangent, zero in zip(wanted, zeros, strict=True)]

        function.defjvp(derive)
        return list(function(*inputs))
