"""MobileNetV4-Conv-Small under a feature pyramid, with a mask head and a box head.

The backbone's tensors have timm's names, so its ImageNet weights load as they are. timm itself is not used: it
brings torchvision, which has no CPU-only build on PyPI.
"""

import itertools
from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from people_bg_seg.detectors.net.preprocessing import GREY, SPREAD
from people_bg_seg.training.net.depthwise import depthwise

_WIDTH = 64


def _convolve(maps: Tensor, conv: nn.Conv2d, norm: nn.BatchNorm2d) -> Tensor:
    """A convolution and its normalisation, whose statistics stay fixed and are folded into the weights.

    A small batch's own statistics swing with how many people it shows, which wrecks the mask.
    """
    assert norm.running_var is not None and norm.running_mean is not None  # noqa: PT018
    gain = norm.weight * torch.rsqrt(norm.running_var + norm.eps)
    weight, bias = conv.weight * gain[:, None, None, None], norm.bias - norm.running_mean * gain
    if conv.groups > 1 and conv.training:
        return depthwise(maps, weight, bias, conv.stride[0])
    return functional.conv2d(maps, weight, bias, conv.stride, conv.padding, groups=conv.groups)


class Unit(nn.Module):
    """Convolution, normalisation and activation. Without `outputs` it is depthwise. `names` are the checkpoint's."""

    def __init__(
        self,
        names: tuple[str, str],
        inputs: int,
        outputs: int | None,
        size: int = 1,
        stride: int = 1,
        relu: bool = True,
    ) -> None:
        super().__init__()
        conv = nn.Conv2d(
            inputs, outputs or inputs, size, stride, size // 2, groups=1 if outputs else inputs, bias=False
        )
        nn.init.kaiming_normal_(conv.weight)
        self.layers, self._relu = (conv, nn.BatchNorm2d(outputs or inputs)), relu
        for name, layer in zip(names, self.layers, strict=True):
            self.add_module(name, layer)

    def forward(self, maps: Tensor) -> Tensor:
        maps = _convolve(maps, *self.layers)
        return maps.relu_() if self._relu else maps


class Link(NamedTuple):
    source: nn.Module  # whose output the maps are
    writers: list[Unit]  # several, along a residual path
    readers: list[Unit]


_plain, _inner, _head = (partial(Unit, names) for names in (("conv", "bn1"), ("conv", "bn"), ("0", "1")))


def _separable(size: int) -> nn.Sequential:
    return nn.Sequential(_head(_WIDTH, None, size), _head(_WIDTH, _WIDTH))


class _Bottleneck(nn.Module):
    """The universal inverted bottleneck. A size of 0 leaves that depthwise layer out."""

    def __init__(self, inputs: int, wide: int, outputs: int, first: int, middle: int, stride: int = 1) -> None:
        super().__init__()
        self.dw_start = _inner(inputs, None, first, relu=False) if first else nn.Identity()
        self.pw_exp = _inner(inputs, wide)
        self.dw_mid = _inner(wide, None, middle, stride) if middle else nn.Identity()
        self.pw_proj = _inner(wide, outputs, relu=False)
        self.units = [child for child in self.children() if isinstance(child, Unit)]
        self._residual = stride == 1

    def forward(self, maps: Tensor) -> Tensor:
        change = self.pw_proj(self.dw_mid(self.pw_exp(self.dw_start(maps))))
        return maps + change if self._residual else change


class _Backbone(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv_stem, self.bn1 = nn.Conv2d(3, 32, 3, 2, 1, bias=False), nn.BatchNorm2d(32)
        # ImageNet's first filters need no change, and their gradient would cost a third of a CPU's step.
        self.conv_stem.requires_grad_(False)
        self.bn1.requires_grad_(False)
        at_16 = [(192, 0, 3)] * 4 + [(384, 3, 0)]
        at_32 = [(512, 5, 5), (512, 0, 5), (384, 0, 5), (512, 0, 3), (512, 0, 3)]
        self.blocks = nn.ModuleList(
            nn.Sequential(*stage)
            for stage in (
                [_plain(32, 32, 3, 2), _plain(32, 32)],
                [_plain(32, 96, 3, 2), _plain(96, 64)],
                [_Bottleneck(64, 192, 96, 5, 5, 2), *(_Bottleneck(96, wide, 96, *sizes) for wide, *sizes in at_16)],
                [_Bottleneck(96, 576, 128, 3, 3, 2), *(_Bottleneck(128, wide, 128, *sizes) for wide, *sizes in at_32)],
                [_plain(128, 960)],
            )
        )
        self.blocks[0].requires_grad_(False)  # as for the stem

    def forward(self, image: Tensor) -> list[Tensor]:
        """Features at strides 8, 16 and 32."""
        stages = [_convolve(image, self.conv_stem, self.bn1).relu_()]
        for stage in self.blocks:
            stages.append(stage(stages[-1]))
        return [stages[2], stages[3], stages[5]]


class PersonNet(nn.Module):
    """Takes normalised RGB whose sides are multiples of 32.

    Returns person logits at stride 4, and five maps at stride 8: a box's logit, then ln(distance / 8 px) from the
    cell's centre to its left, top, right and bottom.
    """

    def __init__(self) -> None:
        super().__init__()
        self.backbone = _Backbone()
        self.lateral = nn.ModuleList(_head(channels, _WIDTH) for channels in (64, 96, 960))
        # What the whole frame shows: a person who fills it has no outline to go by.
        self.context = nn.Conv2d(960, _WIDTH, 1)
        self.mix = nn.ModuleList(_separable(size) for size in (3, 5, 5))
        self.refine = _Bottleneck(_WIDTH, 3 * _WIDTH, _WIDTH, 0, 5)
        self.mask = nn.Conv2d(_WIDTH, 4, 1)
        self.boxes = nn.Sequential(_separable(3), nn.Conv2d(_WIDTH, 5, 1))
        # These start as no change, so that a checkpoint without them is a good start too.
        for tensor in (*self.context.parameters(), self.refine.get_parameter("pw_proj.bn.weight")):
            nn.init.zeros_(tensor)

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        fine, middle, coarse = self.backbone(image)
        context = self.context(functional.adaptive_avg_pool2d(coarse, 1))
        merged = self.mix[2](self.lateral[2](coarse) + context)
        merged = self.refine(self.mix[1](self.lateral[1](middle) + functional.interpolate(merged, scale_factor=2.0)))
        merged = self.mix[0](self.lateral[0](fine) + functional.interpolate(merged, scale_factor=2.0))
        return functional.pixel_shuffle(self.mask(merged), 2), self.boxes(merged)

    def links(self) -> list[Link]:
        """The maps whose channels can be rescaled."""
        runs = [[*self.backbone.blocks[0], *self.backbone.blocks[1]], *self.mix, self.boxes[0]]
        runs += [module.units for module in self.modules() if isinstance(module, _Bottleneck)]
        links = [Link(unit, [unit], [reader]) for run in runs for unit, reader in itertools.pairwise(run)]
        at_16, at_32, last = self.backbone.blocks[2:]
        for stage, readers in (at_16, [at_32[0].units[0], self.lateral[1]]), (at_32, [last[0]]):
            inner = [block.units[0] for block in stage[1:]]
            links.append(Link(stage, [block.pw_proj for block in stage], inner + readers))
        return links


def normalised(images: Tensor) -> Tensor:
    """uint8 BGR of shape (N, H, W, 3), as `PersonNet` takes it."""
    return images.flip(3).permute(0, 3, 1, 2).to(torch.float32).sub_(GREY).div_(SPREAD)
