"""A look-alike that is seen beside the target. What was seen at the same time is not the target."""

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.tracking.proposals import SAME_OBJECT

NOTICED = 0.02
"""The head's chance that makes something a look-alike."""
APART, TOUCHING = 0.1, 0.15
"""Overlaps. Once the two touch, nothing tells which one comes out where."""


class Neighbour:
    def __init__(self, box: Array, target: Array) -> None:
        self._box = box - np.append(boxes.centre(target), [0, 0])
        """Counted from the target's centre, since the camera moves both alike."""

    def among(self, places: Array, expected: Array) -> Array:
        """Which of these boxes show it."""
        box = self._box + np.append(boxes.centre(expected), [0, 0])
        return (boxes.overlap(places, box) > TOUCHING) & (
            boxes.overlap(places, expected) < TOUCHING
        )


def look_alike(places: Array, chances: Array, target: Array) -> Array | None:
    """The likeliest box apart from the target's, if the head gives it a real chance."""
    chances = chances * (boxes.overlap(places, target) < APART)
    if chances.sum() <= NOTICED:
        return None
    best: Array = places[chances.argmax()]
    return best if chances @ (boxes.overlap(places, best) > SAME_OBJECT) > NOTICED else None
