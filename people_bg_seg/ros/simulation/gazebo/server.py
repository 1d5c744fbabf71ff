"""Gazebo as a child process, which advances one frame at a time."""

import multiprocessing
import subprocess
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from people_bg_seg.errors import SetupError
from people_bg_seg.messages.fields import Fields
from people_bg_seg.ros.simulation.gazebo import installation
from people_bg_seg.ros.simulation.gazebo.encounters import FRAME_NS, FRAME_S
from people_bg_seg.ros.simulation.gazebo.hall import STEP_S, TOPIC_LIST

TOPICS: list[dict[str, str]] = YAML(typ="safe").load(TOPIC_LIST)
CLOCK, COMMANDS = "/clock", "/cmd_vel"
FROM_GAZEBO = {entry["topic_name"]: entry["ros_type_name"] for entry in TOPICS if entry["direction"] == "GZ_TO_ROS"}
_PATIENCE_S = 180  # of the wall clock, for one frame; the first compiles the shaders


class GazeboServer:
    def __init__(self, world: Path, log: Path) -> None:
        """Gazebo keeps its own files beside `world`."""
        self.time_ns, self._log = 0, log
        self._pipe, theirs = multiprocessing.Pipe()
        stepper = Path(__file__).with_name("stepper.py")
        with theirs, log.open("ab") as output:
            self._process = subprocess.Popen(
                [installation.python(), "-I", stepper, world, str(theirs.fileno())],
                env=installation.environment(world.parent),
                pass_fds=[theirs.fileno()],
                stdout=output,
                stderr=output,
                start_new_session=True,  # Ctrl-C is for us; it ends by itself when the pipe closes
            )
        self._pipe.send(TOPICS)

    def advance(self, command: Any, topics: set[str]) -> None:
        """Start on the next frame, with the robot under this Twist."""
        self.time_ns += FRAME_NS
        twist = {"linear": {"x": command.linear.x}, "angular": {"z": command.angular.z}}
        self._pipe.send(({COMMANDS: twist}, round(FRAME_S / STEP_S), self.time_ns, topics))

    def messages(self) -> dict[str, Fields]:
        """Wait for the topics that `advance` asked for."""
        try:
            if self._pipe.poll(_PATIENCE_S):
                return self._pipe.recv()
        except (EOFError, ConnectionError):
            raise SetupError(f"Gazebo exited with code {self._process.wait()}; see {self._log}") from None
        raise SetupError(f"Gazebo rendered no frame in {_PATIENCE_S} s; see {self._log}")

    def close(self) -> None:
        self._process.kill()  # it has nothing to save
        self._process.wait()
        self._pipe.close()
