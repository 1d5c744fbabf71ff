"""A rendered RGB-D room, and the measures of memory over time."""

import functools
from dataclasses import dataclass

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from people_bg_seg import Detection, Result, Segmenter, Settings
from people_bg_seg.imaging.levels import level_drops, levels_of_logits

from support import street

INTRINSICS = np.array([[525, 0, 319.5], [0, 525, 239.5], [0, 0, 1]])
CAMERA_HEIGHT_M = 0.8


@dataclass
class Room:
    image: np.ndarray
    depth: np.ndarray
    person: np.ndarray  # the true mask
    centre: tuple


def room(range_m=3.0, x_m=0.4, wall_m=5.0, cut_out=None, noise=0.001, seed=0):
    """A level camera sees a floor, a wall, and a person of 1.7 m: a (picture, mask) `cut_out`, or a drawn figure."""
    random = np.random.default_rng(seed)
    down = np.repeat((np.arange(480)[:, None] - 239.5) / 525, 640, axis=1)
    depth = np.minimum(CAMERA_HEIGHT_M / np.maximum(down, 1e-6), wall_m)
    image = np.where((depth < wall_m)[..., None], (95, 120, 140), (190, 195, 200)).astype(np.float32)
    cut_out = cut_out or drawn_figure()
    zoom = 525 * 1.7 / range_m / len(cut_out[1])
    left = 320 + 525 * x_m / range_m - zoom * cut_out[1].shape[1] / 2
    place = np.array([[zoom, 0, left], [0, zoom, 240 + 525 * (CAMERA_HEIGHT_M - 1.7) / range_m]])
    person = cv2.warpAffine(255 * cut_out[1].astype(np.uint8), place, (640, 480)) > 127
    image[person] = cv2.warpAffine(cut_out[0], place, (640, 480))[person]
    bulge = cv2.distanceTransform(person.view(np.uint8), cv2.DIST_L2, 3) * range_m / 525
    depth[person] = (range_m - np.minimum(bulge, 0.08))[person]
    depth += noise * depth**2 * random.standard_normal(depth.shape)
    image = (image + random.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8)
    return Room(image, depth.astype(np.float32), person, (x_m, CAMERA_HEIGHT_M - 0.85, range_m))


def camera_pose(height_m=CAMERA_HEIGHT_M, pitch=0.0, yaw=0.0, x_m=0.0, y_m=0.0):
    """From the optical frame to one whose z is up. The angles are in radians, downwards and to the left."""
    pose = np.eye(4)
    pose[:3, :3] = Rotation.from_euler("yz", (pitch, yaw)).as_matrix() @ [[0, 0, 1], [-1, 0, 0], [0, -1, 0]]
    pose[:3, 3] = x_m, y_m, height_m
    return pose


def hall(pose, people=((3, 0),), seed=0, cut_out=None, size=(640, 480)):
    """A tiled hall 24 m wide from any pose, with a figure of 1.7 m that faces the camera at each (x, y)."""
    random, (width, height) = np.random.default_rng(seed), size
    pixels = np.dstack([*np.indices((height, width))[::-1], np.ones((height, width))])
    rays = (pixels @ np.linalg.inv(intrinsics_at(size)).T @ pose[:3, :3].T).astype(np.float32)
    origin = pose[:3, 3].astype(np.float32)
    with np.errstate(divide="ignore"):
        depth = np.abs((np.where(rays > 0, (12, 12, 9), (-12, -12, 0)) - origin) / rays).min(axis=2)
    tiles = np.floor(origin + rays * depth[..., None] + 0.01) @ (7, 13, 29) % 5
    image, person = 130 + 14 * tiles[..., None] + (0, 8, 15), np.zeros((height, width), bool)
    picture, mask = cut_out or drawn_figure()
    for place in people:
        ahead = np.subtract(place, origin[:2]) / (distance := np.hypot(*np.subtract(place, origin[:2])))
        z = distance / np.maximum(rays[..., :2] @ ahead, 1e-6)
        across, up = z * (rays[..., :2] @ (ahead[1], -ahead[0])), origin[2] + z * rays[..., 2]
        at = np.float32(np.dstack([across, 1.7 - up]) * len(mask) / 1.7 + (mask.shape[1] / 2, 0))
        hit = (cv2.remap(255 * mask.astype(np.uint8), at, None, cv2.INTER_LINEAR) > 127) & (z < depth)
        image[hit], depth[hit], person = cv2.remap(picture, at, None, cv2.INTER_LINEAR)[hit], z[hit], person | hit
    depth *= 1 + 0.003 * random.standard_normal(depth.shape)
    image = (image + random.normal(0, 2, image.shape)).clip(0, 255).astype(np.uint8)
    return Room(image, depth.astype(np.float32), person, ())


