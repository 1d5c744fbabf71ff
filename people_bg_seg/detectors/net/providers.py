"""A network on ONNX Runtime's execution providers."""

from people_bg_seg.detectors.net.model_file import INPUT, OUTPUTS, NetworkModel, session_options
from people_bg_seg.errors import SetupError
from people_bg_seg.imaging.arrays import Floats, Pixels
from people_bg_seg.models.files import runtime_cause
from people_bg_seg.models.runtime import onnxruntime
from people_bg_seg.settings import Provider

_PROVIDERS = {
    Provider.CPU: ("CPUExecutionProvider", "onnxruntime"),
    Provider.CUDA: ("CUDAExecutionProvider", "onnxruntime-gpu"),
    Provider.TENSORRT: ("TensorrtExecutionProvider", "onnxruntime-gpu"),
    Provider.OPENVINO: ("OpenVINOExecutionProvider", "onnxruntime-openvino"),
}
_FLOAT_ONLY = {Provider.CUDA, Provider.TENSORRT}


class NetworkSession:
    """Give each size of picture its own: CUDA and TensorRT plan anew whenever a session's input changes shape."""

    def __init__(self, model: NetworkModel, providers: list[Provider], threads: int) -> None:
        """Raises SetupError, naming the cause, unless every provider starts and together they take every layer."""
        for provider in providers:
            name, package = _PROVIDERS[provider]
            if name not in onnxruntime.get_available_providers():
                raise SetupError(f"providers: this ONNX Runtime has no {provider}; install {package} in its place")
        self._float = bool(_FLOAT_ONLY.intersection(providers))
        content = _float_model(model) if self._float else model.onnx
        names, options = [_PROVIDERS[provider][0] for provider in providers], session_options(threads)
        if Provider.CPU not in providers:
            options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        try:
            self._session = onnxruntime.InferenceSession(content, options, names, enable_fallback=False)
        except Exception as error:  # ONNX Runtime's errors have no common class
            raise SetupError(
                f"providers: {','.join(providers)} cannot run the network: {runtime_cause(error)}"
            ) from None
        # ONNX Runtime skips a provider whose libraries or device are missing.
        if missing := [name for name in names if name not in self._session.get_providers()]:
            raise SetupError(f"providers: {missing[0]} is installed, but did not start; check its libraries and device")

    def run(self, picture: Pixels) -> tuple[Floats, Floats]:
        """The person logits (H, W) and the box maps (5, H, W) of a padded BGRA picture."""
        logits, boxes = self._session.run(
            OUTPUTS, {INPUT: (picture.astype("float32") if self._float else picture)[None]}
        )
        return logits[0, 0], boxes[0]


def _float_model(model: NetworkModel) -> bytes:
    try:
        from people_bg_seg.detectors.net.float_model import dequantised
    except ModuleNotFoundError as error:
        raise SetupError(f"providers: cuda and tensorrt need {error.name}; run `pip install onnx`") from None
    return dequantised(model.onnx)
