"""After a miss, meet the look-alikes in an earlier frame: there, none of them was the target."""

from collections.abc import Callable
from dataclasses import replace

from manet_ros.boxes import Array
from manet_ros.imaging.frame import Frame
from manet_ros.tracking.search import Search

INTERVAL = 4
"""Confident frames between those that are kept. A stranger in an older one has changed more."""
LOOKS = 16
"""At a kept frame. Each takes the place of a look at the present."""
IN_A_ROW = 2


class Survey:
    def __init__(
        self, search: Search, meet: Callable[[Frame, Array, Array], None], frame: Frame, box: Array
    ) -> None:
        """`meet` is given a frame, a place to look at, and the target's box."""
        self._search, self._meet = search, meet
        self._keep(frame, box)

    @property
    def due(self) -> bool:
        return self._turns > 0 and self._looks < LOOKS

    def confirm(self, frame: Frame, box: Array) -> None:
        """The target is surely in this box."""
        self._age += 1
        if self._age >= INTERVAL:
            self._keep(frame, box)

    def allow(self) -> None:
        """The next frames can be spared."""
        self._turns = IN_A_ROW

    def look(self) -> None:
        self._turns -= 1
        self._looks += 1
        place = self._search.next_place(self._frame, self._box)
        self._meet(self._frame.seeing(place), place, self._box)

    def _keep(self, frame: Frame, box: Array) -> None:
        # Copied, since a caller may read the next images into the same arrays.
        images = {camera: image.copy() for camera, image in frame.images.items()}
        self._frame, self._box = replace(frame, images=images), box
        self._age = self._looks = self._turns = 0
