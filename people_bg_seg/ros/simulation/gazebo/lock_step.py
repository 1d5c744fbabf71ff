"""A run of Gazebo, the node and the example consumer in lock step, so that a slow machine gives the same result.

The node gets each frame one period after it was taken, and Gazebo waits for the consumer's answer. So the latency from
the camera to the wheels is exactly one period, 100 ms, of simulated time.
"""

import os
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path

from geometry_msgs.msg import Twist
from rclpy.executors import SingleThreadedExecutor
from rclpy.logging import LoggingSeverity
from rclpy.node import Node
from rclpy.parameter import Parameter

from people_bg_seg.errors import SetupError
from people_bg_seg.messages import fields
from people_bg_seg.messages.fields import Fields
from people_bg_seg.messages.topics import TF
from people_bg_seg.ros.messages import build, message_class
from people_bg_seg.ros.outputs import LATCHED
from people_bg_seg.ros.processes import child
from people_bg_seg.ros.runtime import StopFlag
from people_bg_seg.ros.simulation.gazebo.encounters import FRAME_NS, EncounterKind, encounter_at
from people_bg_seg.ros.simulation.gazebo.hall import CAMERA_AT, cues, write_world
from people_bg_seg.ros.simulation.gazebo.referee import JudgedFrame, Referee
from people_bg_seg.ros.simulation.gazebo.server import CLOCK, COMMANDS, FROM_GAZEBO, GazeboServer
from people_bg_seg.ros.simulation.robot import BASE_FRAME, CAMERA_FRAME, camera_pose
from people_bg_seg.ros.simulation.score import Score
from people_bg_seg.ros.tools.demo import parameter_arguments
from people_bg_seg.settings import Settings

_IMAGE, _DEPTH, _STATIC = "/camera/image", "/camera/depth_image", "/tf_static"
_PATIENCE_S = 300  # of the wall clock; the node's first start compiles its kernels
_POLL_S = 0.004


class Bridge(Node):
    """Gazebo's topics in ROS, as ros_gz_bridge gives them, and the camera's place on the robot."""

    def __init__(self, arguments: list[str]) -> None:
        super().__init__("bridge", cli_args=arguments)
        self.command: Twist | None = None
        self.senders = {
            topic: self.create_publisher(message_class(kind), topic, 10) for topic, kind in FROM_GAZEBO.items()
        }
        self.create_subscription(Twist, COMMANDS, lambda command: setattr(self, "command", command), 10)
        mount = fields.transforms(0, [(BASE_FRAME, CAMERA_FRAME, camera_pose(CAMERA_AT))])
        self.create_publisher(message_class(TF), _STATIC, LATCHED).publish(build(TF, mount))

    def send(self, messages: dict[str, Fields]) -> None:
        for topic, kind in FROM_GAZEBO.items():
            if topic in messages:
                self.senders[topic].publish(build(kind, messages[topic]))


class SimulationGraph:
    """Our own two nodes, and the processes that answer them."""

    def __init__(self, nodes: list[Node], children: list["subprocess.Popen[bytes]"], stop: StopFlag, log: Path) -> None:
        self._executor, self._children, self._stop, self._log = SingleThreadedExecutor(), children, stop, log
        for node in nodes:
            self._executor.add_node(node)

    def wait_for(self, what: str, done: Callable[[], object]) -> None:
        for _ in self._attempts(what):
            if done():
                return
            self._executor.spin_once(timeout_sec=0.1)

    def _attempts(self, what: str) -> Iterator[None]:
        deadline = time.monotonic() + _PATIENCE_S
        while not self._stop.requested:
            if any(process.poll() is not None for process in self._children):
                raise SetupError(f"a node exited while we waited for {what}; see {self._log}")
            if time.monotonic() > deadline:
                raise SetupError(f"waited {_PATIENCE_S} s in vain for {what}; see {self._log}")
            yield

    def settle(self) -> None:
        """Wait until no thread has work left. A withheld scan sends nothing, so no message could tell us that."""
        quiet = 0
        for _ in self._attempts("the nodes to finish a frame"):
            began = time.monotonic()
            self._executor.spin_once(timeout_sec=_POLL_S)
            waited = time.monotonic() - began >= _POLL_S
            quiet = quiet + 1 if waited and not self._is_busy() else 0
            if quiet == 2:  # one look could miss work that passes from one thread to another
                return

    def _is_busy(self) -> bool:
        for pid in (*(process.pid for process in self._children), os.getpid()):
            for thread in Path(f"/proc/{pid}/task").iterdir():
                with suppress(OSError):  # it has ended
                    state = (thread / "stat").read_bytes().rpartition(b") ")[2][:1]
                    if state in b"RD" and int(thread.name) != threading.get_native_id():
                        return True
        return False

    def close(self) -> None:
        self._executor.shutdown()


