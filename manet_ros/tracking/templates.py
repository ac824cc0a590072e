"""What the head looks for in each camera: the target as it usually looks, and as seen lately."""

from collections.abc import Iterable

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import LoopSettings
from manet_ros.model.grids import with_length
from manet_ros.model.head import SHARPNESS, take_templates
from manet_ros.tracking.views import Cameras, RegionView, View

FIRST, START, USUAL, RECENT = KEPT = range(4)
"""START is the mean of all looks at the first frame, and FIRST only the centred one."""
USUAL_RATE = 0.04
SHIFTS = np.array([(0.11, 0), (0, 0.11), (0.11, 0.11), (0.05, -0.05), (-0.05, 0.05)])
"""In target sizes: up to half a cell of the map."""
ZOOMS = np.array([1, 1, 1, 1.25, 0.8])


def other_anchors(box: Array, settings: LoopSettings) -> Array:
    """For more looks at a box, since one look's keys depend on where its coarse cells fall."""
    shifts = SHIFTS * boxes.reach(box, settings.squareness)
    return boxes.moved(box, shifts, ZOOMS[:, None] * box[2:])[: settings.template_views - 1]


class Templates:
    def __init__(self, cameras: Cameras, rate: float, ageing: float) -> None:
        """A renewal replaces `rate` of the recent template.

        The usual one is the start, until later sightings have become `ageing` of it.
        """
        self._cameras, self._rate, self._ageing = cameras, rate, ageing
        self._started: set[str] = set()
        self._kinds: list[Array] = []
        """For each kind of key: cameras x KEPT x grid cells x channels."""

    def __contains__(self, camera: str) -> bool:
        return camera in self._started

    def of(self, cameras: Cameras, missed: bool) -> list[Array]:
        """The head's two. Once the target is `missed`, a mean of looks would fit many strangers."""
        wanted = np.array(self._rows(cameras))[:, None], [FIRST if missed else USUAL, RECENT]
        return [kind[wanted] for kind in self._kinds]

    def start(self, views: list[View], box: Array) -> None:
        """Afresh for the cameras of these looks at one frame, of which the first is centred.

        Until its own start, a camera borrows the very first one's.
        """
        kinds = []
        for looks in zip(*(_taken(view, box) for view in views), strict=True):
            mean = with_length(np.sum(looks, axis=0), SHARPNESS)
            kinds.append(np.stack([looks[0] if k == FIRST else mean for k in KEPT], axis=1))
        self._kinds = self._kinds or [kind[:1].repeat(len(self._cameras), 0) for kind in kinds]
        for own, kind in zip(self._kinds, kinds, strict=True):
            own[self._rows(views[0].frame.images)] = kind
        self._started.update(views[0].frame.images)

    def renew(self, view: View, box: Array) -> None:
        rows = self._rows(view.frame.images)
        for own, seen in zip(self._kinds, _taken(view, box), strict=True):
            _, start, usual, recent = own[rows].swapaxes(0, 1)
            own[rows, RECENT] = recent = with_length(_blend(recent, seen, self._rate), SHARPNESS)
            if self._ageing:
                aged = _blend(start, recent, self._ageing)
                own[rows, USUAL] = with_length(_blend(usual, aged, USUAL_RATE), SHARPNESS)

    def _rows(self, cameras: Iterable[str]) -> list[int]:
        return list(map(self._cameras.index, cameras))


def _taken(view: View, box: Array) -> list[Array]:
    """For each kind of key: cameras x grid cells x channels."""
    assert isinstance(view, RegionView)
    return [kind[:, 0] for kind in take_templates(view.keys, view.places(box[None]))]


def _blend(old: Array, new: Array, share: float) -> Array:
    return old * (1 - share) + new * share
