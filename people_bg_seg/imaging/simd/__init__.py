"""Explicit SIMD vectors for numba kernels."""
