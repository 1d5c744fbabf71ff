"""The shape of our part model, and its weights as one vector for the SVM.

The model is one component and its mirror image. A mirrored window is flipped into the first component's
frame, so both share the weights.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.parts.detector import PART_CELL_PX, to_planes
from people_bg_seg.detectors.parts.features import FEATURE_STEPS
from people_bg_seg.detectors.parts.filters import ZERO_POINT
from people_bg_seg.detectors.parts.hog import CHANNELS, hog
from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.imaging.arrays import Floats

WINDOW = 14, 6  # root rows and columns: a person of 12 rows, and their surroundings
PERSON_ROWS = 12
PART_SIZE = 6
# Head, shoulders, hips, knees and feet. A fixed layout leaves none of the paper's groups empty.
ANCHORS = np.array([(3, 0), (0, 4), (6, 4), (0, 10), (6, 10), (3, 16), (0, 21), (6, 21)], np.int64)
PROJECTED_CHANNELS = 16
REACH = 4
LEVELS_PER_OCTAVE = 5
_PADDING = 3, 3
_DEFORMATION_UNIT = 0.3  # below 1, it holds the deformation costs more firmly than the filters
_BIAS_UNIT = 10.0
_MIN_STIFFNESS = 0.02

HOG_MIRROR = [(9 - o) % 18 for o in range(18)] + [18 + (9 - o) % 9 for o in range(9)] + [29, 30, 27, 28, 31]


@dataclass(frozen=True)
class Layout:
    """An example is a row of int8: root cells, part cells, the parts' displacement terms, and 1 for the bias."""

    basis: Floats
    basis_steps: Floats
    signs: NDArray[np.int8]  # what mirroring does to each projected channel
    aspect: float

    @classmethod
    def fit(cls, images: list[NDArray[np.uint8]], aspect: float) -> "Layout":
        """Choose HOG's principal components on these images and their mirror images, and keep the padding channel."""
        grids = (hog(to_planes(image), PART_CELL_PX, (0, 0)).unpack()[:-1, :-1] for image in images)
        cells = np.concatenate([grid.reshape(-1, CHANNELS) for grid in grids])
        cells = np.concatenate([cells, cells[:, HOG_MIRROR]]) / FEATURE_STEPS
        principal = np.linalg.eigh(np.cov(cells.T))[1].T[::-1][: PROJECTED_CHANNELS - 1]
        basis = np.vstack([principal, np.eye(CHANNELS)[-1]])
        signs = np.sign((basis * basis[:, HOG_MIRROR]).sum(axis=1))
        largest = np.append(np.abs(cells @ principal.T).max(axis=0), 1)
        steps = largest / (FEATURE_STEPS - ZERO_POINT)
        return cls(basis.astype(np.float32), steps.astype(np.float32), signs.astype(np.int8), aspect)

    @property
    def root_size(self) -> int:
        return WINDOW[0] * WINDOW[1] * len(self.basis)

    def units(self) -> Floats:
        """What one step of each entry of an example is worth to the SVM."""
        cells = WINDOW[0] * WINDOW[1] + len(ANCHORS) * PART_SIZE**2
        deformations = np.full(4 * len(ANCHORS), _DEFORMATION_UNIT)
        return np.concatenate([np.tile(self.basis_steps, cells), deformations, [_BIAS_UNIT]]).astype(np.float32)

    def lower_bounds(self) -> NDArray[np.float64]:
        bounds = np.full(len(self.units()), -np.inf)
        self._split(bounds)[2][:, ::2] = _MIN_STIFFNESS / _DEFORMATION_UNIT
        return bounds

    def mirror(self, cells: NDArray[Any]) -> NDArray[Any]:
        """Flip filters or features of shape (..., columns, channels)."""
        return cells[..., ::-1, :] * self.signs

    def seed_parts(self, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """Start each part from the enlarged piece of the root that it covers."""
        seeded = weights.copy()
        root, parts, deformations, _ = self._split(seeded)
        enlarged = cv2.resize(root, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
        for part, (x, y) in zip(parts, ANCHORS, strict=True):
            part[:] = 0.25 * enlarged[y : y + PART_SIZE, x : x + PART_SIZE]
        deformations[:] = np.array([0.02, 0, 0.02, 0]) / _DEFORMATION_UNIT
        return seeded

    def model(self, weights: NDArray[np.float64]) -> PartModel:
        root, parts, deformations, bias = self._split(weights)
        mirrored_anchors = np.column_stack([2 * WINDOW[1] - PART_SIZE - ANCHORS[:, 0], ANCHORS[:, 1]])
        half = np.array([self.aspect, 1]) * PERSON_ROWS / 2
        centre = np.array(WINDOW[::-1]) / 2
        return PartModel(
            roots=np.array([root, self.mirror(root)], np.float32),
            parts=np.array([parts, self.mirror(parts)], np.float32),
            anchors=np.array([ANCHORS, mirrored_anchors]),
            deformations=np.array([deformations, deformations * [1, -1, 1, 1]], np.float32) * _DEFORMATION_UNIT,
            biases=np.full(2, bias * _BIAS_UNIT, np.float32),
            boxes=np.array([[*(centre - half), *(centre + half)]] * 2, np.float32),
            basis=self.basis,
            basis_steps=self.basis_steps,
            reach=REACH,
            levels_per_octave=LEVELS_PER_OCTAVE,
            root_cell_px=4,
            padding=_PADDING,
        )

    def _split(self, vector: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
        root, parts, deformations, bias = np.split(vector, [self.root_size, -4 * len(ANCHORS) - 1, -1])
        parts = parts.reshape(len(ANCHORS), PART_SIZE, PART_SIZE, -1)
        return root.reshape(*WINDOW, -1), parts, deformations.reshape(-1, 4), bias
