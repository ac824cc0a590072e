"""The target's colours, which tell it from a stranger that the IA has never been shown."""

import cv2
import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.imaging.frame import Frame

SIDE = 32
LEVELS = 8
CORE = 0.75
"""Of a box's sides: its corners are mostly background."""
SURROUNDINGS = 3.6
RATE, INTERVAL = 0.3, 10
"""Colours change slowly, so they are learned from one sighting in so many."""
TOLERATED = 0.35
"""A box that holds this share of the target's own colours is no stranger."""
FLOOR = 0.05


def colour_numbers(picture: Array) -> Array:
    """For each RGB pixel, which of LEVELS cubed colours it has."""
    red, green, blue = cv2.split(picture // (256 // LEVELS))
    return np.asarray((red * LEVELS + green).astype(np.uint16) * LEVELS + blue)


def colour_counts(numbers: Array) -> Array:
    return np.bincount(numbers.ravel(), minlength=LEVELS**3)


def _histogram(frame: Frame, camera: str, box: Array, scale: float) -> Array:
    """The share of each colour in the box, scaled about its centre."""
    window = boxes.scaled(box, scale)
    return colour_counts(colour_numbers(frame.crop(camera, window, (SIDE, SIDE)))) / SIDE**2


class Colours:
    def __init__(self) -> None:
        self._histograms: dict[str, Array] = {}
        """By camera: the share of each colour in the target, and in its surroundings."""
        self._sightings = 0

    def learn(self, frame: Frame, box: Array) -> None:
        for camera in frame.images:
            if camera not in self._histograms or self._sightings % INTERVAL == 0:
                seen = np.stack([_histogram(frame, camera, box, s) for s in (CORE, SURROUNDINGS)])
                known = self._histograms.setdefault(camera, seen)
                known += RATE * (seen - known)
        self._sightings += 1

    def of_target(self, camera: str) -> Array:
        return np.asarray(self._histograms[camera][0])

    def strangeness(self, frame: Frame, box: Array) -> Array:
        """For each camera: 0 for the usual colours, up to 3 for none of them."""
        shares = np.ones(len(frame.images))
        for index, camera in enumerate(frame.images):
            if camera in self._histograms:
                target, around = self._histograms[camera]
                belonging = target / (target + around + 1e-9)
                seen = np.minimum(_histogram(frame, camera, box, CORE), target)
                shares[index] = belonging @ seen / (TOLERATED * belonging @ target)
        return np.asarray(-np.log(shares.clip(FLOOR, 1)))
