"""What the head looks for in each camera: the target as it usually looks, and as seen lately."""

from itertools import compress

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
    centres = boxes.centre(box) + SHIFTS * boxes.reach(box, settings.squareness)
    return boxes.from_centre(centres, ZOOMS[:, None] * box[2:])[: settings.template_views - 1]


class Templates:
    def __init__(self, rate: float, ageing: float) -> None:
        """A renewal replaces `rate` of the recent template.

        The usual one is the start, until later sightings have become `ageing` of it.
        """
        self._rate, self._ageing = rate, ageing
        self._cameras: Cameras = ()
        self._kinds: list[Array] = []
        """For each kind of key: those cameras x KEPT x grid cells x channels."""

    def __contains__(self, camera: str) -> bool:
        return camera in self._cameras

    def of(self, cameras: Cameras, missed: bool) -> list[Array]:
        """The head's two. A camera that has none yet borrows the first one's.

        Once the target is `missed`, a mean of many looks would fit too many strangers.
        """
        wanted = np.array(self._rows(cameras))[:, None], [FIRST if missed else USUAL, RECENT]
        return [kind[wanted] for kind in self._kinds]

    def start(self, views: list[View], box: Array) -> None:
        """For the cameras that have none yet, from looks at one frame: the centred one first."""
        cameras = tuple(views[0].frame.images)
        new = [name not in self for name in cameras]
        self._cameras += tuple(compress(cameras, new))
        kinds = []
        for looks in zip(*(_taken(view, box) for view in views), strict=True):
            mean = with_length(np.sum(looks, axis=0), SHARPNESS)
            kinds.append(np.stack([looks[0] if k == FIRST else mean for k in KEPT], axis=1)[new])
        known = self._kinds or [kind[:0] for kind in kinds]
        self._kinds = [np.concatenate(parts) for parts in zip(known, kinds, strict=True)]

    def renew(self, view: View, box: Array) -> None:
        """Every camera of the view must have been started."""
        rows = self._rows(tuple(view.frame.images))
        for own, seen in zip(self._kinds, _taken(view, box), strict=True):
            _, start, usual, recent = own[rows].swapaxes(0, 1)
            own[rows, RECENT] = recent = with_length(_blend(recent, seen, self._rate), SHARPNESS)
            if self._ageing:
                aged = _blend(start, recent, self._ageing)
                own[rows, USUAL] = with_length(_blend(usual, aged, USUAL_RATE), SHARPNESS)

    def _rows(self, cameras: Cameras) -> list[int]:
        return [self._cameras.index(name) if name in self else 0 for name in cameras]


def _taken(view: View, box: Array) -> list[Array]:
    """For each kind of key: cameras x grid cells x channels."""
    assert isinstance(view, RegionView)
    return [kind[:, 0] for kind in take_templates(view.keys, view.places(box[None]))]


def _blend(old: Array, new: Array, share: float) -> Array:
    return old * (1 - share) + new * share
