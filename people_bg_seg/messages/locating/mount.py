"""Where a camera is: its optical axes in the robot's frames, whichever axes its images are stamped with."""

from contextlib import suppress

import numpy as np

from people_bg_seg.errors import InputError
from people_bg_seg.faults import Fault
from people_bg_seg.imaging.arrays import Doubles
from people_bg_seg.messages.fields import frame_name
from people_bg_seg.messages.locating.transforms import TransformBuffer
from people_bg_seg.settings import CameraAxes, Settings

# REP 103: an optical frame has x right, y down and z forward; a body frame has x forward, y left and z up.
BODY_FROM_OPTICAL = np.array([[0, 0, 1, 0], [-1, 0, 0, 0], [0, -1, 0, 0], [0, 0, 0, 1]], np.float64)
_UPRIGHT = 0.5  # the cosine of 60 degrees


class Mount:
    """Of the camera whose images carry `frame_id`. Raises InputError if tf leaves its axes in doubt."""

    def __init__(self, transforms: TransformBuffer, frame_id: str, settings: Settings) -> None:
        self._transforms, self._base_frame = transforms, frame_name(settings.base_frame)
        self.frame, axes = frame_name(frame_id), settings.camera_axes
        if axes is CameraAxes.AUTO:
            self.has_body_axes = "optical" not in self.frame.lower() and self._looks_like_a_body()
        else:
            self.has_body_axes = axes is CameraAxes.BODY
        self.own_from_optical = BODY_FROM_OPTICAL if self.has_body_axes else np.eye(4)

    def pose_in(self, target: str, stamp: float) -> Doubles:
        """From the optical axes to `target`. Raises InputError."""
        return self._transforms.lookup(frame_name(target), self.frame, stamp) @ self.own_from_optical

    def _looks_like_a_body(self) -> bool:
        if any(self._turns_optical(self.frame, child) for child in self._transforms.children(self.frame)):
            return True
        ancestors = self._transforms.ancestors(self.frame)
        if not ancestors:
            # The robot's own frames have x forward. Of a frame that tf does not know, REP 104 says that it is optical.
            return self.frame == self._base_frame
        if self._turns_optical(ancestors[0], self.frame):
            return False
        upright = self._base_frame if self._base_frame in ancestors else ancestors[-1]
        _, y_up, z_up = self._transforms.lookup(upright, self.frame)[2, :3]
        if abs(y_up) > _UPRIGHT or z_up > _UPRIGHT:
            return bool(z_up > abs(y_up))
        raise InputError(
            f"{self.frame!r} may be an optical frame or a body frame, since the camera is steep or on its side",
            Fault.UNCLEAR_CAMERA_AXES,
        )

    def _turns_optical(self, parent: str, child: str) -> bool:
        with suppress(InputError):
            return np.allclose(self._transforms.lookup(parent, child)[:3, :3], BODY_FROM_OPTICAL[:3, :3], atol=0.02)
        return False
