"""The decorators that every kernel uses."""

import contextlib
from collections.abc import Callable
from typing import Any

from numba import config, njit


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on its first call, cache it on disk, and run it without the GIL."""
    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    if not config.DISABLE_JIT:
        _enable_cache(compiled, function)
    return compiled


def _enable_cache(compiled: Any, function: Callable[..., Any]) -> None:
    try:
        from people_bg_seg.imaging.simd.cache import install_cache

        install_cache(compiled, function)
    except Exception:  # it builds on numba's internals, which any release may change in any way
        with contextlib.suppress(RuntimeError):  # no folder can be written
            compiled.enable_caching()


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel. Keep it in the kernel's file or in this package, since the cache watches no others."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return njit(error_model="numpy", **options)(function)
