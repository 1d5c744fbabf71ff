"""The bag-of-words model, and its versioned `.npz` file."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.detectors.bow.colours import NAMES, TABLE_SHAPE
from people_bg_seg.detectors.bow.descriptors import LENGTH
from people_bg_seg.detectors.bow.trimming import STRIP_CUES
from people_bg_seg.imaging.arrays import Floats
from people_bg_seg.models.files import PACKAGED_BOW, check_arrays, reading_arrays
from people_bg_seg.settings import BowMethod

FORMAT, VERSION = "people_bg_seg bag-of-words model", 2
# The rows of `BowModel.weights`. They are part of the file format.
METHODS = BowMethod.GRID, BowMethod.REGIONS, BowMethod.SUPERPIXELS
SCORE_CUES = 3


@dataclass(frozen=True)
class BowModel:
    visual_words: NDArray[np.uint8]  # (N, 128)
    colour_words: NDArray[np.uint8]  # TABLE_SHAPE, or empty for none
    colour_names: NDArray[np.uint8]  # TABLE_SHAPE
    tiles: NDArray[np.uint8]  # the rows and columns that cut the areas of one colour name
    weights: Floats  # (3, words): an SVM for each of METHODS
    logistics: Floats  # (3, SCORE_CUES + 1): from `Candidate.cues` to a detection's score; the intercept is last
    # (words + STRIP_CUES,): for `Strips.trimmed`. Without them, as in format 1, a detection's box is the search's.
    trim_weights: Floats = field(default_factory=lambda: np.zeros(0, np.float32))

    def check(self) -> None:
        """Raise ValueError unless the arrays fit together."""
        words = len(self.visual_words) + (int(self.colour_words.max()) + 1 if self.colour_words.size else 0)
        check_arrays(
            self,
            visual_words=(max(len(self.visual_words), 1), LENGTH),
            colour_words=TABLE_SHAPE if self.colour_words.size else (0,),
            colour_names=TABLE_SHAPE,
            tiles=(2,),
            weights=(len(METHODS), words),
            logistics=(len(METHODS), SCORE_CUES + 1),
            trim_weights=(words + STRIP_CUES if self.trim_weights.size else 0,),
        )
        if self.visual_words.max() > 127 or self.colour_names.max() >= len(NAMES) or not self.tiles.all():
            raise ValueError("a word, a colour name or a number of tiles is out of range")


def save_bow_model(file: BinaryIO, model: BowModel) -> None:
    np.savez_compressed(file, format=FORMAT, version=VERSION, **vars(model))


def load_bow_model(path: Path | None = None) -> BowModel:
    """Read a model, by default the packaged one. Raises ModelError, naming the file and the cause."""
    with reading_arrays(path or PACKAGED_BOW, FORMAT, VERSION, "train bow") as arrays:
        kinds = {one.name: np.float32 if one.type == Floats else np.uint8 for one in fields(BowModel)}
        if int(arrays["version"]) == 1:
            del kinds["trim_weights"]
        model = BowModel(**{name: arrays[name].astype(kind) for name, kind in kinds.items()})
        model.check()
    return model
