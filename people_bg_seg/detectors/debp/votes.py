"""Each group's probability at each window of a level, as confidence levels."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.debp.variants import PartGroups
from people_bg_seg.detectors.parts.detector import PyramidLevel, score_planes
from people_bg_seg.imaging.levels import LEVELS_PER_DOUBLING
from people_bg_seg.imaging.simd.kernel import inlined, kernel
from people_bg_seg.imaging.simd.target import LANES
from people_bg_seg.imaging.simd.vector import arange, convert, full, load, store, view, where


class GroupScorer:
    """The groups as tables for the kernel. Groups of one layer share a plane, where the highest vote stands."""

    def __init__(self, groups: PartGroups, layers: NDArray[np.intp]) -> None:
        components, count, members = groups.members.shape
        planes = np.where(groups.members, score_planes(components, members - 1)[:, None], -1)
        self._tables = (
            np.ascontiguousarray(-np.sort(-planes)),  # each list of planes ends at the first -1
            np.ascontiguousarray(groups.logistics * -math.log2(math.e), np.float32),
            layers.reshape(components, count).astype(np.int64),
            1 / (count - 1) if groups.dependent else 0.0,
        )
        self._count = count

    def cast(self, level: PyramidLevel, votes: NDArray[np.uint8], origin: int, stride: int) -> None:
        """Raise `votes` (layers, flat plane) to the level's votes, with the first window at `origin`."""
        scratch = np.empty(self._count * LANES, np.float32)
        _cast(level.scores, level.columns, *self._tables, scratch, votes, origin, stride)


# These two use basic arithmetic alone, so that every CPU gives the same bits. Both are good to about 0.5%.
@inlined
def _exp2(x: Any) -> Any:
    shifted = min(max(x, -30), 30) + 127
    whole = convert(shifted, np.int32)
    rest = shifted - convert(whole, np.float32)
    return view(whole << 23, np.float32) * ((rest * 0.3435 + 0.6565) * rest + 1)


@inlined
def _log2(x: Any) -> Any:
    bits = view(x, np.int32)
    rest = view((bits & 0x7FFFFF) | 0x3F800000, np.float32) - 1
    return convert((bits >> 23) - 127, np.float32) + (rest * -0.3466 + 1.3466) * rest


@kernel
def _cast(
    scores: Any,
    columns: int,
    planes: Any,
    logistics: Any,
    layers: Any,
    share: float,
    scratch: Any,
    votes: Any,
    origin: int,
    stride: int,
) -> None:
    _, rows, score_stride = scores.shape
    for y in range(rows):
        for x in range(0, columns, LANES):
            inside = arange(LANES) + x < columns
            for component in range(planes.shape[0]):
                total = full(LANES, 0, np.float32)
                for group in range(planes.shape[1]):
                    score = full(LANES, 0, np.float32)
                    for member in range(planes.shape[2]):
                        plane = planes[component, group, member]
                        if plane < 0:
                            break
                        score += load(scores, (plane * rows + y) * score_stride + x, LANES)
                    odds_against = _exp2(score * logistics[component, group, 0] + logistics[component, group, 1])
                    probability = full(LANES, 1, np.float32) / (odds_against + 1)
                    store(scratch, group * LANES, probability)
                    total += probability
                for group in range(planes.shape[1]):
                    probability = load(scratch, group * LANES, LANES)
                    probability = max(probability, (total - probability) * share)
                    level = where(inside, max(_log2(probability) * LEVELS_PER_DOUBLING + 255.5, 0), 0)
                    at = layers[component, group] * votes.shape[1] + origin + y * stride + x
                    store(votes, at, max(load(votes, at, LANES), convert(convert(level, np.int32), np.uint8)))
