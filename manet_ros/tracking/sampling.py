"""Random boxes around a target: candidates, and samples to learn from."""

from collections.abc import Callable

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import LoopSettings

REGRESSION_OVERLAP = 0.6
SAMPLE_SCALE = 1.2


class Sampler:
    def __init__(self, rng: np.random.Generator, settings: LoopSettings) -> None:
        self.rng = rng
        self._settings = settings

    def candidates(self, box: Array, count: int, spread: float, scale: float) -> Array:
        return self._gaussian(
            box, count, spread * boxes.reach(box, self._settings.squareness), scale
        )

    def positives(self, box: Array, count: int) -> Array:
        # Shifts follow each side, so that a thin or tiny target has positives too.
        return _keep(
            lambda: self._gaussian(box, 2 * count, 0.1 * box[2:], SAMPLE_SCALE),
            lambda drawn: boxes.overlap(drawn, box) > self._settings.positive_overlap,
            count,
        )

    def negatives(self, box: Array, count: int, below: float, area: Array | None = None) -> Array:
        """Near the box; with `area`, about half of them anywhere in it."""

        def draw() -> Array:
            shift = 1.5 * boxes.reach(box, self._settings.squareness)
            drawn = self._uniform(box, 2 * count, shift, SAMPLE_SCALE)
            if area is not None:
                centres = area[:2] + self.rng.random((count, 2)) * area[2:]
                drawn[::2] = boxes.from_centre(centres, drawn[::2, 2:])
            return drawn

        return _keep(draw, lambda drawn: boxes.overlap(drawn, box) < below, count)

    def near_misses(self, box: Array, count: int) -> Array:
        """Boxes for the regression to correct."""
        return _keep(
            lambda: self._uniform(box, 4 * count, 0.3 * box[2:], 1.3, aspect=1.1),
            lambda drawn: boxes.overlap(drawn, box) > REGRESSION_OVERLAP,
            count,
        )

    def _gaussian(self, box: Array, count: int, shift: Array, scale: float) -> Array:
        steps = np.clip(self.rng.normal(0, 0.5, (count, 3)), -1, 1)
        return boxes.moved(box, shift * steps[:, :2], box[2:] * scale ** steps[:, 2:])

    def _uniform(
        self, box: Array, count: int, shift: Array, scale: float, aspect: float = 1
    ) -> Array:
        steps = self.rng.uniform(-1, 1, (count, 4))
        sizes = box[2:] * scale ** steps[:, 2:3] * aspect ** (steps[:, 3:] * [1, -1])
        return boxes.moved(box, shift * steps[:, :2], sizes)


def _keep(draw: Callable[[], Array], wanted: Callable[[Array], Array], count: int) -> Array:
    kept = np.empty((0, 4))
    while len(kept) < count:
        drawn = draw()
        kept = np.concatenate([kept, drawn[wanted(drawn)]])
    return kept[:count]
