"""A real ROS graph: the node in its own process, and the test as its camera and its subscribers."""

import contextlib
import time
import uuid
from collections import defaultdict

import pytest

from people_bg_seg.ros.processes import child


class Graph:
    def __init__(self, stack, log_path):
        from diagnostic_msgs.msg import DiagnosticArray
        from rclpy.executors import SingleThreadedExecutor
        from rclpy.node import Node

        self.namespace = f"/test_{uuid.uuid4().hex}"
        self.node, self.executor = Node("tester", namespace=self.namespace), SingleThreadedExecutor()
        stack.callback(self.node.destroy_node)
        stack.callback(self.executor.shutdown)
        self.executor.add_node(self.node)
        self.stack, self.log_path = stack, log_path
        self.received, self.statuses, self.stamp = defaultdict(list), [], 0
        self.node.create_subscription(DiagnosticArray, "/diagnostics", self._take_diagnostics, 50)

    def _take_diagnostics(self, message):
        self.statuses += [s for s in message.status if s.name == f"{self.namespace[1:]}/people_bg_seg: segmenter"]

    def run(self, module, *arguments):
        log = self.stack.enter_context(self.log_path.open("a"))
        return self.stack.enter_context(child(module, *map(str, arguments), stdout=log, stderr=log))

    def start(self, *arguments, detect_frozen=False):
        """Tests send one picture over and over, which is what a frozen camera does."""
        arguments += ("-p", f"detect_frozen:={str(detect_frozen).lower()}")
        return self.run("people_bg_seg.ros.segmenter_node", "--ros-args", "-r", f"__ns:={self.namespace}", *arguments)

    @property
    def log(self):
        return self.log_path.read_text()

    def listen(self, *names):
        from sensor_msgs.msg import CameraInfo, Image, LaserScan, PointCloud2, Range
        from vision_msgs.msg import Detection2DArray, Detection3DArray
        from visualization_msgs.msg import MarkerArray

        kinds = dict.fromkeys(["detections", "bow_detections"], Detection2DArray)
        kinds |= {"detections_3d": Detection3DArray, "people_points": PointCloud2}
        kinds |= {"people_scan": LaserScan, "nearest_person": Range, "tracks": PointCloud2}
        kinds |= {"markers": MarkerArray, "camera_info": CameraInfo}
        for name in names:
            self.node.create_subscription(
                kinds.get(name, Image), f"people_bg_seg/{name}", self.received[name].append, 50
            )

    def spin(self, seconds):
        end = time.monotonic() + seconds
        while time.monotonic() < end:
            self.executor.spin_once(timeout_sec=0.01)

    def wait_for(self, condition, step=lambda: None):
        deadline = time.monotonic() + 60
        while not (found := condition()):
            assert time.monotonic() < deadline, f"timed out; the log says:\n{self.log}"
            step()
            self.spin(0.1)
        return found

    def ask(self, camera, message, *names, then=lambda: None):
        """Publish under new stamps until all these topics answer one of them. Returns the answers."""
        first = self.stamp + 1

        def publish():
            self.stamp += 1
            message.header.stamp.sec = self.stamp
            camera.publish(message)
            then()

        def answers():
            by_stamp = [
                {getattr(m, "markers", [m])[0].header.stamp.sec: m for m in self.received[name]} for name in names
            ]
            stamps = [stamp for stamp in range(first, self.stamp + 1) if all(stamp in some for some in by_stamp)]
            return stamps and [some[stamps[0]] for some in by_stamp]

        return self.wait_for(answers, publish)

    def status(self, text):
        """The next status with this in its message."""
        return self.wait_for(lambda: [status for status in self.statuses if text in status.message])[-1]

    def set(self, name, value):
        from rcl_interfaces.srv import SetParameters
        from rclpy.parameter import Parameter

        request = SetParameters.Request(parameters=[Parameter(name, value=value).to_parameter_msg()])
        return self.call(SetParameters, "set_parameters", request).results[0]

    def stream(self, seconds, rate_hz, publish):
        for _ in range(round(seconds * rate_hz)):
            publish()
            self.spin(1 / rate_hz)

    def call(self, kind, name, request):
        client = self.node.create_client(kind, f"people_bg_seg/{name}")
        self.wait_for(client.service_is_ready)
        self.spin(0.2)  # the server must discover the client too, or its answer is lost
        answer = client.call_async(request)
        self.wait_for(answer.done)
        self.node.destroy_client(client)
        return answer.result()


@pytest.fixture
def graph(tmp_path, monkeypatch):
    rclpy = pytest.importorskip("rclpy")
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path))
    rclpy.init(args=[], signal_handler_options=rclpy.signals.SignalHandlerOptions.NO)
    with contextlib.ExitStack() as stack:
        stack.callback(rclpy.shutdown)
        yield Graph(stack, tmp_path / "processes.log")
