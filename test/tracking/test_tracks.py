import numpy as np
import pytest
from scipy import stats

from people_bg_seg import Detection, Segmenter, Settings
from people_bg_seg.imaging.levels import CONFIDENCE_OF_LEVEL
from people_bg_seg.tracking import kalman
from people_bg_seg.tracking.appearance import appearances
from people_bg_seg.tracking.history import History

from scenes import camera_pose, hall, intrinsics_at, locator

SIZE = 320, 240


def watch(segmenter, stamp, pose, people, *, depth=True):
    scene = hall(pose, people, round(100 * stamp), size=SIZE)
    return segmenter.process(scene.image, stamp, scene.depth if depth else None, intrinsics_at(SIZE), pose)


@pytest.mark.parametrize("depth", [False, True])
def test_a_standing_person_keeps_still_and_keeps_their_id_while_the_robot_drives_and_looks_away(depth):
    segmenter, place, yaw, ids, speeds = locator(), np.zeros(2), -0.3, set(), []
    for frame in range(22):
        result = watch(segmenter, frame / 10, camera_pose(1, 0, yaw, *place), [(5, 0)], depth=depth)
        ids |= {track.id for track in result.tracks} | {detection.track_id for detection in result.detections}
        speeds += [np.linalg.norm(track.velocity) for track in result.tracks]
        place += 0.1 * np.cos(yaw), 0.1 * np.sin(yaw)
        yaw += 0.1 if frame < 10 else -0.1
    assert (len(ids), (max if depth else np.median)(speeds) < 0.2) == (1, True)
    assert result.tracks[0].position == pytest.approx((5, 0, 0.85), abs=0.35)


def test_a_walker_has_their_velocity_outlasts_an_occlusion_and_a_change_of_settings_but_not_a_jump_back():
    segmenter, pose = locator(), camera_pose()
    for frame in range(15):
        if frame == 12:
            segmenter, old = Segmenter(Settings(threads=1, bow=False, memory_frames=1)), segmenter
            segmenter.continue_from(old)
        (track,) = watch(segmenter, frame / 10, pose, [] if frame in (8, 9, 10) else [(3.5, frame / 10 - 0.8)]).tracks
        assert track.id == 1
    assert (*track.position[:2], *track.velocity) == pytest.approx((3.6, 0.6, 0, 1, 0), abs=0.15)
    (track,) = watch(segmenter, 0, pose, [(2.5, 0)]).tracks
    assert (track.id != 1, track.velocity) == (True, (0, 0, 0))


def test_tracks_need_a_stamp_a_pose_and_a_view():
    scene, k, pose = hall(camera_pose(), [], size=SIZE), intrinsics_at(SIZE), camera_pose()
    assert locator().process(scene.image, 0, None, k, pose).tracks == []
    assert locator().process(scene.image, None, None, k, pose).tracks is None
    assert locator().process(scene.image, 0, scene.depth, k).tracks is None
    assert locator().process(0 * scene.image, 0, None, k, pose).tracks is None


def test_colours_part_two_people_who_meet_and_turn_back_and_weak_boxes_only_continue_tracks():
    history, ids = History(0, 0.03), []
    for frame, apart in enumerate([60, 45, 30, 15, 15, 30, 45, 60]):
        image, boxes = np.full((240, 320, 3), 128, np.uint8), [Detection((0, 0, 30, 80), 0.3)]
        for x, colour in (145 - apart, (200, 40, 40)), (145 + apart, (40, 40, 200)):
            image[100:180, x : x + 30] = colour
            boxes.append(Detection((x, 100, x + 30, 180), 0.3 if frame == 6 else 0.9))
        found = history.follow(image, frame / 10, np.full((240, 320), 255, np.uint8), boxes, 0.5)[1]
        ids.append([one.track_id for one in sorted(found, key=lambda one: one.box)])
    assert ids == [[1, 2]] * 8


@pytest.mark.parametrize("seed", range(3))
def test_the_filters_kernels_match_the_textbook(seed):
    random = np.random.default_rng(seed)
    roots, state = random.normal(size=(2, 5, 4, 4)), random.normal(size=(5, 4))
    covariance, noise = roots @ roots.swapaxes(-1, -2) + np.eye(4)
    seen = state + random.uniform(-1, 1, (5, 4))
    states, covariances = kalman.corrected(state, covariance, seen, noise)
    surprises, velocities = (
        kalman.surprise(seen, noise, state, covariance, np.zeros(5)),
        kalman.likely_velocities(state, covariance),
    )
    for n in range(5):
        spread, miss = (covariance + noise)[n, :2, :2], (seen - state)[n, :2]
        gain = covariance[n, :, :2] @ np.linalg.inv(spread)
        assert states[n] == pytest.approx(state[n] + gain @ miss)
        assert covariances[n] == pytest.approx(covariance[n] - gain @ covariance[n, :2])
        assert surprises[n, n] == pytest.approx(
            -stats.multivariate_t.logpdf(miss, shape=spread, df=4) - np.log(0.1 * np.pi)
        )
        standing, walking = (
            stats.multivariate_normal.pdf(state[n, 2:], cov=covariance[n, 2:, 2:] / 2 + v * np.eye(2))
            for v in (0, 0.64)
        )
        assert velocities[n] == pytest.approx(state[n, 2:] * walking / (walking + standing / 4))


def test_a_jump_moves_a_track_and_gives_it_no_speed():
    state, covariance = kalman.predicted(*kalman.started(np.zeros((1, 2)), 0.01 * np.eye(2)[None]), 0.1)
    after = kalman.corrected(state, covariance, *kalman.started(np.array([[2.0, 0]]), 0.01 * np.eye(2)[None]))[0]
    assert after.tolist() == [[2, 0, 0, 0]]


def test_appearances_match_their_twin():
    random = np.random.default_rng(0)
    image, levels = (
        random.integers(256, size=(24, 10, 3), dtype=np.uint8),
        random.integers(200, 256, (24, 10), np.uint8),
    )
    blue, green, red = image.astype(float).transpose(2, 0, 1)
    total = blue + green + red
    axes = 3 * np.sqrt(total / 766), 1.5 + 8 * (red - blue) / (total + 30), 1.5 + 8 * (3 * green - total) / (total + 30)
    shares = [np.maximum(0, 1 - np.abs(axis.clip(0, 3)[..., None] - np.arange(4))) for axis in axes]
    weights = CONFIDENCE_OF_LEVEL[levels] * (5 - np.abs(np.arange(10) - 4.5))
    counts = np.einsum("rb,rc,rci,rcj,rck->bijk", np.eye(3).repeat(8, 0), weights, *shares).ravel()
    assert appearances(image, levels, np.array([[0.0, 0, 10, 24]]))[0] ** 2 == pytest.approx(
        counts / counts.sum(), abs=1e-4
    )
