"""A robot in an endless room, where one person after another steps into its path."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage import data

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.ros.simulation.people import HEIGHT_M, SPRITE_SHAPE, figures
from people_bg_seg.ros.simulation.score import TruePerson

WIDTH, HEIGHT, FOCAL_PX = 640, 480, 450.0
INTRINSICS = np.array([[FOCAL_PX, 0, (WIDTH - 1) / 2], [0, FOCAL_PX, (HEIGHT - 1) / 2], [0, 0, 1]])
CAMERA_HEIGHT_M = 0.9
_HALF_WIDTH_M, _CEILING_M, _FAR_M = 2.0, 2.8, 12.0
_AHEAD_M, _WALK_M_S, _STAND_S = 4.5, 1.2, 6.0
_CROSSING_S = 2 * _HALF_WIDTH_M / _WALK_M_S + _STAND_S
_EPISODE_S, _COVERED_S = _CROSSING_S + 2.5, 1.0  # the lens is covered at the end of each
_TEXELS_PER_M, _POSES = 200, 12


@dataclass(frozen=True)
class View:
    image: Pixels
    depth_mm: NDArray[np.uint16]
    person: Pixels  # 255 on the person: the very pixels that were drawn
    covered: bool
    truth: TruePerson


class World:
    def __init__(self) -> None:
        self.seconds = self.robot_m = 0.0
        self.people_met, self._person_m = 0, 0.0
        self._sprites = [[figure.sprite(2 * np.pi * pose / _POSES) for pose in range(_POSES)] for figure in figures()]
        rows, columns = np.indices((HEIGHT, WIDTH), np.float32)
        across, down = (columns - INTRINSICS[0, 2]) / FOCAL_PX, (rows - INTRINSICS[1, 2]) / FOCAL_PX
        to_level = (np.where(down > 0, CAMERA_HEIGHT_M, CAMERA_HEIGHT_M - _CEILING_M) / down).astype(np.float32)
        self._depth = np.minimum(np.minimum(to_level, _HALF_WIDTH_M / np.abs(across)), _FAR_M).astype(np.float32)
        # The atlas has the floor above the wall. Its columns run along the room.
        on_floor = (to_level <= self._depth) & (down > 0)
        lateral = np.where(to_level <= self._depth, across, down) * self._depth * _TEXELS_PER_M % 511
        self._atlas_rows = (lateral + 512 * ~on_floor).astype(np.float32)
        floor, wall = 0.25 * data.gravel()[..., None] + (70, 95, 115), 0.3 * data.brick().T[..., None] + (160, 165, 165)
        self._atlas = cv2.GaussianBlur(np.vstack([floor, wall]).astype(np.uint8), (0, 0), 1.5)
        self._chance = np.random.default_rng(0)
        self._noise = self._chance.integers(4, size=(2 * HEIGHT, 2 * WIDTH, 3), dtype=np.uint8)

    def step(self, seconds: float, speed_m_s: float) -> View:
        self.seconds += seconds
        self.robot_m += seconds * speed_m_s
        episode, moment = divmod(self.seconds, _EPISODE_S)
        if episode >= self.people_met:
            self.people_met, self._person_m = self.people_met + 1, self.robot_m + _AHEAD_M
        along = (self._depth + np.float32(self.robot_m)) * (self._depth < _FAR_M) * _TEXELS_PER_M % 511
        image, depth = cv2.remap(self._atlas, along, self._atlas_rows, cv2.INTER_LINEAR), self._depth.copy()
        walked_s = moment - np.clip(moment - _HALF_WIDTH_M / _WALK_M_S, 0, _STAND_S)  # they stand in the middle
        rightwards, ahead_m = (-1) ** int(episode), self._person_m - self.robot_m
        right_m = (_WALK_M_S * walked_s - _HALF_WIDTH_M) * rightwards
        sprite = self._sprites[int(episode) % len(self._sprites)][int(walked_s * _POSES) % _POSES]
        person = _draw_person(image, depth, sprite, right_m, ahead_m)
        velocity = np.array([0, -rightwards * _WALK_M_S * (not 0 < moment - _HALF_WIDTH_M / _WALK_M_S < _STAND_S)])
        range_m = float(np.hypot(right_m, ahead_m))
        truth = TruePerson(np.array([self._person_m, -right_m]), velocity, range_m, in_view=bool(person.any()))
        if covered := moment > _EPISODE_S - _COVERED_S:
            image[:], depth[:] = 0, 0
        # As on a real sensor, the noise never repeats, so a still scene does not pass for a frozen camera.
        top, left = self._chance.integers((HEIGHT, WIDTH))
        noise = self._noise[top : top + HEIGHT, left : left + WIDTH]
        depth_mm = (1000 * depth).astype(np.uint16) + noise[..., 0] * np.uint8(not covered)
        return View(cv2.add(image, noise), depth_mm, person, covered, truth)


def _draw_person(image: Pixels, depth: NDArray[np.float32], sprite: Pixels, right_m: float, ahead_m: float) -> Pixels:
    """Returns their mask."""
    if ahead_m < 0.1:
        return np.zeros((HEIGHT, WIDTH), np.uint8)
    zoom = FOCAL_PX * HEIGHT_M / ahead_m / SPRITE_SHAPE[0]
    left = INTRINSICS[0, 2] + FOCAL_PX * right_m / ahead_m - zoom * SPRITE_SHAPE[1] / 2
    top = INTRINSICS[1, 2] + FOCAL_PX * (CAMERA_HEIGHT_M - HEIGHT_M) / ahead_m
    placed = cv2.warpAffine(sprite, np.array([[zoom, 0, left], [0, zoom, top]]), (WIDTH, HEIGHT))
    person = (placed[..., 3] > 127) & (ahead_m < depth)
    cv2.copyTo(cv2.cvtColor(placed, cv2.COLOR_BGRA2BGR), person.view(np.uint8), image)
    depth[person] = ahead_m
    return person * np.uint8(255)
