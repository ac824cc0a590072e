"""How a target is boxed in a clip, and where its picture ends."""

from dataclasses import dataclass, field, replace
from itertools import compress

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.imaging.frame import GREY
from manet_ros.training.cutouts import edges

MARGIN = (0.025, 0.05)
"""Mean and deviation, in box sizes, of the room that people leave on each side of a target."""
PART = 0.15
"""Share of targets that are only the top of an object, as a head or a rider is."""


@dataclass(frozen=True)
class Framing:
    """Alike for a whole clip, so that the head frames a target as its first box did."""

    margins: Array
    """At the left, top, right and bottom, in the object's sizes."""
    lost: Array = field(default_factory=lambda: np.zeros(4))
    """The share of the box that lies beyond the picture, at each of those sides."""

    @classmethod
    def draw(cls, rng: np.random.Generator) -> "Framing":
        margins = rng.normal(*MARGIN, 4)
        if rng.random() < PART:
            margins[3] = -margins[1] - rng.uniform(0.2, 0.55)
        return cls(margins)

    def cut_off(self, rng: np.random.Generator) -> "Framing":
        return replace(self, lost=np.eye(4)[rng.integers(4)] * rng.uniform(0.1, 0.65))

    def mirrored(self) -> "Framing":
        return replace(self, lost=self.lost[[2, 1, 0, 3]])

    def box(self, around: Array) -> Array:
        return _grown(_grown(around, self.margins), -self.lost)

    def end_picture(self, crop: Array, around: Array) -> None:
        left, top, right, bottom = edges(self.box(around), crop)
        beyond = crop[:, :left], crop[:top], crop[:, right:], crop[bottom:]
        for part in compress(beyond, self.lost):
            part[:] = GREY


def _grown(box: Array, sides: Array) -> Array:
    (x, y, w, h), (left, top, right, bottom) = box.tolist(), sides.tolist()
    return np.array([x - left * w, y - top * h, w * (1 + left + right), h * (1 + top + bottom)])


def surrounded(rng: np.random.Generator, crop: Array, picture: Array, backdrop: Array) -> Array:
    """The crop with a backdrop wherever it reaches beyond the box of its picture."""
    left, top, right, bottom = edges(_grown(picture, -1.5 / np.tile(picture[2:], 2)), crop)
    whole = np.roll(backdrop, rng.integers(len(crop), size=2).tolist(), axis=(0, 1))
    whole[top:bottom, left:right] = crop[top:bottom, left:right]
    return whole


def slipped(rng: np.random.Generator, exact: Array, error: Array | float) -> Array:
    slips = rng.normal(0, 1, exact.shape) * error
    return boxes.moved(
        exact, slips[:, :2] * exact[:, 2:], exact[:, 2:] * np.exp(1.2 * slips[:, 2:])
    )
