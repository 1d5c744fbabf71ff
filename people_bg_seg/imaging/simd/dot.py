"""The byte dot product: the one hot operation that each instruction set needs its own code for.

Each 32-bit lane takes four feature bytes times four weight bytes. VNNI adds all four products to the lane. Other
CPUs add them in pairs to the lane's two 16-bit halves, which wrap, and `folded` later makes one number of them.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import binding, ir
from numba.extending import intrinsic

from people_bg_seg.imaging.simd.target import LANES, PATH
from people_bg_seg.imaging.simd.vector import INT32, Typed, broadcast, call_llvm, shuffle

SUMS_IN_HALVES = PATH != "avx512-vnni"
_BYTES = ir.VectorType(ir.IntType(8), 4 * LANES)
_SHORTS = ir.VectorType(ir.IntType(16), 2 * LANES)
_INTS = ir.VectorType(INT32, LANES)


def _vnni(builder: Any, sums: Any, features: Any, weights: Any) -> Any:
    if binding.llvm_version_info[0] >= 22:  # LLVM 22 changed the operands from words to bytes
        features, weights = builder.bitcast(features, _BYTES), builder.bitcast(weights, _BYTES)
    return call_llvm(builder, "llvm.x86.avx512.vpdpbusd.512", _INTS, sums, features, weights)


def _avx2(builder: Any, sums: Any, features: Any, weights: Any) -> Any:
    features, weights = builder.bitcast(features, _BYTES), builder.bitcast(weights, _BYTES)
    return _add_halves(builder, sums, call_llvm(builder, "llvm.x86.avx2.pmadd.ub.sw", _SHORTS, features, weights))


def _portable(builder: Any, sums: Any, features: Any, weights: Any) -> Any:
    features, weights = builder.bitcast(features, _SHORTS), builder.bitcast(weights, _SHORTS)
    eight = _SHORTS([8] * 2 * LANES)
    low_weights = builder.ashr(builder.shl(weights, eight), eight)
    low = builder.mul(builder.and_(features, _SHORTS([255] * 2 * LANES)), low_weights)
    high = builder.mul(builder.lshr(features, eight), builder.ashr(weights, eight))
    return _add_halves(builder, sums, builder.add(low, high))


def _add_halves(builder: Any, sums: Any, pairs: Any) -> Any:
    return builder.bitcast(builder.add(builder.bitcast(sums, _SHORTS), pairs), _INTS)


def _fold(builder: Any, sums: Any) -> Any:
    if PATH == "avx2":
        halves = builder.bitcast(sums, _SHORTS)
        return call_llvm(builder, "llvm.x86.avx2.pmadd.wd", _INTS, halves, _SHORTS([1] * 2 * LANES))
    sixteen = _INTS([16] * LANES)
    return builder.add(builder.ashr(builder.shl(sums, sixteen), sixteen), builder.ashr(sums, sixteen))


def _by_register(builder: Any, emit: Callable[..., Any], vectors: Any, *shared: Any) -> Any:
    results = [
        emit(builder, *(shuffle(builder, whole, whole, range(start, start + LANES)) for whole in vectors), *shared)
        for start in range(0, vectors[0].type.count, LANES)
    ]
    while len(results) > 1:
        lanes = range(2 * results[0].type.count)
        results = [shuffle(builder, results[i], results[i + 1], lanes) for i in range(0, len(results), 2)]
    return results[0]


@intrinsic
def add_dot4(_: Any, sums: Any, features: Any, weights: Any) -> Typed:
    """`weights` is one int32 of signed bytes. Features must not exceed 127, so that two products fit in 16 bits."""
    emit_register = {"avx512-vnni": _vnni, "avx2": _avx2, "portable": _portable}[PATH]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _by_register(builder, emit_register, arguments[:2], broadcast(builder, arguments[2], LANES))

    return sums(sums, features, weights), emit


@intrinsic
def folded(_: Any, sums: Any) -> Typed:
    """The sums of `add_dot4` as plain int32."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _by_register(builder, _fold, arguments) if SUMS_IN_HALVES else arguments[0]

    return sums(sums), emit
