"""The box head's output, in the image's pixels."""

from dataclasses import dataclass, replace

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
        table = (
            view.table.numpy()[..., -OPINION:].astype(float).reshape(len(view.table), -1, OPINION)
        )
        x, y, width, height = view.area.tolist()
        places = table[..., 2:] * (width, height, width, height) + (x, y, 0, 0)
        return cls(table[..., 0], places, table[..., 1])

    def discounting(self, cells: Array, share: float) -> "Opinions":
        """These cells keep only a share of their chances; the rest, and absence, gain alike."""
        taken = self.chances * cells * (1 - share)
        return replace(self, chances=(self.chances - taken) / (1 - taken.sum(1, keepdims=True)))
