"""The frames of both simulated robots."""

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

FIXED_FRAME, BASE_FRAME, CAMERA_FRAME = "odom", "base_footprint", "camera_optical_frame"
OPTICAL_QUATERNION = -0.5, 0.5, -0.5, 0.5  # x, y, z, w


def camera_pose(position: tuple[float, float, float]) -> NDArray[np.float64]:
    """From the optical frame of a level camera that looks ahead, to the base frame."""
    return np.vstack([np.column_stack([Rotation.from_quat(OPTICAL_QUATERNION).as_matrix(), position]), [0, 0, 0, 1]])
