"""Training images at the detector's working size."""

from dataclasses import dataclass

import numpy as np

from people_bg_seg.detectors.bow.picture import working_image
from people_bg_seg.errors import naming
from people_bg_seg.imaging.arrays import Boxes, Pixels
from people_bg_seg.imaging.boxes import areas
from people_bg_seg.io.datasets import Sample

FOLDS = 3


@dataclass(frozen=True)
class Photo:
    image: Pixels
    boxes: Boxes

    @classmethod
    def of(cls, sample: Sample) -> "Photo":
        image = sample.image()
        with naming(sample.path):
            working = working_image(image)
        size = np.tile(working.shape[1::-1], 2)
        boxes = (np.reshape(sample.boxes(), (-1, 4)) * size / np.tile(image.shape[1::-1], 2)).clip(0, size)
        return cls(working, boxes[areas(boxes) > 0])
