"""Pictures of a result, for people to look at."""

import cv2

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.imaging.drawing import bgr_copy, tint, write_label
from people_bg_seg.results import Result

PERSON_BGR, BOX_BGR, BOW_BGR, UNKNOWN_BGR = (255, 0, 200), (255, 255, 0), (0, 220, 255), (0, 0, 255)


def draw_overlay(image: Pixels, result: Result) -> Pixels:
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
