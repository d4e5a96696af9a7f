"""Sixteen float32 numbers as one value in a kernel, so that it can keep its sums in vector registers.

numba vectorises simple loops by itself, but then passes every sum through memory. `Lanes` take
arithmetic, `min` and `max`, with each other and with numbers, and `abs`, `round`, `sqrt` and `copysign`.
LLVM splits them into whatever registers the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from pixlabel.core.grid import Array

Lanes = Any
intrinsic: Callable[..., Any] = extending.intrinsic  # kernels call it without the first argument
LANES = 16

_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)


def padded(values: Array, *axes: int) -> Array:
    """A contiguous copy with zeros up to whole lanes, along the last axis and these."""
    shape = list(values.shape)
    for axis in (*axes, -1):
        shape[axis] += -shape[axis] % LANES
    wide = np.zeros(shape, values.dtype)
    wide[tuple(map(slice, values.shape))] = values
    return wide


class _Type(types.Type):
    pass


_LANES = _Type("Lanes")


@register_model(_Type)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _Type) -> None:
        super().__init__(manager, kind, _FLOATS)


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """From `index` along the last axis, which must be contiguous and long enough. float32 or int8."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        found = builder.load(_address(context, builder, signature, arguments), align=1)
        return found if array.dtype == types.float32 else builder.sitofp(found, _FLOATS)

    return _LANES(array, index), code


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=1)

    return types.none(array, index, lanes), code


@intrinsic
def spread(_: Any, number: Any) -> Any:
    return _LANES(number), lambda context, builder, _, given: _as_lanes(context, builder, given[0], number)


@intrinsic
def power_of_two(_: Any, exponents: Any) -> Any:
    """Of whole numbers from -126 to 127."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        biased = builder.add(builder.fptosi(arguments[0], _INTEGERS), _INTEGERS([127] * LANES))
        return builder.bitcast(builder.shl(biased, _INTEGERS([23] * LANES)), _FLOATS)

    return _LANES(exponents), code


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, index_kinds = signature.args[:2]
    indices = zip(cgutils.unpack_tuple(builder, arguments[1]), index_kinds, strict=True)
    first = cgutils.get_item_pointer(
        context,
        builder,
        kind,
        context.make_array(kind)(context, builder, arguments[0]),
        [context.cast(builder, index, own, types.intp) for index, own in indices],
    )
    return builder.bitcast(first, ir.VectorType(context.get_data_type(kind.dtype), LANES).as_pointer())


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _define(function: Any, instruction: Callable[..., Any], count: int = 2) -> None:
    """Teach numba a function of one or two arguments for lanes."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return instruction(builder, *(_as_lanes(context, builder, *pair) for pair in pairs))

    one, two = (
        (lambda a: _LANES if a == _LANES else None),
        (lambda a, b: _LANES if _LANES in (a, b) else None),
    )
    type_callable(function)(lambda _: one if count == 1 else two)
    mixes = [(_Type,)] if count == 1 else [(_Type, _Type), (_Type, types.Number), (types.Number, _Type)]
    for kinds in mixes:
        lower_builtin(function, *kinds)(code)


def _of_llvm(name: str) -> Callable[..., Any]:
    def instruction(builder: Any, *values: Any) -> Any:
        kind = ir.FunctionType(_FLOATS, [_FLOATS] * len(values))
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
        return builder.call(function, values)

    return instruction


def _larger(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", first, second), first, second)


def _across(instruction: Callable[..., Any]) -> Any:
    """A function that combines all lanes into one number."""

    def code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (lanes,) = arguments
        for bit in reversed(range(LANES.bit_length() - 1)):
            partners = _INTEGERS([lane ^ 1 << bit for lane in range(LANES)])
            lanes = instruction(builder, lanes, builder.shuffle_vector(lanes, lanes, partners))
        return builder.extract_element(lanes, ir.IntType(32)(0))

    return intrinsic(lambda _, lanes: (types.float32(lanes), code))


total, largest = _across(ir.IRBuilder.fadd), _across(_larger)

for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), getattr(ir.IRBuilder, _instruction))
    _define(getattr(operator, f"i{_name}"), getattr(ir.IRBuilder, _instruction))
_define(max, _larger)
_define(min, lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
_define(math.copysign, _of_llvm("copysign"))
for _function, _name in {abs: "fabs", math.sqrt: "sqrt", round: "rint"}.items():
    _define(_function, _of_llvm(_name), 1)
