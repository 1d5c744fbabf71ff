import math

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from people_bg_seg import InputError, Settings
from people_bg_seg.faults import Fault
from people_bg_seg.messages.locating import transforms
from people_bg_seg.messages.locating.mount import BODY_FROM_OPTICAL, Mount
from people_bg_seg.messages.locating.transforms import TransformBuffer

from cameras import pose, tf


def buffer_of(*static):
    buffer = TransformBuffer()
    buffer.add(tf(0, *static), static=True)
    return buffer


def fault_of(call, *arguments):
    with pytest.raises(InputError) as caught:
        call(*arguments)
    return caught.value.fault, str(caught.value)


def test_a_chain_is_interpolated_at_the_stamp_and_works_in_both_directions():
    mount = pose(0.2, 0, 1, pitch=0.3)
    buffer = buffer_of(("/base", "camera", mount), ("base", "lidar", pose(z=0.1)))
    for stamp in 5.2, 5.0, 5.1:  # out of order
        buffer.add(tf(stamp, ("odom", "base", pose(x=stamp, yaw=stamp))), static=False)
    expected = pose(x=5.13, yaw=5.13) @ mount
    assert buffer.lookup("odom", "camera", 5.13) == pytest.approx(expected)
    assert buffer.lookup("camera", "odom", 5.13) == pytest.approx(np.linalg.inv(expected))
    assert buffer.lookup("lidar", "camera", 99) == pytest.approx(pose(z=-0.1) @ mount)
    assert (buffer.is_due("odom", "camera", 5.25), buffer.is_due("base", "camera", 5.25)) == (True, False)


@pytest.mark.parametrize("stamp", [0.5, 3, 5.1])
def test_no_pose_is_made_up_outside_the_samples_or_across_a_gap(stamp):
    buffer = TransformBuffer()
    for known in 1, 5:
        buffer.add(tf(known, ("odom", "base", pose(x=known))), static=False)
    fault, text = fault_of(buffer.lookup, "odom", "base", stamp)
    assert (fault, "'odom' to 'base'" in text) == (Fault.STALE_TRANSFORM, True)


def test_time_that_jumps_back_forgets_the_future():
    buffer = TransformBuffer()
    for stamp, x in (1, 0), (2, 0), (3, 0), (4, 0), (1.5, 9):
        buffer.add(tf(stamp, ("odom", "base", pose(x=x))), static=False)
    assert buffer.lookup("odom", "base", 1.5)[0, 3] == 9
    assert fault_of(buffer.lookup, "odom", "base", 2)[0] is Fault.STALE_TRANSFORM


def test_a_loop_a_missing_link_and_a_bad_transform_are_named():
    loop = buffer_of(("a", "b", pose()), ("b", "a", pose()), ("b", "camera", pose()))
    assert fault_of(loop.lookup, "a", "camera") == (Fault.BAD_TRANSFORM, "tf has a loop: b -> a -> b")
    fault, text = fault_of(buffer_of(("base_link", "camera", pose())).lookup, "base_footprint", "camera")
    assert (fault, "'base_footprint'" in text, "base_link" in text) == (Fault.NO_TRANSFORM, True, True)
    for part, axis, value in ("rotation", "w", 0.0), ("rotation", "x", 0.5), ("translation", "y", math.nan):
        message, buffer = tf(1, ("base", "camera", pose())), TransformBuffer()
        setattr(getattr(message.transforms[0].transform, part), axis, value)
        buffer.add(message, static=True)
        assert fault_of(buffer.lookup, "base", "camera")[0] is Fault.BAD_TRANSFORM


def test_the_buffer_is_bounded_and_keeps_static_frames(monkeypatch):
    monkeypatch.setattr(transforms, "MAX_FRAMES", 10)
    monkeypatch.setattr(transforms, "MAX_SAMPLES", 20)
    buffer = buffer_of(("base", "camera", pose(z=1)))
    for n in range(50):
        buffer.add(tf(1 + n / 100, ("odom", "base", pose()), ("odom", f"tag_{n}", pose())), static=False)
    assert len(buffer.children("odom")) == 9
    assert buffer.lookup("odom", "camera", 1.4)[2, 3] == 1
    assert fault_of(buffer.lookup, "odom", "camera", 1.1)[0] is Fault.STALE_TRANSFORM


@pytest.mark.parametrize("pitch", [-0.5, 0, 0.3, 0.9])
@pytest.mark.parametrize("turn", [np.eye(4), BODY_FROM_OPTICAL], ids=["body", "optical"])
@pytest.mark.parametrize("base", ["base_footprint", "base_link"])
def test_either_kind_of_frame_gives_the_same_optical_pose(pitch, turn, base):
    body = pose(0.1, 0, 0.5, yaw=2, pitch=pitch)
    mount = Mount(buffer_of((base, "camera", body @ turn)), "camera", Settings())
    assert mount.pose_in(base, 1) == pytest.approx(body @ BODY_FROM_OPTICAL)


def test_a_camera_on_its_side_needs_a_name_or_a_setting():
    portrait = pose(z=1) @ BODY_FROM_OPTICAL
    portrait[:3, :3] = portrait[:3, :3] @ Rotation.from_euler("z", 90, degrees=True).as_matrix()
    buffer = buffer_of(("base_footprint", "camera", portrait), ("base_footprint", "optical", portrait))
    assert fault_of(Mount, buffer, "camera", Settings())[0] is Fault.UNCLEAR_CAMERA_AXES
    assert not Mount(buffer, "optical", Settings()).has_body_axes
    assert not Mount(buffer, "camera", Settings(camera_axes="optical")).has_body_axes
    assert not Mount(TransformBuffer(), "camera", Settings()).has_body_axes
