"""The tracking loop, for one target from its first frame on."""

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
import torch
from torch import Tensor

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import Ablation
from manet_ros.imaging.frame import Frame
from manet_ros.target import State, Target
from manet_ros.tracking.colours import Colours
from manet_ros.tracking.detection import HeadProposer
from manet_ros.tracking.freezes import Freezes
from manet_ros.tracking.learner import Learner
from manet_ros.tracking.motion import Motion
from manet_ros.tracking.proposals import Doubt, GaussianProposer, Proposal, Proposer, shares
from manet_ros.tracking.recovery import Recovery
from manet_ros.tracking.sampling import Sampler
from manet_ros.tracking.search import Search
from manet_ros.tracking.survey import Survey
from manet_ros.tracking.views import Encoder, View

FIRST_VIEW_SPREAD = 0.5
TRACKING_ABOVE = 0.5
FADING = 0.8
"""Of the confidence in the best guess, for each look elsewhere."""


class Track:
    def __init__(
        self, encoder: Encoder, frame: Frame, box: Array, seed: int, ablation: Ablation
    ) -> None:
        self._encoder, self._adapt = encoder, ablation != "no-ia"
        network = encoder.network
        self._settings = settings = network.settings
        self._sampler = Sampler(np.random.default_rng(seed), settings)
        generator = torch.Generator(encoder.instance_device).manual_seed(seed)
        self.frame, frame = frame, frame.seeing(box)

        if not network.instance_trained:
            maps = encoder.maps(frame, encoder.windows(box, box[None]))
            network.start_instance([maps], generator)
        shifted = self._sampler.candidates(box, settings.first_views - 1, FIRST_VIEW_SPREAD, 1)
        views = [encoder.look(frame, anchor) for anchor in (*shifted, box)]
        self._learner = learner = Learner(network, *self._first_samples(views, box), generator)
        self._proposer: Proposer
        self._search: Search | None = None
        self._survey: Survey | None = None
        if encoder.head:
            colours, weigh = Colours(), ablation != "no-weights"
            head = HeadProposer(encoder, learner, self._sampler.rng, colours, views[-1], box, weigh)
            self._proposer, self._search = head, Search(colours, frame, box)
            self._survey = Survey(self._search, head.meet_stranger, frame, box)
        else:
            self._proposer = GaussianProposer(encoder, learner, self._sampler, views, box)
        self._motion, self._freezes = Motion(settings, frame, box), Freezes()

        self._frames = self._misses = 0
        self._jumped = False  # since the last frame that was TRACKING
        self._sampled = False  # since the IA's last long-term update
        self._recovery: Recovery | None = None
        self.target = self._answer(box, 1.0, dict.fromkeys(frame.images, 1 / len(frame.images)))

    @contextmanager
    def follow(self, frame: Frame) -> Iterator[Target]:
        """The target in the next frame, which is learned from once the block has ended."""
        self.frame = frame
        self._frames += 1
        frame = self._freezes.without_frozen(frame, self._motion.box)
        self._motion.predict(frame)
        if self._survey and self._survey.due:
            self._coast(frame)
            yield self.target
            self._survey.look()
            return

        afar = self._recovery.next_place(frame, self._motion.box) if self._recovery else None
        best = self._seek(frame, afar)
        yield self.target

        self._motion.watch(frame, max(best.weights, key=best.weights.__getitem__))
        if self._misses:
            self._after_miss(best, afar is not None)
        elif best.confidence > self._settings.learn_above:
            self._learn(best)

    def _seek(self, frame: Frame, afar: Array | None) -> Proposal:
        """Look where the target is expected, or else afar, and answer with what is there."""
        settings, motion, recovery = self._settings, self._motion, self._recovery
        expected = motion.box if afar is None else afar
        doubt = self._doubt(afar is not None)
        best = self._proposer.propose(frame.seeing(expected), expected, doubt)

        # When a target vanishes, the best box jumps to a neighbour; so a jump must be surer.
        on_course = afar is None and motion.expects(best.box)
        follow_above = settings.follow_above if on_course else settings.follow_jump_above
        followed = afar is None and best.confidence > follow_above
        if recovery:
            followed |= recovery.weigh(best, afar is not None)
            found = recovery.regained
        else:
            steady = on_course and not self._jumped
            found = best.confidence > (TRACKING_ABOVE if steady else settings.jump_above)
        self._misses = 0 if found else self._misses + 1
        self._jumped = not found and (self._jumped or (followed and not on_course))
        if found or followed:
            motion.correct(best.box, jumped=bool(recovery) and not on_course)
            confidence = best.confidence if found else min(best.confidence, TRACKING_ABOVE)
            self.target = self._answer(best.answer, confidence, best.weights)
        else:  # the confidence must be that of the box reported, not of the one turned down
            unseen = settings.follow_above / motion.coasted
            confidence = unseen if afar is None else FADING * self.target.confidence
            self.target = self._answer(motion.box, confidence, best.weights)
        if found:
            self._recovery = None
        return best

    def _doubt(self, afar: bool) -> Doubt:
        recovery, coasted = self._recovery, self._misses if afar else self._motion.coasted - 1
        return Doubt(
            missed=self._misses > 0,
            coasted=coasted,
            lost=coasted >= self._settings.lost_after,
            routine=self._frames % (2 * self._settings.sample_interval) == 0,
            glance=bool(recovery and afar and recovery.lead is None),
        )

    def _coast(self, frame: Frame) -> None:
        """Answer without a look."""
        self._misses += 1
        last = np.array([self.target.weights[camera] for camera in frame.images])
        weights = dict(zip(frame.images, shares(last).tolist(), strict=True))
        self.target = self._answer(self._motion.box, FADING * self.target.confidence, weights)

    def _after_miss(self, best: Proposal, afar: bool) -> None:
        settings, followed = self._settings, self._motion.coasted == 0
        unbroken = followed and not self._jumped
        # A single miss is often a blur, an unbroken trail must be kept, and a search goes first.
        if self._survey and self._misses > 1 and not unbroken and (followed or not afar):
            self._survey.allow()
        if not self._recovery:
            if self._adapt and settings.update_after_miss:
                self._learner.update(long_term=False)
            if self._misses >= settings.lost_after:
                glimpse = best.confidence if followed else 0.0
                self._recovery = Recovery(settings, self._search, unbroken, glimpse)

    def _learn(self, best: Proposal) -> None:
        settings, view, box = self._settings, best.view, best.box
        self._proposer.confirm(view, box, best.clear)
        if self._survey:
            self._survey.confirm(view.frame, box)
        if self._frames % settings.sample_interval == 0 and not view.close:
            rivals = self._proposer.sample(view, box)
            if self._search:
                self._search.remember(view.frame, box)
            if self._adapt:
                self._learner.remember(*self._samples(view, box, rivals))
                self._sampled = True
        # Between the frames that are sampled, so that no frame takes long.
        due = (self._frames + settings.sample_interval // 2) % settings.update_interval == 0
        if due and self._sampled:
            self._learner.update(long_term=True)
            self._sampled = False

    def _samples(self, view: View, box: Array, rivals: Array) -> tuple[Tensor, Tensor]:
        settings, sampler = self._settings, self._sampler
        near = sampler.positives(box, settings.positives)
        away = sampler.negatives(box, settings.negatives, settings.negative_overlap)
        away = np.concatenate([rivals, away])[: len(away)]
        features = view.features(np.concatenate([near, away]))
        return features[: len(near)], features[len(near) :]

    def _answer(self, box: Array, confidence: float, weights: dict[str, float]) -> Target:
        state = State.UNCERTAIN if self._misses < self._settings.lost_after else State.LOST
        if not self._misses:
            state = State.TRACKING
        weights = {name: weights.get(name, 0.0) for name in self._encoder.network.modalities}
        return Target(boxes.as_box(box), confidence, state, weights)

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
