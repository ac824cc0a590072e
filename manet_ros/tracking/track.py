"""The tracking loop, for one target from its first frame on."""

import math

import numpy as np
import torch
from torch import Tensor

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.imaging.frame import Frame
from manet_ros.target import State, Target
from manet_ros.tracking.learner import Learner
from manet_ros.tracking.proposals import GaussianProposer
from manet_ros.tracking.regression import BoxRegressor
from manet_ros.tracking.sampling import Sampler
from manet_ros.tracking.views import Encoder, View

FIRST_VIEW_SPREAD = 0.5


class Track:
    def __init__(self, encoder: Encoder, frame: Frame, box: Array, seed: int, adapt: bool) -> None:
        self._encoder, self._adapt = encoder, adapt
        network = encoder.network
        self._settings = settings = network.settings
        self._sampler = Sampler(np.random.default_rng(seed), settings)
        self._proposer = GaussianProposer(settings, self._sampler)
        generator = torch.Generator(encoder.device).manual_seed(seed)

        if not network.instance_trained:
            maps = encoder.maps(frame, encoder.windows(box, box[None]))
            network.start_instance(list(maps.values()), generator)
        shifted = self._sampler.candidates(box, settings.first_views - 1, FIRST_VIEW_SPREAD, 1)
        views = [encoder.look(frame, anchor) for anchor in (box, *shifted)]
        self._learner = Learner(network, *self._first_samples(views, box), generator)
        self._regressor = self._fit_regressor(views, box)
        self._first_cameras = set(frame.images)

        self.frame = frame
        self._box = box  # where to search; feeding the refined box back would drift
        self.answer = box
        self._frames = self._misses = 0

    def follow(self, frame: Frame) -> Target:
        settings = self._settings
        self._box, self.answer = boxes.rescale(
            np.stack([self._box, self.answer]), self.frame.size, frame.size
        )
        self.frame = frame
        self._frames += 1

        view = self._encoder.look(frame, self._box)
        best = self._proposer.propose(
            view, self._learner.score, self._box, frame.size, missed=self._misses > 0
        )
        found = best.score > 0
        self._misses = 0 if found else self._misses + 1
        if found:
            self._box = self.answer = best.box
            if self._first_cameras <= frame.images.keys():
                self.answer = self._regressor.refine(best.features, best.boxes).mean(axis=0)

        if self._adapt and found:
            self._learner.remember(*self._later_samples(view))
            if self._frames % settings.update_interval == 0:
                self._learner.update(long_term=True)
        elif self._adapt and self._misses < settings.lost_after:
            self._learner.update(long_term=False)
        return self.target(confidence=(1 + math.tanh(best.score / 2)) / 2)

    def target(self, confidence: float) -> Target:
        state = State.UNCERTAIN if self._misses < self._settings.lost_after else State.LOST
        cameras = self.frame.images
        weights = {m: (m in cameras) / len(cameras) for m in self._encoder.network.modalities}
        box = boxes.as_box(self.answer)
        return Target(box, confidence, state if self._misses else State.TRACKING, weights)

    def _first_samples(self, views: list[View], box: Array) -> tuple[Tensor, Tensor]:
        settings, sampler = self._settings, self._sampler
        positives, negatives = [], []
        for view in views:
            count = settings.first_positives // len(views)
            near = sampler.positives(box, count)
            count = settings.first_negatives // len(views)
            away = sampler.negatives(box, count, settings.first_negative_overlap, view.area)
            positives.append(view.features(near))
            negatives.append(view.features(away))
        return torch.cat(positives), torch.cat(negatives)

    def _later_samples(self, view: View) -> tuple[Tensor, Tensor]:
        settings, sampler = self._settings, self._sampler
        near = sampler.positives(self._box, settings.positives)
        away = sampler.negatives(self._box, settings.negatives, settings.negative_overlap)
        features = view.features(np.concatenate([near, away]))
        return features[: len(near)], features[len(near) :]

    def _fit_regressor(self, views: list[View], box: Array) -> BoxRegressor:
        samples = self._sampler.near_misses(box, self._settings.regression_samples)
        shares = zip(views, np.array_split(samples, len(views)), strict=True)
        features = torch.cat([view.features(share) for view, share in shares])
        return BoxRegressor(features, samples, box, self._settings.ridge)
