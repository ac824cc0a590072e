"""The realtime networks: the GA runs once on a search region, and candidates are pooled."""

from abc import abstractmethod
from typing import ClassVar

import cv2
import numpy as np
import torch
from torch import Tensor, nn

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import LoopSettings
from manet_ros.model.grids import sample_grids
from manet_ros.model.head import BoxHead
from manet_ros.model.network import Network

CONTEXT = 3.6
"""The search region's side, in target sizes."""
WIDEST = 1.6
"""A thin target's is at most this many times wider, or the target would fall between the cells."""
BINS = 5
BIN_CENTRES = (np.arange(BINS) + 0.5) / BINS
_BIN_PLACES = np.array([(x, y) for x in BIN_CENTRES for y in BIN_CENTRES], np.float32)
MOST_REMAPPED = 2**15 - 2
"""Rows that OpenCV takes in a call."""


def pooled(cells: Array, boxes: Array) -> Array:
    """Boxes x channels x bins of one map: `RegionNetwork.pool` in a fraction of its time.

    OpenCV rounds each bin's place to a 32nd of a cell.
    """
    points = (boxes[:, None, :2] + _BIN_PLACES * boxes[:, None, 2:]) * (len(cells) - 1)
    parts = [points[first : first + MOST_REMAPPED] for first in range(0, len(boxes), MOST_REMAPPED)]
    bins = [cv2.remap(cells, part, np.empty(0), cv2.INTER_LINEAR) for part in parts]
    return np.concatenate(bins).swapaxes(1, 2)


class RegionNetwork(Network):
    preset = "realtime"
    crop_side = 129  # 16 n + 1 puts the outer cells of both strides on the outer pixels
    shares_window = True
    instance_channels: ClassVar[int]
    """The IA reads so many of the GA's channels, from the first on."""

    def __init__(self, generality: nn.Module, modalities: tuple[str, ...], width: int) -> None:
        super().__init__(generality, modalities, width, dropout=0.0)
        self.projection = nn.Linear(self.instance_channels, self.pooled_channels)

    @abstractmethod
    def new_head(self) -> BoxHead: ...

    def add_head(self) -> BoxHead:
        with torch.random.fork_rng(devices=[]):
            head = self.new_head()
        self.head = head.to(self.projection.weight.device)
        return head

    def instance_parameters(self) -> list[nn.Parameter]:
        return [*super().instance_parameters(), *self.projection.parameters()]

    @staticmethod
    def windows(anchor: Array, candidates: Array, settings: LoopSettings) -> Array:
        reach = np.minimum(boxes.reach(anchor, settings.squareness), WIDEST * anchor[2:])
        return boxes.from_centre(boxes.centre(anchor), CONTEXT * reach)[None]

    def reduce(self, maps: Tensor) -> Tensor:
        return self.projection(self._cells(maps)).permute(0, 3, 1, 2)

    def pool(self, maps: Tensor, boxes: Tensor) -> Tensor:
        (bins,) = sample_grids([maps.float().flatten(2).mT], boxes, BIN_CENTRES)
        return bins.swapaxes(2, 4).flatten(2).flatten(0, 1)

    def start_instance(self, maps: list[Tensor], generator: torch.Generator) -> None:
        """Also aim the projection at the principal components of these maps."""
        super().start_instance(maps, generator)
        cells = torch.cat([self._cells(m).flatten(0, 2) for m in maps])
        variances, axes = torch.linalg.eigh(torch.cov(cells.T))
        kept = self.projection.out_features
        variances, axes = variances[-kept:].clamp(min=1e-20), axes[:, -kept:]
        weight = (axes / (variances * variances.mean()) ** 0.25).T
        self.projection.load_state_dict({"weight": weight, "bias": -weight @ cells.mean(dim=0)})

    def _cells(self, maps: Tensor) -> Tensor:
        return maps[:, : self.instance_channels].permute(0, 2, 3, 1).float()
