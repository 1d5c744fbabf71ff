"""Scenes with known answers, and other things that several test files need."""

import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from skimage import data

from people_bg_seg import Settings
from people_bg_seg.detectors.debp.model_file import load_model
from people_bg_seg.settings import Extension, Method

ROOT = Path(__file__).parents[1]


def shared(path):
    found = ROOT.parent / "shared" / "data" / path
    if not found.exists():
        pytest.skip(f"needs ../shared/data/{path}, which is not part of the repository")
    return found


PART_METHODS = [method for method in Method if not method.uses_net]


def pedestrian_settings(part_model=None, **values):
    """DEBP-P alone, at the threshold that its model stores for upright pedestrians."""
    threshold = load_model(part_model)[1].threshold(Method.DEBP_P, Extension.SILHOUETTE)
    return Settings(method="debp-p", part_model=part_model, threshold=threshold, **values)


def nothing_seen(image):
    """A network's output that there is nobody."""
    from people_bg_seg.detectors.output import DetectorOutput

    return DetectorOutput(np.zeros(image.shape[:2], np.uint8), lambda _: (np.zeros((0, 4)), np.zeros(0)))


def photograph():
    return cv2.cvtColor(data.astronaut(), cv2.COLOR_RGB2BGR)


def street(people=((320, 260, 280),), size=(640, 480), seed=0):
    """A wall and a floor, with a drawn figure for each (centre x, centre y, height). Returns the image and mask."""
    random = np.random.default_rng(seed)
    image = np.full((*size[::-1], 3), (190, 185, 175), np.uint8)
    image[size[1] * 2 // 3 :] = 120, 130, 135
    mask = np.zeros(size[::-1], np.uint8)
    limbs = [
        ((0, -0.27), (0, 0), 0.19),
        *[((side * 0.09, -0.3), (side * 0.135, 0.03), 0.055) for side in (-1, 1)],
        *[((side * 0.045, 0.02), (side * 0.08, 0.465), 0.07) for side in (-1, 1)],
        ((0, -0.445), (0, -0.42), 0.1),
    ]
    for x, y, height in people:
        for *ends, width in limbs:
            start, end = ((round(x + dx * height), round(y + dy * height)) for dx, dy in ends)
            cv2.line(mask, start, end, 255, round(width * height))
    image[mask > 0] = 70, 40, 30
    return (cv2.blur(image, (3, 3)) + random.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8), mask


def write_mask_dataset(folder, count, size=(320, 240)):
    random = np.random.default_rng(1)
    for number in range(count):
        person = random.uniform(0.2, 0.8) * size[0], size[1] / 2, random.uniform(0.5, 0.8) * size[1]
        for name, pixels in zip(("images", "masks"), street([person], size, number), strict=True):
            (folder / name).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(folder / name / f"{number}.png"), pixels)
    return folder


def write_video(path, frames):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 20, frames[0].shape[1::-1])
    for frame in frames:
        writer.write(frame)
    writer.release()
    return path


def message(pixels, encoding, padding=0, **changes):
    """The fields of a sensor_msgs Image."""
    rows = np.pad(np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1), ((0, 0), (0, padding)))
    fields = {"height": len(pixels), "width": pixels.shape[1], "step": rows.shape[1], "data": rows.tobytes()}
    return SimpleNamespace(**fields | {"encoding": encoding, "is_bigendian": pixels.dtype.byteorder == ">"} | changes)


def image_message(header, pixels):
    from people_bg_seg.messages import fields
    from people_bg_seg.ros.messages import build

    return build("sensor_msgs/msg/Image", fields.image({"frame_id": header.frame_id}, pixels))


def cli(*arguments, cwd=None):
    command = [sys.executable, "-m", "people_bg_seg", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd, timeout=240, check=False)
