import signal
import time

import cv2
import numpy as np
import psutil
import pytest

pytest.importorskip("rclpy")
from diagnostic_msgs.msg import DiagnosticStatus
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header
from vision_msgs.msg import LabelInfo

from people_bg_seg.messages.encodings import decode_raw

from support import ROOT, image_message, photograph, street

IMAGE = cv2.resize(photograph(), (640, 480))


def frame(pixels=IMAGE):
    return image_message(Header(frame_id="lens"), pixels)


def camera(graph, reliability=ReliabilityPolicy.RELIABLE):
    return graph.node.create_publisher(Image, "image", QoSProfile(depth=5, reliability=reliability))


def test_every_output_equals_the_librarys_result_under_the_images_header(graph, segmenter):
    names = "background_mask", "person_mask", "confidence", "overlay", "labels", "detections", "bow_detections"
    graph.listen(*names)
    graph.start("--params-file", ROOT / "config/default.yaml")
    answers = background, person, confidence, overlay, labels, detections, bow = graph.ask(
        camera(graph), frame(), *names
    )

    expected = segmenter.process(IMAGE)
    assert [image.encoding for image in answers[:4]] == ["mono8", "mono8", "mono8", "bgr8"]
    assert np.array_equal(decode_raw(background), expected.background)
    assert np.array_equal(decode_raw(person), expected.person)
    assert np.abs(decode_raw(confidence) - 255 * expected.confidence).max() <= 0.5
    assert np.array_equal(decode_raw(overlay)[0, 0], IMAGE[0, 0]) == bool(expected.background[0, 0])
    assert np.array_equal(decode_raw(labels), expected.person // 255)
    assert [d.results[0].hypothesis.score for d in bow.detections] == [d.score for d in expected.bow_detections]
    assert bow.detections
    detection = detections.detections[0]
    assert detection.id.isdecimal()
    x0, y0, x1, y1 = expected.detections[0].box
    box, (result,) = detection.bbox, detection.results
    assert (box.center.position.x, box.center.position.y) == pytest.approx(((x0 + x1) / 2, (y0 + y1) / 2))
    assert (box.size_x, box.size_y) == pytest.approx((x1 - x0, y1 - y0))
    assert (result.hypothesis.class_id, result.hypothesis.score) == ("person", expected.detections[0].score)
    assert all(answer.header == detection.header for answer in answers)
    assert detection.header.frame_id == "lens"


def test_bad_frames_are_unknown_and_reported_once_and_the_node_goes_on(graph):
    graph.listen("background_mask", "detections", "bow_detections", "labels")
    graph.start()
    publisher = camera(graph)
    (nobody,) = graph.ask(publisher, frame(street([])[0]), "detections")
    assert nobody.detections == []
    graph.spin(0.3)
    graph.received["detections"].clear()
    graph.received["bow_detections"].clear()

    malformed = frame()
    malformed.step = 7
    for message, cause in (malformed, "step is 7"), (frame(IMAGE * 0), "black"):
        for _ in range(3):
            mask, labels = graph.ask(publisher, message, "background_mask", "labels")
            assert set(labels.data) == {255}
            assert (mask.height, mask.width, any(mask.data)) == (480, 640, False)
        assert graph.status(cause).level == DiagnosticStatus.ERROR
        assert graph.log.count(cause) == 1
    assert graph.received["detections"] == graph.received["bow_detections"] == []

    graph.listen("overlay", "confidence")
    random = np.random.default_rng(0)
    for _ in range(300):
        height, width, step = (int(random.choice([0, 1, 3, 40, 2**16, 2**32 - 1])) for _ in range(3))
        encoding = str(random.choice(["", "bgr8", "mono16", "yuyv", "nv21", "bayer_rggb8", "32FC1", "é" * 300]))
        data = random.bytes(height * step if height * step < 10_000 else 5)
        publisher.publish(Image(height=height, width=width, step=step, encoding=encoding, data=data))
        graph.spin(0.002)
    assert any(graph.ask(publisher, frame(), "background_mask")[0].data)
    graph.statuses.clear()
    graph.wait_for(
        lambda: any(s.level == DiagnosticStatus.OK for s in graph.statuses), lambda: publisher.publish(frame())
    )
    assert graph.status("have stopped").level == DiagnosticStatus.ERROR


def test_the_node_follows_a_camera_that_restarts_with_another_reliability(graph):
    graph.listen("background_mask")
    graph.start()
    graph.status("waiting for images")
    for reliability in ReliabilityPolicy.BEST_EFFORT, ReliabilityPolicy.RELIABLE:
        publisher = camera(graph, reliability)
        graph.wait_for(
            lambda wanted=reliability: (
                [
                    info.qos_profile.reliability
                    for info in graph.node.get_subscriptions_info_by_topic(f"{graph.namespace}/image")
                ]
                == [wanted]
            )
        )
        assert any(graph.ask(publisher, frame(), "background_mask")[0].data)
        graph.node.destroy_publisher(publisher)


def test_a_remapped_compressed_camera_works(graph, segmenter):
    graph.listen("background_mask")
    graph.start("-r", "image:=front", "-p", "image_transport:=compressed")
    message = CompressedImage(format="bgr8; png compressed bgr8", data=cv2.imencode(".png", IMAGE)[1].tobytes())
    (mask,) = graph.ask(graph.node.create_publisher(CompressedImage, "front/compressed", 5), message, "background_mask")
    assert np.array_equal(decode_raw(mask), segmenter.process(IMAGE).background)


def test_lifecycle_transitions_start_and_stop_the_work(graph):
    def change(transition):
        return graph.call(
            ChangeState, "change_state", ChangeState.Request(transition=Transition(id=transition))
        ).success

    graph.listen("background_mask")
    process, publisher = graph.start("-p", "autostart:=false"), camera(graph)
    graph.status("not active")
    for _ in range(2):
        assert change(Transition.TRANSITION_CONFIGURE)
        assert graph.node.count_subscribers("image") == 0
        assert change(Transition.TRANSITION_ACTIVATE)
        graph.ask(publisher, frame(), "background_mask")
        assert change(Transition.TRANSITION_DEACTIVATE)
        graph.wait_for(lambda: graph.node.count_subscribers("image") == 0)
        assert change(Transition.TRANSITION_CLEANUP)
        graph.wait_for(lambda: graph.node.count_publishers("people_bg_seg/background_mask") == 0)
    assert change(Transition.TRANSITION_UNCONFIGURED_SHUTDOWN)
    assert process.poll() is None


def test_parameters_are_validated_and_take_effect(graph):
    graph.listen("background_mask")
    graph.start("-p", "threshold:=1")
    publisher = camera(graph)
    assert any(graph.ask(publisher, frame(), "background_mask")[0].data)
    assert "method='yolo'" in graph.set("method", "yolo").reason
    assert "gone.npz" in graph.set("part_model", "gone.npz").reason
    assert "max_rate_hz" in graph.set("max_rate_hz", -1.0).reason
    assert not graph.set("image_transport", "compressed").successful
    infos = []
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    graph.node.create_subscription(LabelInfo, "people_bg_seg/label_info", infos.append, latched)
    (info,) = graph.wait_for(lambda: infos)
    assert (info.threshold, info.class_map[1].class_name) == (1, "person")
    assert graph.set("threshold", 1e-9).successful
    graph.wait_for(lambda: infos[-1].threshold < 1e-8)
    graph.wait_for(lambda: not any(graph.ask(publisher, frame(), "background_mask")[0].data))


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("threads:=two", "threads"),
        ("part_model:=gone.npz", "gone.npz"),
        ("threshold:=on", "threshold=True"),
        ("threshold:=off", "threshold=False"),
    ],
)
def test_a_bad_parameter_ends_the_node_with_its_cause(graph, parameter, cause):
    assert graph.start("-p", parameter).wait(60) == 1
    assert cause in graph.log
    assert "Traceback" not in graph.log


