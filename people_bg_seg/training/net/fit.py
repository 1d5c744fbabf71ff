"""The training loop."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import cv2
import torch
from torch import nn
from torch.utils.data import DataLoader

from people_bg_seg.errors import InputError, SetupError
from people_bg_seg.training.net.architecture import PersonNet, normalised
from people_bg_seg.training.net.batches import Batch, Batches
from people_bg_seg.training.net.checkpoint import load_progress, save_progress
from people_bg_seg.training.net.examples import Example
from people_bg_seg.training.net.loss import box_loss, mask_loss
from people_bg_seg.training.net.optimiser import Optimiser

_BOX_WEIGHT = 0.15
_COARSE_PASS_WEIGHT = 0.25
_WARM_UP_STEPS = 200
_DECAY_SHARE = 0.85
_SAVE_EVERY_S = 60


@dataclass(frozen=True)
class Schedule:
    steps: int
    batch_size: int
    learning_rate: float
    seed: int

    def rate(self, step: int) -> float:
        warm_up = min(_WARM_UP_STEPS, self.steps / 10)
        return self.learning_rate * min(1, (step + 1) / warm_up, (1 - step / self.steps) / _DECAY_SHARE)


def choose_device(name: str | None) -> torch.device:
    if name == "cuda" and not torch.cuda.is_available():
        raise SetupError("torch finds no CUDA device; install a CUDA build of it, or pass --device cpu")
    return torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))


def fit(
    net: PersonNet,
    datasets: list[list[Example]],
    schedule: Schedule,
    device: torch.device,
    threads: int,
    progress_file: Path,
    report: Callable[[str], None],
) -> None:
    """Train in place. The state is saved to `progress_file` every minute, and taken from it if it exists."""
    net.to(device, memory_format=torch.channels_last)
    half = _has_bfloat16(device)
    optimiser = Optimiser(net, torch.bfloat16 if half else torch.float32)
    # Without the number of steps, so that a run can be lengthened.
    recipe = repr(([len(d) for d in datasets], schedule.batch_size, schedule.learning_rate, schedule.seed))
    first = load_progress(progress_file, net, optimiser, recipe) if progress_file.exists() else 0
    if first:
        report(f"resuming at step {first} from {progress_file}")

    cv2.setNumThreads(1)
    torch.set_num_threads(threads if device.type == "cpu" else 1)
    steps = range(first, schedule.steps)
    batches = Batches(datasets, schedule.batch_size, schedule.steps, schedule.seed)
    loader = DataLoader(batches, batch_size=None, sampler=steps, num_workers=1 if device.type == "cpu" else threads)
    net.train()
    saved_at, history = time.monotonic(), []
    for step, loaded in zip(steps, loader, strict=True):
        losses, coarse_losses = (_losses(net, batch, device, half=half) for batch in loaded)
        both = losses + _COARSE_PASS_WEIGHT * coarse_losses
        (both[0] + _BOX_WEIGHT * both[1]).backward()
        if not nn.utils.clip_grad_norm_(net.parameters(), 5.0).isfinite():
            raise InputError(f"training diverged at step {step}; lower --learning-rate")
        optimiser.step(schedule.rate(step))
        history.append(losses.detach())
        if (seconds := time.monotonic() - saved_at) > _SAVE_EVERY_S or step == steps[-1]:
            save_progress(progress_file, net, optimiser, step + 1, recipe)
            mask, box = torch.stack(history).mean(dim=0).tolist()
            rate = len(history) / seconds
            report(f"step {step + 1} of {schedule.steps}: mask loss {mask:.3f}, box loss {box:.3f}, {rate:.1f} steps/s")
            saved_at, history = time.monotonic(), []
    net.cpu().eval()


def _losses(net: PersonNet, batch: Batch, device: torch.device, *, half: bool) -> torch.Tensor:
    """The mask's and the boxes'."""
    batch = Batch(*(tensor.to(device) for tensor in batch))
    with torch.autocast(device.type, torch.bfloat16, enabled=half):
        logits, boxes = net(normalised(batch.images))
    return torch.stack([mask_loss(logits.float(), batch), box_loss(boxes.float(), batch)])


def _has_bfloat16(device: torch.device) -> bool:
    """Without the instructions, bfloat16 is emulated and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
