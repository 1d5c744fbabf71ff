"""The nearest visual word of each descriptor."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from people_bg_seg.bow.descriptors import LENGTH
from people_bg_seg.simd.dot import add_dot4
from people_bg_seg.simd.kernel import inlined, kernel
from people_bg_seg.simd.target import LANES
from people_bg_seg.simd.vector import full, load, store, where

NO_WORD = -1
_QUADS = LENGTH // 4
_BLOCK = 4 * LANES  # descriptors at a time, against four words: as many sums as there are registers for
_WORDS = 4 if LANES == 16 else 2


class Vocabulary:
    def __init__(self, words: NDArray[np.uint8]) -> None:
        """`words` has the shape (N, 128), and no element above 127."""
        padded = np.concatenate([words, words[[0] * (-len(words) % 4)]])  # a tie goes to the earlier word
        self._quads = np.ascontiguousarray(padded).view(np.int32)
        self._lengths = (padded.astype(np.int32) ** 2).sum(axis=1, dtype=np.int32)

    def assign(self, descriptors: NDArray[np.uint8]) -> NDArray[np.int32]:
        """The word of each descriptor along the last axis, exactly; NO_WORD for a zero descriptor."""
        quads = np.ascontiguousarray(descriptors).view(np.int32).reshape(-1, _QUADS)
        found = np.full(len(quads), NO_WORD, np.int32)
        _assign(quads, np.flatnonzero(quads.any(axis=1)), self._quads, self._lengths, found)
        return found.reshape(descriptors.shape[:-1])


@inlined
def _keep_nearer(best: Any, nearest: Any, dots: Any, length: int, word: int) -> tuple[Any, Any]:
    closeness = dots + dots - length
    return max(best, closeness), where(closeness > best, full(_BLOCK, word, np.int32), nearest)


@kernel
def _assign(descriptors: Any, chosen: Any, words: Any, lengths: Any, found: Any) -> None:
    block, answers = np.zeros((_QUADS, _BLOCK), np.int32), np.empty(_BLOCK, np.int32)
    for start in range(0, len(chosen), _BLOCK):
        some = chosen[start : start + _BLOCK]
        for lane in range(len(some)):
            for quad in range(_QUADS):
                block[quad, lane] = descriptors[some[lane], quad]
        best, nearest = full(_BLOCK, -(2**31), np.int32), full(_BLOCK, 0, np.int32)
        for word in range(0, len(words), _WORDS):
            a = b = c = d = full(_BLOCK, 0, np.int32)
            for quad in range(_QUADS):
                features = load(block, quad * _BLOCK, _BLOCK)
                a, b = add_dot4(a, features, words[word, quad]), add_dot4(b, features, words[word + 1, quad])
                if _WORDS == 4:
                    c, d = add_dot4(c, features, words[word + 2, quad]), add_dot4(d, features, words[word + 3, quad])
            best, nearest = _keep_nearer(best, nearest, a, lengths[word], word)
            best, nearest = _keep_nearer(best, nearest, b, lengths[word + 1], word + 1)
            if _WORDS == 4:
                best, nearest = _keep_nearer(best, nearest, c, lengths[word + 2], word + 2)
                best, nearest = _keep_nearer(best, nearest, d, lengths[word + 3], word + 3)
        store(answers, 0, nearest)
        for lane in range(len(some)):
            found[some[lane]] = answers[lane]
