"""A rendered RGB-D room, and the measures of memory over time."""

from dataclasses import dataclass

import cv2
import numpy as np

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
    if cut_out is None:
        picture, mask = street()
        x, y, width, height = cv2.boundingRect(mask)
        cut_out = picture[y : y + height, x : x + width], mask[y : y + height, x : x + width] > 0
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
