"""Every test of what the camera cannot see, as one stage."""

import cv2

from people_bg_seg.faults import BlindFrame, Fault, Problem
from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.results import Unseen
from people_bg_seg.settings import Settings
from people_bg_seg.visibility.blind import why_blind
from people_bg_seg.visibility.cover_network import CoverNetwork
from people_bg_seg.visibility.frozen import FrozenCheck
from people_bg_seg.visibility.ignore_mask import IgnoreMask


class VisibilityCheck:
    def __init__(self, settings: Settings) -> None:
        self._detect_frozen = settings.detect_frozen
        self._ignore_mask = IgnoreMask(settings.ignore_mask) if settings.ignore_mask else None
        self._cover_network = CoverNetwork(settings.cover_model) if settings.detect_obscured else None
        self.forget()

    def forget(self) -> None:
        self._frozen = FrozenCheck()

    def continue_from(self, other: "VisibilityCheck") -> None:
        self._frozen = other._frozen

    def unseen(self, image: Pixels, seconds: float | None) -> Unseen:
        """Raises BlindFrame if nothing can be seen. Only frames with a time can be frozen."""
        ignored = self._ignore_mask.fitted(image.shape) if self._ignore_mask else None
        frozen = self._detect_frozen and seconds is not None and self._frozen.is_frozen(image, seconds)
        if cause := why_blind(image):
            raise BlindFrame(Fault.BLIND, cause)
        if frozen:
            raise BlindFrame(Fault.FROZEN_IMAGE, "the camera is frozen: it has sent no new picture for a second")
        if not self._cover_network or not (hidden := self._cover_network.hidden(image, ignored)):
            return Unseen(ignored=ignored)
        obscured, hidden_by = hidden
        if cv2.countNonZero(obscured) == obscured.size:
            raise BlindFrame(Fault.BLIND, hidden_by.value)
        if ignored is not None:
            obscured = cv2.subtract(obscured, ignored)
        return Unseen(ignored=ignored, obscured=obscured, problem=Problem(Fault.OBSCURED, hidden_by.value))
