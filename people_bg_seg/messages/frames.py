"""From a camera's messages to a frame with its result, whatever the messages hold."""

import dataclasses
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.errors import InputError
from people_bg_seg.faults import Fault, Problem
from people_bg_seg.messages.depth import decode_depth, in_metres, intrinsics_of
from people_bg_seg.messages.encodings import decode_image_message
from people_bg_seg.messages.fields import Fields, header_of, seconds_of
from people_bg_seg.messages.health import Health
from people_bg_seg.results import Result
from people_bg_seg.segmenter import Segmenter

# The sides of the largest all-unknown mask that a malformed message may ask for without bringing as many bytes.
_MAX_PLACEHOLDER_SIDES = 3840, 2160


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
        self._last_shape = 0, 0

    def read(self, segmenter: Segmenter, message: Any, info: Any, received_at: float) -> Frame | None:
        """None only for a malformed message of no believable size."""
        stamp = seconds_of(message.header)
        try:
            image = decode_image_message(message)
            self._last_shape = image.shape[0], image.shape[1]
            intrinsics = self._intrinsics_for_range(info) if segmenter.settings.max_range_m else None
            result = segmenter.process(image, stamp, None, intrinsics, received=received_at)
            if problem := result.unseen.problem:
                self._health.record(problem.titled("blind" if result.blind else "partly unknown"))
            if result.blind:
                self._health.count("frames_blind")
        except Exception as error:  # the node survives any message
            problem = self._health.record_error(error, "unusable message", Fault.MALFORMED_IMAGE)
            if problem.fault is not Fault.INTERNAL_ERROR:
                self._health.count("frames_malformed")
            # Silence would leave consumers with the last mask, which may say "all clear".
            if not (shape := self._placeholder_shape(message)):
                return None
            image, result = np.zeros(shape, np.uint8), Result.unexamined(shape, segmenter.threshold, problem)
        return Frame(header_of(message), stamp, received_at, image, result, info)

    def with_depth(self, segmenter: Segmenter, frame: Frame, message: Any, info: Any, *, points: bool) -> Frame | None:
        """None if the depth is unusable. Only `points` need the camera's info."""
        try:
            _check_aligned("depth", message, frame, Fault.DEPTH_NOT_ALIGNED)
            sent = decode_depth(message)
            intrinsics = self._intrinsics_for_points(frame, info) if points else None
            result = segmenter.locate(frame.result, in_metres(sent), intrinsics)
            if intrinsics is not None and not result.blind and (problem := result.depth_problem):
                self._health.record(problem.titled("no people cloud"))
        except Exception as error:  # the node survives any message
            self._health.record_error(error, "unusable depth", Fault.MALFORMED_DEPTH)
            return None
        return dataclasses.replace(frame, result=result, depth=sent)

    def _placeholder_shape(self, message: Any) -> tuple[int, int] | None:
        height, width = (message.height, message.width) if hasattr(message, "height") else self._last_shape
        plausible = max(height, width) <= _MAX_PLACEHOLDER_SIDES[0] and min(height, width) <= _MAX_PLACEHOLDER_SIDES[1]
        return (height, width) if height * width and (plausible or height * width <= len(message.data)) else None

    def _intrinsics_for_range(self, info: Any) -> Any:
        try:
            if info is None:
                self._health.record(
                    Problem(Fault.RANGE_IGNORED, "max_range_m has no effect until a camera_info arrives")
                )
                return None
            return intrinsics_of(info, self._last_shape)
        except InputError as error:
            self._health.record_error(error, "max_range_m has no effect", Fault.BAD_CAMERA_INFO)
            return None

    def _intrinsics_for_points(self, frame: Frame, info: Any) -> Any:
        try:
            if info is None:
                raise InputError("no camera_info has come", Fault.NO_CAMERA_INFO)
            _check_aligned("camera_info", info, frame, Fault.BAD_CAMERA_INFO)
            return intrinsics_of(info, frame.image.shape[:2])
        except InputError as error:
            self._health.record_error(error, "no people cloud", Fault.BAD_CAMERA_INFO)
            return None


def _check_aligned(name: str, message: Any, frame: Frame, fault: Fault) -> None:
    own, wanted = message.header.frame_id.lstrip("/"), frame.header["frame_id"].lstrip("/")
    if own and wanted and own != wanted:
        raise InputError(
            f"{name} is in the frame {own[:80]!r}, and not aligned to the colour frame {wanted[:80]!r}; "
            "use the colour camera's info, and its aligned or registered depth",
            fault,
        )


def info_topic_beside(image_topic: str) -> str:
    return image_topic.removesuffix("/compressed").rpartition("/")[0] + "/camera_info"
