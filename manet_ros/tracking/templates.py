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
        """Of the cameras in use, these are views of the stack."""
        self._cameras: Cameras = ()
        self._stack: list[Tensor] = []

    def __contains__(self, camera: str) -> bool:
        return camera in self._own

    def of(self, cameras: Cameras) -> list[Tensor]:
        """A camera that has none yet borrows another's."""
        if cameras != self._cameras:
            spare = next(iter(self._own.values()))
            each = (self._own.get(name, spare) for name in cameras)
            self._cameras = cameras
            self._stack = [torch.stack(kind) for kind in zip(*each, strict=True)]
            for index, name in enumerate(cameras):
                if name in self._own:
                    self._own[name] = [kind[index] for kind in self._stack]
        return self._stack

    def renew(self, view: View, box: Array, rate: float) -> None:
        """Move the recent template by this share towards the box's content."""
        assert isinstance(view, RegionView)
        place = torch.tensor(boxes.relative_to(box, view.area), dtype=torch.float32)
        place = place.to(view.keys[0].device, non_blocking=True).view(1, 1, 4)
        fresh, cameras = self._head.template(view.keys, place), tuple(view.frame.images)
        for index, name in enumerate(cameras):
            if name not in self._own:
                self._own[name] = [kind[index].repeat(TEMPLATES, 1, 1) for kind in fresh]
                self._cameras = ()
        for stack, kind in zip(self.of(cameras), fresh, strict=True):
            recent = stack[:, -1:]
            recent.copy_(with_length(recent.lerp(kind, rate), SHARPNESS))
