"""Portraits of the target and of strangers, which tell a returning target from its look-alikes.

The head finds whatever is of the target's kind. Whether a find is more like the target than like
anything else in this scene says far more about who it is.
"""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from manet_ros.boxes import Array
from manet_ros.model.grids import sample_grids, with_length
from manet_ros.model.region import BIN_CENTRES
from manet_ros.tracking.views import RegionView, View

Portraits = dict[str, Array]
"""By camera: the head's keys over a box, as a unit vector that is blind to mirroring."""
KEPT = 32
"""Portraits for each camera: so many of the target, and as many of strangers."""
UNRELATED = 0.3
"""Likenesses are cosines, and this is about what any two things have."""
FAMILIAR = 0.72
"""A stranger that is less alike is no reason to give up a box that is being followed."""
LEAD = 0.05
"""By so much, the target's likeness should exceed the strangers'."""
WORTH = 15.0
"""Of a likeness, in log odds."""
RULED_OUT = -4.0
"""The log odds of a box that has moved off to what looks like a stranger."""
WHILE_LOST = np.array([0.6, 15.0, -12.5, -2.6])
"""Logistic weights of the other evidence, the target's likeness, the strangers', and one."""


def portraits(view: View, places: Array) -> list[Portraits]:
    assert isinstance(view, RegionView)
    bins = np.concatenate(sample_grids(view.keys, view.places(places), BIN_CENTRES), axis=-1)
    cells = with_length(bins.swapaxes(0, 1), 1)
    vectors = (with_length(each.reshape(len(each), -1), 1) for each in cells + cells[..., ::-1, :])
    return [dict(zip(view.frame.images, each, strict=True)) for each in vectors]


class Album:
    def __init__(self) -> None:
        self._kept: dict[str, list[Array]] = defaultdict(list)

    def add(self, portraits: Portraits) -> None:
        """Once it is full, the most similar one makes room, so variety stays. So does the first."""
        for camera, portrait in portraits.items():
            kept = self._kept[camera]
            if len(kept) == KEPT:
                del kept[1 + np.argmax([each @ portrait for each in kept[1:]])]
            kept.append(portrait)

    def likeness(self, portraits: Portraits) -> list[float]:
        """For each camera, of the most similar portrait."""
        return [
            max([UNRELATED, *(float(each @ portrait) for each in self._kept[camera])])
            for camera, portrait in portraits.items()
        ]


@dataclass(frozen=True)
class Likeness:
    """Of a box to the portraits. The methods revise the log odds that it shows the target."""

    target: float
    stranger: float

    def revise(self, logit: float, in_place: bool) -> float:
        if self.stranger > max(self.target, FAMILIAR) and not in_place:
            return min(logit, RULED_OUT)
        # A target that changes quickly is like nothing, which must not count against it.
        least = min(2 * (FAMILIAR - self.stranger), 0)
        return logit + WORTH * max(self.target - self.stranger - LEAD, least)

    def while_lost(self, logit: float) -> float:
        return float(WHILE_LOST @ (logit, self.target, self.stranger, 1))


class Gallery:
    def __init__(self) -> None:
        self.target, self.strangers = Album(), Album()

    def likeness(self, seen: Portraits, weights: Array) -> Likeness:
        """Each camera counts by its weight."""
        albums = self.target, self.strangers
        return Likeness(*(float(weights @ album.likeness(seen)) for album in albums))
