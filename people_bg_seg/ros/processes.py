"""A private ROS graph of child processes, which stays on this machine."""

import ctypes
import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

_GRACE_S = 15


def keep_dds_on_loopback() -> None:
    """For this process and its children. Call it before ROS starts."""
    for name in ("ROS_DISCOVERY_SERVER", "ROS_STATIC_PEERS", "ROS_LOCALHOST_ONLY"):
        os.environ.pop(name, None)
    profile = str(Path(__file__).with_name("loopback.xml"))
    os.environ.update(
        RMW_IMPLEMENTATION="rmw_fastrtps_cpp",
        ROS_AUTOMATIC_DISCOVERY_RANGE="SYSTEM_DEFAULT",  # any other value adds transports to the profile's
        FASTDDS_DEFAULT_PROFILES_FILE=profile,
    )
    try:
        ctypes.CDLL("libfastdds.so")
    except OSError:  # Fast DDS 2 reads only the older name, which version 3 warns of
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = profile


@contextmanager
def child(module: str, *arguments: str, **options: Any) -> Iterator["subprocess.Popen[Any]"]:
    """Run a Python module, and end it with the block: by Ctrl-C, or failing that by force."""
    process = subprocess.Popen([sys.executable, "-m", module, *arguments], **options)
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(_GRACE_S)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
