"""From torch to the ONNX file that `cover_model` takes, and back."""

import io
import warnings
from dataclasses import asdict
from pathlib import Path

import onnx
import torch
from torch import Tensor, nn

from people_bg_seg.models.files import MAX_ARRAY_BYTES, reading_model
from people_bg_seg.training.cover.architecture import CoverNet
from people_bg_seg.visibility.cover_features import FEATURE_SHAPE
from people_bg_seg.visibility.cover_network import FORMAT, INPUT, OUTPUTS, VERSION, CoverNetwork, Thresholds


def exported(net: CoverNet, thresholds: Thresholds) -> bytes:
    file, features = io.BytesIO(), torch.zeros(1, *FEATURE_SHAPE, dtype=torch.uint8)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # torch deprecates this exporter; its successor needs onnxscript
        torch.onnx.export(
            net, (features,), file, dynamo=False, opset_version=17, input_names=[INPUT], output_names=OUTPUTS
        )
    model = onnx.load_from_string(file.getvalue())
    notes = {"format": FORMAT, "version": VERSION, **asdict(thresholds)}
    onnx.helper.set_model_props(model, {name: str(value) for name, value in notes.items()})
    return model.SerializeToString()


def restored(path: Path, features: Tensor) -> CoverNet:
    """A network to train on, which gives the file's outputs for this batch.

    The file has each normalisation folded into its convolution, so each is set to undo itself, and to add the bias.
    """
    CoverNetwork(path)  # checks the format
    net, biases = CoverNet(), []
    with reading_model(path, "cover network", MAX_ARRAY_BYTES) as file, torch.no_grad():
        graph = onnx.load_from_string(file.read_bytes()).graph
        tensors = {tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor)) for tensor in graph.initializer}
        convolutions = (node.input[1:] for node in graph.node if node.op_type == "Conv")

        def restore(layer: nn.Module, inputs: tuple[Tensor]) -> None:
            if isinstance(layer, nn.Conv2d):
                weight, bias = (tensors[name] for name in next(convolutions))
                layer.weight.copy_(weight)
                biases.append(bias)
                if layer.bias is not None:
                    layer.bias.copy_(bias)
            elif isinstance(layer, nn.BatchNorm2d):
                variance, mean = torch.var_mean(inputs[0], (0, 2, 3), correction=0)
                layer.weight.copy_((variance + layer.eps).sqrt())
                layer.bias.copy_(mean + biases[-1])
                layer.running_mean.copy_(mean)
                layer.running_var.copy_(variance)

        net.rows.copy_(tensors["rows"])
        hooks = [layer.register_forward_pre_hook(restore) for layer in net.modules()]
        net(features)
    for hook in hooks:
        hook.remove()
    return net
