"""Labelled images, held in memory at the size that training uses."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from people_bg_seg.detectors.net.preprocessing import GREY
from people_bg_seg.errors import InputError
from people_bg_seg.imaging.arrays import Boxes, Pixels
from people_bg_seg.imaging.drawing import bgr_copy
from people_bg_seg.imaging.image_files import read_image
from people_bg_seg.io.datasets import Sample, read_dataset

_MAX_SIDE = 640
_SOFT_MASKS = "soft_masks"


@dataclass(frozen=True)
class Example:
    pixels: Pixels  # BGR, and as a fourth channel how surely each pixel is a person
    boxes: Boxes  # of the people who are labelled one by one


def load_examples(datasets: list[Path], held_out: Iterable[Sample] = ()) -> list[list[Example]]:
    skipped = {sample.path for sample in held_out}
    listed = [[sample for sample in read_dataset(path) if sample.path not in skipped] for path in datasets]
    # A mask's regions merge people who touch, so they stand for boxes only when there is nothing better.
    has_boxes = any(sample.annotations for samples in listed for sample in samples)
    loaded = []
    for path, samples in zip(datasets, listed, strict=True):
        soft_masks = (path if path.is_dir() else path.parent) / _SOFT_MASKS
        loaded.append([_load(s, soft_masks, with_boxes=s.annotations is not None or not has_boxes) for s in samples])
    if not any(example.pixels[..., 3].any() for examples in loaded for example in examples):
        raise InputError(f"{', '.join(map(str, datasets))}: no person pixels are labelled")
    return loaded


def _load(sample: Sample, soft_masks: Path, *, with_boxes: bool) -> Example:
    scene = sample.load()
    image = bgr_copy(scene.image)
    if soft_masks.is_dir():
        path = soft_masks / f"{sample.path.stem}.png"
        label = read_image(path)
        if label.shape != scene.image.shape[:2]:
            raise InputError(f"{path}: a soft mask must be grey, and of its image's size")
    else:
        # A crowd may be marked by its box alone, so neither label is safe there. It is painted out, like padding.
        label = scene.pixels_of([person for person in scene.people if not person.crowd]) * np.uint8(255)
        image[scene.pixels_of(scene.people) & (label == 0)] = GREY
    pixels = np.dstack([image, label])
    boxes = np.array([person.box for person in scene.people if with_boxes and not person.crowd], float).reshape(-1, 4)
    if (factor := _MAX_SIDE / max(label.shape)) < 1:
        size = [max(1, round(side * factor)) for side in label.shape[::-1]]
        return Example(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), boxes * factor)
    return Example(pixels, boxes)
