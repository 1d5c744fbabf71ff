"""Weights on disk, as safetensors: a finished network's, or a running fit's with its optimiser."""

import copy
from pathlib import Path

import torch
from safetensors import safe_open
from safetensors.torch import save
from torch import Tensor

from people_bg_seg.detectors.net.preprocessing import GREY, SPREAD
from people_bg_seg.errors import ModelError, SetupError
from people_bg_seg.io.outputs import atomic_output
from people_bg_seg.models.files import check_format, reading_model
from people_bg_seg.training.net.architecture import PersonNet
from people_bg_seg.training.net.optimiser import Optimiser

FORMAT, VERSION = "people_bg_seg network weights", 1
IMAGENET_BACKBONE = "timm/mobilenetv4_conv_small.e2400_r224_in1k"
_IMAGENET_MEAN = 123.7, 116.3, 103.5
_MAX_BYTES = 2**30


def save_weights(path: Path, net: PersonNet) -> None:
    """Half precision is enough to start from, and halves the package."""
    _write(path, {name: t.half() if t.is_floating_point() else t for name, t in net.state_dict().items()})


def load_weights(path: Path, net: PersonNet) -> None:
    """Load a whole network or only a backbone. Layers that the file lacks keep their start."""
    (tensors, notes), own = _read(path), net.state_dict()
    prefix = "backbone." if "conv_stem.weight" in tensors else ""
    tensors = {prefix + name: tensor for name, tensor in tensors.items() if prefix + name in own}
    lacking = [name for name in own if name.startswith("backbone.") and name not in tensors]
    if lacking or any(tensor.shape != own[name].shape for name, tensor in tensors.items()):
        raise ModelError(f"{path}: not a checkpoint of the person network, or of its mobilenetv4_conv_small backbone")
    net.load_state_dict(tensors, strict=False)
    if notes.get("format") != FORMAT:  # it expects ImageNet's mean of each channel, not one grey
        offsets = (torch.tensor(_IMAGENET_MEAN) - GREY) / SPREAD
        own["backbone.bn1.running_mean"] += own["backbone.conv_stem.weight"].sum(dim=(2, 3)) @ offsets


def load_mean(paths: list[Path], net: PersonNet) -> None:
    """The mean of several fits from one start is often better than any of them."""
    nets = [copy.deepcopy(net) for _ in paths]
    for path, one in zip(paths, nets, strict=True):
        load_weights(path, one)
    states = [one.state_dict() for one in nets]
    net.load_state_dict({name: sum(state[name] for state in states) / len(states) for name in states[0]})


def imagenet_backbone() -> Path:
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(IMAGENET_BACKBONE, "model.safetensors"))
    except Exception as error:  # the hub's client raises those of its HTTP library too
        raise SetupError(
            f"cannot download {IMAGENET_BACKBONE} ({type(error).__name__}); pass --init a copy of it, or `packaged`"
        ) from None


def save_progress(path: Path, net: PersonNet, optimiser: Optimiser, step: int, recipe: str) -> None:
    _write(path, net.state_dict() | optimiser.tensors(), step=str(step), recipe=recipe)


def load_progress(path: Path, net: PersonNet, optimiser: Optimiser, recipe: str) -> int:
    """Restore a fit, and return its next step."""
    tensors, notes = _read(path)
    if notes.get("recipe") != recipe:
        raise ModelError(f"{path}: this unfinished run had other data or options; repeat them, or delete the file")
    load_weights(path, net)
    optimiser.restore(tensors)
    return int(notes["step"])


def _write(path: Path, tensors: dict[str, Tensor], **notes: str) -> None:
    packed = {name: tensor.cpu().contiguous() for name, tensor in tensors.items()}
    with atomic_output(path) as partial:
        partial.write_bytes(save(packed, {"format": FORMAT, "version": str(VERSION), **notes}))


def _read(path: Path) -> tuple[dict[str, Tensor], dict[str, str]]:
    with reading_model(path, "safetensors checkpoint", _MAX_BYTES) as real_path, safe_open(real_path, "pt") as file:
        notes = file.metadata() or {}
        if notes.get("format") == FORMAT:  # others' backbones state no version
            check_format(FORMAT, notes.get("version"), FORMAT, VERSION, "train net")
        return {name: file.get_tensor(name) for name in file.keys()}, notes  # noqa: SIM118 (not a dict)
