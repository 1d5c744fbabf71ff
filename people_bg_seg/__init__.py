"""Tells a robot which pixels are safe background. This package imports no ROS."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from people_bg_seg.errors import InputError, ModelError, PeopleBgSegError

if TYPE_CHECKING:
    from people_bg_seg.detectors.bow.detector import BowDetector
    from people_bg_seg.geometry.camera import Fisheye
    from people_bg_seg.results import Detection, Result, Track
    from people_bg_seg.segmenter import Segmenter
    from people_bg_seg.settings import Settings

__all__ = [
    "BowDetector",
    "Detection",
    "Fisheye",
    "InputError",
    "ModelError",
    "PeopleBgSegError",
    "Result",
    "Segmenter",
    "Settings",
    "Track",
]

# Loaded on first use, so that `--help` does not wait for numba.
_MODULES = {
    "BowDetector": "detectors.bow.detector",
    "Detection": "results",
    "Fisheye": "geometry.camera",
    "Result": "results",
    "Segmenter": "segmenter",
    "Settings": "settings",
    "Track": "results",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
