"""The network on disk: an ONNX file that names its format and version."""

from pathlib import Path

import numpy as np

from people_bg_seg.detectors.net.preprocessing import BOX_STRIDE, MASK_STRIDE
from people_bg_seg.errors import SetupError
from people_bg_seg.models.files import PACKAGED_NET, check_format, reading_model
from people_bg_seg.models.runtime import onnxruntime
from people_bg_seg.settings import Provider

FORMAT, VERSION = "people_bg_seg network", 1
INPUT, OUTPUTS = "image", ["person", "boxes"]
_MAX_BYTES = 2**30
_PROVIDERS = {
    Provider.CPU: ("CPUExecutionProvider", "onnxruntime"),
    Provider.CUDA: ("CUDAExecutionProvider", "onnxruntime-gpu"),
    Provider.TENSORRT: ("TensorrtExecutionProvider", "onnxruntime-gpu"),
    Provider.OPENVINO: ("OpenVINOExecutionProvider", "onnxruntime-openvino"),
}


def open_session(path: Path | None, providers: list[Provider], threads: int) -> onnxruntime.InferenceSession:
    """Load a network, by default the packaged one. Raises ModelError or SetupError, naming the cause."""
    for provider in providers:
        name, package = _PROVIDERS[provider]
        if name not in onnxruntime.get_available_providers():
            raise SetupError(f"providers: this ONNX Runtime has no {provider}; install {package} in its place")
    names = [_PROVIDERS[provider][0] for provider in providers]
    with reading_model(path or PACKAGED_NET, "network", _MAX_BYTES) as file:
        session = onnxruntime.InferenceSession(file.read_bytes(), _options(threads), names, enable_fallback=False)
        _check(session)
    # ONNX Runtime falls back to the CPU when a provider's libraries or device are missing.
    if missing := [name for name in names if name not in session.get_providers()]:
        raise SetupError(f"providers: {missing[0]} is installed, but did not start; check its libraries and device")
    return session


def _options(threads: int) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # we report its errors ourselves
    # Otherwise its threads burn a core between frames.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def _check(session: onnxruntime.InferenceSession) -> None:
    notes = session.get_modelmeta().custom_metadata_map
    check_format(notes.get("format"), notes.get("version"), FORMAT, VERSION, "train net")
    height, width = 32, 64
    shapes = [output.shape for output in session.run(OUTPUTS, {INPUT: np.zeros((1, height, width, 4), np.uint8)})]
    if shapes != [(1, maps, height // stride, width // stride) for maps, stride in ((1, MASK_STRIDE), (5, BOX_STRIDE))]:
        raise ValueError(f"for {width}x{height} its outputs have the shapes {shapes}")
