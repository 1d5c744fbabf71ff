"""A linear SVM on int8 examples, with lower bounds on some weights."""

from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.optimize import Bounds, minimize

from people_bg_seg.imaging.arrays import Floats


def fit_svm(
    classes: list[tuple[NDArray[np.int8], float]],
    units: Floats,
    lower_bounds: NDArray[np.float64],
    start: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Minimise |w|^2 / 2 plus a smoothed hinge loss on the scores `(examples * units) @ w`.

    Each class is (examples, cost), and the sign of the cost is its label.
    """

    def objective(weights: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        loss, gradient = float(weights @ weights) / 2, weights.copy()
        for examples, cost in classes:
            slopes = np.zeros(len(weights), np.float32)
            loss += abs(cost) * _hinge(examples, (np.sign(cost) * weights * units).astype(np.float32), slopes)
            gradient -= cost * units * slopes
        return loss, gradient

    bounds, options = Bounds(lower_bounds, np.inf), {"maxiter": 250, "ftol": 1e-6, "maxcor": 20}
    found = minimize(
        objective, np.maximum(start, lower_bounds), jac=True, method="L-BFGS-B", bounds=bounds, options=options
    )
    return found.x


def svm_scores(examples: NDArray[np.int8], units: Floats, weights: NDArray[np.float64]) -> Floats:
    return np.einsum("ij,j->i", examples, (weights * units).astype(np.float32))


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def _hinge(examples: Any, weights: Any, slopes: Any) -> float:
    """Quadratic near the margin, and linear past it, so that a mislabelled example has a bounded pull."""
    loss = 0.0
    for i in range(len(examples)):
        score = np.float32(0)
        for j in range(len(weights)):
            score += np.float32(examples[i, j]) * weights[j]
        shortfall = 1 - score
        if shortfall > 0:
            slope = np.float32(min(float(shortfall) / 0.5, 1.0))
            loss += float(slope * (shortfall - slope / 4))
            for j in range(len(weights)):
                slopes[j] += slope * np.float32(examples[i, j])
    return loss
