import os
import subprocess
import sys

import pytest

from support import ROOT

KERNEL = """
import sys
from numba.core import caching
from people_bg_seg.imaging.simd.kernel import kernel

if sys.argv[1] == "read-only":  # root can write anywhere, so permissions would not do
    def refuse(_):
        raise PermissionError
    caching._CacheLocator.ensure_cache_path = refuse

@kernel
def double(x):
    return 2 * x

print(double(2), len(double.stats.cache_hits))
"""


@pytest.mark.parametrize("cache_folder", [False, True])
def test_a_read_only_installation_compiles_and_uses_what_was_warmed_up(tmp_path, cache_folder):
    (tmp_path / "script.py").write_text(KERNEL)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache") * cache_folder}
    answers = [
        subprocess.check_output([sys.executable, tmp_path / "script.py", mode], env=environment, text=True)
        for mode in ("read-only", "writable", "read-only")
    ]
    assert answers == ["4 0\n", "4 0\n", "4 1\n"]


def test_warm_up_leaves_no_kernel_to_compile_and_nothing_in_the_home_folder(tmp_path):
    script = """
from numba.core import event
from people_bg_seg import Segmenter, Settings
from people_bg_seg.cli.warm_up import warm_up
from scenes import INTRINSICS, room

warm_up()
scene = room()
with event.install_recorder("numba:compile") as compiled:
    for method, words in ("debp-p+net", "regions"), ("ibp", "grid"), ("debp-p", "superpixels"):
        for image in scene.image, scene.image[..., 0]:
            result = Segmenter(Settings(method=method, bow_method=words)).process(image, 0, scene.depth, INTRINSICS)
            result.people_points, result.bow_detections, result.detections_3d
assert not compiled.buffer, compiled.buffer[0][1].data
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    environment |= {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=ROOT / "test", check=True)
    assert not [path for path in tmp_path.iterdir() if path.name != "numba"]


@pytest.mark.parametrize("change", ["del caching.CompileResultCacheImpl", "caching.FunctionCache = object"])
def test_a_numba_with_other_internals_uses_its_ordinary_cache(tmp_path, change):
    (tmp_path / "script.py").write_text(KERNEL.replace("from people", f"{change}\nfrom people"))
    answers = [subprocess.check_output([sys.executable, tmp_path / "script.py", ""], text=True) for _ in range(2)]
    assert answers == ["4 0\n", "4 1\n"]


def test_the_library_leaves_the_users_process_as_it_was():
    script = """
import os, warnings
import cv2, numba, PIL.Image

def state():
    return cv2.getNumThreads(), dict(os.environ), [rule for rule in warnings.filters if "PIL" in repr(rule)]

cv2.setNumThreads(3)
before = state()
from people_bg_seg import Segmenter
from support import photograph
Segmenter().process(photograph(), 0)
assert state() == before
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=ROOT / "test", check=True)
