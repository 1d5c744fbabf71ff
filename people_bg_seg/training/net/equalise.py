"""Rescale channels so that they share a tensor's 8-bit steps more evenly. The network's function does not change."""

import torch
from torch import Tensor, nn

from people_bg_seg.training.net.architecture import Link, PersonNet

_MAX_GAIN = 16
# A channel's gain comes off the next layer's weights, which are quantised too. A depthwise layer's do not mind.
_POWER, _DEPTHWISE_POWER = 0.5, 1.0


@torch.no_grad()
def equalise(net: PersonNet, images: list[Tensor]) -> None:
    """In place. `images` are batches, as the network takes them."""
    links = net.links()
    peaks: dict[nn.Module, list[Tensor]] = {link.source: [] for link in links}
    hooks = [
        source.register_forward_hook(lambda source, _, maps: peaks[source].append(maps.abs().amax(dim=(0, 2, 3))))
        for source in peaks
    ]
    for batch in images:
        net(batch)
    for hook in hooks:
        hook.remove()
    for link in links:
        _rescale(link, torch.stack(peaks[link.source]).mean(dim=0))


def _rescale(link: Link, peaks: Tensor) -> None:
    readers = [unit.layers[0] for unit in link.readers]
    power = _DEPTHWISE_POWER if all(reader.groups > 1 for reader in readers) else _POWER
    gains = (peaks.max() / peaks.clamp(min=1e-9)).clamp(1, _MAX_GAIN) ** power
    for unit in link.writers:
        unit.layers[1].weight *= gains
        unit.layers[1].bias *= gains
    for reader in readers:
        reader.weight /= gains[:, None, None, None] if reader.groups > 1 else gains[:, None, None]
