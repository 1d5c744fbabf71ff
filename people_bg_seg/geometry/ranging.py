"""How far away a person is when nothing measures it: by their feet on the floor, or by their size."""

from dataclasses import dataclass

import numpy as np

from people_bg_seg.geometry.camera import Camera
from people_bg_seg.imaging.arrays import Boxes, Doubles
from people_bg_seg.settings import SHORT_ADULT_M

NEAREST_M = 0.1  # where someone is put who is too close to measure
LONGEST_M, _WIDEST_M = 2.15, 1.25  # nobody's box is larger, whether they stand, sit or lie
# The width that a range by size assumes, by a box's height over its width: a chest from the side, unless the box is
# slim enough to be a whole person. Both are less than most people's, so that the range errs near.
_ASPECTS, _WIDTHS_M = (1.5, 2.8), (0.28, 0.45)
_LEG_M = 0.14  # a piece that spans the image from top to bottom may be a single leg
_LOWEST_CAMERA_M, _MIN_HEADROOM_M = 0.02, 0.4
# The standard deviation of a box's edge, as a share of its height and in pixels, and that of a range by size.
_EDGE_ERROR, _EDGE_ERROR_PX, _SIZE_ERROR = 0.03, 1.0, 0.25
_SIZE_ERROR_M, _STRIDE_M = 0.4, 0.1


@dataclass(frozen=True)
class Floor:
    up: Doubles  # a unit vector in the optical frame
    camera_height_m: float

    @classmethod
    def below(cls, pose: Doubles | None) -> "Floor | None":
        """A camera that lies on the floor sees it edge on, and cannot range by it."""
        return None if pose is None or pose[2, 3] < _LOWEST_CAMERA_M else cls(pose[2, :3], float(pose[2, 3]))

    def depth_along(self, rays: Doubles) -> Doubles:
        """The depth at which each ray meets the floor, which is vast for those that never do."""
        return self.camera_height_m / np.maximum(-(rays @ self.up[:2] + self.up[2]), 1e-9)

    def depth_of_head(self, rays: Doubles) -> Doubles | float:
        """The depth at which each ray reaches a short adult's height. It tells nothing to a camera near that height."""
        headroom = SHORT_ADULT_M - self.camera_height_m
        return headroom / np.maximum(rays @ self.up[:2] + self.up[2], 1e-9) if headroom > _MIN_HEADROOM_M else np.inf


class Outlines:
    """Boxes as the camera sees them. Each array has an entry for each box.

    Attributes:
        depth: of the person's feet, erring near.
        feet: (N, 3) in the optical frame: the middle of the side that is lowest in the world, at that depth.
        error_m: the standard deviation of that depth.
        whole: whether the box is clear of the top and the bottom of the image.
        deepest: the greatest depth at which a person could fill the box.
    """

    def __init__(self, boxes: Boxes, camera: Camera, floor: Floor | None, fill: Doubles | None = None) -> None:
        """`fill` is for pieces of the mask: the share of its box that each covers, which makes it narrower."""
        middles = np.repeat((boxes[:, None, :2] + boxes[:, None, 2:]) / 2, 4, axis=1)
        middles[:, range(4), (0, 1, 0, 1)] = boxes
        rays, cut = camera.rays(middles), camera.cut_sides(boxes)  # left, top, right and bottom
        # A camera may be mounted on its side, or upside down.
        bottom = 3 if floor is None else int(np.argmax([*floor.up[:2], -floor.up[0], 0.1 - floor.up[1]]))
        top, foot = (bottom + 2) % 4, rays[:, bottom]
        spans = np.maximum(np.linalg.norm(rays[:, 2:] - rays[:, :2], axis=2), 1e-6)  # in metres at a depth of 1 m
        longer, shorter = spans.max(axis=1), spans.min(axis=1) * (1 if fill is None else fill)
        self.deepest = np.minimum(LONGEST_M / longer, _WIDEST_M / shorter)
        self.whole = ~(cut[:, top] | cut[:, bottom])
        width = np.interp(self.whole * longer / shorter, _ASPECTS, _WIDTHS_M)
        if fill is not None:
            width[cut[:, top] & cut[:, bottom]] = _LEG_M
        depth = np.minimum(SHORT_ADULT_M / longer, width / shorter)
        self.error_m = _SIZE_ERROR_M + _SIZE_ERROR * depth
        if floor:
            # Hidden feet make the floor's answer too far, and so the person too large. It is then only an upper bound.
            by_feet = floor.depth_along(foot)
            on_floor = ~cut[:, bottom] & (by_feet <= self.deepest)
            depth = np.where(
                on_floor, by_feet, np.minimum(np.minimum(depth, by_feet), floor.depth_of_head(rays[:, top]))
            )
            edge_error = _EDGE_ERROR * longer + _EDGE_ERROR_PX / camera.focal[1]
            feet_error_m = _STRIDE_M + edge_error * by_feet**2 / floor.camera_height_m
            self.error_m = np.where(on_floor, feet_error_m, self.error_m)
        self.depth = np.maximum(depth, NEAREST_M)
        self.feet = np.column_stack([foot * self.depth[:, None], self.depth])
