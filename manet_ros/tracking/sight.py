"""Modality weights: each camera counts as far as it sees the target."""

from dataclasses import dataclass

import numpy as np

from manet_ros.boxes import Array
from manet_ros.imaging.frame import Frame
from manet_ros.tracking.opinions import Opinions
from manet_ros.tracking.proposals import shares

REPEAT_DISCOUNT = 0.3
"""A picture that is shown again is out of date."""
FORGETTING = 0.1
"""Of a camera's best sight, for each look in which some camera sees the target."""
BLIND_BELOW = 0.3
"""A camera is blind while its best sight is less than this share of another's."""
DIM_BELOW, DAWN_ABOVE = 0.5, 0.7
"""Such shares too. A black picture that is sought in a black picture has about 0.35."""
BLIND_SIGHT = 0.1
"""Of the other's. Its own would win whenever the other doubts, as noise always shows something."""


@dataclass(frozen=True)
class Fusion:
    """What the cameras of a look see together."""

    places: Array
    """Each cell's box."""
    weights: Array
    known: Array
    """Whether the target has been confirmed in each camera. One that joined late has no say."""
    seeing: Array
    """Whether each is not blind."""


class Sight:
    def __init__(self, contrast: float, enabled: bool) -> None:
        self._contrast, self._enabled = contrast, enabled
        self._best: dict[str, float] = {}
        self._dim: dict[str, bool] = {}

    def fuse(self, seen: Opinions, frame: Frame, known: Array) -> Fusion:
        sight = self._note(seen, frame) if self._enabled else np.ones(len(known))
        seeing = self.seeing(frame)
        sight = np.where(seeing, sight, BLIND_SIGHT * sight[seeing].max())
        repeats = np.array([frame.repeats.get(name, 0) for name in frame.images])
        weights = shares(known * sight**self._contrast * REPEAT_DISCOUNT**repeats)
        trust = shares(weights[:, None] * (seen.quality**4 if self._enabled else 1))
        return Fusion((trust[..., None] * seen.boxes).sum(axis=0), weights, known, seeing)

    def seeing(self, frame: Frame) -> Array:
        """For each of the frame's cameras, whether it is not blind."""
        return np.array(self._shares(frame)) >= BLIND_BELOW

    def dawned(self, frame: Frame) -> list[str]:
        """The cameras that see well at last, having seen little when this was first asked."""
        dawned = []
        for name, share in zip(frame.images, self._shares(frame), strict=True):
            if self._dim.setdefault(name, share < DIM_BELOW) and share > DAWN_ABOVE:
                self._dim[name] = False
                dawned.append(name)
        return dawned

    def _shares(self, frame: Frame) -> list[float]:
        """Each camera's best sight, as a share of the best one's."""
        best = [self._best.get(name, 1.0) + 1e-30 for name in frame.images]
        return [each / max(best) for each in best]

    def _note(self, seen: Opinions, frame: Frame) -> Array:
        now = (seen.chances * seen.quality).sum(axis=1)
        kept = 1 - FORGETTING * now.max()
        for name, sight in zip(frame.images, now, strict=True):
            self._best[name] = max(sight, kept * self._best.get(name, 0.0))
        return np.asarray(now)
