"""A small U-Net. The whole frame's context tells paper on the lens from a wall."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from people_bg_seg.visibility.cover_features import FEATURE_SHAPE
from people_bg_seg.visibility.cover_network import MAP_SHAPE, Cause

_FINE, _MIDDLE, _COARSE = 16, 32, 48


def _layer(inputs: int, outputs: int, size: int = 3, stride: int = 1, dilation: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, size, stride, (size - 1) // 2 * dilation, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class CoverNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_layer(FEATURE_SHAPE[2], _FINE, 4, 2), _layer(_FINE, _FINE))
        self.middle = nn.Sequential(_layer(_FINE, _MIDDLE, stride=2), _layer(_MIDDLE, _MIDDLE))
        self.rows = nn.Parameter(torch.zeros(1, _MIDDLE, MAP_SHAPE[0] // 2, 1))  # skies and lamps are high up
        self.coarse = nn.Sequential(_layer(_MIDDLE, _COARSE, stride=2), _layer(_COARSE, _COARSE))
        self.context = nn.Sequential(_layer(2 * _COARSE, 2 * _COARSE, 1), nn.Conv2d(2 * _COARSE, _COARSE, 1))
        self.wide = nn.Sequential(_layer(_COARSE, _COARSE, dilation=2), _layer(_COARSE, _COARSE))
        self.to_middle, self.middle_up = nn.Conv2d(_COARSE, _MIDDLE, 1), _layer(_MIDDLE, _MIDDLE)
        self.to_fine, self.fine_up = nn.Conv2d(_MIDDLE, _FINE, 1), _layer(_FINE, _FINE, 1)
        self.hidden, self.cause = nn.Conv2d(_FINE, 1, 3, padding=1), nn.Conv2d(_COARSE, len(Cause), 1)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        """From bytes of shape (N, *FEATURE_SHAPE) to the logits of each cell being hidden, and of each cause."""
        fine = self.fine((features.permute(0, 3, 1, 2).float() - 128) / 64)
        middle = self.middle(fine) + self.rows
        coarse = self.coarse(middle)
        pooled = functional.adaptive_avg_pool2d(coarse, 1), functional.max_pool2d(coarse, [s // 4 for s in MAP_SHAPE])
        coarse = coarse + self.context(torch.cat(pooled, 1))
        coarse = coarse + self.wide(coarse)
        middle = self.middle_up(middle + functional.interpolate(self.to_middle(coarse), scale_factor=2.0))
        fine = self.fine_up(fine + functional.interpolate(self.to_fine(middle), scale_factor=2.0))
        return self.hidden(fine)[:, 0], self.cause(functional.adaptive_avg_pool2d(coarse, 1)).flatten(1)
