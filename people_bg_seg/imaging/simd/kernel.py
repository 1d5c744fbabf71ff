"""The decorators that every kernel uses."""

from collections.abc import Callable
from typing import Any

from numba import config, njit

from people_bg_seg.imaging.simd.cache import KernelCache


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on its first call, cache it on disk, and run it without the GIL."""
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    if not config.DISABLE_JIT:
        compiled._cache = KernelCache(function)  # what `cache=True` sets
    return compiled


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel. Keep it in the kernel's file or in this package, since the cache watches no others."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return njit(error_model="numpy", **options)(function)
