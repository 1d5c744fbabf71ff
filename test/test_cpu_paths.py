"""Every set of instructions that this CPU can run passes the kernels' tests, and gives the very same results."""

import hashlib
import os
import platform
import subprocess
import sys

import numpy as np
import pytest

from people_bg_seg import BowDetector, Segmenter, Settings
from people_bg_seg.imaging.simd.target import FEATURES, PATH

from support import PART_METHODS, ROOT, photograph, street

KERNEL_TESTS = sorted(ROOT.glob("test/**/test_*_kernels.py"))
TARGETS = {
    "avx2": {"NUMBA_CPU_NAME": "haswell", "NUMBA_CPU_FEATURES": "+avx2,+ssse3"},
    "portable": {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""},
    PATH + " with bounds checks": {"NUMBA_BOUNDSCHECK": "1"},
}


def digest():
    random, summary = np.random.default_rng(0), hashlib.sha256()
    images = [photograph(), street()[0]]
    images += [photograph()[: random.integers(32, 512), : random.integers(32, 512)] for _ in range(12)]
    for method, smallest in zip(PART_METHODS, (None, 24, 57, 100, 131, None), strict=True):
        segmenter = Segmenter(Settings(method=method, min_person_height_px=smallest, min_detection_score=0.05))
        for result in map(segmenter.process, images):
            summary.update(result.confidence.tobytes())
            summary.update(np.round([(*d.box, d.score) for d in result.detections], 4).tobytes())
    summary.update(np.round([BowDetector().best(image).box for image in images], 4).tobytes())
    return summary.hexdigest()


@pytest.mark.parametrize("target", TARGETS)
def test_path_is_right_and_gives_the_same_results(target, tmp_path):
    if target == "avx2" and (platform.machine() != "x86_64" or "+avx2" not in FEATURES):
        pytest.skip("this CPU has no AVX2")
    environment = os.environ | TARGETS[target] | {"NUMBA_CACHE_DIR": str(tmp_path)}

    def run(*arguments):
        done = subprocess.run([sys.executable, *arguments], env=environment, cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    assert run(__file__).split() == [target.split()[0], digest()]
    run("-m", "pytest", "-q", "-p", "no:cacheprovider", *KERNEL_TESTS)


if __name__ == "__main__":
    sys.stdout.write(f"{PATH} {digest()}")
