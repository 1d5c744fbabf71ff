from dataclasses import replace

import numpy as np
import pytest

from people_bg_seg import InputError, ModelError, Segmenter, Settings
from people_bg_seg.cli.calibrate import calibrate
from people_bg_seg.evaluation.calibrate import MODEL_LABEL_ALLOWANCE, Calibration, add_samples
from people_bg_seg.evaluation.evaluate import Evaluation
from people_bg_seg.evaluation.labelling.origin import Origin, write_frame
from people_bg_seg.imaging.levels import first_level_reaching
from people_bg_seg.io.datasets import Person, Scene, read_dataset

from support import ROOT, cli
from varied_scenes import varied_scene, write_scenes


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    folder = write_scenes(tmp_path_factory.mktemp("own"), map(varied_scene, range(12)))
    run = cli("calibrate", ".", "--method", "debp-p", "--leak-budget", 0.05, "--output", "own.json", cwd=folder)
    assert run.returncode == 0, run.stderr
    return folder


@pytest.mark.parametrize("extension", ["silhouette", "rectangle"])
def test_an_own_table_keeps_the_leak_within_its_budget(own, extension):
    settings = Settings(method="debp-p", extension=extension, leak_budget=0.05, calibration=own / "own.json")
    evaluation = Evaluation(settings)
    for sample in read_dataset(own):
        evaluation.add(sample, sample.load())
    assert evaluation.intervals()["leak"][1] <= 0.05
    assert evaluation.operating_point()[1] > 0.5


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"method": "net"}, "made for method debp-p"),
        ({"part_model": ROOT / "test/models/stored/part_model_v1.npz"}, "another part_model.*the model's own"),
    ],
)
def test_a_table_for_something_else_says_what_to_do(own, changes, cause):
    values = {"method": "debp-p", "leak_budget": 0.05, "calibration": own / "own.json"} | changes
    with pytest.raises(ModelError, match=rf"own\.json was .*{cause}") as caught:
        Segmenter(Settings(**values))
    assert "calibrate`, or set `threshold`" in str(caught.value)
    assert Segmenter(Settings(**values, threshold=0.3)).threshold == 0.3


def test_too_few_images_cannot_support_a_small_budget(own):
    run = cli("calibrate", ".", "--leak-budget", 0.001, "--output", "strict.json", cwd=own)
    assert (run.returncode, len(run.stderr.splitlines())) == (1, 1)
    assert "found 12 scenes in 12 images with people: a leak budget of 0.001 needs at least 250" in run.stderr
    assert not (own / "strict.json").exists()
    with pytest.raises(InputError, match=r"own\.json: a leak budget of 0.01 needs"):
        Segmenter(Settings(method="debp-p", calibration=own / "own.json"))


def calibration_of(samples):
    calibration = Calibration(Settings(method="debp-p", threads=1))
    add_samples([calibration], samples)
    return calibration


def test_many_frames_of_one_person_are_refused(tmp_path):
    write_scenes(tmp_path, (varied_scene(0, x=60 + 6 * step) for step in range(34)))
    with pytest.raises(InputError, match=r"found 1 scene in 34 images with people: .* at least 25"):
        calibrate.__wrapped__(Settings(method="debp-p", threads=1), tmp_path, tmp_path / "table.json")
    assert not (tmp_path / "table.json").exists()


def test_copies_of_a_frame_leave_the_table_as_it_was(own):
    samples = read_dataset(own)
    assert calibration_of(samples + 10 * samples[:1]).table() == calibration_of(samples).table()


def test_a_table_allows_for_what_model_labels_miss(own, monkeypatch):
    monkeypatch.setattr("people_bg_seg.evaluation.calibrate._AMPLE_SCENES", 1)
    samples = read_dataset(own)
    plain = calibration_of(samples).table().leak_bounds
    allowing = calibration_of(replace(sample, model_labelled=True) for sample in samples).table().leak_bounds
    assert allowing[-1] > 0
    assert allowing == pytest.approx(MODEL_LABEL_ALLOWANCE * np.array(plain[: len(allowing)]), abs=1e-5)


def test_doubtful_labels_get_no_margin_but_stay_within_the_budget(own):
    def bound_and_leak(score, *, alone=False):
        calibration = Calibration(Settings(method="debp-p", threads=1))
        patch = Person((0, 0, 70, 4), np.ones((4, 70), bool), np.s_[:4, :70], score=score)  # on the bare wall
        for number, sample in enumerate(read_dataset(own)[:4]):
            scene = sample.load()
            people = scene.people if number else [patch, *([] if alone else scene.people)]
            calibration.add(Scene(scene.image, people), model_labelled=True)
        bounds = calibration.table().leak_bounds
        return bounds, calibration.leak_and_kept(len(bounds) - 1)[0]

    (sure, _), (doubtful, leak) = bound_and_leak(0.99), bound_and_leak(0.6)
    assert len(doubtful) > len(sure)
    assert doubtful[-1] >= MODEL_LABEL_ALLOWANCE * leak > 0
    assert bound_and_leak(0.6, alone=True) == bound_and_leak(0.99, alone=True)


def test_a_small_set_keeps_the_budget_on_the_scenes_that_it_lacks():
    """The leak is log-normal over scenes, so a few hold most of it, as in photographs."""
    random, calibration, broken = np.random.default_rng(0), Calibration(Settings(method="debp-p", threads=1)), 0
    for _ in range(40):
        leaks = random.lognormal(sigma=1.5, size=30) / np.exp(1.5**2 / 2) / 10_000  # at each level; the mean is 0.01%
        calibration._people = {n: [2 * [np.r_[np.full(255, leak), 1 - 255 * leak]]] for n, leak in enumerate(leaks)}
        broken += first_level_reaching(calibration.table().threshold(0.01)) > 100
    assert broken <= 2


def test_frames_from_label_keep_their_time_and_mark_in_any_data_set(tmp_path):
    scenes = list(map(varied_scene, range(4)))
    write_scenes(tmp_path, scenes)
    for number, (image, _) in enumerate(scenes):
        write_frame(tmp_path / f"images/{number}.png", image, Origin(recording="walk", seconds=6 * number))
    calibration = calibration_of(read_dataset(tmp_path))
    assert (calibration.scenes_with_people, calibration.allowance) == (2, MODEL_LABEL_ALLOWANCE)
