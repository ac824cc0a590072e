"""The box head: it finds whatever its templates show in one camera's map of a search region.

Each cell of the map is compared with a grid of cells over each template. Similarities carry no
class, so what the head learns from them holds for objects that it has never seen.
"""

import copy
import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from manet_ros.boxes import Array
from manet_ros.model.grids import Values, sample_grids, with_length

TEMPLATES = 2
"""The target as it was first seen, and as it was seen lately."""
GRID = 9
GRID_STEP = 0.2
"""In box sizes: 5 x 5 cells lie in the box, and two rings around it."""
SHARPNESS = 14.0
LEARNED_KEY = 64
APPEARANCE = 24
VOTES = 8
DILATIONS = (1, 2, 3, 1, 1)
OPINION = 6
TYPICAL_SIDE = 4.48
"""Of a target, in cells."""
_OFFSETS = (np.arange(GRID, dtype=np.float32) - GRID // 2) * GRID_STEP
_GRID_PLACES = torch.cartesian_prod(*[torch.from_numpy(_OFFSETS)] * 2).flip(1)


@dataclass(frozen=True)
class Cells:
    """Maps as the head reads them: each tensor is maps x cells x channels."""

    keys: list[Tensor]
    """Unit vectors, of plain groups of channels and of learned mixtures."""
    appearance: Tensor


@dataclass(frozen=True)
class Detections:
    """What each cell of each map says."""

    logits: Tensor
    """Log odds that the target is centred here, against its being nowhere in the map."""
    boxes: Tensor
    """x, y, w, h in fractions of the search region."""
    quality: Tensor
    """Logit of the overlap that this box is expected to have with the target."""

    def log_chances(self) -> Tensor:
        """Of each cell, and last of the target's absence."""
        return F.pad(self.logits, (0, 1)).log_softmax(dim=1)

    def table(self) -> Tensor:
        """Maps x cells x OPINION: the chance of the target's centre, the quality, and the box."""
        ratings = [self.log_chances()[:, :-1].exp(), self.quality.sigmoid()]
        return torch.cat([torch.stack(ratings, dim=2), self.boxes], dim=2)


def cell_places(cells: Tensor) -> Tensor:
    """Of maps x cells x anything: the x and y of each cell, in fractions of the search region."""
    steps = torch.linspace(0, 1, math.isqrt(cells.shape[1]), device=cells.device)
    return torch.stack(torch.meshgrid(steps, steps, indexing="xy"), dim=2).flatten(0, 1)


def take_templates(keys: list[Values], boxes: Values) -> list[Values]:
    """For each kind of key: maps x boxes x grid cells x channels."""
    grids = sample_grids(keys, boxes, _OFFSETS + 0.5)
    return [with_length(grid.reshape(*grid.shape[:2], GRID**2, -1), SHARPNESS) for grid in grids]


class _Residual(nn.Module):
    def __init__(self, width: int, dilation: int) -> None:
        super().__init__()
        self.width, self.dilation = width, dilation
        # A matrix, since that is what the Muon optimiser takes.
        self.kernel = nn.Linear(9 * width, width)

    def forward(self, x: Tensor) -> Tensor:
        weight = self.kernel.weight.view(self.width, 3, 3, self.width).permute(0, 3, 1, 2)
        return x + F.conv2d(x.relu(), weight, self.kernel.bias, 1, self.dilation, self.dilation)


class BoxHead(nn.Module):
    mean: Tensor
    scale: Tensor
    sides: Tensor

    def __init__(
        self, channels: int, plain_keys: tuple[int, ...], learned_keys: int, width: int
    ) -> None:
        """`plain_keys` are the widths of groups of channels that are compared as they are."""
        super().__init__()
        self.plain_keys, self.learned_keys = list(plain_keys), [LEARNED_KEY] * learned_keys
        self.register_buffer("mean", torch.zeros(channels))
        self.register_buffer("scale", torch.ones(channels))
        self.embed = nn.Linear(channels, learned_keys * LEARNED_KEY + APPEARANCE, bias=False)
        self.votes = nn.Parameter(torch.zeros(len(plain_keys) + learned_keys, GRID**2, VOTES - 2))
        self.mix = nn.Linear(len(self.votes) * TEMPLATES * VOTES + APPEARANCE, width)
        self.tower = nn.Sequential(*(_Residual(width, dilation) for dilation in DILATIONS))
        self.out = nn.Linear(width, OPINION)

        inside = _GRID_PLACES.to(self.votes.device).abs().amax(dim=1) < 0.5
        self.register_buffer("sides", torch.stack([inside, ~inside], 1).float(), persistent=False)

    @torch.no_grad()
    def start(self, maps: Tensor, generator: torch.Generator) -> None:
        """Draw the weights, and standardise the channels by these maps."""
        deviation, mean = torch.std_mean(maps.float(), dim=(0, 2, 3))
        self.mean.copy_(mean)
        self.scale.copy_(1 / (deviation + 0.1 * deviation.mean()))
        for layer in self.modules():
            if isinstance(layer, nn.Linear):
                layer.weight.normal_(0, 0.7 * layer.in_features**-0.5, generator=generator)
                if layer.bias is not None:
                    layer.bias.zero_()
        self.out.weight.mul_(0.05)
        self.out.bias[0] = -4
        self.votes.normal_(0, 1, generator=generator)
        self.votes[..., :2], self.votes[..., 2] = 3 * _GRID_PLACES, 2 * self.sides[:, 0] - 1

    @staticmethod
    def precision(offered: torch.dtype) -> torch.dtype:
        """The likenesses are exponentials, beyond the range of float16."""
        return torch.float32 if offered == torch.float16 else offered

    def for_inference(self, offered: torch.dtype) -> "BoxHead":
        """A copy whose hidden layers compute in the precision of the maps, where they can."""
        head = copy.deepcopy(self)
        for layer in (head.embed, head.mix, head.tower):
            layer.to(self.precision(offered))
        return head

    def read(self, maps: Tensor) -> Cells:
        cells = maps.permute(0, 2, 3, 1).flatten(1, 2).to(self.precision(maps.dtype))
        cells = (cells - self.mean.to(cells.dtype)).mul_(self.scale.to(cells.dtype))
        *keys, appearance = self.embed(cells).split([*self.learned_keys, APPEARANCE], dim=2)
        if self.plain_keys:  # they teach the MAs nothing, which spares most of the backward pass
            keys = [*cells.detach().split(self.plain_keys, dim=2), *keys]
        return Cells([with_length(key, 1) for key in keys], appearance)

    def blank_templates(self, maps: int) -> list[Array]:
        widths = self.plain_keys + self.learned_keys
        return [np.zeros((maps, TEMPLATES, GRID**2, width), np.float32) for width in widths]

    def forward(self, cells: Cells, templates: list[Tensor]) -> Detections:
        """For each kind of key, `templates` has maps x TEMPLATES x grid cells x channels."""
        side, evidence = math.isqrt(cells.appearance.shape[1]), [cells.appearance]
        for keys, template, votes in zip(cells.keys, templates, self.votes, strict=True):
            sought = template.flatten(1, 2).mT.to(keys.dtype)
            likeness = (keys @ sought).exp_().unflatten(2, (TEMPLATES, -1))
            sums = likeness @ torch.cat([self.sides, votes], dim=1).to(likeness.dtype)
            # The best match in the box and around it, and where in the template the matches lie.
            best = sums[..., :2].log() * (4 / SHARPNESS) - 2
            evidence += [best.flatten(2), (sums[..., 2:] / sums[..., :2].sum(3, True)).flatten(2)]
        x = self.mix(torch.cat(evidence, dim=2)).unflatten(1, (side, side))
        x = self.tower(x.permute(0, 3, 1, 2)).permute(0, 2, 3, 1).flatten(1, 2)
        with torch.autocast(x.device.type, enabled=False):  # 16 bits are too coarse for a box
            logits, quality, edges = self.out(x.relu().float()).split([1, 1, 4], dim=2)
        before, after = ((0.5 + edges / 4) * (TYPICAL_SIDE / (side - 1))).split(2, dim=2)
        boxes = torch.cat([cell_places(x) - before, (before + after).clamp(min=0.02)], dim=2)
        return Detections(logits[..., 0], boxes, quality[..., 0])
