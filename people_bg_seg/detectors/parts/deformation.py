"""The distance transform: each part's best placement for every root position."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.parts.filters import RESPONSE_LIMIT, SCORE_STEPS
from people_bg_seg.imaging.simd.kernel import kernel
from people_bg_seg.imaging.simd.target import LANES, SLACK
from people_bg_seg.imaging.simd.vector import convert, full, load, store, subtract_saturated, unzip

_SHORTS = 2 * LANES
_PAIR = 2 * _SHORTS
_NOWHERE = -32768


def deformation_costs(deformations: NDArray[Any], reach: int) -> NDArray[np.int16]:
    """Tabulate (parts, 4) coefficients (a_x, b_x, a_y, b_y) as (parts, 2, 2 * reach + 1) costs, x first.

    The last axis runs over placement - anchor, from -reach. The coefficients apply to anchor - placement.
    """
    delta = np.arange(reach, -reach - 1, -1)
    pairs = deformations.reshape(-1, 2, 2, 1)
    costs = (pairs[:, :, 0] * delta**2 + pairs[:, :, 1] * delta) * SCORE_STEPS
    return np.rint(costs.clip(-RESPONSE_LIMIT // 2, RESPONSE_LIMIT)).astype(np.int16)


def place_parts(
    responses: NDArray[np.int16],
    layout: tuple[int, int, int],
    anchors: NDArray[np.int64],
    costs: NDArray[np.int16],
    columns: int,
    scores: NDArray[np.float32],
) -> None:
    """Fill `scores` (parts, rows, stride) with each part's best response less its deformation cost.

    `responses` holds a flat map per part, with `layout` = (valid rows, valid columns, stride). The root at
    (y, x) anchors a part at (2y, 2x) + its anchor, given as (x, y). Only `columns` columns hold meaning, and
    `stride` is a multiple of `score_stride`'s step.
    """
    line = np.empty(layout[1] + costs.shape[2] + 2 * SLACK, np.int16)
    _place_parts(responses, layout, anchors, costs, columns, line, scores)


def score_stride(columns: int) -> int:
    """The row length that `place_parts` needs for `columns` root positions."""
    return -(-columns // _SHORTS) * _SHORTS


@kernel
def _place_parts(responses: Any, layout: Any, anchors: Any, costs: Any, columns: int, line: Any, scores: Any) -> None:
    valid_rows, valid_columns, stride = layout
    span = costs.shape[2]
    reach = span // 2
    nowhere = full(_SHORTS, _NOWHERE, np.int16)
    for x in range(0, len(line) - _SHORTS, _SHORTS):
        store(line, x, nowhere)
    for part in range(len(anchors)):
        for y in range(scores.shape[1]):
            top = 2 * y + anchors[part, 1] - reach
            for x in range(0, valid_columns, _SHORTS):
                best = nowhere
                for step in range(max(0, -top), min(span, valid_rows - top)):
                    response = load(responses, part * responses.shape[1] + (top + step) * stride + x, _SHORTS)
                    best = max(best, subtract_saturated(response, costs[part, 1, step]))
                store(line, reach + x, best)
            store(line, reach + valid_columns, nowhere)

            for x in range(0, columns, _SHORTS):
                best = nowhere
                for step in range(span):
                    response, _ = unzip(load(line, 2 * x + anchors[part, 0] + step, _PAIR))
                    best = max(best, subtract_saturated(response, costs[part, 0, step]))
                score = convert(convert(best, np.int32), np.float32) * (1 / SCORE_STEPS)
                store(scores, (part * scores.shape[1] + y) * scores.shape[2] + x, score)
