"""One frame through the network."""

from functools import partial

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.net.boxes import decode_boxes
from people_bg_seg.detectors.net.model_file import INPUT, OUTPUTS
from people_bg_seg.detectors.net.preprocessing import BOX_STRIDE, MASK_STRIDE, as_input, brightened
from people_bg_seg.detectors.output import DetectorOutput
from people_bg_seg.errors import InputError, ModelError
from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.imaging.levels import levels_of_logits
from people_bg_seg.imaging.limits import MAX_NET_PIXELS
from people_bg_seg.imaging.resizing import rescale, resized
from people_bg_seg.models.runtime import onnxruntime

_MAX_ASPECT = 3  # a longer frame's long side may exceed `input_px`, or its people would shrink to nothing
_MAX_ZOOM = 4
_COARSE_PASS_PX = 128  # the long side of a second, small look, in which a close-up has the size of an ordinary person
_COARSE_PASS_PENALTY = 2.5  # subtracted from its logits: its outlines are rough, so it counts only where it is sure


class Network:
    def __init__(self, session: onnxruntime.InferenceSession, input_px: int) -> None:
        self._session, self._input_px = session, input_px

    def run(self, image: Pixels) -> DetectorOutput:
        shape = image.shape[0], image.shape[1]
        zoom = min(self._input_px / min(max(shape), _MAX_ASPECT * min(shape)), _MAX_ZOOM)
        height, width = (round(side * zoom) for side in shape)
        if height * width > MAX_NET_PIXELS:
            raise InputError(
                f"{shape[1]}x{shape[0]} is too long and thin: the network would see over the limit of "
                f"{MAX_NET_PIXELS // 10**6} megapixels"
            )
        picture = brightened(resized(image, width, height))
        coarse_pass = _coarse_input(picture, self._input_px)
        (logits, boxes), (coarse_logits, coarse_boxes) = self._run(picture), self._run(coarse_pass)
        logits = np.maximum(logits, cv2.resize(coarse_logits, logits.shape[::-1]) - _COARSE_PASS_PENALTY)
        coarse_zoom = np.tile(np.divide(picture.shape[1::-1], coarse_pass.shape[1::-1]), 2)
        return DetectorOutput(
            rescale(levels_of_logits(logits), MASK_STRIDE / zoom, shape),
            partial(decode_boxes, boxes, coarse_boxes, coarse_zoom, BOX_STRIDE / zoom),
        )

    def _run(self, picture: Pixels) -> tuple[NDArray[np.float32], NDArray[np.float32]]:
        """The person logits and the box maps, without their padding."""
        height, width = picture.shape[:2]
        logits, boxes = self._session.run(OUTPUTS, {INPUT: as_input(picture)[None]})
        if np.isnan(logits).any():
            raise ModelError("the network's output is not a number")
        return (
            logits[0, 0, : -(-height // MASK_STRIDE), : -(-width // MASK_STRIDE)],
            boxes[0, :, : -(-height // BOX_STRIDE), : -(-width // BOX_STRIDE)],
        )


def _coarse_input(picture: Pixels, input_px: int) -> Pixels:
    """In whole cells, so that its map lines up with the picture's."""
    height, width = (MASK_STRIDE * -(-side * _COARSE_PASS_PX // (input_px * MASK_STRIDE)) for side in picture.shape[:2])
    return resized(picture, width, height)
