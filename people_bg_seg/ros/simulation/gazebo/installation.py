"""Gazebo from conda-forge, in the user's cache, where every clone and every Python finds it."""

import fcntl
import os
import shutil
import subprocess
from pathlib import Path

from people_bg_seg.errors import SetupError

_PACKAGES = {
    # Gazebo's bindings get a Python of their own, so that the user's version and libraries do not matter.
    "ionic": ["python=3.11", "gz-sim9", "gz-sim9-python", "gz-transport14-python", "gz-msgs11-python"],
    "classic": ["--no-deps", "gazebo=11.15.1"],  # only for its animated man and its textures
}
_MESA = Path("/usr/share/glvnd/egl_vendor.d/50_mesa.json")


def folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "people_bg_seg" / "gazebo-9"


def media() -> Path:
    return folder() / "classic/share/gazebo-11/media"


def python() -> Path:
    return folder() / "ionic/bin/python"


def is_installed() -> bool:
    return (folder() / "installed").exists()


def obstacle() -> str | None:
    """Why Gazebo cannot run on this machine, and the remedy."""
    if not is_installed():
        return "Gazebo is not installed; run `make sim`, or `people-bg-seg install-gazebo`"
    if not _MESA.exists():
        return "Gazebo renders with Mesa; on Debian or Ubuntu, run: sudo apt install libegl-mesa0 libgl1-mesa-dri"
    return None


def install() -> None:
    if not (micromamba := os.environ.get("MAMBA_EXE") or shutil.which("micromamba")):
        raise SetupError(
            "installing Gazebo needs micromamba on the PATH. It is one file, which needs no root: see "
            "https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
        )
    folder().mkdir(parents=True, exist_ok=True)
    with (folder() / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # another clone may be installing too
        if is_installed():
            return
        for name, packages in _PACKAGES.items():
            shutil.rmtree(folder() / name, ignore_errors=True)  # what an interrupted attempt left
            options = "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"
            command = [micromamba, "create", *options, "--prefix", str(folder() / name), *packages]
            ended = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False)
            if ended.returncode:
                raise SetupError(f"micromamba could not install Gazebo: {' '.join(ended.stdout.split())[-500:]}")
        (folder() / "installed").touch()


def environment(home: Path) -> dict[str, str]:
    """For a Gazebo that renders on the CPU, stays on loopback, hears no other Gazebo, and writes only below `home`."""
    return {
        "HOME": str(home),
        "PATH": os.defpath,
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": home.name,
        "LIBGL_ALWAYS_SOFTWARE": "1",
        "MESA_SHADER_CACHE_DIR": str(folder() / "shaders"),
        "__EGL_VENDOR_LIBRARY_FILENAMES": str(_MESA),
        "OGRE2_RESOURCE_PATH": str(folder() / "ionic/lib/OGRE-Next"),
    }
