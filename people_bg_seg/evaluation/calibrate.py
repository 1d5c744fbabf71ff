"""`calibrate`: from labelled images to a table of thresholds."""

import numpy as np

from people_bg_seg.detectors.calibration import CalibrationKey, CalibrationTable
from people_bg_seg.evaluation.bootstrap import Counts, level_counts, resampled_sums, shares_below
from people_bg_seg.io.datasets import Scene
from people_bg_seg.segmenter import Segmenter
from people_bg_seg.settings import MAX_LEAK_BUDGET, NET_INPUT_SIZES_PX, Extension, Method, Settings

_PERCENTILE = 95
_DECIMALS = 6


class Calibration:
    """The running counts for one table."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._segmenter = Segmenter(settings.model_copy(update={"threshold": 1.0, "bow": False}))
        self._people: list[Counts] = []
        self._background = np.zeros(256)

    def add(self, scene: Scene) -> None:
        result = self._segmenter.process(scene.image)
        # A blind frame leaks nothing at any threshold, so it would only flatter the table.
        if not result.blind:
            person, background = scene.classes()
            self._background += level_counts(result.levels, background)
            if person.any():
                self._people.append(level_counts(result.levels, person))

    @property
    def images_with_people(self) -> int:
        return len(self._people)

    def table(self) -> CalibrationTable:
        leaks = shares_below(resampled_sums(np.array(self._people)))[:, :-1]
        bounds = np.ceil(np.percentile(leaks, _PERCENTILE, axis=0) * 10**_DECIMALS) / 10**_DECIMALS
        useful = np.maximum.accumulate(bounds)[bounds <= MAX_LEAK_BUDGET]
        return CalibrationTable(
            subject=CalibrationKey.of(self.settings), images=len(self._people), leak_bounds=useful.tolist()
        )

    def leak_and_kept(self, level: int) -> tuple[float, float]:
        return shares_below(np.sum(self._people, axis=0))[level], shares_below(self._background)[level]


def variants(settings: Settings, *, everything: bool) -> list[Settings]:
    """The settings to make tables for, with `settings` first. Both extensions, so that either may be used later."""
    found = [settings]
    for method in Method if everything else [settings.method]:
        changes: list[dict[str, object]]
        if method.uses_net:
            changes = [{"net_input_px": size} for size in NET_INPUT_SIZES_PX if everything]
        else:
            changes = [{"extension": extension} for extension in Extension]
        found += [settings.model_copy(update={"method": method, **change}) for change in changes]
    return list(dict.fromkeys(found))
