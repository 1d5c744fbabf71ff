"""What the worker does with each message."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sensor_msgs.msg import Image

from people_bg_seg.errors import InputError
from people_bg_seg.io.encodings import decode_compressed, decode_raw
from people_bg_seg.results import Result
from people_bg_seg.ros.health import Health
from people_bg_seg.ros.outputs import Outputs
from people_bg_seg.segmenter import Segmenter

_MAX_LOGGED_CAUSES = 100
_MAX_UNBACKED_PIXELS = 3840 * 2160  # the largest mask that a message may ask for without bringing as many bytes


class FrameHandler:
    def __init__(self, segmenter: Segmenter, outputs: Outputs, health: Health, log_error: Callable[[str], Any]) -> None:
        self.segmenter = segmenter
        self._outputs, self._health, self._log_error = outputs, health, log_error
        self._logged: set[str] = set()
        self._last_shape = 0, 0

    def __call__(self, frame: tuple[Any, float]) -> None:
        """Takes a message and its monotonic time of arrival."""
        message, received_at = frame
        try:
            image = decode_raw(message) if isinstance(message, Image) else decode_compressed(message)
            self._last_shape = image.shape[0], image.shape[1]
            result = self.segmenter.process(image)
            if result.blind:
                self._report(f"blind: {result.blind}", malformed=False)
            self._outputs.publish(message.header, image, result)
        except Exception as error:  # the node survives any message
            cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
            self._report(f"unusable message: {cause}", malformed=True)
            self._publish_unknown(message, cause)
        self._health.answered(received_at)

    def _publish_unknown(self, message: Any, cause: str) -> None:
        """Silence would leave consumers with the last mask, which may say "all clear"."""
        height, width = (message.height, message.width) if isinstance(message, Image) else self._last_shape
        if 0 < height * width <= max(_MAX_UNBACKED_PIXELS, len(message.data)):
            result = Result.unexamined((height, width), self.segmenter.threshold, cause)
            self._outputs.publish(message.header, np.zeros((height, width), np.uint8), result)

    def _report(self, cause: str, *, malformed: bool) -> None:
        self._health.faulted(cause, malformed=malformed)
        if cause not in self._logged and len(self._logged) < _MAX_LOGGED_CAUSES:
            self._logged.add(cause)
            self._log_error(cause)
