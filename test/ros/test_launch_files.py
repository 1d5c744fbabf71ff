"""The launch files, included beside another that has arguments of the same names, as Nav2's bring-up has."""

from pathlib import Path

import pytest

pytest.importorskip("launch_ros", reason="launch_ros has no wheel; this runs on a ROS installation")
from launch.actions import DeclareLaunchArgument, ExecuteProcess, GroupAction, IncludeLaunchDescription
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node
from launch_ros.substitutions import FindPackageShare

from launch import LaunchContext, LaunchDescription
from people_bg_seg.ros import launching

ROOT = Path(__file__).parents[2]
FILES = sorted(path.name for path in (ROOT / "launch").glob("*.launch.py"))
THEIRS = {"params_file": "nav2_params.yaml", "autostart": "true", "use_sim_time": "false", "namespace": "robot"}


@pytest.fixture
def started(monkeypatch):
    """The keyword arguments of each segmenter. Nothing is started, so the package need not be installed."""
    segmenters, node = [], launching.node

    def note(executable, namespace, **arguments):
        if executable == "segmenter_node":
            segmenters.append({"namespace": namespace, **arguments})
        return node(executable, namespace, **arguments)

    monkeypatch.setattr(launching, "node", note)
    monkeypatch.setattr(FindPackageShare, "find", lambda *_: str(ROOT))
    for kind in (ExecuteProcess, Node):
        monkeypatch.setattr(kind, "execute", lambda *_: None)
    return segmenters


def ours(name, **arguments):
    source = PythonLaunchDescriptionSource(str(ROOT / "launch" / name))
    return IncludeLaunchDescription(source, launch_arguments=arguments.items())


def theirs(**defaults):
    return LaunchDescription([DeclareLaunchArgument(name, default_value=value) for name, value in defaults.items()])


def configurations_after(*entities):
    context = LaunchContext()

    def visit(entity):
        for child in entity.visit(context) or []:
            visit(child)

    visit(LaunchDescription(entities))
    return context.launch_configurations


@pytest.mark.parametrize("name", FILES)
def test_a_file_that_is_included_after_ours_keeps_its_own_defaults(started, name):
    assert configurations_after(ours(name, bag="run"), theirs(**THEIRS)) == THEIRS | {"bag": "run"}
    assert [segmenter["parameters"][0] for segmenter in started] == [str(ROOT / "config/default.yaml")]


def test_the_documented_include_works_after_another_file_too(started):
    group = GroupAction([ours("segmenter.launch.py", params_file="mine.yaml", image="/rgb")])
    assert configurations_after(theirs(**THEIRS), group) == THEIRS
    (segmenter,) = started
    assert segmenter["parameters"][0] == "mine.yaml"
    assert segmenter["remappings"] == [("image", "/rgb")]


def test_each_camera_gets_a_node(started):
    configurations_after(ours("segmenter.launch.py", namespace="robot", cameras="front, rear"))
    assert [segmenter["namespace"] for segmenter in started] == ["robot/front", "robot/rear"]


def test_a_replay_is_not_remapped_by_the_including_files_arguments(started):
    configurations_after(theirs(depth="true"), ours("replay.launch.py", bag="run"))
    assert [segmenter["remappings"] for segmenter in started] == [[]]


@pytest.mark.usefixtures("started")
def test_show_args_lists_the_scoped_arguments():
    names = {argument.name for argument in LaunchDescription([ours("segmenter.launch.py")]).get_launch_arguments()}
    assert {"image", "depth", "cameras", "params_file", "autostart", "use_sim_time", "leak_budget"} <= names
