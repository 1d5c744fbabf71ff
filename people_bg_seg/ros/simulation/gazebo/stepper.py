"""A Gazebo server that advances only on request. Gazebo's own Python runs this file, which imports nothing of ours.

Usage: stepper.py WORLD PIPE. The pipe first brings the topics to listen to, with their types. Then each request is the
cues to give, the number of physics steps, the simulated time after them, and the topics to wait for. Its answer is
those topics' messages of that time, as ROS fields.
"""

import array
import importlib
import os
import queue
import re
import sys
from collections.abc import Callable
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

Fields = dict[str, Any]

_ENCODINGS = {3: "rgb8", 13: "32FC1"}  # by gz.msgs.PixelFormatType
_SERVICE_MS = 60_000


def _time(time: Any) -> Fields:
    return {"sec": time.sec, "nanosec": time.nsec}


def _entry(message: Any, key: str) -> str:
    return next((entry.value[0] for entry in message.header.data if entry.key == key), "")


def _header(message: Any) -> Fields:
    return {"stamp": _time(message.header.stamp), "frame_id": _entry(message, "frame_id")}


def _image(image: Any) -> Fields:
    layout = {"height": image.height, "width": image.width, "encoding": _ENCODINGS[image.pixel_format_type]}
    return {"header": _header(image), **layout, "step": image.step, "data": array.array("B", image.data)}


def _camera_info(info: Any) -> Fields:
    lens = {"distortion_model": "plumb_bob", "d": list(info.distortion.k), "r": list(info.rectification_matrix)}
    matrices = {"k": list(info.intrinsics.k), "p": list(info.projection.p)}
    return {"header": _header(info), "height": info.height, "width": info.width, **lens, **matrices}


def _transform(pose: Any) -> Fields:
    translation = {axis: getattr(pose.position, axis) for axis in "xyz"}
    rotation = {axis: getattr(pose.orientation, axis) for axis in "xyzw"}
    transform = {"translation": translation, "rotation": rotation}
    return {"header": _header(pose), "child_frame_id": _entry(pose, "child_frame_id"), "transform": transform}


# Each type's stamp and conversion.
_TYPES: dict[str, tuple[Callable[[Any], Any], Callable[[Any], Fields]]] = {
    "gz.msgs.Clock": (lambda clock: clock.sim, lambda clock: {"clock": _time(clock.sim)}),
    "gz.msgs.Image": (lambda image: image.header.stamp, _image),
    "gz.msgs.CameraInfo": (lambda info: info.header.stamp, _camera_info),
    "gz.msgs.Pose_V": (
        lambda poses: poses.pose[0].header.stamp,
        lambda poses: {"transforms": [_transform(pose) for pose in poses.pose]},
    ),
}


def _message_class(kind: str) -> Any:
    name = kind.rpartition(".")[2]
    module = re.sub("(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return getattr(importlib.import_module(f"gz.msgs11.{module}_pb2"), name)


class Stepper:
    def __init__(self, world: str, topics: dict[str, str]) -> None:
        # Gazebo's modules exist only in its own Python.
        sim, transport = importlib.import_module("gz.sim9"), importlib.import_module("gz.transport14")
        self._parse = importlib.import_module("google.protobuf.text_format").Parse
        self._node, self._topics = transport.Node(), topics
        self._publishers: dict[str, Any] = {}
        self._echoes: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._arrivals: queue.SimpleQueue[tuple[str, Any]] = queue.SimpleQueue()
        for topic, kind in topics.items():
            self._node.subscribe(_message_class(kind), topic, partial(self._take, topic))
        config = sim.ServerConfig()
        config.set_sdf_file(world)
        self._server = sim.Server(config)

    def _take(self, topic: str, message: Any) -> None:
        self._arrivals.put((topic, message))

    def cue(self, name: str, kind: str, text: str, is_service: bool) -> None:
        """Returns once Gazebo has it, so that it takes effect on the next step."""
        message = self._parse(text, _message_class(kind)())
        if is_service:
            if not self._node.request(name, message, type(message), _message_class("Boolean"), _SERVICE_MS)[0]:
                raise RuntimeError(f"{name} did not answer")
            return
        if name not in self._publishers:
            self._publishers[name] = self._node.advertise(name, type(message))
            self._node.subscribe(type(message), name, self._echoes.put)
        self._publishers[name].publish(message)
        self._echoes.get()

    def step(self, steps: int, until_ns: int, awaited: set[str]) -> dict[str, Fields]:
        self._server.run(True, steps, False)
        answer: dict[str, Fields] = {}
        while answer.keys() != awaited:  # the cameras render on a thread of their own
            topic, message = self._arrivals.get()
            stamp, convert = _TYPES[self._topics[topic]]
            if topic in awaited and stamp(message).sec * 10**9 + stamp(message).nsec == until_ns:
                answer[topic] = convert(message)
        return answer


if __name__ == "__main__":
    pipe = Connection(int(sys.argv[2]))
    try:
        stepper = Stepper(sys.argv[1], pipe.recv())
        while True:
            cues, *request = pipe.recv()
            for cue in cues:
                stepper.cue(*cue)
            pipe.send(stepper.step(*request))
    except (EOFError, ConnectionError):
        os._exit(0)  # the caller has gone, and Gazebo's own shutdown would wait on its threads
