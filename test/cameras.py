"""A robot's camera as messages, in rosbags' classes, and a pipeline that keeps what it sends."""

import functools
from collections import defaultdict

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from people_bg_seg import Segmenter, Settings
from people_bg_seg.io.bags.types import build
from people_bg_seg.messages import fields
from people_bg_seg.messages.camera_info import CameraInfos
from people_bg_seg.messages.health import Health
from people_bg_seg.messages.pipeline import Pipeline
from people_bg_seg.messages.topics import IMAGE, INFO, TF, TOPICS, names_in

from support import photograph

FOCAL = 300.0
MATRIX = np.array([[FOCAL, 0, 159.5], [0, FOCAL, 119.5], [0, 0, 1]])


def pose(x=0, y=0, z=0, yaw=0, pitch=0):
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_euler("ZY", [yaw, pitch]).as_matrix(), (x, y, z)
    return matrix


def tf(stamp, *links):
    return build(TF, fields.transforms(round(stamp * 1e9), list(links)))


def image(stamp, pixels, frame="lens"):
    return build(IMAGE, fields.image(fields.header_at(round(stamp * 1e9), frame), pixels))


def info(matrix=MATRIX, frame="lens", size=(320, 240), **more):
    given = {"header": fields.header_at(0, frame), "width": size[0], "height": size[1], "k": np.ravel(matrix)}
    return build(INFO, given | more)


@functools.cache
def portrait():
    """A 320x240 picture of a person from the waist up, and depth in millimetres with her at 1.2 m before a wall."""
    picture = cv2.resize(photograph()[:384], (320, 240), interpolation=cv2.INTER_AREA)
    return picture, np.where(_segmenter().process(picture).person, 1200, 4000).astype(np.uint16)


@functools.cache
def _segmenter(**settings):
    return Segmenter(Settings(**{"threads": 1, "bow": False, "detect_frozen": False} | settings))


class Recorded:
    """Runs every stage at once, on a clock that the test sets."""

    def __init__(self, *names, topic="/camera/image", **settings):
        self.names, self.now, self.log = set(names), 0.0, []
        self.sent, self.frames = defaultdict(list), []
        self.health = Health(topic, lambda problem, details: self.log.append(problem.text + details), lambda: self.now)
        (segmenter := _segmenter(**settings)).forget()
        self.pipeline = Pipeline(segmenter, self, self.health, CameraInfos(topic, "/camera/depth/image", info()))

    def wanted(self, stage):
        return names_in(stage) & self.names

    def schedule(self, _, work):
        work()

    def send(self, name, content, _):
        self.sent[name].append(build(TOPICS[name].kind, content))

    def located(self, frame):
        self.frames.append(frame)

    def take(self, now, colour=None, depth=None):
        self.now = now
        if depth:
            self.pipeline.take_depth(depth, now)
        if colour:
            self.pipeline.senders.heard(colour.header.frame_id, now)
            self.health.received(now, skipped=False)
            self.pipeline.take_image(colour, now)

    def points(self, name="people_points"):
        cloud = self.sent[name][-1]
        return cloud.data.view(np.float32).reshape(cloud.width, len(cloud.fields))

    @property
    def faults(self):
        return {problem.fault for problem in self.health.problems}
