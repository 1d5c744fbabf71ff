"""From a camera's messages to a frame with its result, whatever the messages hold."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.errors import InputError
from people_bg_seg.messages.depth import decode_depth, in_metres, intrinsics_of
from people_bg_seg.messages.encodings import decode_image_message
from people_bg_seg.messages.fields import Fields, header_of, seconds_of
from people_bg_seg.messages.health import Health, cause_of
from people_bg_seg.results import Result
from people_bg_seg.segmenter import Segmenter

_MAX_PLACEHOLDER_SIDES = (
    3840,
    2160,
)  # the sides of the largest mask that a message may ask for without bringing as many bytes


@dataclass(frozen=True)
class Frame:
    """A camera image with its result."""

    header: Fields
    stamp: float
    received_at: float  # monotonic, or in a bag the time of recording
    image: NDArray[np.uint8]
    result: Result
    info: Any = None  # the camera's latest CameraInfo
    depth: NDArray[Any] | None = None  # as it was sent


class FrameReader:
    def __init__(self, health: Health) -> None:
        self._health = health
        self.last_shape = 0, 0

    def read(self, segmenter: Segmenter, message: Any, info: Any, received_at: float) -> Frame | None:
        """None only for a malformed message of no believable size."""
        stamp = seconds_of(message.header)
        try:
            image = decode_image_message(message)
            self.last_shape = image.shape[0], image.shape[1]
            intrinsics = self._intrinsics_for_range(info) if segmenter.settings.max_range_m else None
            result = segmenter.process(image, stamp, None, intrinsics, received=received_at)
            if result.blind:
                self._health.faulted(f"blind: {result.blind}", "frames_blind")
        except Exception as error:  # the node survives any message
            self._health.faulted(f"unusable message: {cause_of(error)}", "frames_malformed")
            # Silence would leave consumers with the last mask, which may say "all clear".
            height, width = (message.height, message.width) if hasattr(message, "height") else self.last_shape
            cameras_size = (
                max(height, width) <= _MAX_PLACEHOLDER_SIDES[0] and min(height, width) <= _MAX_PLACEHOLDER_SIDES[1]
            )
            if not height * width or not (cameras_size or height * width <= len(message.data)):
                return None
            image = np.zeros((height, width), np.uint8)
            result = Result.unexamined(image.shape, segmenter.threshold, cause_of(error))
        return Frame(header_of(message), stamp, received_at, image, result, info)

    def with_depth(self, frame: Frame, message: Any, info: Any, *, points: bool) -> Frame | None:
        """None if the depth is unusable. Only `points` need the camera's info."""
        try:
            _check_aligned("depth", message, frame)
            sent = decode_depth(message)
            intrinsics = self._intrinsics_for_points(frame, info) if points else None
            result = frame.result.with_depth(in_metres(sent), intrinsics)
            if intrinsics is not None and result.depth_fault and not result.blind:
                self._health.faulted(f"no people cloud: {result.depth_fault}")
        except Exception as error:  # the node survives any message
            self._health.faulted(f"unusable depth: {cause_of(error)}")
            return None
        return dataclasses.replace(frame, result=result, depth=sent)

    def _intrinsics_for_range(self, info: Any) -> Any:
        try:
            if info is None:
                self._health.warned("max_range_m has no effect until a camera_info arrives")
                return None
            return intrinsics_of(info, self.last_shape)
        except InputError as error:
            self._health.faulted(f"max_range_m has no effect: {error}")
            return None

    def _intrinsics_for_points(self, frame: Frame, info: Any) -> Any:
        try:
            if info is None:
                raise InputError("no camera_info has come")
            _check_aligned("camera_info", info, frame)
            return intrinsics_of(info, frame.image.shape[:2])
        except InputError as error:
            self._health.faulted(f"no people cloud: {error}")
            return None


def _check_aligned(name: str, message: Any, frame: Frame) -> None:
    own, wanted = message.header.frame_id.lstrip("/"), frame.header["frame_id"].lstrip("/")
    if own and wanted and own != wanted:
        raise InputError(
            f"{name} is in the frame {own[:80]!r}, and not aligned to the colour frame {wanted[:80]!r}; "
            "use the colour camera's info, and its aligned or registered depth"
        )


def info_topic_beside(image_topic: str) -> str:
    return image_topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
