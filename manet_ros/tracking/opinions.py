"""The box head's output, in the image's pixels."""

from dataclasses import dataclass, replace

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.model.head import OPINION
from manet_ros.tracking.views import RegionView, View


@dataclass(frozen=True)
class Opinions:
    """Cameras x cells: the chance of the target's centre, its box, and that box's quality."""

    chances: Array
    boxes: Array
    quality: Array

    @classmethod
    def of(cls, view: View) -> "Opinions":
        assert isinstance(view, RegionView)
        # Cell after cell in memory, since NumPy is slow on rows of two or four numbers.
        cells = view.table.reshape(len(view.table), -1, view.table.shape[-1])
        table = cells[..., -OPINION:].swapaxes(1, 2).astype(float, order="C")
        table[:, 2:] *= view.area[[2, 3, 2, 3], None]
        table[:, 2:4] += view.area[:2, None]
        return cls(table[:, 0], table[:, 2:].swapaxes(1, 2), table[:, 1])

    def rivals(self, box: Array, overlap: float, cameras: Array) -> Array:
        """These cameras' boxes that overlap this one by less, likeliest first."""
        places, chances = self.boxes[cameras].reshape(-1, 4), self.chances[cameras].ravel()
        apart = boxes.overlap(places, box) < overlap
        return np.asarray(places[apart][np.argsort(-chances[apart])])

    def discounting(self, cells: Array, share: float) -> "Opinions":
        """These cells keep only a share of their chances; the rest, and absence, gain alike."""
        taken = self.chances * cells * (1 - share)
        return replace(self, chances=(self.chances - taken) / (1 - taken.sum(1, keepdims=True)))
