import pytest

from people_bg_seg import InputError, PeopleBgSegError, Segmenter, Settings
from people_bg_seg.detectors.net import providers
from people_bg_seg.models.runtime import onnxruntime
from people_bg_seg.settings import Provider

from support import photograph


def test_providers_take_any_spelling_and_a_missing_one_is_named():
    assert Settings(providers=["CUDAExecutionProvider", " Cpu"]).providers == "cuda,cpu"
    with pytest.raises(InputError, match="one of cpu, cuda"):
        Settings(providers="tpu")
    if "TensorrtExecutionProvider" not in onnxruntime.get_available_providers():
        with pytest.raises(PeopleBgSegError, match="no tensorrt; install onnxruntime-gpu"):
            Segmenter(Settings(providers="tensorrt"))


@pytest.mark.skipif("AzureExecutionProvider" not in onnxruntime.get_available_providers(), reason="needs its provider")
def test_layers_that_a_provider_refuses_do_not_go_to_the_cpu_unless_it_is_listed(monkeypatch):
    # Every build has this provider, and it takes none of the network's layers.
    monkeypatch.setitem(providers._PROVIDERS, Provider.OPENVINO, ("AzureExecutionProvider", ""))
    with pytest.raises(PeopleBgSegError, match=r"^providers: openvino cannot run the network: [^\n]*$"):
        Segmenter(Settings(providers="openvino"))
    assert Segmenter(Settings(providers="openvino,cpu")).process(photograph()).detections
