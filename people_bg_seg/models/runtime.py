"""ONNX Runtime, loaded without its telemetry, which stores an identifier in the home folder and reports on it."""

import os

_SWITCH = "ORT_DISABLE_TELEMETRY"

# It reads the variable as it loads, so the user's environment can be left as it was.
_was_set = _SWITCH in os.environ
os.environ.setdefault(_SWITCH, "1")
try:
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that loaded it before us
finally:
    if not _was_set:
        del os.environ[_SWITCH]

__all__ = ["onnxruntime"]
