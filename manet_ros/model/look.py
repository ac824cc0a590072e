"""All that a realtime network computes from one frame. Every device runs this one definition."""

import torch
from torch import Tensor, nn

from manet_ros.boxes import Array
from manet_ros.model.head import BoxHead
from manet_ros.model.network import Network


class Look(nn.Module):
    def __init__(self, network: Network, streams: nn.Module, head: BoxHead | None) -> None:
        super().__init__()
        self.streams, self.projection, self.head = streams, network.projection, head
        self._prepare, self._reduce = network.prepare, network.reduce
        self._dtype = next(streams.parameters()).dtype

    def forward(self, crops: Tensor, *templates: Tensor) -> list[Tensor]:
        """A table of cameras x rows x columns x channels, and then the head's keys.

        The table has the IA's channels and, if there is a head, its opinion.
        """
        maps = self.streams(self._prepare(crops).to(self._dtype))
        table = self._reduce(maps).permute(0, 2, 3, 1)
        if self.head is None:
            return [table]
        cells = self.head.read(maps)
        opinions = self.head(cells, list(templates)).table().unflatten(1, table.shape[1:3])
        return [torch.cat([table, opinions], dim=3), *(kind.float() for kind in cells.keys)]

    def of_arrays(self, *inputs: Array) -> list[Array]:
        """On a CPU, without a graph."""
        return [output.numpy() for output in self(*map(torch.from_numpy, inputs))]
