"""Which of the head's boxes shows the target: by its chances, the IA's scores and the course."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import LoopSettings
from manet_ros.tracking.opinions import Opinions
from manet_ros.tracking.proposals import SAME_OBJECT, softmax

CANDIDATES = 24
VETO_FLOOR = 1e-4
"""No camera can rate a cell lower than this, so none can overrule one that sees the target."""
SCORE_LIMIT = 15.0
DISTANCE_LIMIT = 2.0
WIDENING = 0.5
"""Of the squared distance that the target may be off course, for each frame unseen."""


@dataclass(frozen=True)
class Choice:
    box: Array
    cells: Array
    """Whether each cell's box shows the same object."""
    quality: Array
    """The overlap that each camera expects of it."""
    score: float
    """The IA's log odds."""
    off_course: float
    """In target sizes."""


def squared_distances(
    places: Array, expected: Array, coasted: int, settings: LoopSettings
) -> Array:
    """In target sizes; a change of size counts too."""
    reach = boxes.reach(expected, settings.squareness)
    distance = (((boxes.centre(places) - boxes.centre(expected)) / reach) ** 2).sum(axis=1)
    distance += settings.size_penalty * (np.log(places[:, 2:] / expected[2:]) ** 2).sum(axis=1)
    return np.asarray(distance / (1 + WIDENING * coasted))


def choose(
    seen: Opinions,
    weights: Array,
    places: Array,
    distance: Array,
    rate: Callable[[Array], Array],
    settings: LoopSettings,
) -> Choice:
    """`places` and `distance` have a row for each cell; `rate` gives the IA's scores of boxes."""
    ranks = weights @ np.log(seen.chances + VETO_FLOOR) - settings.distance_penalty * distance
    best = np.argpartition(-ranks, CANDIDATES)[:CANDIDATES]
    scores = rate(places[best]).clip(-SCORE_LIMIT, SCORE_LIMIT)
    ranks = ranks[best] + settings.instance_weight * scores
    cells = boxes.overlap(places, places[best[ranks.argmax()]]) > SAME_OBJECT
    votes = softmax(np.where(cells[best], ranks, -np.inf))
    off_course = min(np.sqrt(votes @ distance[best]), DISTANCE_LIMIT)
    return Choice(
        votes @ places[best], cells, seen.quality[:, best] @ votes, votes @ scores, off_course
    )
