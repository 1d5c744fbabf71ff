"""A clip for the demo and the benchmark: a camera move over scikit-image's public-domain photographs of people."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage import data

from people_bg_seg.io.outputs import write_image

_SIZE = 640, 480


def sample_clip(frames: int) -> Iterator[NDArray[np.uint8]]:
    """VGA frames in BGR: half of the cameraman (Lav Varshney, CC0), then half of Eileen Collins (NASA)."""
    photographs = cv2.cvtColor(data.camera(), cv2.COLOR_GRAY2BGR), cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2BGR)
    for moment in np.linspace(0, 2, frames, endpoint=False):
        progress = moment % 1
        zoom = 1.4 + 0.1 * progress
        centre = np.array([300 + 40 * progress, 256 * zoom - 10])
        warp = np.column_stack([np.eye(2) * zoom, centre - 256 * zoom])
        yield cv2.warpAffine(photographs[int(moment)], warp, _SIZE)


def write_sample_clip(folder: Path, frames: int) -> Path:
    for number, frame in enumerate(sample_clip(frames)):
        write_image(folder / f"{number}.jpg", frame)
    return folder
