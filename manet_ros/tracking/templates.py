"""What the head looks for in each camera: the target as first seen, and as seen lately."""

import numpy as np

from manet_ros.boxes import Array
from manet_ros.model.grids import with_length
from manet_ros.model.head import SHARPNESS, TEMPLATES, take_templates
from manet_ros.tracking.views import Cameras, RegionView, View


class Templates:
    def __init__(self) -> None:
        self._cameras: Cameras = ()
        self._kinds: list[Array] = []
        """For each kind of key: those cameras x TEMPLATES x grid cells x channels."""

    def __contains__(self, camera: str) -> bool:
        return camera in self._cameras

    def of(self, cameras: Cameras) -> list[Array]:
        """A camera that has none yet borrows the first one's."""
        if cameras == self._cameras:
            return self._kinds
        return [kind[self._rows(cameras)] for kind in self._kinds]

    def renew(self, view: View, box: Array, rate: float) -> None:
        """Move the recent template by this share towards the box's content."""
        assert isinstance(view, RegionView)
        fresh, cameras = take_templates(view.keys, view.places(box[None])), tuple(view.frame.images)
        if new := [index for index, name in enumerate(cameras) if name not in self]:
            self._cameras += tuple(cameras[index] for index in new)
            firsts = [kind[new].repeat(TEMPLATES, axis=1) for kind in fresh]
            known = self._kinds or [kind[:0] for kind in firsts]
            self._kinds = [np.concatenate(parts) for parts in zip(known, firsts, strict=True)]
        rows = self._rows(cameras)
        for own, seen in zip(self._kinds, fresh, strict=True):
            own[rows, -1] = with_length(own[rows, -1] * (1 - rate) + seen[:, 0] * rate, SHARPNESS)

    def _rows(self, cameras: Cameras) -> list[int]:
        return [self._cameras.index(name) if name in self else 0 for name in cameras]
