"""Bags of the simulated camera, written with rosbags itself."""

import functools
from collections import defaultdict

from rosbags import rosbag1, rosbag2
from rosbags.highlevel import AnyReader
from rosbags.typesys import Stores, get_typestore

from people_bg_seg.io.bags.types import build, typestore
from people_bg_seg.messages import fields
from people_bg_seg.messages.topics import IMAGE, INFO
from people_bg_seg.ros.simulation.world import INTRINSICS, World

START_NS, PERIOD_NS = 1_700_000_000_000_000_000, 100_000_000


@functools.cache
def views():
    world = World()
    world.step(1.2, 1.5)
    return [world.step(0.1, 0) for _ in range(12)]


def camera_messages(count=6, depth=False, camera="/camera"):
    """Rows of (topic, type, time, CDR bytes)."""
    for number in range(count):
        view, time_ns = views()[number % 12], START_NS + number * PERIOD_NS
        header = fields.header_at(time_ns, "lens")
        contents = [("image_raw", IMAGE, fields.image(header, view.image))]
        if depth:
            info = {"header": header, "width": 640, "height": 480, "k": INTRINSICS.ravel()}
            contents += [("camera_info", INFO, info), ("depth", IMAGE, fields.image(header, view.depth_mm))]
        for order, (name, kind, content) in enumerate(contents):
            yield (
                f"{camera}/{name}",
                kind,
                time_ns + 5000 + order,
                bytes(typestore().serialize_cdr(build(kind, content), kind)),
            )


def write_bag(path, messages, storage="MCAP", compression="NONE"):
    ros1, store = storage == "ROS1", typestore()
    path.parent.mkdir(parents=True, exist_ok=True)
    if ros1:
        writer, store = rosbag1.Writer(path), get_typestore(Stores.ROS1_NOETIC)
        if compression != "NONE":
            writer.set_compression(rosbag1.Writer.CompressionFormat[compression])
    else:
        writer = rosbag2.Writer(path, version=8, storage_plugin=rosbag2.StoragePlugin[storage])
        writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, kind, time_ns, data in messages:
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=store)
            writer.write(connections[topic], time_ns, typestore().cdr_to_ros1(data, kind) if ros1 else data)
    return path


def read_bag(path):
    """Each topic's messages by its last name, from the bag's own definitions."""
    found = defaultdict(list)
    with AnyReader([path]) as reader:
        for connection, _, data in reader.messages():
            found[connection.topic.rpartition("/")[2]].append(reader.deserialize(data, connection.msgtype))
    return found
