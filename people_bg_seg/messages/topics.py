"""The result topics: each one's stage, type and content."""

import functools
import operator
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, Flag, auto

import cv2
import numpy as np

from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL
from people_bg_seg.imaging.overlay import draw_overlay
from people_bg_seg.messages import fields, spatial_fields
from people_bg_seg.messages.fields import Fields
from people_bg_seg.messages.frames import Frame

IMAGE, COMPRESSED, INFO = (f"sensor_msgs/msg/{name}" for name in ("Image", "CompressedImage", "CameraInfo"))
TF = "tf2_msgs/msg/TFMessage"
LABEL_INFO = "vision_msgs/msg/LabelInfo"
_BOXES = "vision_msgs/msg/Detection2DArray"
_CLOUD = "sensor_msgs/msg/PointCloud2"
_BYTE_OF_LEVEL = np.rint(255 * CONFIDENCE_OF_LEVEL).astype(np.uint8)


class Stage(Enum):
    """In the node each has a worker of its own, so that nothing slower holds the mask up."""

    MASK, BOW, DEPTH = "mask", "bag-of-words", "depth"


class Need(Flag):
    """What a topic of the last stage is made from, so that only a lack that matters to someone is reported."""

    NOTHING = 0
    DEPTH = auto()
    CLOUD = auto()  # depth and camera_info
    SCAN = auto()  # camera_info, and the transform to the base frame
    TRACKS = auto()  # camera_info, and the transform to the fixed frame
    MARKERS = auto()  # camera_info, and whichever of the others there is


@dataclass(frozen=True)
class Topic:
    stage: Stage
    kind: str
    build: Callable[[Frame], Fields | None]  # None when we could not tell: an empty message would say "nobody"
    need: Need = Need.NOTHING


# In the order of publishing, so what a robot steers by comes first.
TOPICS = {
    "background_mask": Topic(Stage.MASK, IMAGE, lambda f: fields.image(f.header, f.result.background)),
    "person_mask": Topic(Stage.MASK, IMAGE, lambda f: fields.image(f.header, f.result.person)),
    "labels": Topic(Stage.MASK, IMAGE, lambda f: fields.image(f.header, f.result.person & 1 | f.result.unknown)),
    "camera_info": Topic(Stage.MASK, INFO, lambda f: fields.camera_info(f.header, f.info)),
    "detections": Topic(
        Stage.MASK, _BOXES, lambda f: None if f.result.blind else fields.detections(f.header, f.result.detections)
    ),
    "confidence": Topic(Stage.MASK, IMAGE, lambda f: fields.image(f.header, cv2.LUT(f.result.levels, _BYTE_OF_LEVEL))),
    "bow_detections": Topic(
        Stage.BOW, _BOXES, lambda f: None if f.result.blind else fields.detections(f.header, f.result.bow_detections)
    ),
    "overlay": Topic(Stage.BOW, IMAGE, lambda f: fields.image(f.header, draw_overlay(f.image, f.result))),
    "people_scan": Topic(Stage.DEPTH, "sensor_msgs/msg/LaserScan", spatial_fields.people_scan, Need.SCAN),
    "nearest_person": Topic(Stage.DEPTH, "sensor_msgs/msg/Range", spatial_fields.nearest_person, Need.SCAN),
    "people_points": Topic(Stage.DEPTH, _CLOUD, spatial_fields.people_points, Need.CLOUD),
    "tracks": Topic(Stage.DEPTH, _CLOUD, spatial_fields.tracks, Need.TRACKS),
    "background_depth": Topic(
        Stage.DEPTH, IMAGE, lambda f: fields.background_depth(f.header, f.depth, f.result), Need.DEPTH
    ),
    "detections_3d": Topic(Stage.DEPTH, "vision_msgs/msg/Detection3DArray", spatial_fields.detections_3d, Need.CLOUD),
    "markers": Topic(Stage.DEPTH, "visualization_msgs/msg/MarkerArray", spatial_fields.markers, Need.MARKERS),
}


def needs_of(names: Iterable[str]) -> Need:
    return functools.reduce(operator.or_, (TOPICS[name].need for name in names), Need.NOTHING)


def names_in(*stages: Stage) -> set[str]:
    return {name for name, topic in TOPICS.items() if topic.stage in stages}


def messages_for(frame: Frame, names: Container[str]) -> Iterator[tuple[str, Fields]]:
    for name, topic in TOPICS.items():
        if name in names and (content := topic.build(frame)) is not None:
            yield name, content
