"""The filter's equations, for many people at once. A state is (x, y, vx, vy), and a sighting measures x and y."""

from typing import Any

import numpy as np

from people_bg_seg.imaging.arrays import Doubles
from people_bg_seg.imaging.simd.kernel import inlined, kernel

_ACCELERATION = 0.15  # the density of its white noise, in m^2/s^3
_WALKING_M_S = 0.8  # the standard deviation of a velocity that is not known
_JUMP = 25.0  # a squared Mahalanobis distance that no walk explains
_TURN, _TURN_VARIANCE = 3.0, 0.05  # past this smaller one they may have turned, so their velocity is less certain
_TYPICAL_VARIANCE = 0.05  # m^2, at which a perfect match has a surprise of 0
_STANDING_ODDS = 0.25  # against walking
_STANDING_NOISE = 0.5  # the share of a velocity's variance that is the sightings' noise, and not acceleration

_DRIFT = np.eye(4, k=2)
_NOISE_BY_POWER = np.diag([0, 0, 1.0, 1]), (_DRIFT + _DRIFT.T) / 2, np.diag([1.0, 1, 0, 0]) / 3


def started(places: Doubles, covariances: Doubles) -> tuple[Doubles, Doubles]:
    """The states and covariances of people seen once."""
    state, covariance = np.zeros((len(places), 4)), np.zeros((len(places), 4, 4))
    state[:, :2], covariance[:, :2, :2] = places, covariances
    covariance[:, 2, 2] = covariance[:, 3, 3] = _WALKING_M_S**2
    return state, covariance


def predicted(state: Doubles, covariance: Doubles, seconds: float) -> tuple[Doubles, Doubles]:
    motion, (linear, square, cube) = np.eye(4) + seconds * _DRIFT, _NOISE_BY_POWER
    noise = _ACCELERATION * seconds * (linear + seconds * (square + seconds * cube))
    return state @ motion.T, motion @ covariance @ motion.T + noise


def corrected(state: Doubles, covariance: Doubles, seen: Doubles, seen_covariance: Doubles) -> tuple[Doubles, Doubles]:
    """A jump comes from a range that was wrong before, or is now. It moves the person, and must not become a speed."""
    return _corrected(*map(np.array, (state, covariance, seen, seen_covariance)))


def surprise(seen: Doubles, seen_covariance: Doubles, state: Doubles, covariance: Doubles, slack: Doubles) -> Doubles:
    """(sightings, tracks): the negative log likelihood, with Student's heavy tails. `slack` widens each track."""
    return _surprise(*map(np.array, (seen, seen_covariance, state, covariance, slack)))


def likely_velocities(state: Doubles, covariance: Doubles) -> Doubles:
    """People often stand still, so each velocity is scaled by the chance that it is more than the filter's noise."""
    return _likely_velocities(np.array(state), np.array(covariance))


@inlined
def _mahalanobis(x: float, y: float, xx: float, xy: float, yy: float) -> tuple[float, float]:
    """The squared distance, and the covariance's determinant."""
    determinant = xx * yy - xy * xy
    return (yy * x * x - 2 * xy * x * y + xx * y * y) / determinant, determinant


@kernel
def _corrected(state: Any, covariance: Any, seen: Any, seen_covariance: Any) -> Any:
    """The answer is written over the sightings."""
    for n in range(len(state)):
        own, noise = covariance[n], seen_covariance[n]
        x, y = seen[n, 0] - state[n, 0], seen[n, 1] - state[n, 1]
        xx, xy, yy = own[0, 0] + noise[0, 0], own[0, 1] + noise[0, 1], own[1, 1] + noise[1, 1]
        squared, determinant = _mahalanobis(x, y, xx, xy, yy)
        seen[n, 2], seen[n, 3] = state[n, 2], state[n, 3]
        for i in range(4 if squared < _JUMP else 0):
            gain_x = (own[i, 0] * yy - own[i, 1] * xy) / determinant
            gain_y = (own[i, 1] * xx - own[i, 0] * xy) / determinant
            seen[n, i] = state[n, i] + gain_x * x + gain_y * y
            for j in range(i + 1):
                noise[i, j] = noise[j, i] = own[i, j] - gain_x * own[0, j] - gain_y * own[1, j]
        if _TURN < squared < _JUMP:
            noise[2, 2] += _TURN_VARIANCE * (squared - _TURN)
            noise[3, 3] += _TURN_VARIANCE * (squared - _TURN)
    return seen, seen_covariance


@kernel
def _surprise(seen: Any, seen_covariance: Any, state: Any, covariance: Any, slack: Any) -> Any:
    costs = np.empty((len(seen), len(state)))
    for n in range(len(seen)):
        for m in range(len(state)):
            one, other = seen_covariance[n], covariance[m]
            xx, xy, yy = one[0, 0] + other[0, 0] + slack[m], one[0, 1] + other[0, 1], one[1, 1] + other[1, 1] + slack[m]
            squared, determinant = _mahalanobis(seen[n, 0] - state[m, 0], seen[n, 1] - state[m, 1], xx, xy, yy)
            costs[n, m] = 3 * np.log1p(squared / 4) + np.log(determinant / _TYPICAL_VARIANCE**2) / 2
    return costs


@kernel
def _likely_velocities(state: Any, covariance: Any) -> Any:
    velocities = np.empty((len(state), 2))
    for n in range(len(state)):
        x, y, own = state[n, 2], state[n, 3], covariance[n]
        xx, xy, yy = _STANDING_NOISE * own[2, 2], _STANDING_NOISE * own[2, 3], _STANDING_NOISE * own[3, 3]
        standing, narrow = _mahalanobis(x, y, xx, xy, yy)
        walking, wide = _mahalanobis(x, y, xx + _WALKING_M_S**2, xy, yy + _WALKING_M_S**2)
        chance = 1 / (1 + _STANDING_ODDS * np.sqrt(wide / narrow) * np.exp((walking - standing) / 2))
        velocities[n, 0], velocities[n, 1] = chance * x, chance * y
    return velocities
