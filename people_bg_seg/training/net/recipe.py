"""The recipe behind `train net`: load, train, export, and fit the constants."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from people_bg_seg.io.datasets import Sample, read_dataset
from people_bg_seg.io.outputs import atomic_output
from people_bg_seg.training.net.architecture import PersonNet
from people_bg_seg.training.net.augment import Augmenter
from people_bg_seg.training.net.checkpoint import imagenet_backbone, load_mean, save_weights
from people_bg_seg.training.net.constants import fit_constants
from people_bg_seg.training.net.examples import load_examples
from people_bg_seg.training.net.export import export, with_constants
from people_bg_seg.training.net.fit import Schedule, choose_device, fit

_QUANTISING_PICTURES = 200
_MAX_HELD_OUT = 300


@dataclass(frozen=True)
class NetRecipe:
    datasets: list[Path]
    calibration: Path | None
    init: list[Path]
    schedule: Schedule
    device: str | None
    threads: int
    int8: bool


def train_net(recipe: NetRecipe, output: Path, report: Callable[[str], None]) -> None:
    """Write the ONNX model to `output`, and its weights beside it."""
    device = choose_device(recipe.device)
    torch.manual_seed(recipe.schedule.seed)
    net, progress_file = PersonNet(), output.with_suffix(".unfinished")
    if not progress_file.exists():
        load_mean(recipe.init or [imagenet_backbone()], net)
    held_out = read_dataset(recipe.calibration) if recipe.calibration else _some_of(recipe.datasets[0])
    for sample in held_out:
        sample.load()  # a bad label must not cost the training
    datasets = load_examples(recipe.datasets, () if recipe.calibration else held_out)
    report(f"{sum(map(len, datasets))} images, on {device}")
    fit(net, datasets, recipe.schedule, device, recipe.threads, progress_file, report)
    augmenter = Augmenter(datasets, np.random.default_rng(recipe.schedule.seed))
    pictures = [augmenter.picture(288, 384).pixels[..., :3] for _ in range(_QUANTISING_PICTURES if recipe.int8 else 0)]
    save_weights(output.with_suffix(".safetensors"), net)
    exported = export(net, pictures)
    constants = fit_constants(exported, held_out)
    report(f"constants fitted on {len(held_out)} held-out images: {constants}")
    with atomic_output(output) as partial:
        partial.write_bytes(with_constants(exported, constants))
    progress_file.unlink()


def _some_of(dataset: Path) -> list[Sample]:
    """Every fifth image, or fewer of a large data set."""
    samples = read_dataset(dataset)
    return samples[4 :: max(5, len(samples) // _MAX_HELD_OUT)]
