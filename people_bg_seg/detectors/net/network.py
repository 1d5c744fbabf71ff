"""One frame through the network."""

from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from people_bg_seg.detectors.net.boxes import decode_boxes
from people_bg_seg.detectors.net.constants import NetworkConstants
from people_bg_seg.detectors.net.model_file import NetworkModel
from people_bg_seg.detectors.net.preprocessing import BOX_STRIDE, MASK_STRIDE, as_input, brightened, network_input
from people_bg_seg.detectors.net.providers import NetworkSession
from people_bg_seg.detectors.output import DetectorOutput
from people_bg_seg.errors import InputError, ModelError
from people_bg_seg.imaging.arrays import Floats, Pixels
from people_bg_seg.imaging.levels import levels_of_logits
from people_bg_seg.imaging.limits import MAX_NET_PIXELS
from people_bg_seg.imaging.resizing import rescale, resized
from people_bg_seg.settings import Provider

_MAX_ASPECT = 3  # a longer frame's long side may exceed `input_px`, or its people would shrink to nothing
_MAX_ZOOM = 4


@dataclass(frozen=True)
class PassMaps:
    """What one pass gives, without the padding."""

    logits: Floats
    boxes: Floats
    size: tuple[int, int]  # the picture's width and height


@dataclass(frozen=True)
class NetworkMaps:
    """The network's raw answer for a frame, before the fitted constants apply."""

    main: PassMaps
    coarse: PassMaps | None
    zoom: float  # from the frame to the main pass's picture
    shape: tuple[int, int]  # the frame's

    def output(self, constants: NetworkConstants) -> DetectorOutput:
        main, logits, coarse_boxes, coarse_zoom = self.main, self.main.logits, self.main.boxes[:, :0], np.ones(4)
        if self.coarse and constants.coarse_pass_px:
            coarse_logits = cv2.resize(self.coarse.logits, logits.shape[::-1])
            logits = np.maximum(logits, coarse_logits - constants.coarse_pass_penalty)
            coarse_boxes, coarse_zoom = self.coarse.boxes, np.divide(main.size * 2, self.coarse.size * 2)
        return DetectorOutput(
            rescale(levels_of_logits(logits), MASK_STRIDE / self.zoom, self.shape),
            partial(decode_boxes, main.boxes, coarse_boxes, coarse_zoom, BOX_STRIDE / self.zoom, constants),
        )


class Network:
    def __init__(self, model: NetworkModel, input_px: int, providers: list[Provider], threads: int) -> None:
        self._model, self._input_px = model, input_px
        self._main = self._coarse = NetworkSession(model, providers, threads)
        if model.constants.coarse_pass_px and providers != [Provider.CPU]:
            self._coarse = NetworkSession(model, providers, threads)

    def run(self, image: Pixels) -> DetectorOutput:
        return self.maps(image).output(self._model.constants)

    def maps(self, image: Pixels) -> NetworkMaps:
        shape = image.shape[0], image.shape[1]
        zoom = min(self._input_px / min(max(shape), _MAX_ASPECT * min(shape)), _MAX_ZOOM)
        width, height = size = round(shape[1] * zoom), round(shape[0] * zoom)
        if height * width > MAX_NET_PIXELS:
            raise InputError(
                f"{shape[1]}x{shape[0]} is too long and thin: the network would see over the limit of "
                f"{MAX_NET_PIXELS // 10**6} megapixels"
            )
        coarse_size = self._coarse_side(width), self._coarse_side(height)
        if self._model.version == 1:  # OpenCV's rounding, on which its users' tables were made
            picture = brightened(resized(image, *size))
            main, coarse = as_input(picture), as_input(resized(picture, *coarse_size))
        else:
            main, coarse = network_input(image, *size), None
            if all(coarse_size):
                coarse = network_input(main[:height, :width], *coarse_size, brighten=False)
        coarse_maps = None if coarse is None else _run(self._coarse, coarse, coarse_size)
        return NetworkMaps(_run(self._main, main, size), coarse_maps, zoom, shape)

    def _coarse_side(self, side: int) -> int:
        """In whole cells, so that the two passes' maps line up."""
        return MASK_STRIDE * -(-side * self._model.constants.coarse_pass_px // (self._input_px * MASK_STRIDE))


def _run(session: NetworkSession, picture: Pixels, size: tuple[int, int]) -> PassMaps:
    (logits, boxes), (width, height) = session.run(picture), size
    if np.isnan(logits).any():
        raise ModelError("the network's output is not a number")
    return PassMaps(
        logits[: -(-height // MASK_STRIDE), : -(-width // MASK_STRIDE)],
        boxes[:, : -(-height // BOX_STRIDE), : -(-width // BOX_STRIDE)],
        size,
    )
