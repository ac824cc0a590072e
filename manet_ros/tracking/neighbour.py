"""A look-alike that is seen beside the target. What was seen at the same time is not the target."""

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.tracking.proposals import ON_COURSE, SAME_OBJECT

NOTICED = 0.02
"""The head's chance that makes something a look-alike."""
APART, TOUCHING = 0.1, 0.15
"""Overlaps. Once the two touch, nothing tells which one comes out where."""


class Neighbour:
    def __init__(self) -> None:
        self._box: Array | None = None
        """Counted from the target's centre, since the camera moves both alike."""

    def among(self, places: Array, expected: Array) -> Array:
        """Which of these boxes show it."""
        if self._box is None:
            return np.zeros(len(places), bool)
        box = self._box + np.append(boxes.centre(expected), [0, 0])
        return (boxes.overlap(places, box) > TOUCHING) & (
            boxes.overlap(places, expected) < TOUCHING
        )

    def note(self, places: Array, chances: Array, expected: Array, found: Array | None) -> None:
        """Keep up with it for as long as it shows. A new one needs the target `found` on course."""
        target = expected if found is None else found
        chances = chances * (boxes.overlap(places, target) < APART)
        best, box = places[chances.argmax()], None
        if chances @ (boxes.overlap(places, best) > SAME_OBJECT) > NOTICED:
            beside = found is not None and boxes.overlap(found, expected) > ON_COURSE
            if beside or self.among(best[None], expected).any():
                box = best - np.append(boxes.centre(target), [0, 0])
        self._box = box
