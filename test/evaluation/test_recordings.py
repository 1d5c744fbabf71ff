import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from people_bg_seg import InputError
from people_bg_seg.cli.main import app
from people_bg_seg.evaluation.rgbd.recordings import TrackRecording

from scenes import camera_pose, hall, intrinsics_at
from support import shared

SIZE = 320, 240


def evaluate(folder, tmp_path, *options):
    arguments = "evaluate", folder, "--json", tmp_path / "scores.json", "-o", tmp_path / "report", *options
    run = CliRunner().invoke(app, list(map(str, arguments)))
    assert run.exit_code == 0, run.exception
    return json.loads((tmp_path / "scores.json").read_text())


def test_an_rgbd_folder_is_scored_by_its_clouds_and_its_masks(tmp_path):
    for number, people in enumerate([[], [(3, 0)], [(3, 0)]]):
        scene = hall(camera_pose(), people, number, size=SIZE)
        depth = (1000 * scene.depth * (number < 2)).astype(np.uint16)
        for name, pixels in ("images", scene.image), ("depth", depth), ("masks", scene.person.view(np.uint8)):
            (tmp_path / "room" / name).mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(tmp_path / "room" / name / f"{number}.png"), pixels)
    np.savetxt(tmp_path / "room" / "intrinsics.txt", intrinsics_at(SIZE))
    scores = evaluate(tmp_path / "room", tmp_path)
    expected = {"frames": 3, "false_clouds": 0, "near_people_in_cloud": 1, "withheld_by_cause": {"EMPTY_DEPTH": 1}}
    assert ({name: scores["clouds"][name] for name in expected}, "leak" in scores) == (expected, True)


@pytest.mark.parametrize(("text", "cause"), [("{", "not a file of true tracks"), ("{}", "'hz' is missing")])
def test_bad_true_tracks_are_named(tmp_path, text, cause):
    (tmp_path / "truth.json").write_text(text)
    with pytest.raises(InputError, match=f"truth.json: .*{cause}"):
        TrackRecording(tmp_path)


def test_a_robot_can_drive_by_the_cloud_of_real_recordings(tmp_path):
    clouds = evaluate(shared("rgbd"), tmp_path)["clouds"]
    assert clouds["withheld"] <= 0.02 * clouds["frames"]
    assert clouds["near_people_in_cloud"] >= 0.98 * clouds["near_people"] > 90
    assert clouds["recordings"]["kitchen"]["false_clouds"] <= 4
    assert 6 <= clouds["recordings"]["office_walk"]["ids"] <= 9


def test_real_people_are_tracked_without_depth(tmp_path):
    tracks = evaluate(shared("pets_tracks"), tmp_path, "--net-input-px", 640)["tracks"]
    assert tracks["idf1"] >= 0.7
    assert tracks["median_position_error_m"] <= 0.3
    assert tracks["median_velocity_error_m_s"] <= 0.25
