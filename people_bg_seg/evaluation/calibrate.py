"""`calibrate`: from labelled images to a table of thresholds."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from people_bg_seg.detectors.calibration import CalibrationKey, CalibrationTable
from people_bg_seg.errors import naming
from people_bg_seg.evaluation.bootstrap import Counts, level_counts, resampled_sums, shares_below
from people_bg_seg.evaluation.evaluate import MIN_COUNTED_PERSON_PX
from people_bg_seg.evaluation.labelling.origin import read_origin
from people_bg_seg.evaluation.scene_groups import SceneGroups
from people_bg_seg.imaging.arrays import BoolMask
from people_bg_seg.io.datasets import Person, Sample, Scene
from people_bg_seg.segmenter import Segmenter
from people_bg_seg.settings import MAX_LEAK_BUDGET, NET_INPUT_SIZES_PX, Extension, Method, Settings

# Large models miss the pixels that ours miss, so a leak looks smaller on their labels. docs/calibration.md measures it.
MODEL_LABEL_ALLOWANCE = 1.15
_SURE_SCORE = 0.95
_AMPLE_SCENES = 250
_PERCENTILE = 95
_DECIMALS = 6


class Calibration:
    """The running counts for one table."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.allowance = 1.0  # the factor on the leak for what the labels miss
        self._segmenter = Segmenter(settings.model_copy(update={"threshold": 1.0, "bow": False}))
        # By scene, each frame's counts of all its person pixels, and of those whose labels are sure.
        self._people: defaultdict[object, list[tuple[Counts, Counts]]] = defaultdict(list)
        self._background = np.zeros(256)

    def add(self, scene: Scene, group: int | None = None, *, model_labelled: bool = False) -> None:
        """Frames of one `group` count as one scene. Without it, the frame is a scene of its own."""
        result = self._segmenter.process(scene.image)
        # A blind frame leaks nothing at any threshold, so it would only flatter the table.
        if not result.blind:
            person, background = scene.classes()
            self._background += level_counts(result.levels, background)
            if person.any():
                everyone = sure = level_counts(result.levels, person)
                if model_labelled:
                    self.allowance = MODEL_LABEL_ALLOWANCE
                    sure = level_counts(result.levels, _surely_people(scene, person))
                self._people[object() if group is None else group].append((everyone, sure))

    @property
    def images_with_people(self) -> int:
        return sum(map(len, self._people.values()))

    @property
    def scenes_with_people(self) -> int:
        return len(self._people)

    def table(self) -> CalibrationTable:
        everyone, sure = self._scene_counts()
        estimates = [
            self.allowance * shares_below(everyone.sum(axis=0)),
            # Doubtful labels get no margin: one outlined statue or shadow would set the threshold.
            self.allowance * np.percentile(shares_below(resampled_sums(sure)), _PERCENTILE, axis=0),
            small_sample_margin(len(sure)) * shares_below(sure.sum(axis=0)),
        ]
        bounds = np.ceil(np.max(estimates, axis=0)[:-1] * 10**_DECIMALS) / 10**_DECIMALS
        useful = np.maximum.accumulate(bounds)[bounds <= MAX_LEAK_BUDGET]
        return CalibrationTable(
            subject=CalibrationKey.of(self.settings), images=self.scenes_with_people, leak_bounds=useful.tolist()
        )

    def leak_and_kept(self, level: int) -> tuple[float, float]:
        return shares_below(self._scene_counts()[0].sum(axis=0))[level], shares_below(self._background)[level]

    def _scene_counts(self) -> Counts:
        """A scene weighs as much as its mean frame, however long the camera dwelt on it."""
        return np.array([np.mean(frames, axis=0) for frames in self._people.values()]).swapaxes(0, 1)


def _surely_people(scene: Scene, person: BoolMask) -> BoolMask:
    """The pixels of clear, large detections. Where most people are doubtful or small, all of them count."""

    def is_sure(one: Person) -> bool:
        x0, y0, x1, y1 = one.box
        return one.score >= _SURE_SCORE and max(x1 - x0, y1 - y0) >= MIN_COUNTED_PERSON_PX

    sure = person & scene.pixels_of(list(filter(is_sure, scene.people)))
    return sure if 2 * sure.sum() >= person.sum() else person


def small_sample_margin(scenes: int) -> float:
    """The least factor from the measured leak to its bound.

    A few scenes hold most of the leak. A small set that happens to lack them looks steady to the bootstrap.
    """
    return math.sqrt(_AMPLE_SCENES / scenes)


def add_samples(
    calibrations: Sequence[Calibration], samples: Iterable[Sample], advance: Callable[[], None] = lambda: None
) -> None:
    """Read each sample once, find its scene, and add it to every calibration."""
    groups = SceneGroups()
    for sample in samples:
        scene, origin = sample.load(), read_origin(sample.path)
        person = scene.classes()[0]
        group = groups.scene_of(scene.image, person, origin) if person.any() else None
        with naming(sample.path):
            for calibration in calibrations:
                # A frame from `label` keeps its origin through tools that drop the data set's mark.
                calibration.add(scene, group, model_labelled=sample.model_labelled or origin is not None)
        advance()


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
