"""From torch to the ONNX file that `net_model` takes."""

import copy
import logging
import tempfile
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn
from torch.nn import functional

from people_bg_seg.detectors.net.constants import NetworkConstants
from people_bg_seg.detectors.net.model_file import INPUT, OUTPUTS, metadata
from people_bg_seg.detectors.net.preprocessing import GREY, SPREAD, as_input
from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.training.net.architecture import PersonNet, normalised
from people_bg_seg.training.net.equalise import equalise

_NORMALISED = "normalised"
_LOGIT_RANGE = -11.5, 4.5  # what a confidence level can tell apart; a wider range would coarsen the steps
_BOX_RANGE = -6.0, 5.0


class _Exported(nn.Module):
    """`PersonNet` on normalised BGRA of shape (1, H, W, 4)."""

    def __init__(self, net: PersonNet) -> None:
        super().__init__()
        self.net = net.to(memory_format=torch.contiguous_format)
        stem = self.net.backbone.conv_stem
        stem.weight = nn.Parameter(functional.pad(stem.weight.flip(1), (0, 0, 0, 0, 0, 1)))

    def forward(self, image: Tensor) -> tuple[Tensor, Tensor]:
        return self.net(image.permute(0, 3, 1, 2))


class _Pictures(quantization.CalibrationDataReader):
    def __init__(self, pictures: list[Pixels]) -> None:
        self._inputs = ((as_input(picture)[None].astype(np.float32) - GREY) / SPREAD for picture in pictures)

    def get_next(self) -> dict[str, Any] | None:
        return next(({_NORMALISED: image} for image in self._inputs), None)


def export(net: PersonNet, pictures: list[Pixels] | None) -> bytes:
    """With `pictures` of one size to measure its activations on, the model is int8."""
    net = copy.deepcopy(net).eval()
    if pictures:
        equalise(net, [normalised(torch.from_numpy(picture[None].copy())) for picture in pictures])
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")  # torch deprecates this exporter; its successor needs onnxscript
        path = Path(folder, "net.onnx")
        torch.onnx.export(
            _Exported(net).eval(),
            (torch.zeros(1, 64, 96, 4),),
            path,
            dynamo=False,
            opset_version=17,
            input_names=[_NORMALISED],
            output_names=OUTPUTS,
            dynamic_axes={_NORMALISED: {1: "height", 2: "width"}},
        )
        if pictures:
            _quantise(path, pictures)
        model = onnx.load(path)
    _take_bytes(model.graph)
    return model.SerializeToString()


def with_constants(exported: bytes, constants: NetworkConstants) -> bytes:
    """The finished file, which states its format."""
    model = onnx.load_from_string(exported)
    onnx.helper.set_model_props(model, metadata(constants))
    return model.SerializeToString()


def _quantise(path: Path, pictures: list[Pixels]) -> None:
    logging.getLogger().setLevel(logging.ERROR)  # the quantiser advises on the root logger
    quantization.quant_pre_process(path, path, skip_symbolic_shape=True)
    graph = onnx.load(path).graph
    shuffle = next(node for node in graph.node if OUTPUTS[0] in node.output)
    stem = next(node for node in graph.node if node.op_type == "Conv")
    # The first layer is fused only if its input's steps are exactly those that `_take_bytes` gives it.
    ranges = dict.fromkeys([_NORMALISED, stem.input[0]], (-GREY / SPREAD, (255 - GREY) / SPREAD))
    ranges |= {shuffle.input[0]: _LOGIT_RANGE, OUTPUTS[1]: _BOX_RANGE}
    quantization.quantize_static(
        path,
        path,
        _Pictures(pictures),
        per_channel=True,
        # Without VNNI, x86 sums pairs of products in 16 bits, which 8-bit weights overflow.
        reduce_range=True,
        activation_type=quantization.QuantType.QUInt8,
        extra_options={
            "CalibMovingAverage": True,
            "TensorQuantOverrides": {
                name: [{"rmin": np.float32(low), "rmax": np.float32(high)}] for name, (low, high) in ranges.items()
            },
        },
    )


def _take_bytes(graph: onnx.GraphProto) -> None:
    """Make the input uint8. Normalising is a dequantisation, which ONNX Runtime folds into the first layer."""
    reader = next(node for node in graph.node if node.op_type == "Transpose")
    stem = next(node for node in graph.node if node.op_type == "Conv")
    before_stem = {_NORMALISED}
    kept = []
    for node in graph.node:
        if node.op_type != "Conv" and node.input and node.input[0] in before_stem:
            before_stem.update(node.output)
        else:
            kept.append(node)
    first = [
        onnx.helper.make_node("Transpose", [INPUT], ["planes"], perm=reader.attribute[0].ints),
        onnx.helper.make_node("DequantizeLinear", ["planes", "step", "grey"], [stem.input[0]]),
    ]
    nodes = copy.deepcopy(first + kept)
    del graph.node[:]
    graph.node.extend(nodes)
    used = {name for node in nodes for name in node.input}
    for unused in [tensor for tensor in graph.initializer if tensor.name not in used]:
        graph.initializer.remove(unused)
    for name, value in {"step": np.float32(1 / SPREAD), "grey": np.uint8(GREY)}.items():
        graph.initializer.append(onnx.numpy_helper.from_array(np.array(value), name))
    graph.input[0].name = INPUT
    graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.UINT8
