"""A Gazebo server that advances only on request. Gazebo's own Python runs this file, which imports nothing of ours.

Usage: stepper.py WORLD PIPE. The pipe first brings the list of topics. Then each request is the commands to send, the
number of physics steps, the simulated time after them, and the topics to wait for. Its answer is those topics'
messages of that time, as ROS fields.
"""

import array
import importlib
import os
import queue
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

Fields = dict[str, Any]

_ENCODINGS = {3: "rgb8", 13: "32FC1"}  # by gz.msgs.PixelFormatType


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


# For each type: its module, its stamp, and its conversion.
_TYPES: dict[str, tuple[str, Callable[[Any], Any], Callable[[Any], Fields]]] = {
    "gz.msgs.Clock": ("clock", lambda clock: clock.sim, lambda clock: {"clock": _time(clock.sim)}),
    "gz.msgs.Image": ("image", lambda image: image.header.stamp, _image),
    "gz.msgs.CameraInfo": ("camera_info", lambda info: info.header.stamp, _camera_info),
    "gz.msgs.Pose_V": (
        "pose_v",
        lambda poses: poses.pose[0].header.stamp,
        lambda poses: {"transforms": [_transform(pose) for pose in poses.pose]},
    ),
}


def _message_class(module: str, kind: str) -> Any:
    return getattr(importlib.import_module(f"gz.msgs11.{module}_pb2"), kind.rpartition(".")[2])


def serve(world: str, pipe: Connection) -> None:
    sim, transport = importlib.import_module("gz.sim9"), importlib.import_module("gz.transport14")
    twist, node = _message_class("twist", "Twist"), transport.Node()
    arrivals: queue.SimpleQueue[tuple[str, str, Any]] = queue.SimpleQueue()
    publishers = {}
    for entry in pipe.recv():
        topic, kind = entry["topic_name"], entry["gz_type_name"]
        if entry["direction"] == "ROS_TO_GZ":
            publishers[topic] = node.advertise(topic, twist)
        else:
            take = lambda message, source=(topic, kind): arrivals.put((*source, message))  # noqa: E731
            node.subscribe(_message_class(_TYPES[kind][0], kind), topic, take)
    config = sim.ServerConfig()
    config.set_sdf_file(world)
    server = sim.Server(config)

    while True:
        commands, steps, until_ns, awaited = pipe.recv()
        for topic, fields in commands.items():
            publishers[topic].publish(twist(**fields))
        server.run(True, steps, False)
        answer: dict[str, Fields] = {}
        while not answer.keys() >= awaited:  # the cameras render on a thread of their own
            topic, kind, message = arrivals.get()
            _, stamp, convert = _TYPES[kind]
            if topic in awaited and stamp(message).sec * 10**9 + stamp(message).nsec == until_ns:
                answer[topic] = convert(message)
        pipe.send(answer)


if __name__ == "__main__":
    try:
        serve(sys.argv[1], Connection(int(sys.argv[2])))
    except (EOFError, ConnectionError):
        os._exit(0)  # the caller has gone, and Gazebo's own shutdown would wait on its threads