def test_a_misspelt_key_in_the_parameter_file_ends_the_node(graph, tmp_path):
    (tmp_path / "my.yaml").write_text("/**:\n  ros__parameters:\n    leak_buget: 0.005\n    frequency: 3\n")
    assert graph.start("--params-file", tmp_path / "my.yaml").wait(60) == 1
    assert "segmenter_node: leak_buget is not a setting; the nearest is leak_budget" in graph.log


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_the_node_stays_on_loopback_and_exits_cleanly_on_repeated_signals(graph, number):
    graph.listen("background_mask")
    process, publisher = graph.start(), camera(graph)
    graph.ask(publisher, frame(), "background_mask")
    assert {socket.laddr.ip for socket in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}
    for _ in range(5):
        publisher.publish(frame())
        process.send_signal(number)
        time.sleep(0.05)
    assert process.wait(30) == 0
    assert all("[INFO]" in line for line in graph.log.splitlines())


@pytest.mark.parametrize("simulated", [False, True])
def test_a_frozen_camera_is_blind_except_in_simulation(graph, simulated):
    graph.listen("background_mask")
    graph.start("-p", f"use_sim_time:={str(simulated).lower()}", detect_frozen=True)
    publisher = camera(graph)
    graph.ask(publisher, frame(), "background_mask")
    graph.stream(1.5, 10, lambda: publisher.publish(frame()))
    assert any(graph.ask(publisher, frame(), "background_mask")[0].data) == simulated
    if not simulated:
        assert graph.status("frozen").level == DiagnosticStatus.ERROR
    assert any(graph.ask(publisher, frame(IMAGE[:, ::-1]), "background_mask")[0].data)


@pytest.mark.parametrize("home", ["", "/dev/null/home"])
def test_the_node_needs_no_home_folder(graph, monkeypatch, home):
    monkeypatch.delenv("ROS_LOG_DIR")
    monkeypatch.setenv("HOME", home)
    graph.listen("background_mask")
    graph.start()
    assert any(graph.ask(camera(graph), frame(), "background_mask")[0].data)


def test_max_rate_hz_skips_frames(graph):
    graph.listen("background_mask")
    graph.start("-p", "max_rate_hz:=2")
    publisher = camera(graph)
    graph.ask(publisher, frame(), "background_mask")
    graph.received["background_mask"].clear()
    started = time.monotonic()
    graph.stream(2, 15, lambda: publisher.publish(frame()))
    assert 1 <= len(graph.received["background_mask"]) <= 2 * (time.monotonic() - started) + 2


def test_vision_msgs_has_upstreams_type_hash(graph):
    graph.listen("detections")
    (info,) = graph.wait_for(
        lambda: graph.node.get_subscriptions_info_by_topic(f"{graph.namespace}/people_bg_seg/detections")
    )
    if not hasattr(info, "topic_type_hash"):
        pytest.skip("Humble has no type hashes")
    assert str(info.topic_type_hash) == "RIHS01_214274120007f4a683866481336b70310268cfa107aebe9d594a6acf75bda968"
