"""A person who flickers out stays masked for a few frames."""

import threading

import cv2
import numpy as np

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.imaging.levels import first_level_reaching
from people_bg_seg.imaging.resizing import resized
from people_bg_seg.tracking.motion import Flow, Motion, camera_speed

MAX_GAP_S = 0.6
_FADE = 32  # levels that a remembered confidence loses, or the noise of several frames would widen every outline
# A moving camera makes doubtful pixels waver, so a pixel then keeps its last level within a band above its own.
_BAND_AT_SPEED = (0.15, 0.4), (0, 32)  # from `camera_speed`, whose noise is below the first, to levels


class MaskMemory:
    def __init__(self, frames: int, threshold: float) -> None:
        self._frames = frames
        # Under a high threshold, the full fade would take even the surest person out of the mask.
        self._fade = min(_FADE, (255 - first_level_reaching(threshold)) // 2)
        self._lock = threading.Lock()
        self._motion: Motion | None = None
        self._past: list[Pixels] = []  # each recent frame's own levels, moved to the latest frame
        self._shown: Pixels = np.zeros(0, np.uint8)  # the last answer, where it was
        self._shape, self._stamp = (0, 0), 0.0

    def continue_from(self, other: "MaskMemory") -> None:
        with other._lock:
            self._motion, self._past, self._shown = other._motion, other._past[: self._frames], other._shown
            self._lock, self._shape, self._stamp = other._lock, other._shape, other._stamp

    def advance(self, image: Pixels, stamp: float, levels: Pixels) -> tuple[Pixels, Flow | None]:
        """The levels raised to what is remembered, and the motion since the frame before, unless all starts afresh."""
        with self._lock:
            goes_on = levels.shape == self._shape and 0 <= stamp - self._stamp <= MAX_GAP_S
            if not (self._motion and goes_on):
                self._motion, self._past = Motion(levels.shape), []
            motion, self._shape, self._stamp = self._motion, (len(levels), levels.shape[1]), stamp
            flow, now = motion.advance(resized(image, *motion.size)), resized(levels, *motion.size)
            past = [motion.carried(plane, flow) for plane in self._past]
            self._past = [now, *past][: self._frames]
            if not past:
                self._shown = now
                return levels, flow if goes_on else None
            band = float(np.interp(camera_speed(flow), *_BAND_AT_SPEED))
            held = cv2.max(cv2.subtract(np.max(past, axis=0), self._fade), cv2.min(self._shown, cv2.add(now, band)))
            self._shown = cv2.max(held, now)
        # Adding the difference leaves a still scene's mask as sharp as it was.
        missing = cv2.subtract(held, now)
        return cv2.add(levels, cv2.resize(missing, levels.shape[::-1])), flow
