"""Filter responses in 8-bit arithmetic, and the projection of HOG onto fewer channels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.parts.features import FEATURE_STEPS, Features
from people_bg_seg.imaging.simd.kernel import inlined, kernel
from people_bg_seg.imaging.simd.products import TILE, packed, tile_products
from people_bg_seg.imaging.simd.target import SLACK
from people_bg_seg.imaging.simd.vector import convert, store

SCORE_STEPS = 1024  # responses are int16 in these steps per unit of score
RESPONSE_LIMIT = 16000
ZERO_POINT = 64  # the byte that stands for 0 in a projected channel


class FilterBank:
    """Filters of one size, quantised to int8, each with its own scale."""

    def __init__(self, filters: NDArray[Any], zero_point: int) -> None:
        """`filters` is (count, height, width, channels), in output steps per feature byte."""
        self.count, self.height, self.width, channels = filters.shape
        padded = np.pad(filters.astype(np.float64), ((0, -self.count % 4), (0, 0), (0, 0), (0, 0)))
        scales = np.maximum(np.abs(padded).max(axis=(1, 2, 3)), 1e-12) / 127
        weights = np.rint(padded / scales[:, None, None, None]).astype(np.int8, order="C")
        self._weights = packed(weights.reshape(len(weights), -1), zero_point)
        self._scales = scales.astype(np.float32)
        self._taps = np.indices((self.height, self.width, channels // 4)).reshape(3, -1).T.copy()

    def respond(self, features: Features, first_row: int, rows: int, padding_rows: int = 0) -> NDArray[np.int16]:
        """Correlate with `rows` rows of windows. Row f of the result is filter f's flat (rows, columns) map.

        A window is indexed by its top-left cell. The last `width - 1` columns hold no meaning. The first
        and last `padding_rows` rows of windows lie wholly in the padding, so they all have one response.
        """
        length = rows * features.columns - self.width + 1
        responses = np.empty((len(self._scales), length + SLACK), np.int16)
        skipped = max(padding_rows - 1, 0) * features.columns
        _respond(self._operands(features), first_row * features.columns, skipped, length - skipped, responses)
        if skipped:
            responses[:, :skipped] = responses[:, length - skipped :] = responses[:, skipped, None].copy()
        return responses

    def _operands(self, features: Features) -> tuple[Any, ...]:
        offsets = self._taps @ np.array([features.columns, 1, features.quads.shape[1]])
        return features.quads, offsets, self._weights, self._scales


class Projection(FilterBank):
    """A change of basis for each cell: a bank of 1x1 filters whose responses are bytes again."""

    def __init__(self, basis: NDArray[Any], steps: NDArray[Any]) -> None:
        """`basis` is (channels, 32), and `steps` is the value of one step of each output byte."""
        super().__init__((basis / steps[:, None] / FEATURE_STEPS)[:, None, None, :], zero_point=0)

    def apply(self, features: Features) -> Features:
        quads = np.empty((self.count // 4, features.quads.shape[1]), np.int32)
        _project(self._operands(features), features.rows * features.columns, quads)
        return Features(quads, features.rows, features.columns)


@inlined
def _tile(operands: Any, block: int, start: int) -> Any:
    """The scaled responses of four filters at `TILE` neighbouring windows."""
    quads, taps, weights, scales = operands
    (a, b, c, d), f = tile_products(quads, start, taps, weights, block), 4 * block
    return (
        convert(a, np.float32) * scales[f],
        convert(b, np.float32) * scales[f + 1],
        convert(c, np.float32) * scales[f + 2],
        convert(d, np.float32) * scales[f + 3],
    )


@inlined
def _to_score(response: Any) -> Any:
    return convert(convert(min(max(response, -RESPONSE_LIMIT), RESPONSE_LIMIT), np.int32), np.int16)


@inlined
def _to_byte(response: Any) -> Any:
    return convert(min(max(response + (ZERO_POINT + 0.5), 0), FEATURE_STEPS), np.int32)


@kernel
def _respond(operands: Any, start: int, first: int, end: int, responses: Any) -> None:
    stride = responses.shape[1]
    for x in range(first, end, TILE):
        for block in range(len(responses) // 4):
            a, b, c, d = _tile(operands, block, start + x)
            at = 4 * block * stride + x
            store(responses, at, _to_score(a))
            store(responses, at + stride, _to_score(b))
            store(responses, at + 2 * stride, _to_score(c))
            store(responses, at + 3 * stride, _to_score(d))


@kernel
def _project(operands: Any, length: int, quads: Any) -> None:
    for x in range(0, length, TILE):
        for block in range(len(quads)):
            a, b, c, d = _tile(operands, block, x)
            quad = _to_byte(a) | _to_byte(b) << 8 | _to_byte(c) << 16 | _to_byte(d) << 24
            store(quads, block * quads.shape[1] + x, quad)
