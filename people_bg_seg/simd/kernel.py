"""The decorators that every kernel uses."""

from collections.abc import Callable
from typing import Any

from numba import njit


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile `function` on its first call, cache it on disk, and run it without the GIL."""
    return njit(cache=True, nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)


def inlined(function: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel. Keep it in the kernel's file, since numba's cache does not watch other files."""
    options = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, "forceinline": True}
    return njit(error_model="numpy", **options)(function)
