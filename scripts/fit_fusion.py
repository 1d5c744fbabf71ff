"""The level from which DEBP-P overrules the network: `python scripts/fit_fusion.py TRAINING_SET`.

It is the lowest that takes no more than a set share of the background that the network alone keeps.
"""

import sys
from pathlib import Path

import numpy as np

from people_bg_seg import Segmenter, Settings
from people_bg_seg.detectors.debp.detector import DebpDetector
from people_bg_seg.detectors.debp.model_file import load_model
from people_bg_seg.detectors.parts.search import SearchRange
from people_bg_seg.evaluation.bootstrap import level_counts, shares_below
from people_bg_seg.io.datasets import read_dataset
from people_bg_seg.settings import Extension, Method

MAX_COST = 0.0125

if __name__ == "__main__":
    net = Segmenter(Settings(method="net", bow=False, threads=1))
    parts = DebpDetector(Method.DEBP_P, Extension.SILHOUETTE, *load_model(None), sparse=True)
    kept = np.zeros(256)
    for sample in read_dataset(Path(sys.argv[1])):
        scene = sample.load()
        if output := parts.run(scene.image, SearchRange.plan(scene.image.shape)):
            kept += level_counts(output.levels, scene.classes()[1] & (net.process(scene.image).background > 0))
    costs = 1 - shares_below(kept)
    level = int(np.argmax(costs <= MAX_COST))
    sys.stdout.write(f"level {level} takes {costs[level]:.2%} of the background that the network keeps\n")
