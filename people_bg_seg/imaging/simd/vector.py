"""A fixed-width vector type for numba, lowered to LLVM's portable vector instructions.

numba widens all integer arithmetic to 64 bits, which defeats auto-vectorisation. These vectors keep their
element type, and take the usual operators with a vector or a scalar on the right. Every operation is exact
or correctly rounded, so results are the same on every CPU.

Loads and stores index a contiguous array as if it were flat. `NUMBA_BOUNDSCHECK=1` checks them.
"""

import operator
from collections.abc import Callable, Iterable
from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

INT32 = ir.IntType(32)
Typed = tuple[Any, Callable[..., Any]] | None


class Vector(types.Type):
    def __init__(self, dtype: types.Type, lanes: int) -> None:
        self.dtype, self.lanes = dtype, lanes
        self.is_float = isinstance(dtype, types.Float)
        self.signed = getattr(dtype, "signed", False)
        super().__init__(f"Vector({dtype}, {lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Vector) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), kind.lanes))


def shuffle(builder: Any, first: Any, second: Any, lanes: Iterable[int]) -> Any:
    """Emit a pick of `lanes` from two vectors laid end to end."""
    picks = list(lanes)
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(INT32, len(picks)), picks))


def broadcast(builder: Any, scalar: Any, lanes: int) -> Any:
    """Emit a vector with `scalar` in each lane."""
    one = builder.insert_element(ir.Constant(ir.VectorType(scalar.type, 1), None), scalar, INT32(0))
    return shuffle(builder, one, one, [0] * lanes)


