"""`train cover`: paint examples, fit the network, set its threshold on clean photographs, and export it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from people_bg_seg.errors import InputError
from people_bg_seg.evaluation.views import darkened
from people_bg_seg.imaging.arrays import Floats
from people_bg_seg.imaging.image_files import IMAGE_SUFFIXES, read_image
from people_bg_seg.io.folders import files_below
from people_bg_seg.training.cover.architecture import CoverNet
from people_bg_seg.training.cover.examples import paint_examples
from people_bg_seg.training.cover.export import exported, restored
from people_bg_seg.training.cover.fit import BATCH_SIZE, fit
from people_bg_seg.visibility.cover_features import cover_features, working_picture
from people_bg_seg.visibility.cover_network import MAP_SHAPE, Thresholds

_USES_OF_AN_EXAMPLE, _MAX_EXAMPLES = 3, 100_000  # which take 2.5 GB
_HELD_OUT_EVERY, _MAX_HELD_OUT = 5, 1000
_SURE_SHARE = 0.03  # about what a person of a third of the frame's height takes
_EDGE_LOGIT = -1.0
_SURE_LOGITS = np.arange(0.5, 6, 0.25)
_FALSE_ALARM_BUDGET = 0.0035  # of the pixels of clean photographs


@dataclass(frozen=True)
class CoverRecipe:
    folders: list[Path]
    calibration: Path | None
    init: Path | None
    steps: int
    threads: int
    seed: int


def train_cover(recipe: CoverRecipe, report: Callable[[str], None]) -> bytes:
    """The contents of the ONNX file."""
    photos = [photo for folder in recipe.folders for photo in _photos_in(folder)]
    if recipe.calibration:
        held_out = _photos_in(recipe.calibration)
    else:
        held_out = photos[::_HELD_OUT_EVERY]
        del photos[::_HELD_OUT_EVERY]
        if not photos:
            raise InputError(f"{recipe.folders[0]}: one photograph is too few to train on and to hold some out")
    clean = _clean_features(held_out[:: math.ceil(len(held_out) / _MAX_HELD_OUT)])
    torch.set_num_threads(recipe.threads)
    torch.manual_seed(recipe.seed)
    net = restored(recipe.init, clean[:: math.ceil(len(clean) / BATCH_SIZE)]) if recipe.init else CoverNet()
    count = min(recipe.steps * BATCH_SIZE // _USES_OF_AN_EXAMPLE, _MAX_EXAMPLES)
    report(f"Painting {count} examples on {len(photos)} photographs")
    fit(net, paint_examples(photos, count, recipe.seed), recipe.steps, report)
    with torch.no_grad():
        logits = torch.cat([net(batch)[0] for batch in clean.split(BATCH_SIZE)]).numpy()
    thresholds, share = calibrated_thresholds(logits)
    report(f"Unknown in the held-out photographs, as they are and darkened: {share:.2%}")
    return exported(net, thresholds)


def calibrated_thresholds(clean_logits: Floats) -> tuple[Thresholds, float]:
    """The most watchful ones within the budget of false alarms, and the share of pixels that they mark."""
    for sure_logit in _SURE_LOGITS:
        thresholds = Thresholds(_SURE_SHARE, float(sure_logit), _EDGE_LOGIT)
        masks = (thresholds.hidden(logits, MAP_SHAPE) for logits in clean_logits)
        share = sum(np.count_nonzero(mask) for mask in masks if mask is not None) / clean_logits.size
        if share <= _FALSE_ALARM_BUDGET:
            break
    return thresholds, share


def _photos_in(folder: Path) -> list[Path]:
    """Of a data set, only its `images`, since its masks are pictures too."""
    if not (photos := files_below(folder / "images" if (folder / "images").is_dir() else folder, IMAGE_SUFFIXES)):
        raise InputError(f"{folder}: expected a folder with photographs in it")
    return photos


def _clean_features(photos: list[Path]) -> torch.Tensor:
    random = np.random.default_rng(0)
    views = (view for image in map(read_image, photos) for view in (image, darkened(image, random)))
    return torch.from_numpy(np.array([cover_features(working_picture(view)) for view in views]))
