"""Gazebo as a child process, which advances one frame at a time."""

import multiprocessing
import subprocess
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from people_bg_seg.errors import SetupError
from people_bg_seg.messages.fields import Fields
from people_bg_seg.ros.simulation.gazebo import installation
from people_bg_seg.ros.simulation.gazebo.encounters import FRAME_NS, FRAME_S
from people_bg_seg.ros.simulation.gazebo.hall import STEP_S, TOPIC_LIST, Cue

_INCOMING = [entry for entry in YAML(typ="safe").load(TOPIC_LIST) if entry["direction"] == "GZ_TO_ROS"]
CLOCK, COMMANDS = "/clock", "/cmd_vel"
FROM_GAZEBO: dict[str, str] = {entry["topic_name"]: entry["ros_type_name"] for entry in _INCOMING}
_PATIENCE_S = 180  # of the wall clock, for one frame; the first compiles the shaders


class GazeboServer:
    def __init__(self, world: Path, cues: Iterable[Cue], log: Path) -> None:
        """Gazebo keeps its own files beside `world`."""
        self.time_ns, self._cues, self._log = 0, list(cues), log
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
        self._pipe.send({entry["topic_name"]: entry["gz_type_name"] for entry in _INCOMING})

    def advance(self, command: Any, topics: set[str]) -> None:
        """Start on the next frame, with the robot under this Twist."""
        twist = f"linear {{x: {command.linear.x}}} angular {{z: {command.angular.z}}}"
        cues = [Cue(self.time_ns, COMMANDS, "gz.msgs.Twist", twist), *self._cues]
        due = [cue[1:] for cue in cues if cue.time_ns == self.time_ns]
        self.time_ns += FRAME_NS
        self._pipe.send((due, round(FRAME_S / STEP_S), self.time_ns, topics))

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