def call_llvm(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Emit a call of the LLVM intrinsic `name`."""
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def _call_lanewise(builder: Any, name: str, kind: Vector, *arguments: Any) -> Any:
    suffix = f"v{kind.lanes}{'f' if kind.is_float else 'i'}{kind.dtype.bitwidth}"
    return call_llvm(builder, f"llvm.{name}.{suffix}", arguments[0].type, *arguments)


def _as_vector(context: Any, builder: Any, value: Any, given: types.Type, wanted: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    return broadcast(builder, context.cast(builder, value, given, wanted.dtype), wanted.lanes)


def _pointer(context: Any, builder: Any, signature: Any, arguments: Any, kind: Vector) -> Any:
    array = context.make_array(signature.args[0])(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], signature.args[1], types.intp)
    if config.BOUNDSCHECK:
        for end in (index, builder.add(index, index.type(kind.lanes - 1))):
            cgutils.do_boundscheck(context, builder, end, array.nitems)
    return builder.bitcast(builder.gep(array.data, [index]), context.get_value_type(kind).as_pointer())


@intrinsic(prefer_literal=True)
def load(_: Any, array: Any, index: Any, lanes: Any) -> Typed:
    """`array.flat[index : index + lanes]`."""
    if array.layout != "C" or not isinstance(lanes, types.IntegerLiteral):
        return None
    kind = Vector(array.dtype, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_pointer(context, builder, signature, arguments, kind), align=1)

    return kind(array, index, lanes), emit


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Typed:
    """Write `vector` from `array.flat[index]` on."""
    if array.layout != "C" or array.dtype != vector.dtype:
        return None

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _pointer(context, builder, signature, arguments, vector), align=1)
        return context.get_dummy_value()

    return types.none(array, index, vector), emit


@intrinsic(prefer_literal=True)
def full(_: Any, lanes: Any, value: Any, dtype: Any) -> Typed:
    """`value` in every lane."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    kind = Vector(dtype.instance_type, lanes.literal_value)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _as_vector(context, builder, arguments[1], signature.args[1], kind)

    return kind(lanes, value, dtype), emit


@intrinsic(prefer_literal=True)
def arange(_: Any, lanes: Any) -> Typed:
    """Each lane's index, as int32."""
    if not isinstance(lanes, types.IntegerLiteral):
        return None
    indices = ir.Constant(ir.VectorType(INT32, lanes.literal_value), list(range(lanes.literal_value)))
    return Vector(types.int32, lanes.literal_value)(lanes), lambda *_: indices


@intrinsic
def unzip(_: Any, vector: Any) -> Typed:
    """The even lanes and the odd lanes."""
    halves = types.UniTuple(Vector(vector.dtype, vector.lanes // 2), 2)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        picks = [shuffle(builder, arguments[0], arguments[0], range(first, vector.lanes, 2)) for first in (0, 1)]
        return context.make_tuple(builder, halves, picks)

    return halves(vector), emit


@intrinsic
def interleave(_: Any, even: Any, odd: Any) -> Typed:
    """The inverse of `unzip`."""
    picks = [lane + offset for lane in range(even.lanes) for offset in (0, even.lanes)]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return shuffle(builder, arguments[0], arguments[1], picks)

    return Vector(even.dtype, 2 * even.lanes)(even, even), emit


@intrinsic
def convert(_: Any, vector: Any, dtype: Any) -> Typed:
    """Change the element type. Floats go to and from int32, towards zero; narrowed integers wrap."""
    kind = Vector(dtype.instance_type, vector.lanes)
    if vector.is_float or kind.is_float:
        instruction = "fptosi" if vector.is_float else "sitofp"
    elif kind.dtype.bitwidth < vector.dtype.bitwidth:
        instruction = "trunc"
    else:
        instruction = "sext" if vector.signed else "zext"

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(arguments[0], context.get_value_type(kind))

    return kind(vector, dtype), emit


@intrinsic
def view(_: Any, vector: Any, dtype: Any) -> Typed:
    """The same bits as another element type."""
    kind = Vector(dtype.instance_type, vector.lanes * vector.dtype.bitwidth // dtype.instance_type.bitwidth)

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(arguments[0], context.get_value_type(kind))

    return kind(vector, dtype), emit


@intrinsic
def where(_: Any, condition: Any, chosen: Any, otherwise: Any) -> Typed:
    """As `numpy.where`; `otherwise` may be a scalar."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(*arguments[:2], _as_vector(context, builder, arguments[2], otherwise, chosen))

    return chosen(condition, chosen, otherwise), emit


def _unary(name: str) -> Any:
    def typer(_: Any, vector: Any) -> Typed:
        return vector(vector), lambda context, builder, _, arguments: _call_lanewise(builder, name, vector, *arguments)

    return intrinsic(typer)


sqrt = _unary("sqrt")
absolute = _unary("fabs")


def _define(function: Any, emit: Callable[[Any, Vector, Any, Any], Any], compares: bool = False) -> None:
    """Teach numba `function(vector, vector or scalar)`."""

    def typer(left: Any, right: Any) -> Vector | None:
        if isinstance(left, Vector) and (right == left or isinstance(right, types.Number)):
            return Vector(types.boolean, left.lanes) if compares else left
        return None

    def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind, other = signature.args
        return emit(builder, kind, arguments[0], _as_vector(context, builder, arguments[1], other, kind))

    type_callable(function)(lambda _: typer)
    lower_builtin(function, Vector, Vector)(lower)
    lower_builtin(function, Vector, types.Number)(lower)


def _arithmetic(integer: str, floating: str = "") -> Callable[..., Any]:
    return lambda builder, kind, a, b: getattr(builder, floating if kind.is_float else integer)(a, b)


def _comparison(symbol: str) -> Callable[..., Any]:
    def emit(builder: Any, kind: Vector, a: Any, b: Any) -> Any:
        method = "fcmp_ordered" if kind.is_float else "icmp_signed" if kind.signed else "icmp_unsigned"
        return getattr(builder, method)(symbol, a, b)

    return emit


def _extreme(symbol: str) -> Callable[..., Any]:
    return lambda builder, kind, a, b: builder.select(_comparison(symbol)(builder, kind, a, b), a, b)


def _saturating_subtract(builder: Any, kind: Vector, a: Any, b: Any) -> Any:
    return _call_lanewise(builder, "ssub.sat" if kind.signed else "usub.sat", kind, a, b)


def subtract_saturated(left: Any, right: Any) -> Any:
    """Integer `left - right`, held at the type's limits. For kernels only."""
    raise TypeError("subtract_saturated takes vectors, inside a numba kernel")


_define(subtract_saturated, _saturating_subtract)
_define(min, _extreme("<"))
_define(max, _extreme(">"))
for _functions, _emit in [
    ((operator.add, operator.iadd), _arithmetic("add", "fadd")),
    ((operator.sub,), _arithmetic("sub", "fsub")),
    ((operator.mul,), _arithmetic("mul", "fmul")),
    ((operator.truediv,), _arithmetic("", "fdiv")),
    ((operator.and_,), _arithmetic("and_")),
    ((operator.or_,), _arithmetic("or_")),
    ((operator.lshift,), _arithmetic("shl")),
    ((operator.rshift,), _arithmetic("lshr")),
]:
    for _function in _functions:
        _define(_function, _emit)
for _function, _symbol in [(operator.lt, "<"), (operator.gt, ">"), (operator.eq, "==")]:
    _define(_function, _comparison(_symbol), compares=True)
