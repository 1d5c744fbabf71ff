"""The small network that finds what covers, dirt, glare, fog and defocus hide, and its ONNX file."""

from dataclasses import dataclass, fields
from enum import Enum
from pathlib import Path

import cv2
import numpy as np

from people_bg_seg.errors import ModelError
from people_bg_seg.imaging.arrays import Floats, Mask, Pixels
from people_bg_seg.models.files import PACKAGED_COVER, check_format, reading_model
from people_bg_seg.visibility.cover_features import FEATURE_SHAPE, cover_features, working_picture

FORMAT, VERSION = "people_bg_seg cover network", 1
INPUT, OUTPUTS = "features", ["hidden", "cause"]
MAP_SHAPE = 24, 32
_MAX_BYTES = 2**26
_LEVELS_PER_LOGIT = 16
_STRONG_EDGE, _EDGE_SHARE = 30, 0.02  # in grey levels, and of a sixteenth of the view
_FLAT = 12  # grey levels between neighbours; drops on the lens are rough everywhere
_OUTLINE_PX = 12  # of the working picture: a cover's own edge lies within this of the mask's
_NEIGHBOURS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Cause(Enum):
    """In the order of the network's outputs."""

    COVER = "the lens is covered or dirty"
    GLARE = "glare or over-exposure hides the view"
    FOG = "fog or haze hides the view"
    DEFOCUS = "the view is out of focus"


@dataclass(frozen=True)
class Thresholds:
    """A frame is obscured if `sure_share` of it reaches `sure_logit`. All that reaches `edge_logit` is then hidden."""

    sure_share: float
    sure_logit: float
    edge_logit: float

    def hidden(self, logits: Floats, shape: tuple[int, ...]) -> Mask | None:
        """At this (height, width), or None if the frame is not obscured."""
        if np.count_nonzero(logits >= self.sure_logit) < self.sure_share * logits.size:
            return None
        # Half a cell of margin, since an edge may lie anywhere in its cell.
        grown = (logits + cv2.dilate(logits, _NEIGHBOURS)) / 2
        levels = np.clip(128 + _LEVELS_PER_LOGIT * (grown - self.edge_logit), 0, 255).astype(np.uint8)
        return cv2.threshold(cv2.resize(levels, shape[1::-1]), 127, 255, cv2.THRESH_BINARY)[1]


class CoverNetwork:
    def __init__(self, path: Path | None = None) -> None:
        """By default the packaged one. Raises ModelError, naming the cause."""
        from people_bg_seg.models.runtime import onnxruntime  # importing the library need not wait for it

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        with reading_model(path or PACKAGED_COVER, "cover network", _MAX_BYTES) as file:
            self._session = onnxruntime.InferenceSession(file.read_bytes(), options, ["CPUExecutionProvider"])
            notes = self._session.get_modelmeta().custom_metadata_map
            check_format(notes.get("format"), notes.get("version"), FORMAT, VERSION, "train cover")
            values = [float(notes[field.name]) for field in fields(Thresholds)]
            outputs = self._session.run(OUTPUTS, {INPUT: np.zeros((1, *FEATURE_SHAPE), np.uint8)})
            shapes = [output.shape for output in outputs]
            if shapes != [(1, *MAP_SHAPE), (1, len(Cause))] or not np.isfinite(values).all():
                raise ValueError(f"its outputs have the shapes {shapes}, and its thresholds are {values}")
        self._thresholds = Thresholds(*values)

    def hidden(self, image: Pixels, ignored: Mask | None = None) -> tuple[Mask, Cause] | None:
        """The part of the frame that is hidden, and by what. The robot's own body, in `ignored`, is no cover."""
        picture = working_picture(image)
        (logits,), (causes,) = self._session.run(OUTPUTS, {INPUT: cover_features(picture)[None]})
        if np.isnan(logits).any():
            raise ModelError("the cover network's output is not a number")
        if ignored is not None:
            on_robot = cv2.dilate(cv2.resize(ignored, MAP_SHAPE[::-1]), _NEIGHBOURS) > 0
            if self._thresholds.hidden(np.where(on_robot, -np.inf, logits), MAP_SHAPE) is None:
                return None
        mask, cause = self._thresholds.hidden(logits, image.shape), list(Cause)[causes.argmax()]
        if mask is None or (cause in (Cause.COVER, Cause.FOG) and _is_sharp_throughout(picture, mask)):
            return None
        return mask, cause


def _is_sharp_throughout(picture: Pixels, hidden: Mask) -> bool:
    """Whether what seems hidden is flat surfaces with strong edges all over the view, which no fog or cover leaves."""
    steps = cv2.morphologyEx(cv2.cvtColor(picture, cv2.COLOR_BGR2GRAY), cv2.MORPH_GRADIENT, None)
    inside = cv2.erode(cv2.resize(hidden, steps.shape[::-1]), None, iterations=_OUTLINE_PX)
    shares = cv2.resize(np.float32((steps > _STRONG_EDGE) & (inside == 255)), (4, 4), interpolation=cv2.INTER_AREA)
    return np.count_nonzero(shares > _EDGE_SHARE) > shares.size / 2 and bool(np.median(steps) < _FLAT)
