"""The graphs of the launch files: as plain processes always, and through `ros2 launch` where there is one."""

import contextlib
import os
import shutil
import signal
import subprocess

import numpy as np
import pytest

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticArray

from people_bg_seg.messages.encodings import decode_raw

from recordings import camera_messages, read_bag, write_bag
from support import cli


@contextlib.contextmanager
def launched(graph, name, *arguments):
    pytest.importorskip("launch_ros", reason="launch_ros has no wheel; this runs on a ROS installation")
    if not (ros2 := shutil.which("ros2")):
        pytest.skip("needs the ros2 command")
    with graph.log_path.open("a") as log:
        process = subprocess.Popen(
            [ros2, "launch", "people_bg_seg", f"{name}.launch.py", *arguments],
            stdout=log,
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits it as ignored
        )
    try:
        yield process
    finally:
        process.send_signal(signal.SIGINT)
        try:
            process.wait(30)
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@pytest.fixture
def bag(tmp_path):
    return write_bag(tmp_path / "my run", camera_messages(8, depth=True))


def assert_equals_offline(bag, recorded):
    assert cli("segment", bag, "--depth-topic", "/camera/depth", "-o", bag.parent / "out").returncode == 0
    live, offline = read_bag(recorded), read_bag(bag.parent / "out/bag")
    assert len(live["background_mask"]) == 8
    for name in "background_mask", "people_points":
        assert live[name]
        for ours, theirs in zip(live[name][::-1], offline[name][::-1], strict=False):
            assert vars(ours.header.stamp) == vars(theirs.header.stamp)
            assert np.array_equal(ours.data, theirs.data)


def test_a_replayed_bag_gives_live_what_it_gives_offline(graph, bag):
    node = f"{graph.namespace}/people_bg_seg"
    graph.start("-p", "use_sim_time:=true")
    recorder = graph.run("people_bg_seg", "record", "-o", bag.parent / "live", "--node", node, "--depth", "--sim-time")
    graph.wait_for(
        lambda: graph.node.count_subscribers("people_bg_seg/markers") and graph.node.count_subscribers("image")
    )
    options = (
        "--clock",
        "--wait",
        "--speed",
        0.3,
        "--depth-topic",
        "/camera/depth",
        "--topic",
        f"{graph.namespace}/image",
    )
    assert graph.run("people_bg_seg", "play", bag, *options).wait(60) == 0
    graph.spin(1)
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(30) == 0
    assert_equals_offline(bag, bag.parent / "live")


def test_replay_launch(graph, bag):
    arguments = f"bag:={bag}", "depth_topic:=/camera/depth", "rate:=0.3", f"record:={bag.parent / 'live'}"
    with launched(graph, "replay", f"namespace:={graph.namespace}", *arguments) as process:
        assert process.wait(90) == 0
    assert_equals_offline(bag, bag.parent / "live")


def watch_one_person_and_a_covered_lens(graph):
    scores = []

    def take(message):
        scores.extend({v.key: float(v.value) for v in s.values} for s in message.status if s.name.endswith(": score"))

    graph.node.create_subscription(DiagnosticArray, "/diagnostics", take, 50)
    graph.wait_for(lambda: "cannot tell" in graph.log.partition("a person is in the way")[2].partition("driving")[2])
    score = graph.wait_for(lambda: scores)[-1]
    assert score["leak"] <= 0.01
    assert score["background_kept"] > 0.7
    assert score["closest_m"] > 1
    assert score["driven_m"] > 2


def test_the_simulated_robot_stops_for_a_person_and_for_a_blind_camera(graph):
    namespace = "--ros-args", "-r", f"__ns:={graph.namespace}"
    graph.start("-p", "use_sim_time:=true")
    graph.run("people_bg_seg.ros.simulation.stop_for_people", *namespace)
    graph.status("waiting for images")
    graph.run("people_bg_seg.ros.simulation.simulator", *namespace)
    watch_one_person_and_a_covered_lens(graph)


def test_simulation_launch(graph):
    with launched(graph, "simulation", "simulator:=builtin", f"namespace:={graph.namespace}"):
        watch_one_person_and_a_covered_lens(graph)
    assert graph.log.count("process has finished cleanly") == 3


def test_segmenter_launch_starts_a_node_for_each_camera(graph, bag):
    graph.listen("background_mask")
    arguments = f"cameras:={graph.namespace},{graph.namespace}_rear", "image:=front", "method:=debp", "threshold:=1"
    with launched(graph, "segmenter", *arguments):
        graph.run("people_bg_seg", "play", bag, "--topic", f"{graph.namespace}/front", "--loop")
        assert decode_raw(graph.wait_for(lambda: graph.received["background_mask"])[0]).any()
        graph.wait_for(lambda: "_rear/front with debp (" in graph.log)
    assert graph.log.count("process has finished cleanly") == 2
