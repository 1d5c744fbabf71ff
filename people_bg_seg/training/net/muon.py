"""Muon (Jordan et al.): momentum whose matrix is made nearly orthogonal before each step.

torch's own always works in bfloat16. A CPU without those instructions then spends most of the training on it.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _WEIGHT_DECAY = 0.95, 0.05
_NEWTON_SCHULZ, _ROUNDS = (3.4445, -4.7750, 2.0315), 5
_ADAM_RMS = 0.2  # so that a learning rate means what it does to AdamW


class Muon(torch.optim.Optimizer):
    def __init__(self, matrices: Iterable[Tensor], precision: torch.dtype) -> None:
        super().__init__(matrices, {"lr": 0.0})
        self._precision = precision

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        rate = self.param_groups[0]["lr"]
        for matrix in self.param_groups[0]["params"]:
            momentum = self.state[matrix].setdefault("momentum", torch.zeros_like(matrix))
            momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
            update = _orthogonalised(matrix.grad.lerp(momentum, _MOMENTUM).to(self._precision))
            matrix.mul_(1 - rate * _WEIGHT_DECAY).sub_(update, alpha=rate * _ADAM_RMS * max(matrix.shape) ** 0.5)


def _orthogonalised(matrix: Tensor) -> Tensor:
    if len(matrix) > matrix.shape[1]:
        return _orthogonalised(matrix.T).T
    (a, b, c), matrix = _NEWTON_SCHULZ, matrix / matrix.norm().clamp(min=1e-7)
    for _ in range(_ROUNDS):
        gram = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(gram, gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
