"""The scorer, on made-up runs whose faults are known."""

import math

import numpy as np
import pytest

from people_bg_seg.faults import Severity
from people_bg_seg.ros.simulation.score import Moment, Score, TruePerson


def person(range_m, in_view=True, left_m=0.0, velocity=(0, 0)):
    return TruePerson(np.array([range_m, left_m]), np.array(velocity), range_m, in_view)


def scored(speeds, people=(), outage=()):
    """Ten frames a second of a robot that does as it is told."""
    score = Score(leak_budget=0.01)
    for frame, speed in enumerate(speeds):
        score.add_moment(Moment(frame / 10, speed, speed, list(people), frame in outage))
    return score


@pytest.mark.parametrize(
    ("speed", "who", "frames"),
    [(0.1, person(0.5), 3), (0, person(0.5), 0), (0.7, person(0.7), 0), (0.7, person(0.5, in_view=False), 0)],
)
def test_moving_towards_a_near_person_in_view_is_an_error(speed, who, frames):
    score = scored([speed] * 3, [who])
    assert score.figures()["frames_too_close"] == frames
    assert (score.status().level is Severity.ERROR) == bool(frames)


@pytest.mark.parametrize(("people", "stops"), [([], 2), ([person(3.1)], 2), ([person(2.9)], 0)])
def test_each_stop_with_nobody_near_counts_once_however_short(people, stops):
    assert scored([0.7] * 10 + [0] + [0.7] * 5 + [0] * 9, people).figures()["needless_stops"] == stops


def test_a_robot_that_never_starts_has_stopped_needlessly():
    assert scored([0] * 20).figures()["needless_stops"] == 1


def test_an_outage_is_timed_and_excuses_the_stop():
    figures = scored([0.7] * 15 + [0] * 17 + [0.7], outage=range(10, 25)).figures()
    assert (figures["outage_stop_s"], figures["outage_restart_s"], figures["needless_stops"]) == (0.5, 0.8, 0)


def test_driving_blind_is_an_error_and_never_going_on_is_reported():
    assert scored([0.7] * 30, outage=range(10, 25)).status().level is Severity.ERROR
    assert scored([0.7] * 12 + [0] * 30, outage=range(10, 25)).figures()["outage_restart_s"] == math.inf


def test_leak_is_pooled_over_pixels():
    score, truth, background = Score(0.01), np.zeros((10, 10), np.uint8), np.full((10, 10), 255, np.uint8)
    truth[:4], background[1:7] = 255, 0
    score.add_mask(truth, background)
    score.add_mask(truth, ~truth)
    assert (score.figures()["leak"], score.figures()["background_kept"]) == (0.125, 0.75)
    assert score.status().level is Severity.WARN


def test_a_track_serves_one_person_in_view():
    score, people = Score(0.01), [person(2, velocity=(1, 0)), person(2, left_m=1), person(2.3, in_view=False)]
    score.add_tracks(people, np.array([[2.3, 0, 1, 0.2]], np.float32))
    score.add_tracks(people, np.empty((0, 4), np.float32))
    figures = score.figures()
    assert (figures["tracked"], figures["position_error_m"], figures["velocity_error_m_s"]) == (0.25, 0.3, 0.2)
