"""A byte shuffle with run-time indices, for which LLVM has no portable instruction."""

from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from people_bg_seg.imaging.simd.target import FEATURES
from people_bg_seg.imaging.simd.vector import INT32, Typed, call_llvm


@intrinsic
def pick(_: Any, vector: Any, indices: Any) -> Typed:
    """`vector[indices]`, for two vectors of 16 bytes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, places = arguments
        if "+ssse3" in FEATURES:
            return call_llvm(builder, "llvm.x86.ssse3.pshuf.b.128", values.type, values, places)
        if builder.module.triple.startswith(("aarch64", "arm64")):
            return call_llvm(builder, "llvm.aarch64.neon.tbl1.v16i8", values.type, values, places)
        picked = ir.Constant(values.type, None)
        for lane in map(INT32, range(vector.lanes)):
            value = builder.extract_element(values, builder.extract_element(places, lane))
            picked = builder.insert_element(picked, value, lane)
        return picked

    return vector(vector, indices), emit
