"""What the loop asks of a proposer, and the paper's: Gaussian candidates and a box regression."""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.imaging.frame import Frame
from manet_ros.tracking.learner import Learner
from manet_ros.tracking.regression import BoxRegressor
from manet_ros.tracking.sampling import Sampler
from manet_ros.tracking.views import Encoder, View

SAME_OBJECT = 0.5
"""Boxes that overlap by more are opinions about one object."""
ON_COURSE = 0.2
"""A box that overlaps the expected one by less has jumped."""
FINE_SPREAD = 0.15


def chance(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


def log_odds(share: float) -> float:
    """Within 6.3 of zero, even for a share of none or all."""
    return math.log((share + 0.002) / (1.002 - share))


def shares(amounts: Array) -> Array:
    """Along the first axis; equal ones where there is nothing to share."""
    amounts = amounts + 1e-30
    return np.asarray(amounts / amounts.sum(axis=0))


def softmax(logits: Array) -> Array:
    return shares(np.exp(logits - logits.max()))


@dataclass(frozen=True)
class Doubt:
    """About the expected box."""

    missed: bool
    """The last frame was not TRACKING, so its box may be a stranger's."""
    coasted: int
    """Frames that have passed without a box to follow."""
    lost: bool
    """So many that its last size and neighbour say little."""
    routine: bool
    """The surroundings are due a look, for the IA's negatives and to notice look-alikes."""
    glance: bool
    """It is one of many places to try, and nothing has been seen there yet."""


@dataclass(frozen=True)
class Proposal:
    """The likeliest place of the target in a view."""

    view: View
    box: Array
    """To search from and learn from."""
    answer: Array
    """To report. A regression's box is not fed back, as that would drift."""
    confidence: float
    weights: dict[str, float]
    """The share of each camera that had a say."""
    clear: bool = False
    """Whether the head and the IA are both sure, as they are not of a half-hidden target."""


class Proposer(Protocol):
    def propose(self, frame: Frame, expected: Array, doubt: Doubt) -> Proposal: ...

    def confirm(self, view: View, box: Array, clear: bool) -> None:
        """The target is surely in this box of the newest view."""

    def sample(self, view: View, box: Array) -> Array:
        """Learn from a whole view; returns boxes around what else looks most like the target."""


class GaussianProposer:
    """Candidates around the last box (Eq. 4), then more around the best of them."""

    def __init__(
        self, encoder: Encoder, learner: Learner, sampler: Sampler, views: list[View], box: Array
    ) -> None:
        self._encoder, self._learner, self._sampler = encoder, learner, sampler
        self._settings = settings = encoder.network.settings
        self._first_cameras = set(views[0].frame.images)
        samples = sampler.near_misses(box, settings.regression_samples)
        shares = zip(views, np.array_split(samples, len(views)), strict=True)
        features = torch.cat([view.features(share) for view, share in shares])
        self._regressor = BoxRegressor(features, samples, box, settings.ridge)

    def propose(self, frame: Frame, expected: Array, doubt: Doubt) -> Proposal:
        settings, cameras = self._settings, frame.images.keys()
        view = self._encoder.look(frame, expected)

        def best(around: Array, count: int, spread: float) -> tuple[Array, Tensor, float]:
            candidates = self._sampler.candidates(around, count, spread, settings.scale_step)
            candidates = boxes.keep_in_image(candidates, view.frame.size)
            features = view.features(candidates)
            scores = self._learner.score(features).cpu().numpy()
            order = (-scores).argsort()[: settings.best].tolist()
            return candidates[order], features[order], float(scores[order].mean())

        spread = settings.spread_after_miss if doubt.missed else settings.spread
        found, features, logit = best(expected, settings.candidates, spread)
        if settings.fine_candidates:
            moved = boxes.from_centre(boxes.centre(found[0]), expected[2:])
            found, features, logit = best(moved, settings.fine_candidates, FINE_SPREAD)
        refined = (
            self._regressor.refine(features, found) if self._first_cameras <= cameras else found
        )
        weights = dict.fromkeys(cameras, 1 / len(cameras))
        return Proposal(view, found.mean(axis=0), refined.mean(axis=0), chance(logit), weights)

    def confirm(self, view: View, box: Array, clear: bool) -> None:
        """The regression learns from the first frame only."""

    def sample(self, view: View, box: Array) -> Array:
        return np.empty((0, 4))
