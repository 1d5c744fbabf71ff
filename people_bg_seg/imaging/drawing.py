"""Tints, labels and letterboxes."""

import cv2
import numpy as np

from people_bg_seg.imaging.arrays import Pixels


def bgr_copy(image: Pixels) -> Pixels:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image.copy()


def tint(picture: Pixels, where: Pixels, colour: tuple[int, int, int], opacity: float = 0.4) -> None:
    blend = np.column_stack([np.eye(3) * (1 - opacity), np.array(colour) * opacity])
    cv2.copyTo(cv2.transform(picture, blend), where, picture)


def write_label(picture: Pixels, text: str, x: int, y: int) -> None:
    """White on black, with its top-left corner at (x, y)."""
    scale = max(0.4, min(picture.shape[:2]) / 1100)
    (width, height), descent = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    cv2.rectangle(picture, (x, y), (x + width + 3, y + height + descent + 2), (0, 0, 0), -1)
    cv2.putText(picture, text, (x + 2, y + height + 2), cv2.FONT_HERSHEY_SIMPLEX, scale, (255,) * 3, 1, cv2.LINE_AA)


def letterbox(picture: Pixels, size: tuple[int, int]) -> Pixels:
    """Fit a picture into (width, height), with black bars."""
    if picture.shape[1::-1] == size:
        return picture
    zoom = min(size[0] / picture.shape[1], size[1] / picture.shape[0])
    width, height = (max(1, round(side * zoom)) for side in picture.shape[1::-1])
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    fitted = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    return cv2.copyMakeBorder(fitted, top, size[1] - height - top, left, size[0] - width - left, cv2.BORDER_CONSTANT)
