"""One frame through the part model and one of the paper's variants."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np

from people_bg_seg.detectors.debp.confidence import ConfidenceMapper
from people_bg_seg.detectors.debp.model import MaskModel
from people_bg_seg.detectors.parts.detector import PART_CELL_PX, Chain, PartDetector, PyramidLevel
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.detectors.parts.search import SearchRange
from people_bg_seg.detectors.parts.windows import detect
from people_bg_seg.errors import InputError
from people_bg_seg.imaging.arrays import Boxes, Floats, Levels, Pixels, Scores
from people_bg_seg.imaging.limits import MAX_SEARCH_PIXELS
from people_bg_seg.settings import Extension, Method

Totals = list[tuple[float, Floats]]
Map = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]


@dataclass(frozen=True)
class DebpOutput:
    """As `DetectorOutput`, with the confidence still on its grid, where fusing it is cheap."""

    grid: Levels
    enlarged: Callable[[Levels], Levels]  # from that grid to the image's pixels
    boxes: Callable[[float], tuple[Boxes, Scores]]


class DebpDetector:
    def __init__(self, method: Method, extension: Extension, parts: PartModel, mask: MaskModel, *, sparse: bool):
        """A `sparse` search takes under half the time. It blurs boxes and weak evidence, but not confident votes."""
        self._parts, self._mask, self._sparse = parts, mask, sparse
        self._detector = PartDetector(parts)
        self._mapper = ConfidenceMapper(method, extension, parts, mask)

    def check(self, search: SearchRange) -> None:
        """Raise InputError for a search that is too large."""
        zoom = 2 * PART_CELL_PX * self._parts.person_rows / search.min_person
        if search.height * search.width * zoom**2 > MAX_SEARCH_PIXELS:
            raise InputError(
                f"looking for people of {search.min_person:.0f} px in {search.width}x{search.height} is over the "
                f"limit of {MAX_SEARCH_PIXELS // 10**6} megapixels after scaling; raise min_person_height_px"
            )

    def run(self, image: Pixels, search: SearchRange, spread: Map = map, weakest: int = 0) -> DebpOutput | None:
        """None if no window fits the image. `spread` may run the pyramid's chains on threads.

        Levels below `weakest` may come out lower still, which saves time.
        """
        chains = self._detector.chains(image, search.min_person, search.max_person, sparse=self._sparse)
        grids, totals_by_chain = zip(*spread(partial(self._scan, search=search, weakest=weakest), chains), strict=True)
        totals = [level for chain in totals_by_chain for level in chain]
        if not totals:
            return None
        grid = self._mapper.cleaned(reduce(np.maximum, grids), search)
        return DebpOutput(grid, partial(self._mapper.enlarged, search=search), partial(self._boxes, totals))

    def _scan(self, chain: Chain, search: SearchRange, weakest: int) -> tuple[Pixels, Totals]:
        """The mask and the boxes share one set of part responses, and each level is dropped once used."""
        totals: Totals = []

        def levels() -> Iterator[PyramidLevel]:
            for level in self._detector.scan(chain):
                totals.append((level.cell_px, self._detector.totals(level)))
                yield level

        return self._mapper.gather(levels(), search, weakest), totals

    def _boxes(self, totals: Totals, min_score: float) -> tuple[Boxes, Scores]:
        slope, intercept = self._mask.whole_logistic.tolist()
        boxes, margins = detect(self._parts, totals, (math.log(min_score / (1 - min_score)) - intercept) / slope)
        return boxes, np.array([1 / (1 + math.exp(-slope * margin - intercept)) for margin in margins.tolist()])
