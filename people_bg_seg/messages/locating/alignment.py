"""A depth message as metres at the colour image's pixels, registered if it comes from another viewpoint."""

from typing import Any

import numpy as np

from people_bg_seg.errors import InputError
from people_bg_seg.faults import Fault
from people_bg_seg.imaging.arrays import Doubles, Floats
from people_bg_seg.imaging.resizing import same_aspect
from people_bg_seg.messages.camera_info import CameraInfos, Lens
from people_bg_seg.messages.depth import Depth, decode_depth, in_metres, in_units_of
from people_bg_seg.messages.fields import frame_name
from people_bg_seg.messages.frames import Frame
from people_bg_seg.messages.locating.mount import Mount
from people_bg_seg.messages.locating.registration import Registration
from people_bg_seg.messages.locating.transforms import TransformBuffer
from people_bg_seg.settings import Settings

_SAME_LENS = 0.005  # as a share of the image's size


class DepthAligner:
    def __init__(self, infos: CameraInfos, transforms: TransformBuffer) -> None:
        self._infos, self._transforms = infos, transforms
        self._registration: tuple[str, Registration] | None = None  # with the lenses that it was made for

    def aligned(self, message: Any, frame: Frame, settings: Settings) -> tuple[Depth, Floats]:
        """In the units that were sent, and in metres. Raises InputError."""
        sent = decode_depth(message)
        metres, shape = in_metres(sent, settings.depth_scale), frame.image.shape[:2]
        own, wanted = frame_name(message.header.frame_id), frame_name(frame.header["frame_id"])
        elsewhere = bool(own and wanted and own != wanted)
        try:
            lens = self._infos.depth_lens(own, sent.shape)
            colour_lens = self._infos.colour_lens(wanted, shape, settings.rectification)
        except InputError as error:
            if not elsewhere and same_aspect(sent.shape, shape):
                return sent, metres
            raise _not_aligned(own, wanted, sent.shape, shape, error) from None
        if not elsewhere and _same_view(lens, sent.shape, colour_lens, shape):
            return sent, metres
        try:
            pose = self._depth_in_colour(own, wanted, frame.stamp, settings) if elsewhere else np.eye(4)
        except InputError as error:
            raise _not_aligned(own, wanted, sent.shape, shape, error) from None
        key = repr((lens, sent.shape, colour_lens, shape))
        if not self._registration or self._registration[0] != key:
            self._registration = key, Registration(*lens, sent.shape, *colour_lens, shape)
        metres = self._registration[1].registered(metres, pose)
        return in_units_of(sent, metres, settings.depth_scale), metres

    def _depth_in_colour(self, own: str, wanted: str, stamp: float, settings: Settings) -> Doubles:
        depth, colour = (Mount(self._transforms, name, settings) for name in (own, wanted))
        return colour.own_from_optical.T @ depth.pose_in(wanted, stamp)


def _same_view(lens: Lens, shape: tuple[int, ...], other: Lens, other_shape: tuple[int, ...]) -> bool:
    def relative(matrix: Doubles, size: tuple[int, ...]) -> Doubles:
        return (matrix[:2] + np.array([0, 0, 0.5])) / [[size[1]], [size[0]]]

    alike = np.allclose(relative(lens.matrix, shape), relative(other.matrix, other_shape), 0, _SAME_LENS)
    return alike and same_aspect(shape, other_shape)


def _not_aligned(
    own: str, wanted: str, shape: tuple[int, ...], colour_shape: tuple[int, ...], cause: InputError
) -> InputError:
    if own and wanted and own != wanted:
        text = f"depth is in the frame {own!r}, and not aligned to the colour frame {wanted!r}"
    else:
        sizes = ["x".join(map(str, size[::-1])) for size in (shape, colour_shape)]
        text = f"depth of {sizes[0]} is not aligned to the colour image of {sizes[1]}"
    return InputError(f"{text}, and cannot be registered: {cause}", Fault.DEPTH_NOT_ALIGNED)
