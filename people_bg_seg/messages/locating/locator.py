"""From a frame, its depth, its camera_info and tf to where its people are."""

import dataclasses
from typing import Any

from people_bg_seg.errors import InputError
from people_bg_seg.faults import Fault
from people_bg_seg.imaging.arrays import Doubles, Floats
from people_bg_seg.messages.camera_info import CameraInfos
from people_bg_seg.messages.fields import frame_name
from people_bg_seg.messages.frames import Frame
from people_bg_seg.messages.health import Health
from people_bg_seg.messages.locating.alignment import DepthAligner
from people_bg_seg.messages.locating.mount import Mount
from people_bg_seg.messages.locating.transforms import TransformBuffer
from people_bg_seg.messages.topics import Need
from people_bg_seg.segmenter import Segmenter


class Locator:
    """Each input that is missing or wrong is reported, and withholds only what needs it."""

    def __init__(self, infos: CameraInfos, transforms: TransformBuffer, health: Health) -> None:
        self._infos, self._transforms, self._health = infos, transforms, health
        self._aligner = DepthAligner(infos, transforms)

    def locate(self, segmenter: Segmenter, frame: Frame, depth: Any, needs: Need) -> Frame:
        """`depth` is a message, or None for a camera that has none."""
        metres, problem = None, None
        try:
            if depth is not None:
                sent, metres = self._aligner.aligned(depth, frame, segmenter.settings)
                frame = dataclasses.replace(frame, depth=sent)
            if needs & ~Need.DEPTH:
                try:
                    return self._placed(segmenter, frame, metres, needs)
                except InputError as error:
                    title = "no people scan" if metres is None else "no people cloud"
                    problem = self._health.record_error(error, title, Fault.BAD_CAMERA_INFO)
            return dataclasses.replace(frame, result=segmenter.locate(frame.result, metres), cloud_problem=problem)
        except Exception as error:  # the node survives any message
            problem = self._health.record_error(error, "unusable depth", Fault.MALFORMED_DEPTH)
            return dataclasses.replace(frame, cloud_problem=problem)

    def _placed(self, segmenter: Segmenter, frame: Frame, metres: Floats | None, needs: Need) -> Frame:
        settings, name = segmenter.settings, frame_name(frame.header["frame_id"])
        matrix, distortion = self._infos.colour_lens(name, frame.image.shape[:2], settings.rectification)
        mount = Mount(self._transforms, name, settings)
        pose = self._pose(mount, settings.fixed_frame, frame, "no tracks" if Need.TRACKS in needs else None)
        base_pose = self._pose(mount, settings.base_frame, frame, "no people scan" if Need.SCAN in needs else None)
        try:
            result = segmenter.locate(frame.result, metres, matrix, pose, distortion=distortion, base_pose=base_pose)
        except InputError as error:
            if error.fault is not Fault.BAD_TRANSFORM:
                raise
            parent = settings.fixed_frame if base_pose is None else settings.base_frame
            self._health.record_error(error, f"the pose of {name!r} in {parent!r} is unusable", Fault.BAD_TRANSFORM)
            result, pose, base_pose = segmenter.locate(frame.result, metres, matrix, distortion=distortion), None, None
        has_cloud = metres is not None and bool(needs & (Need.CLOUD | Need.MARKERS))
        has_scan = (base_pose is not None and Need.SCAN in needs) or (pose is not None and Need.TRACKS in needs)
        if not result.blind:  # that has been reported
            if has_cloud and (problem := result.depth_problem):
                self._health.record(problem.titled("no people cloud"))
            elif has_scan and (problem := result.scan_problem):
                self._health.record(problem.titled("no people scan"))
        return dataclasses.replace(
            frame,
            result=result,
            cloud_problem=result.depth_problem if has_cloud else None,
            own_from_optical=mount.own_from_optical if mount.has_body_axes else None,
            base_header=frame.header | {"frame_id": settings.base_frame},
            fixed_header=frame.header | {"frame_id": settings.fixed_frame},
        )

    def _pose(self, mount: Mount, target: str, frame: Frame, title: str | None) -> Doubles | None:
        """A pose helps whatever is wanted, since it gives the floor. Its absence is reported only under a `title`."""
        try:
            return mount.pose_in(target, frame.stamp)
        except InputError as error:
            if title:
                self._health.record_error(error, title, Fault.NO_TRANSFORM)
            return None
