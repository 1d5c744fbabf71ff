"""A network without its integer types, for GPUs. TensorRT refuses uint8 activations and their zero points."""

from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper


def dequantised(content: bytes) -> bytes:
    """The same network in float32, its input too. It keeps the rounded weights, so its calibration still holds."""
    model = onnx.load_from_string(content)
    graph = model.graph
    tensors = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    quantised = {node.output[0]: node.input[0] for node in graph.node if node.op_type == "QuantizeLinear"}
    nodes = []
    for node in graph.node:
        if node.op_type == "DequantizeLinear":
            nodes += _in_float(node, tensors, quantised)
        elif node.op_type != "QuantizeLinear":
            nodes.append(node)
    used = {name for node in nodes for name in node.input}
    constants = [numpy_helper.from_array(array, name) for name, array in tensors.items() if name in used]
    graph.input[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
    graph.CopyFrom(helper.make_graph(nodes, graph.name, graph.input, graph.output, constants))
    return bytes(model.SerializeToString())


def _in_float(
    node: onnx.NodeProto, tensors: dict[str, NDArray[Any]], quantised: dict[str, str]
) -> list[onnx.NodeProto]:
    """The nodes that replace a dequantisation. The constants that they need are added to `tensors`."""
    source, target = node.input[0], node.output[0]
    step = tensors[node.input[1]]
    zero = tensors[node.input[2]].astype(np.float32) if len(node.input) > 2 else np.zeros_like(step)

    def constant(suffix: str, value: NDArray[Any]) -> str:
        tensors[target + suffix] = np.asarray(value, np.float32)
        return target + suffix

    if source in tensors:  # weights, with one step for each output channel
        by_channel = (-1,) + (1,) * (tensors[source].ndim - 1)
        constant("", (tensors[source] - zero.reshape(by_channel)) * step.reshape(by_channel))
        return []
    if source in quantised:  # an activation, whose range also does the work of the ReLU that the quantiser removed
        limits = constant(".low", -zero * step), constant(".high", (255 - zero) * step)
        return [helper.make_node("Clip", [quantised[source], *limits], [target])]
    return [  # the input's normalisation
        helper.make_node("Sub", [source, constant(".zero", zero)], [f"{target}.centred"]),
        helper.make_node("Mul", [f"{target}.centred", constant(".step", step)], [target]),
    ]
