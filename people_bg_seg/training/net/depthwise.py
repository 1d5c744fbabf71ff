"""Depthwise convolution with a quick weight gradient. On a CPU, torch's own takes over half of a training step."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from people_bg_seg.imaging.simd.kernel import kernel


def depthwise(maps: Tensor, weight: Tensor, bias: Tensor, stride: int) -> Tensor:
    """Padded to keep the size."""
    if maps.is_cpu:
        return _Convolve.apply(maps, weight.to(maps.dtype), bias.to(maps.dtype), stride)
    return functional.conv2d(maps, weight, bias, stride, weight.shape[-1] // 2, groups=len(weight))


class _Convolve(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, maps: Tensor, weight: Tensor, bias: Tensor, stride: int) -> Tensor:
        ctx.save_for_backward(maps, weight)
        ctx.layout = {"stride": stride, "padding": weight.shape[-1] // 2, "groups": len(weight)}
        return functional.conv2d(maps, weight, bias, **ctx.layout)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor, None]:
        maps, weight = ctx.saved_tensors
        stride, padding = [ctx.layout["stride"]] * 2, [ctx.layout["padding"]] * 2
        # The strided kernel is slow in bfloat16 alone.
        operands = [tensor.float() if stride[0] > 1 else tensor for tensor in (gradient, maps, weight)]
        to_maps = torch.ops.aten.convolution_backward(
            *operands, None, stride, padding, [1, 1], False, [0, 0], len(weight), [True, False, False]
        )[0].to(maps.dtype)
        sums, to_bias = torch.zeros(*weight.shape[2:], len(weight)), torch.zeros(len(weight))
        # One image at a time keeps the float32 copies in the cache.
        for pair in zip(maps.detach(), gradient, strict=True):
            arrays = (one.permute(1, 2, 0).float().contiguous().numpy() for one in pair)
            _correlate(*arrays, stride[0], sums.numpy(), to_bias.numpy())
        return to_maps, sums.permute(2, 0, 1)[:, None].to(weight.dtype), to_bias.to(weight.dtype), None


@kernel
def _correlate(maps: Any, gradient: Any, stride: int, sums: Any, to_bias: Any) -> None:
    size = len(sums)
    for y in range(gradient.shape[0]):
        for x in range(gradient.shape[1]):
            for channel in range(maps.shape[2]):
                to_bias[channel] += gradient[y, x, channel]
        for i in range(size):
            row = y * stride + i - size // 2
            if 0 <= row < maps.shape[0]:
                for x in range(gradient.shape[1]):
                    for j in range(size):
                        column = x * stride + j - size // 2
                        if 0 <= column < maps.shape[1]:
                            for channel in range(maps.shape[2]):
                                sums[i, j, channel] += gradient[y, x, channel] * maps[row, column, channel]
