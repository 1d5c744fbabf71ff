"""A person who flickers out stays masked for a few frames, and keeps their identity."""

import threading

import cv2
import numpy as np

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.imaging.resizing import resized
from people_bg_seg.results import Detection
from people_bg_seg.tracking.motion import Motion, camera_speed
from people_bg_seg.tracking.tracks import Tracker

MAX_GAP_S = 0.6
_FADE = 32  # levels that a remembered confidence loses, or the noise of several frames would widen every outline
# A moving camera makes doubtful pixels waver, so a pixel then keeps its last level within a band above its own.
_BAND_AT_SPEED = (0.15, 0.4), (0, 32)  # from `camera_speed`, whose noise is below the first, to levels


class MaskMemory:
    def __init__(self, frames: int) -> None:
        self._frames = frames
        self._lock = threading.Lock()
        self._tracker = Tracker()
        self._motion: Motion | None = None
        self._past: list[Pixels] = []  # each recent frame's own levels, moved to the latest frame
        self._shown: Pixels = np.zeros(0, np.uint8)  # the last answer, where it was
        self._shape, self._stamp = (0, 0), 0.0

    def advance(
        self, image: Pixels, stamp: float, levels: Pixels, detections: list[Detection]
    ) -> tuple[Pixels, list[Detection]]:
        """The levels raised to what is remembered, and the detections with their track ids."""
        with self._lock:
            if not self._motion or levels.shape != self._shape or not 0 <= stamp - self._stamp <= MAX_GAP_S:
                self._motion, self._past = Motion(levels.shape), []
                self._tracker.forget()
            motion, self._shape, self._stamp = self._motion, (len(levels), levels.shape[1]), stamp
            flow, now = motion.advance(resized(image, *motion.size)), resized(levels, *motion.size)
            past = [motion.carried(plane, flow) for plane in self._past]
            self._past = [now, *past][: self._frames]
            tracked = self._tracker.identify(detections, levels.shape, flow, stamp)
            if not past:
                self._shown = now
                return levels, tracked
            band = float(np.interp(camera_speed(flow), *_BAND_AT_SPEED))
            held = cv2.max(cv2.subtract(np.max(past, axis=0), _FADE), cv2.min(self._shown, cv2.add(now, band)))
            self._shown = cv2.max(held, now)
        # Adding the difference leaves a still scene's mask as sharp as it was.
        missing = cv2.subtract(held, now)
        return cv2.add(levels, cv2.resize(missing, levels.shape[::-1])), tracked
