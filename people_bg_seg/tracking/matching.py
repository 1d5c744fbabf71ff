"""One-to-one matching."""

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from people_bg_seg.imaging.arrays import Doubles


def best_pairs(costs: Doubles) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows and columns of the pairs with the least total cost, where leaving both unmatched costs 0."""
    rows, columns = linear_sum_assignment(np.minimum(costs, 0))
    worthwhile = costs[rows, columns] < 0
    return rows[worthwhile], columns[worthwhile]
