"""What the head looks for in each camera: the target as first seen, and as seen lately."""

import torch
from torch import Tensor

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.model.head import SHARPNESS, TEMPLATES, with_length
from manet_ros.tracking.views import Cameras, Encoder, RegionView, View


class Templates:
    def __init__(self, encoder: Encoder) -> None:
        assert encoder.head
        self._head = encoder.head
        self._own: dict[str, list[Tensor]] = {}
        self._stacked: dict[Cameras, list[Tensor]] = {}

    def __contains__(self, camera: str) -> bool:
        return camera in self._own

    def of(self, cameras: Cameras) -> list[Tensor]:
        """A camera that has none yet borrows another's."""
        if cameras not in self._stacked:
            spare = next(iter(self._own.values()))
            each = (self._own.get(name, spare) for name in cameras)
            self._stacked[cameras] = [torch.stack(kind) for kind in zip(*each, strict=True)]
        return self._stacked[cameras]

    def renew(self, view: View, box: Array, rate: float) -> None:
        """Move the recent template by this share towards the box's content."""
        assert isinstance(view, RegionView)
        place = torch.tensor(boxes.relative_to(box, view.area), dtype=torch.float32)
        place = place.to(view.keys[0].device, non_blocking=True).view(1, 1, 4)
        fresh = self._head.template(view.keys, place)
        for index, name in enumerate(view.frame.images):
            if name not in self._own:
                self._own[name] = [kind[index].repeat(TEMPLATES, 1, 1) for kind in fresh]
            for template, kind in zip(self._own[name], fresh, strict=True):
                template[-1:] = with_length(template[-1:].lerp(kind[index], rate), SHARPNESS)
        self._stacked.clear()
