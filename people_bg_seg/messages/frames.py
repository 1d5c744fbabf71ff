"""From a camera's messages to a frame with its result, whatever the messages hold."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from people_bg_seg.errors import InputError
from people_bg_seg.faults import Fault, Problem
from people_bg_seg.imaging.arrays import Doubles, Pixels
from people_bg_seg.messages.camera_info import lens_of, rectification_of
from people_bg_seg.messages.depth import Depth
from people_bg_seg.messages.encodings import ImageDecoder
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
    image: Pixels
    result: Result
    info: Any = None  # the camera's latest CameraInfo
    # The rest is set once its people have been located.
    depth: Depth | None = None  # aligned to the image, in the units that were sent
    cloud_problem: Problem | None = None  # why the cloud is withheld
    own_from_optical: Doubles | None = None  # for an image whose frame has body axes
    base_header: Fields | None = None
    fixed_header: Fields | None = None


class FrameReader:
    def __init__(self, topic: str, health: Health) -> None:
        self._topic, self._health = topic, health
        self._last_shape, self._decoder = (0, 0), ImageDecoder()

    def read(
        self, segmenter: Segmenter, message: Any, info: Any, received_at: float, *, remember: bool
    ) -> Frame | None:
        """None only for a malformed message of no believable size. `remember` links it to the frames before."""
        stamp = seconds_of(message.header)
        try:
            image = self._decoder.decode(message)
            self._last_shape = image.shape[0], image.shape[1]
            intrinsics = self._intrinsics_for_range(info, segmenter)
            result = segmenter.process(image, stamp if remember else None, None, intrinsics, received=received_at)
            if problem := result.unseen.problem:
                self._health.record(problem.titled("blind" if result.blind else "partly unknown"))
            self._health.saw(result)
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

    def _placeholder_shape(self, message: Any) -> tuple[int, int] | None:
        height, width = (message.height, message.width) if hasattr(message, "height") else self._last_shape
        plausible = max(height, width) <= _MAX_PLACEHOLDER_SIDES[0] and min(height, width) <= _MAX_PLACEHOLDER_SIDES[1]
        return (height, width) if height * width and (plausible or height * width <= len(message.data)) else None

    def _intrinsics_for_range(self, info: Any, segmenter: Segmenter) -> Doubles | None:
        if not segmenter.settings.max_range_m:
            return None
        if info is None:
            self._health.record(Problem(Fault.RANGE_IGNORED, "max_range_m has no effect until a camera_info arrives"))
            return None
        try:
            return lens_of(
                info, self._last_shape, rectification_of(self._topic, segmenter.settings.rectification)
            ).matrix
        except InputError as error:
            self._health.record_error(error, "max_range_m has no effect", Fault.BAD_CAMERA_INFO)
            return None
