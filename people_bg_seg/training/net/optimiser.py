"""Muon for the weight matrices, and AdamW for the rest."""

import torch
from torch import Tensor, nn

from people_bg_seg.training.net.muon import Muon

_MIN_MATRIX_SIDE = 16
_ADAM_SHARE = 0.4  # of the learning rate


class Optimiser:
    """Muon's steps are bounded in every direction, which a network with fixed normalisation needs."""

    def __init__(self, net: nn.Module, precision: torch.dtype) -> None:
        """`net` must be channels-last, so that each convolution's weights can be viewed as a matrix."""
        self._net = net
        learning = [parameter for parameter in net.parameters() if parameter.requires_grad]
        self._matrices = {p: _matrix(p.data) for p in learning if p.dim() == 4 and min(p.shape[:2]) >= _MIN_MATRIX_SIDE}
        self._muon = Muon(self._matrices.values(), precision)
        others = [parameter for parameter in learning if parameter not in self._matrices]
        self._adam = torch.optim.AdamW(others, betas=(0.9, 0.99), weight_decay=0)
        self._by_name = {"muon": self._muon, "adam": self._adam}

    def step(self, rate: float) -> None:
        """Apply the gradients, and clear them."""
        for parameter, matrix in self._matrices.items():
            assert parameter.grad is not None
            matrix.grad = _matrix(parameter.grad)
        for optimiser, share in (self._muon, 1), (self._adam, _ADAM_SHARE):
            optimiser.param_groups[0]["lr"] = share * rate
            optimiser.step()
        self._net.zero_grad()

    def tensors(self) -> dict[str, Tensor]:
        return {
            f"{kind}.{index}.{name}": tensor
            for kind, optimiser in self._by_name.items()
            for index, state in optimiser.state_dict()["state"].items()
            for name, tensor in state.items()
        }

    def restore(self, tensors: dict[str, Tensor]) -> None:
        for kind, optimiser in self._by_name.items():
            state: dict[int, dict[str, Tensor]] = {}
            for key in (key for key in tensors if key.startswith(f"{kind}.")):
                _, index, name = key.split(".")
                state.setdefault(int(index), {})[name] = tensors[key]
            optimiser.load_state_dict(optimiser.state_dict() | {"state": state})


def _matrix(weights: Tensor) -> Tensor:
    return weights.permute(0, 2, 3, 1).flatten(1)
