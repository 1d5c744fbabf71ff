"""The command, with a rule that knows the drawn figures in place of the large models."""

import json
import shutil

import cv2
import numpy as np
import pytest
import typer
from pycocotools.coco import COCO

from people_bg_seg import InputError
from people_bg_seg.cli import label as command
from people_bg_seg.evaluation.labelling import picking
from people_bg_seg.evaluation.labelling.origin import read_origin
from people_bg_seg.io.datasets import read_dataset
from people_bg_seg.io.sources import find_sources

from support import shared, write_video
from varied_scenes import varied_scene, write_scenes


class DarkFigures:
    def __init__(self):
        self.calls, self.stop_at = 0, None

    def boxes(self, image, min_score):
        if self.calls == self.stop_at:
            raise KeyboardInterrupt
        self.calls += 1
        return np.zeros((1, 4)), np.ones(1)

    def masks(self, image, boxes):
        yield np.atleast_3d(image).mean(axis=2) < 80


@pytest.fixture(autouse=True)
def labeller(monkeypatch):
    labeller = DarkFigures()
    monkeypatch.setattr(command, "_load_models", lambda *_: labeller)
    return labeller


@pytest.fixture
def photos(tmp_path):
    return write_scenes(tmp_path / "photos", map(varied_scene, range(4))) / "images"


def names(folder):
    return [sample.path.name for sample in read_dataset(folder)]


def test_the_set_is_plain_coco_with_the_cameras_pixels_and_is_marked(photos, tmp_path):
    command.label([photos], tmp_path / "out")
    coco = COCO(tmp_path / "out/annotations.json")
    assert "model-labelled" in coco.dataset["info"]["description"]
    for number, sample in enumerate(read_dataset(tmp_path / "out")):
        image, mask = varied_scene(number)
        assert sample.model_labelled
        assert np.array_equal(sample.load().image, image)
        assert np.array_equal(coco.annToMask(coco.imgToAnns[number + 1][0]), mask > 0)
    assert len(coco.imgs) == 4


def test_a_video_gives_its_different_frames_and_neither_copies_nor_blanks(tmp_path):
    first, second, third = (varied_scene(place)[0] for place in range(3))
    video = write_video(tmp_path / "walk.avi", [first * 0] * 3 + [first] * 20 + [second] * 2 + [third])
    command.label([video], tmp_path / "out", frames=10)
    assert names(tmp_path / "out") == ["walk_000003.png", "walk_000023.png", "walk_000025.png"]
    assert read_origin(tmp_path / "out/images/walk_000023.png").seconds == pytest.approx(23 / 20)


def test_picks_spread_over_a_long_recording_in_bounded_memory(tmp_path, monkeypatch):
    monkeypatch.setattr(picking, "_MAX_CANDIDATES", 64)
    noise = np.random.default_rng(0).integers(0, 255, (1200, 18, 24, 3), np.uint8)
    noise[100:] //= 4  # the first five seconds differ most
    sources = find_sources([write_video(tmp_path / "long.avi", list(noise))], pytest.fail)
    places = picking.pick_frames(sources, None, 4, pytest.fail, lambda: None)
    assert np.diff([place.seconds for place in places]).min() >= 10
    assert len(places) == 4


def test_a_bag_is_read_by_its_topic(tmp_path, capsys):
    bag = shared("bags/ros1_raw.bag")
    with pytest.raises(typer.Exit):
        command.label([bag], tmp_path / "out")
    topic = capsys.readouterr().err.partition("name the topic of one: ")[2].split()[0]
    command.label([bag], tmp_path / "out", topic=topic)
    assert names(tmp_path / "out") == ["ros1_raw_000000.png"]


def test_a_stopped_run_resumes_and_looks_unfinished_until_then(photos, tmp_path, labeller):
    labeller.stop_at = 2
    with pytest.raises(KeyboardInterrupt):
        command.label([photos], tmp_path / "out")
    with pytest.raises(InputError):
        read_dataset(tmp_path / "out")
    labeller.stop_at = None
    command.label([photos], tmp_path / "out")
    command.label([photos], tmp_path / "whole")
    assert labeller.calls == 8
    assert (tmp_path / "out/annotations.json").read_bytes() == (tmp_path / "whole/annotations.json").read_bytes()


def test_deleted_frames_and_corrected_labels_outlast_a_rerun(photos, labeller):
    output = photos / "labels"
    command.label([photos], output)
    (output / "images/1.png").unlink()
    assert names(output) == ["0.png", "2.png", "3.png"]
    corrected = json.loads((output / "annotations.json").read_text())
    corrected["annotations"].pop()
    (output / "annotations.json").write_text(json.dumps(corrected))
    command.label([photos], output)
    assert (labeller.calls, json.loads((output / "annotations.json").read_text())) == (4, corrected)
    assert "1.png" not in (output / "check.html").read_text()


def test_other_inputs_need_overwrite_which_spares_other_files_and_inputs(photos, tmp_path):
    output = tmp_path / "out"
    command.label([photos], output)
    shutil.copy(photos / "0.png", output / "images/mine.png")
    cv2.imwrite(str(photos / "0.png"), varied_scene(9)[0])
    with pytest.raises(InputError, match="other inputs or options"):
        command.label([photos], output)
    with pytest.raises(InputError, match="this input is where an output would go"):
        command.label([photos, output / "images/1.png"], output, overwrite=True)
    with pytest.raises(InputError, match="this input is where an output would go"):
        command.label([photos], photos.parent, overwrite=True)
    command.label([photos], output, frames=1, overwrite=True)
    assert sorted(path.name for path in (output / "images").iterdir()) == ["0.png", "mine.png"]
    assert np.array_equal(read_dataset(output)[0].image(), varied_scene(9)[0])


def test_names_stay_text_and_distinct_and_a_bad_file_is_named(photos, tmp_path, capsys):
    (photos / "0.png").rename(photos / "-é <b>$(x)'.png")
    (photos / "1.png").rename(photos / "A.png")
    cv2.imwrite(str(photos / "a.jpg"), varied_scene(5)[0])
    (photos / "<script>.png").write_text("no image")
    with pytest.raises(typer.Exit):
        command.label([photos], tmp_path / "out")
    assert capsys.readouterr().err.count("<script>.png: not a readable image") == 1
    assert {name.lower() for name in names(tmp_path / "out")} == {"é_b_x_.png", "2.png", "3.png", "a.png", "a-2.png"}
    page = (tmp_path / "out/check.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;" in page
    assert "<script" not in page
    assert 'src="images/%C3%A9_b_x_.png"' in page