def run(
    settings: Settings,
    count: int,
    seed: int,
    stop: StopFlag,
    watch: Callable[[JudgedFrame], None],
    *,
    depth: bool,
    log: Path,
) -> tuple[Score, dict[EncounterKind, Score]]:
    """Run `count` encounters, or until `stop` is requested. Returns the whole score, and each kind's."""
    # Even the clock and tf are ours alone, and no other robot can hear our commands.
    namespace = f"/sim_{os.getpid()}"
    private = ["--ros-args", "-r", f"__ns:={namespace}"]
    private += [word for topic in (*FROM_GAZEBO, COMMANDS, _STATIC) for word in ("-r", f"{topic}:={namespace}{topic}")]
    camera = ["-r", f"image:={namespace}{_IMAGE}", *(["-r", f"depth:={namespace}{_DEPTH}"] if depth else [])]
    given = {"encounters": count, "seed": seed, "leak_budget": settings.leak_budget}

    with ExitStack() as stack:
        output = stack.enter_context(log.open("ab"))
        children = [
            stack.enter_context(
                child(module, *private, "-p", "use_sim_time:=true", *arguments, stdout=output, stderr=output)
            )
            for module, arguments in {
                "people_bg_seg.ros.segmenter_node": [*camera, *parameter_arguments(settings)],
                "people_bg_seg.ros.simulation.stop_for_people": [],
            }.items()
        ]
        bridge = Bridge(private)
        stack.callback(bridge.destroy_node)
        parameters = [Parameter(name, value=value) for name, value in given.items()]
        referee = Referee(watch, cli_args=private, parameter_overrides=parameters)
        stack.callback(referee.destroy_node)
        referee.get_logger().set_level(LoggingSeverity.WARN)
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="people_bg_seg_")))
        world = write_world(referee.encounters, folder / "hall.sdf", free_running=False)
        gazebo = stack.enter_context(closing(GazeboServer(world, cues(referee.encounters), log)))
        graph = stack.enter_context(closing(SimulationGraph([bridge, referee], children, stop, log)))
        _step(gazebo, bridge, referee, graph, stop)
    if referee.misplaced:
        raise SetupError(f"Gazebo did not place the robot for {referee.misplaced} encounters; see {log}")
    return referee.score, referee.scores_by_kind


def _step(gazebo: GazeboServer, bridge: Bridge, referee: Referee, graph: SimulationGraph, stop: StopFlag) -> None:
    gazebo.advance(Twist(), {CLOCK})
    graph.wait_for("the node", lambda: bridge.senders[_IMAGE].get_subscription_count() > 1)
    graph.wait_for("the consumer", lambda: bridge.count_publishers(bridge.resolve_topic_name(COMMANDS)))
    graph.wait_for("both to follow the clock", lambda: bridge.senders[CLOCK].get_subscription_count() > 1)
    while gazebo.time_ns / 1e9 < referee.encounters[-1].end_s and not stop.requested:
        messages, taken_ns = gazebo.messages(), gazebo.time_ns
        # While Gazebo renders the next frame, the node works on this one.
        coming = encounter_at(referee.encounters, (taken_ns + FRAME_NS) / 1e9)
        silent = not coming or (coming.kind is EncounterKind.SILENCE and coming.in_outage((taken_ns + FRAME_NS) / 1e9))
        topics = {CLOCK, "/tf"} if silent else set(FROM_GAZEBO)
        driven = encounter_at(referee.encounters, taken_ns / 1e9)
        gazebo.advance((driven and bridge.command) or Twist(), topics)

        bridge.send({CLOCK: {"clock": fields.header_at(gazebo.time_ns)["stamp"]}})
        graph.settle()
        del messages[CLOCK]
        bridge.send(messages)
        if _IMAGE in messages:
            graph.wait_for("a mask", lambda: referee.answered_ns == taken_ns)  # noqa: B023
        graph.settle()
    referee.judge_until(gazebo.time_ns)
    referee.report()
