"""The network on disk: an ONNX file that states its format, its version and the constants fitted to it."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from people_bg_seg.detectors.net.constants import NetworkConstants
from people_bg_seg.detectors.net.preprocessing import BOX_STRIDE, MASK_STRIDE
from people_bg_seg.models.files import PACKAGED_NET, check_format, first_problem, reading_model
from people_bg_seg.models.runtime import onnxruntime

FORMAT, VERSION = "people_bg_seg network", 2
INPUT, OUTPUTS = "image", ["person", "boxes"]
_MAX_BYTES = 2**30


@dataclass(frozen=True)
class NetworkModel:
    onnx: bytes
    version: int
    constants: NetworkConstants


def load_network(path: Path | None = None) -> NetworkModel:
    """Read a network, by default the packaged one, and try it on the CPU. Raises ModelError, naming the cause."""
    with reading_model(path or PACKAGED_NET, "network", _MAX_BYTES) as file:
        content = file.read_bytes()
        options = session_options(1)
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"], enable_fallback=False)
        notes = session.get_modelmeta().custom_metadata_map
        check_format(notes.get("format"), notes.get("version"), FORMAT, VERSION, "train net")
        _check_outputs(session)
        version = int(notes["version"])
        try:
            constants = NetworkConstants.model_validate_json(notes["constants"]) if version > 1 else NetworkConstants()
        except ValidationError as error:
            raise ValueError(first_problem(error)) from None
    return NetworkModel(content, version, constants)


def metadata(constants: NetworkConstants) -> dict[str, str]:
    return {"format": FORMAT, "version": str(VERSION), "constants": constants.model_dump_json()}


def session_options(threads: int) -> onnxruntime.SessionOptions:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 4  # we report its errors ourselves
    # Otherwise its threads burn a core between frames.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    return options


def _check_outputs(session: onnxruntime.InferenceSession) -> None:
    height, width = 32, 64
    shapes = [output.shape for output in session.run(OUTPUTS, {INPUT: np.zeros((1, height, width, 4), np.uint8)})]
    if shapes != [(1, maps, height // stride, width // stride) for maps, stride in ((1, MASK_STRIDE), (5, BOX_STRIDE))]:
        raise ValueError(f"for {width}x{height} its outputs have the shapes {shapes}")
