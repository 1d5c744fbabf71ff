"""The training loop."""

from collections.abc import Callable

import torch
from torch.nn import functional

from people_bg_seg.training.cover.architecture import CoverNet
from people_bg_seg.training.cover.examples import NO_CAUSE, Examples
from people_bg_seg.training.cover.obstructions import HIDDEN, SEEN
from people_bg_seg.training.net.optimiser import Optimiser

BATCH_SIZE = 32
_PEAK_RATE, _WARM_UP_SHARE = 0.003, 0.03
_CAUSE_WEIGHT = 0.05
_EASY_LOSS, _HARD_LOSS = 0.07, 0.2  # an example is drawn in proportion to its last loss, held within these
_REPORTS = 10


def fit(net: CoverNet, examples: Examples, steps: int, report: Callable[[str], None]) -> None:
    optimiser = Optimiser(net.to(memory_format=torch.channels_last).train(), torch.float32)
    features, hidden, causes = map(torch.from_numpy, (examples.features, examples.hidden, examples.causes))
    weights, recent = torch.full((len(features),), _HARD_LOSS), []
    for step in range(steps):
        batch = torch.searchsorted(ends := weights.cumsum(0), torch.rand(BATCH_SIZE) * ends[-1])
        inputs, levels = features[batch], hidden[batch]
        if step % 2:
            inputs, levels = inputs.flip(2), levels.flip(2)
        logits, cause_logits = net(inputs)
        losses = functional.binary_cross_entropy_with_logits(logits, (levels >= HIDDEN).float(), reduction="none")
        losses = (losses * ((levels < SEEN) | (levels >= HIDDEN))).mean((1, 2))
        cause_losses = functional.cross_entropy(cause_logits, causes[batch], ignore_index=NO_CAUSE, reduction="none")
        (losses + _CAUSE_WEIGHT * cause_losses).mean().backward()
        done = (step + 0.5) / steps
        optimiser.step(_PEAK_RATE * min(done / _WARM_UP_SHARE, 1 - done))
        weights[batch] = losses.detach().clamp(_EASY_LOSS, _HARD_LOSS)
        recent.append(losses.mean().item())
        if (step + 1) % max(1, steps // _REPORTS) == 0:
            report(f"Step {step + 1} of {steps}: loss {sum(recent) / len(recent):.4f}")
            recent.clear()
    net.eval()
