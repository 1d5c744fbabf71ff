"""The connected set of regions whose Hellinger histogram scores best, by branch and bound."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.imaging.simd.kernel import inlined, kernel
from people_bg_seg.imaging.simd.vector import full, load, sqrt, store

_WIDTH = 16
_FEW = 3  # with fewer regions left, a bound costs more than it saves


def best_connected_set(
    counts: NDArray[np.float32],
    neighbours: NDArray[np.int64],
    weights: NDArray[np.float32],
    max_sets: int | None = None,
) -> tuple[int, float]:
    """The set, as bits, that maximises `weights @ sqrt(h / h.sum())`, where h sums its `counts`; and that score.

    A set without words scores minus infinity, and the set of all regions wins a tie.
    The answer is exact, unless it takes over `max_sets` sets.
    """
    # Words that help and words that harm have different bounds, so each kind gets whole vectors.
    kinds = [np.flatnonzero(weights > 0), np.flatnonzero(weights <= 0)]
    helping, harming = (len(kind) + -len(kind) % _WIDTH for kind in kinds)
    # Large regions first: deciding them moves the bound most.
    order = np.argsort(-counts.sum(axis=1), kind="stable")
    table = np.zeros((len(counts) + 1, helping + harming), np.float32)
    for start, kind in zip((0, helping), kinds, strict=True):
        table[:, start : start + len(kind)] = np.vstack([counts[order], weights])[:, kind]
    bits = 1 << np.arange(len(order))
    links = (neighbours[order, None] >> order & 1) @ bits
    chosen, score = _search(table[:-1], links, table[-1], helping, max_sets or 2 ** len(counts))
    return int((chosen & bits > 0) @ (1 << order)), score


@inlined
def _total(vector: Any, lanes: Any) -> float:
    store(lanes, 0, vector)
    store(lanes, 0, load(lanes, 0, 8) + load(lanes, 8, 8))
    store(lanes, 0, load(lanes, 0, 4) + load(lanes, 4, 4))
    return (lanes[0] + lanes[1]) + (lanes[2] + lanes[3])


@inlined
def _score(histogram: Any, weights: Any, n: float, lanes: Any) -> float:
    rooted = full(_WIDTH, 0, np.float32)
    for k in range(0, len(weights), _WIDTH):
        rooted += load(weights, k, _WIDTH) * sqrt(load(histogram, k, _WIDTH))
    return _total(rooted, lanes) / math.sqrt(n)


@inlined
def _reachable(frontier: int, barred: int, neighbours: Any) -> int:
    reached, fresh = frontier, frontier
    while fresh:
        touched = 0
        for region in range(len(neighbours)):
            touched |= neighbours[region] * (fresh >> region & 1)
        fresh = touched & ~barred & ~reached
        reached |= fresh
    return reached


@inlined
def _may_beat(
    best: float, own: Any, n: float, open_regions: Any, counts: Any, sizes: Any, weights: Any, helping: int, spare: Any
) -> bool:
    """Whether adding some of `open_regions` to the histogram `own`, of total n, could score above `best`.

    The root is concave. So a helping word gains most when a region comes first, and a harming word loses at least
    along the chord to the histogram with every open region added.
    """
    length, slopes, lanes = len(weights), spare[0], spare[1]
    helped = harmed = full(_WIDTH, 0, np.float32)
    for k in range(0, helping, _WIDTH):
        helped += load(weights, k, _WIDTH) * sqrt(load(own, k, _WIDTH))
    for k in range(helping, length, _WIDTH):
        everything, root = load(own, k, _WIDTH), sqrt(load(own, k, _WIDTH))
        for region in open_regions:
            everything += load(counts, region * length + k, _WIDTH)
        harmed += load(weights, k, _WIDTH) * root
        store(slopes, k, load(weights, k, _WIDTH) / max(sqrt(everything) + root, 1))
    help_so_far, most = _total(helped, lanes), n
    for region in open_regions:
        most += sizes[region]
    margin = help_so_far + _total(harmed, lanes) - best * math.sqrt(n)
    for region in open_regions:
        gain = full(_WIDTH, 0, np.float32)
        for k in range(0, helping, _WIDTH):
            gain += load(weights, k, _WIDTH) * sqrt(load(own, k, _WIDTH) + load(counts, region * length + k, _WIDTH))
        for k in range(helping, length, _WIDTH):
            gain += load(slopes, k, _WIDTH) * load(counts, region * length + k, _WIDTH)
        far = most if best > 0 else n + sizes[region]
        growth = sizes[region] / max(math.sqrt(far) + math.sqrt(n), 1)
        margin += max(_total(gain, lanes) - help_so_far - best * growth, 0)
        if margin > 0:
            return True
    return False


@kernel
def _search(counts: Any, neighbours: Any, weights: Any, helping: int, max_sets: int) -> tuple[int, float]:
    regions, length = counts.shape
    sizes, spare = np.zeros(regions), np.empty((2, length), np.float32)
    for region in range(regions):
        sizes[region] = counts[region].sum()
    # A stack with a row for each depth. A region is barred once all sets with it, from here on, have been seen.
    histograms, totals = np.zeros((regions + 1, length), np.float32), np.zeros(regions + 1)
    chosen, frontier, barred = np.zeros((3, regions + 1), np.int64)
    frontier[0] = (1 << regions) - 1
    open_regions = np.empty(regions, np.int64)
    best_set, best, depth, seen = frontier[0], -np.inf, 0, 0
    if sizes.sum() and _reachable(1, 0, neighbours) == best_set:
        for region in range(regions):
            histograms[1] += counts[region]
        best = _score(histograms[1], weights, sizes.sum(), spare[1])
    while depth >= 0 and seen < max_sets:
        reachable, count = _reachable(frontier[depth], barred[depth], neighbours), 0
        for region in range(regions):
            open_regions[count] = region
            count += reachable >> region & 1
        own, n = histograms[depth], totals[depth]
        if not count or (
            count >= _FEW
            and best > -np.inf
            and not _may_beat(best, own, n, open_regions[:count], counts, sizes, weights, helping, spare)
        ):
            depth -= 1
            continue
        region = 0
        while not frontier[depth] >> region & 1:
            region += 1
        frontier[depth] &= ~(1 << region)
        barred[depth] |= 1 << region
        chosen[depth + 1], barred[depth + 1] = chosen[depth] | 1 << region, barred[depth]
        frontier[depth + 1] = ((frontier[depth] if depth else 0) | neighbours[region]) & ~barred[depth]
        depth, seen = depth + 1, seen + 1
        totals[depth] = n + sizes[region]
        for k in range(0, length, _WIDTH):
            store(histograms, depth * length + k, load(own, k, _WIDTH) + load(counts, region * length + k, _WIDTH))
        score = _score(histograms[depth], weights, max(totals[depth], 1), spare[1])
        if totals[depth] and score > best:
            best_set, best = chosen[depth], score
    return best_set, best
