import numpy as np
import pytest

from people_bg_seg import InputError, PeopleBgSegError, Segmenter, Settings
from people_bg_seg.detectors.net import providers
from people_bg_seg.detectors.net.model_file import load_network
from people_bg_seg.models.runtime import onnxruntime
from people_bg_seg.settings import Provider

from support import ROOT, photograph


def test_providers_take_any_spelling_and_a_missing_one_is_named():
    assert Settings(providers=["CUDAExecutionProvider", " Cpu"]).providers == "cuda,cpu"
    with pytest.raises(InputError, match="one of cpu, cuda"):
        Settings(providers="tpu")
    if "TensorrtExecutionProvider" not in onnxruntime.get_available_providers():
        with pytest.raises(PeopleBgSegError, match="no tensorrt; install onnxruntime-gpu"):
            Segmenter(Settings(providers="tensorrt"))


@pytest.mark.parametrize("path", [None, ROOT / "test/models/stored/net_v1.onnx"], ids=["packaged", "format 1"])
def test_the_model_for_gpus_computes_in_float_alone(path):
    onnx = pytest.importorskip("onnx", reason="needs the train extra")
    from people_bg_seg.detectors.net.float_model import dequantised

    model = onnx.shape_inference.infer_shapes(onnx.load_from_string(dequantised(load_network(path).onnx)))
    onnx.checker.check_model(model)
    graph = model.graph
    types = {value.type.tensor_type.elem_type for value in (*graph.input, *graph.value_info)}
    types |= {tensor.data_type for tensor in graph.initializer}
    assert types <= {onnx.TensorProto.FLOAT, onnx.TensorProto.INT64}  # the latter for shapes
    assert not [node for node in graph.node if "uantize" in node.op_type]


def test_the_model_for_gpus_gives_nearly_the_same_mask(monkeypatch):
    pytest.importorskip("onnx", reason="needs the train extra")
    int8 = Segmenter(Settings(method="net")).process(photograph())
    monkeypatch.setattr(providers, "_FLOAT_ONLY", {Provider.CPU})
    derived = Segmenter(Settings(method="net")).process(photograph())
    assert 0 < np.abs(derived.confidence - int8.confidence).mean() < 0.03
    assert (derived.background == int8.background).mean() > 0.97


@pytest.mark.skipif("AzureExecutionProvider" not in onnxruntime.get_available_providers(), reason="needs its provider")
def test_layers_that_a_provider_refuses_do_not_go_to_the_cpu_unless_it_is_listed(monkeypatch):
    # Every build has this provider, and it takes none of the network's layers.
    monkeypatch.setitem(providers._PROVIDERS, Provider.OPENVINO, ("AzureExecutionProvider", ""))
    with pytest.raises(PeopleBgSegError, match=r"^providers: openvino cannot run the network: [^\n]*$"):
        Segmenter(Settings(providers="openvino"))
    assert Segmenter(Settings(providers="openvino,cpu")).process(photograph()).detections
