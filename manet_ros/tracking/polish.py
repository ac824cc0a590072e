"""Let the IA, which knows this target from its neighbours, move the head's edges."""

from collections.abc import Callable

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.tracking.proposals import softmax

BOXES = 24
SPREAD = 0.1
HEAD_ERROR = 0.08
"""Of each edge, in box sizes."""


def polished(
    found: Array,
    expected: Array,
    rate: Callable[[Array], Array],
    weight: float,
    rng: np.random.Generator,
) -> Array:
    """`rate` gives the log odds of boxes, which count by this weight."""
    start = boxes.from_centre(boxes.centre(found), np.sqrt(found[2:] * expected[2:]))
    steps = rng.normal(0, 1, (BOXES, 4))
    steps = np.vstack([steps, -steps])
    edges = np.append(start[:2], start[:2] + start[2:]) + SPREAD * steps * np.tile(start[2:], 2)
    near = boxes.from_corners(edges)
    off = (edges - np.append(found[:2], found[:2] + found[2:])) / np.tile(found[2:], 2)
    # The first term makes up in part for drawing few boxes far out.
    ranks = ((steps**2) / 4 - (off / HEAD_ERROR) ** 2 / 2).sum(axis=1) + weight * rate(near)
    return np.asarray(softmax(ranks) @ near)
