"""The byte dot product: the one hot operation that each instruction set needs its own code for."""

from typing import Any

from llvmlite import binding, ir
from numba.extending import intrinsic

from people_bg_seg.simd.target import LANES, PATH
from people_bg_seg.simd.vector import INT32, Typed, broadcast, call_llvm, shuffle

_BYTES = ir.VectorType(ir.IntType(8), 4 * LANES)
_SHORTS = ir.VectorType(ir.IntType(16), 2 * LANES)
_INTS = ir.VectorType(INT32, LANES)


def _vnni(builder: Any, total: Any, features: Any, weights: Any) -> Any:
    if binding.llvm_version_info[0] >= 22:  # LLVM 22 changed the operands from words to bytes
        features, weights = builder.bitcast(features, _BYTES), builder.bitcast(weights, _BYTES)
    return call_llvm(builder, "llvm.x86.avx512.vpdpbusd.512", _INTS, total, features, weights)


def _avx2(builder: Any, total: Any, features: Any, weights: Any) -> Any:
    features, weights = builder.bitcast(features, _BYTES), builder.bitcast(weights, _BYTES)
    pairs = call_llvm(builder, "llvm.x86.avx2.pmadd.ub.sw", _SHORTS, features, weights)
    return builder.add(total, call_llvm(builder, "llvm.x86.avx2.pmadd.wd", _INTS, pairs, _SHORTS([1] * 2 * LANES)))


def _portable(builder: Any, total: Any, features: Any, weights: Any) -> Any:
    features, weights = builder.bitcast(features, _SHORTS), builder.bitcast(weights, _SHORTS)
    eight = _SHORTS([8] * 2 * LANES)
    low_weights = builder.ashr(builder.shl(weights, eight), eight)
    low = builder.mul(builder.and_(features, _SHORTS([255] * 2 * LANES)), low_weights)
    high = builder.mul(builder.lshr(features, eight), builder.ashr(weights, eight))
    pairs = builder.sext(builder.add(low, high), ir.VectorType(INT32, 2 * LANES))
    even, odd = (shuffle(builder, pairs, pairs, range(first, 2 * LANES, 2)) for first in (0, 1))
    return builder.add(total, builder.add(even, odd))


@intrinsic
def add_dot4(_: Any, total: Any, features: Any, weights: Any) -> Typed:
    """Add to each int32 lane of `total` the dot product of its four feature bytes with four weight bytes.

    `weights` is one int32 of signed bytes. Features must not exceed 127, so that two products fit in 16 bits.
    """
    emit_register = {"avx512-vnni": _vnni, "avx2": _avx2, "portable": _portable}[PATH]

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        spread = broadcast(builder, arguments[2], LANES)
        sums = []
        for start in range(0, total.lanes, LANES):
            pieces = [shuffle(builder, whole, whole, range(start, start + LANES)) for whole in arguments[:2]]
            sums.append(emit_register(builder, pieces[0], pieces[1], spread))
        while len(sums) > 1:
            lanes = range(2 * sums[0].type.count)
            sums = [shuffle(builder, sums[i], sums[i + 1], lanes) for i in range(0, len(sums), 2)]
        return sums[0]

    return total(total, features, weights), emit
