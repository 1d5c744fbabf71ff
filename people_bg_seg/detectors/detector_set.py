"""The detectors that a method uses, and the threads that they run on."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from people_bg_seg.detectors.debp.detector import DebpDetector
from people_bg_seg.detectors.debp.model import MaskModel
from people_bg_seg.detectors.debp.model_file import load_model
from people_bg_seg.detectors.fusion import fuse
from people_bg_seg.detectors.output import DetectorOutput
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.detectors.parts.search import SearchRange
from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.settings import Extension, Method, Settings


class DetectorSet:
    def __init__(self, settings: Settings, model: tuple[PartModel, MaskModel] | None = None) -> None:
        method = settings.method
        self._parts = self._net = self._pool = None
        self.pedestrian_threshold = None  # the part model's own, where it works alone
        if method.uses_parts:
            parts, mask = model or load_model(settings.part_model)
            variant = (Method.DEBP_P, Extension.SILHOUETTE) if method.uses_net else (method, settings.extension)
            self._parts = DebpDetector(*variant, parts, mask, sparse=method.uses_net)
            self._pool = ThreadPoolExecutor(settings.threads, "segmenter") if settings.threads > 1 else None
            self.pedestrian_threshold = None if method.uses_net else mask.threshold(*variant)
        if method.uses_net:
            # The paper's variants need not wait for ONNX Runtime to load.
            from people_bg_seg.detectors.net.model_file import open_session
            from people_bg_seg.detectors.net.network import Network

            # Beside the part model, the network is one task of the pool.
            session = open_session(settings.net_model, settings.provider_list, 1 if self._parts else settings.threads)
            self._net = Network(session, settings.net_input_px)

    def fits(self, search: SearchRange) -> bool:
        """Whether anyone of the sizes sought could be in the image. Raises InputError if the search is too large."""
        if self._parts:
            if search.min_person > search.max_person:
                return False
            self._parts.check(search)
        return True

    def run(self, image: Pixels, search: SearchRange) -> DetectorOutput | None:
        """None if the part model fits nowhere in the image."""
        if not self._parts:
            return self._net.run(image) if self._net else None
        net = None
        if self._net:
            net = self._pool.submit(self._net.run, image).result if self._pool else partial(self._net.run, image)
        parts = self._parts.run(image, search, self._pool.map if self._pool else map)
        return fuse(net(), parts) if net and parts else parts
