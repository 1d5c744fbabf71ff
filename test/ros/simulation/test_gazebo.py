"""The plan, the world, and one short run of real Gazebo."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import cv2
import psutil
import pytest

from people_bg_seg.ros.simulation.gazebo import installation
from people_bg_seg.ros.simulation.gazebo.encounters import EncounterKind, plan
from people_bg_seg.ros.simulation.gazebo.hall import write_world

from support import cli


def test_a_plan_follows_from_its_seed_and_has_every_kind():
    assert plan(20, 3)[:7] == plan(7, 3) != plan(7, 4)
    assert {encounter.kind for encounter in plan(7, 3)} == set(EncounterKind)


def test_the_world_names_only_local_files_even_in_an_odd_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "R&D <é>"))
    world = write_world(plan(20, 0), tmp_path / "hall.sdf", free_running=True)
    files = [node.text for node in ElementTree.parse(world).iter() if node.tag in ("filename", "albedo_map", "uri")]
    assert files
    assert all(Path(file).is_relative_to(installation.media()) for file in files)
    assert "://" not in world.read_text(encoding="utf-8")


def test_without_gazebo_or_micromamba_one_line_says_what_to_do(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("MAMBA_EXE", raising=False)
    for command, advice in ("sim", "install-gazebo"), ("install-gazebo", "micromamba"):
        ended = cli(command, cwd=tmp_path)
        assert ended.returncode == 1
        assert re.fullmatch(f"error: .*{advice}.*\n", ended.stderr)


@pytest.mark.skipif(bool(installation.obstacle()), reason=str(installation.obstacle()))
def test_the_robot_stops_for_people_in_gazebo_and_goes_on(tmp_path, monkeypatch):
    """One person crosses, and another walks up to the robot."""
    pytest.importorskip("rclpy")
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    ended = cli("sim", "--encounters", 2, "--output", tmp_path / "my run")
    assert ended.returncode == 0, ended.stderr
    score = json.loads((tmp_path / "my run/sim.json").read_text())
    assert score["frames_too_close"] == score["needless_stops"] == 0
    assert score["driven_m"] > 1.5  # about a metre up to each person
    assert 0.6 < score["closest_m"] < 2
    assert score["leak"] < 0.03  # the budget is for a whole data set, and a few close frames weigh much here
    assert score["background_kept"] > 0.7
    assert score["tracked"] > 0.7
    assert score["position_error_m"] < 0.25
    assert re.search("slowing.*a person is in the way.*driving", (tmp_path / "my run/sim.log").read_text(), re.DOTALL)
    assert cv2.VideoCapture(str(tmp_path / "my run/sim.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 85
    commands = [" ".join(process.info["cmdline"] or []) for process in psutil.process_iter(["cmdline"])]
    assert not [command for command in commands if str(tmp_path) in command]
