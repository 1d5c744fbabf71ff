"""Settings that affect a whole process. Only our own executables and workers make them, never the library."""

import warnings

import cv2
from PIL import Image
from threadpoolctl import threadpool_limits


def configure_process() -> None:
    # OpenCV's and BLAS's own pools would come on top of ours, and break the `threads` cap.
    cv2.setNumThreads(1)
    threadpool_limits(1, "blas")
    # Our own limit on an image's size is lower, and gives a better message.
    warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
