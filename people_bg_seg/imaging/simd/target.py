"""Which instructions the kernels are compiled for.

This follows numba's own target, which also keys its cache, so `NUMBA_CPU_NAME` and
`NUMBA_CPU_FEATURES` select a slower path.
"""

from numba import config
from numba.core.codegen import get_host_cpu_features

FEATURES = set((get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES).split(","))

# LANES is the number of 32-bit lanes in a register.
if {"+avx512vnni", "+avx512bw"} <= FEATURES:
    PATH, LANES = "avx512-vnni", 16
elif "+avx2" in FEATURES:
    PATH, LANES = "avx2", 8
else:
    PATH, LANES = "portable", 4

# Spare elements after a row or plane, so that its last vector stays inside the array.
SLACK = 128
