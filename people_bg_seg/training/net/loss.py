"""What training minimises."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from people_bg_seg.training.net.batches import Batch

# The mask is cut where a person is unlikely, so that is where the network should spend its capacity.
_PERSON_WEIGHT = 6.0


def mask_loss(logits: Tensor, batch: Batch) -> Tensor:
    """Weighted cross-entropy. The shift cancels the weight's bias, so the logits stay those of a probability."""
    shifted = logits[:, 0] + math.log(_PERSON_WEIGHT)
    leaks, losses = batch.person * functional.softplus(-shifted), (1 - batch.person) * functional.softplus(shifted)
    return ((_PERSON_WEIGHT * leaks + losses) * batch.counted).mean()


def box_loss(maps: Tensor, batch: Batch) -> Tensor:
    """Generalised IoU for the sides, and a quality focal loss, which makes a box's score predict its overlap."""
    owned = batch.shares > 0
    guess, truth = maps[:, 1:].movedim(1, 3)[owned].clamp(max=6).exp(), batch.sides.movedim(1, 3)[owned]
    shared, hull = _area(torch.minimum(guess, truth)), _area(torch.maximum(guess, truth))
    union = _area(guess) + _area(truth) - shared
    overlap = shared / union
    misplaced = ((2 - overlap - union / hull) * batch.shares[owned]).sum()

    target = torch.zeros_like(batch.heat)
    target[owned] = batch.heat[owned] * overlap.detach().sqrt()
    logits = maps[:, 0]
    focal = functional.binary_cross_entropy_with_logits(logits, target, reduction="none")
    focal = focal * (logits.sigmoid() - target) ** 2 * (batch.heat >= 0)
    # A large box has hundreds of cells, which must not outvote a small person's few.
    weights = torch.where(owned, (8 * batch.shares / batch.heat.clamp(min=0.1)).sqrt().clamp(0.25, 1.5), 1)
    return (misplaced + (focal * weights).sum()) / batch.shares.sum().clamp(min=len(maps))


def _area(sides: Tensor) -> Tensor:
    return (sides[:, :2] + sides[:, 2:]).clamp(min=0).prod(dim=1)