def intrinsics_at(size):
    zoom = size[0] / 640
    return np.array([[525 * zoom, 0, (size[0] - 1) / 2], [0, 525 * zoom, (size[1] - 1) / 2], [0, 0, 1]])


@functools.cache
def drawn_figure():
    picture, mask = street()
    x, y, width, height = cv2.boundingRect(mask)
    return picture[y : y + height, x : x + width], mask[y : y + height, x : x + width] > 0


def generous(scene, peak=8, *, boxed=True):
    """A result whose confidence falls off outwards from the true outline, so that the mask has a wide rim."""
    inside, outside = (cv2.distanceTransform(m.view(np.uint8), cv2.DIST_L2, 3) for m in (scene.person, ~scene.person))
    x, y, width, height = cv2.boundingRect(scene.person.view(np.uint8))
    levels = levels_of_logits(np.minimum(0.3 * (inside - outside + 2), peak))
    return Result(levels, 0.01, lambda: [Detection((x, y, x + width, y + height), 0.9, 7)] * boxed)


def marked(confidence, unseen=None, stamp=None):
    """A result with this confidence and no boxes, at a threshold of 0.03."""
    result = Result(255 - level_drops(confidence), 0.03, unseen=unseen)
    result.stamp = result.received = stamp
    return result


def locator(*, detect_frozen=False):
    """A segmenter with nothing in its memory, for `locate`."""
    (segmenter := _segmenter(detect_frozen)).forget()
    return segmenter


@functools.cache
def _segmenter(detect_frozen):
    return Segmenter(Settings(threads=1, bow=False, detect_frozen=detect_frozen))


def judge_points(scene, points):
    """The share of points that are off the person, and the share of their shins that is within 6 cm of a point."""
    pixels = np.rint(points @ INTRINSICS.T / points[:, 2:]).astype(int)
    covered = np.zeros_like(scene.person)
    covered[pixels[:, 1], pixels[:, 0]] = True
    near = cv2.distanceTransform((~covered).view(np.uint8), cv2.DIST_L2, 3) * scene.depth / 525 < 0.06
    height = CAMERA_HEIGHT_M - (np.arange(480)[:, None] - 239.5) / 525 * scene.depth
    return 1 - scene.person[covered].mean(), near[scene.person & (height > 0.05) & (height < 0.5)].mean()


def flickers(masks):
    """How often a pixel changes class, and changes back within three frames."""
    masks = np.array(masks) > 0
    before, after = masks[:-4], [masks[step : len(masks) - 4 + step] for step in (1, 2, 3, 4)]
    return int(((after[0] != before) & np.any([later == before for later in after[1:]], axis=0)).sum())


def painted_out(scenes):
    """Each scene's image, with its people replaced by the still background in every eighth."""
    empty = np.median([scene.image for scene in scenes[::3]], axis=0).astype(np.uint8)
    for number, scene in enumerate(scenes):
        people = cv2.dilate(scene.classes()[0].view(np.uint8), np.ones((15, 15), np.uint8))[..., None]
        yield np.where(people, empty, scene.image) if number % 8 == 7 else scene.image
