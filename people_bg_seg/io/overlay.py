"""Pictures of a result, for people to look at."""

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.results import Result

Picture = NDArray[np.uint8]
PERSON_BGR, BOX_BGR, BOW_BGR, UNKNOWN_BGR = (255, 0, 200), (255, 255, 0), (0, 220, 255), (0, 0, 255)


def draw_overlay(image: Picture, result: Result) -> Picture:
    """Background stays as it is. Possible people are violet, boxes cyan or (bag of words) yellow, and unknown red."""
    picture = bgr_copy(image)
    tint(picture, cv2.subtract(result.person, result.unknown), PERSON_BGR)
    if cv2.countNonZero(result.unknown):
        tint(picture, result.unknown, UNKNOWN_BGR)
    for detections, colour in (result.bow_detections, BOW_BGR), (result.detections, BOX_BGR):
        for detection in detections:
            x0, y0, x1, y1 = map(round, detection.box)
            cv2.rectangle(picture, (x0, y0), (x1 - 1, y1 - 1), colour, max(1, min(picture.shape[:2]) // 240))
    for detection in result.detections:
        name = f"#{detection.track_id} " if detection.track_id else ""
        write_label(picture, f"{name}{detection.score:.2f}", round(detection.box[0]), round(detection.box[1]))
    if result.blind:
        write_label(picture, f"unknown: {result.blind}", 0, 0)
    return picture


def bgr_copy(image: Picture) -> Picture:
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR) if image.ndim == 2 else image.copy()


def tint(picture: Picture, where: Picture, colour: tuple[int, int, int], opacity: float = 0.4) -> None:
    blend = np.column_stack([np.eye(3) * (1 - opacity), np.array(colour) * opacity])
    cv2.copyTo(cv2.transform(picture, blend), where, picture)


def write_label(picture: Picture, text: str, x: int, y: int) -> None:
    """White on black, with its top-left corner at (x, y)."""
    scale = max(0.4, min(picture.shape[:2]) / 1100)
    (width, height), descent = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
    cv2.rectangle(picture, (x, y), (x + width + 3, y + height + descent + 2), (0, 0, 0), -1)
    cv2.putText(picture, text, (x + 2, y + height + 2), cv2.FONT_HERSHEY_SIMPLEX, scale, (255,) * 3, 1, cv2.LINE_AA)


def letterbox(picture: Picture, size: tuple[int, int]) -> Picture:
    """Fit a picture into (width, height), with black bars."""
    if picture.shape[1::-1] == size:
        return picture
    zoom = min(size[0] / picture.shape[1], size[1] / picture.shape[0])
    width, height = (max(1, round(side * zoom)) for side in picture.shape[1::-1])
    left, top = (size[0] - width) // 2, (size[1] - height) // 2
    fitted = cv2.resize(picture, (width, height), interpolation=cv2.INTER_AREA)
    return cv2.copyMakeBorder(fitted, top, size[1] - height - top, left, size[0] - width - left, cv2.BORDER_CONSTANT)
