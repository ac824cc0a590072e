"""What the head looks for in each camera: the target as first seen, and as seen lately.

They are renewed on the CPU, which gets the keys anyway.
"""

import torch
from torch import Tensor

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.model.head import SHARPNESS, TEMPLATES, take_templates, with_length
from manet_ros.tracking.views import Cameras, RegionView, View


class Templates:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._own: dict[str, list[Tensor]] = {}
        self._stacks: dict[Cameras, list[Tensor]] = {}
        """Of those, on the device, until they change."""

    def __contains__(self, camera: str) -> bool:
        return camera in self._own

    def of(self, cameras: Cameras) -> list[Tensor]:
        """A camera that has none yet borrows another's."""
        if cameras not in self._stacks:
            spare = next(iter(self._own.values()))
            kinds = zip(*(self._own.get(name, spare) for name in cameras), strict=True)
            stacks = (torch.stack(kind).to(self._device, non_blocking=True) for kind in kinds)
            self._stacks[cameras] = list(stacks)
        return self._stacks[cameras]

    def renew(self, view: View, box: Array, rate: float) -> None:
        """Move the recent template by this share towards the box's content."""
        assert isinstance(view, RegionView)
        place = torch.tensor(boxes.relative_to(box, view.area), dtype=torch.float32)
        fresh, cameras = take_templates(view.keys, place.view(1, 1, 4)), tuple(view.frame.images)
        for index, name in enumerate(cameras):
            if name not in self._own:
                self._own[name] = [kind[index].repeat(TEMPLATES, 1, 1) for kind in fresh]
            for own, kind in zip(self._own[name], fresh, strict=True):
                own[-1] = with_length(own[-1].lerp(kind[index, 0], rate), SHARPNESS)
        self._stacks.clear()
        self.of(cameras)  # now, so that the next answer does not wait for it
