"""Import the star models of voc-release 4 from their `.mat` files."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.io import loadmat

from people_bg_seg.detectors.parts.model import PartModel
from people_bg_seg.imaging.arrays import Floats

# Release 4 lets parts move without bound. Past this many cells the cost outweighs any response.
_REACH = 10


def read_voc_model(path: Path) -> PartModel:
    """Raises ValueError for a file of another release or structure."""
    model = loadmat(path, squeeze_me=True, struct_as_record=False).get("model")
    if hasattr(model, "blocks") or not hasattr(model, "rules") or model.sbin != 8:
        raise ValueError("only voc-release 4 models with 8 px cells can be imported")
    rules = np.atleast_1d(model.rules[model.start - 1])
    members = [[_member(model, symbol) for symbol in np.atleast_1d(rule.rhs)] for rule in rules]
    window = np.max([component[0][0].shape[:2] for component in members], axis=0)

    roots, anchors, boxes = [], [], []
    for rule, component in zip(rules, members, strict=True):
        # Smaller roots sit in the middle of the common window.
        root = component[0][0]
        spare = window - root.shape[:2]
        top, left = spare // 2
        roots.append(np.pad(root, ((top, spare[0] - top), (left, spare[1] - left), (0, 0))))
        anchors.append([(int(x) + 2 * left, int(y) + 2 * top) for x, y, _ in rule.anchor[1:]])
        boxes.append((left, top, left + root.shape[1], top + root.shape[0]))
    offsets = [rule.offset.w + sum(m[2] for m in component) for rule, component in zip(rules, members, strict=True)]
    return PartModel(
        roots=np.array(roots, np.float32),
        parts=np.array([[m[0] for m in component[1:]] for component in members], np.float32),
        anchors=np.array(anchors, np.int64),
        deformations=np.array([[m[1] for m in component[1:]] for component in members], np.float32),
        biases=np.array(offsets, np.float32),
        boxes=np.array(boxes, np.float32),
        basis=np.zeros((0, 32), np.float32),
        basis_steps=np.zeros(0, np.float32),
        reach=_REACH,
        levels_per_octave=int(model.interval),
        root_cell_px=8,
        padding=(int(window[1] + 1) // 2, int(window[0] + 1) // 2),
    )


def _member(model: Any, symbol: int) -> tuple[Floats, Floats, float]:
    """The filter, deformation and offset behind a symbol of a component's rule."""
    deformation, offset = np.zeros(4, np.float32), 0.0
    if model.symbols[symbol - 1].type == "N":
        rule = model.rules[symbol - 1]
        symbol, deformation, offset = rule.rhs, getattr(rule, "def").w, float(rule.offset.w)
    return model.filters[model.symbols[symbol - 1].filter - 1].w, deformation, offset
