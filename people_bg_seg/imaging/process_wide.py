"""Settings that affect a whole process. Only our own executables and workers make them, never the library."""

import warnings

import cv2
from PIL import Image


def configure_process() -> None:
    # OpenCV's own pool would come on top of ours, and break the `threads` cap.
    cv2.setNumThreads(1)
    # Our own limit on an image's size is lower, and gives a better message.
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
