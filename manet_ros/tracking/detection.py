"""The trained proposer: the box head looks through each camera, and the IA weighs its boxes."""

from dataclasses import replace
from itertools import compress

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.imaging.frame import Frame
from manet_ros.tracking.colours import Colours
from manet_ros.tracking.gallery import Gallery, portraits
from manet_ros.tracking.learner import Learner
from manet_ros.tracking.neighbour import APART, Neighbour, look_alike
from manet_ros.tracking.opinions import Opinions
from manet_ros.tracking.polish import polished
from manet_ros.tracking.proposals import ON_COURSE, SAME_OBJECT, Doubt, Proposal, chance, log_odds
from manet_ros.tracking.ranking import Choice, choose, squared_distances
from manet_ros.tracking.sight import Fusion, Sight
from manet_ros.tracking.templates import Templates, other_anchors
from manet_ros.tracking.views import Encoder, RegionView, View

LEAST_SCORE = -3.0
"""Of the IA in the confidence, since it rejects a changed target as firmly as background."""
SMALL_CHANGE = 0.3
CLEAR_SUPPORT, CLEAR_SCORE = 4.5, 3.0
"""Log odds, of the head and of the IA."""
RIVAL_OVERLAP = 0.2
NEIGHBOUR_SHARE = 1e-5
"""Of its chance, a known look-alike keeps just more than rounding errors."""
FAR = 100.0
"""A squared distance that rules a box out."""
OTHERS_SHARE = 0.3
"""While TRACKING, chances elsewhere count this much against the box, beside that of absence."""
SURE = 0.8
"""While TRACKING, a box of less confidence is compared with the known strangers."""
STRAYING = 0.6
"""Calm that is lost for each target size off course."""
CALM_ALONE = 0.9
"""Needed for a close look while the other camera is blind."""
TAKING_OVER = (0.1, 0.25)
"""The chance by another camera's templates: while TRACKING, and after a miss.

On real pairs, 81% and 63% of the targets get so much, and 7% and 2% of the background.
"""
ALARMING = 0.6
"""A close look that is less calm is done again on the whole search region."""


class HeadProposer:
    def __init__(
        self,
        encoder: Encoder,
        learner: Learner,
        rng: np.random.Generator,
        colours: Colours,
        view: View,
        box: Array,
        weigh: bool,
    ) -> None:
        self._settings = settings = encoder.network.settings
        self._encoder, self._learner, self._rng = encoder, learner, rng
        self._sight, self._gallery = Sight(settings.camera_contrast, weigh), Gallery()
        self._templates = Templates(
            encoder.network.modalities, settings.template_rate, settings.template_ageing
        )
        self._neighbour: Neighbour | None = None
        self._first_size = box[2:] / view.frame.size
        self._colours, self._template_age = colours, 0
        self._calm = 0.0
        """How calm the last look was: its confidence, less what its box strayed."""
        colours.learn(view.frame, box)
        self._start(view, box)

    def propose(self, frame: Frame, expected: Array, doubt: Doubt) -> Proposal:
        if not (doubt.lost or any(name in self._templates for name in frame.images)):
            self._take_over(frame, expected, TAKING_OVER[doubt.missed])
        settings, templates = self._settings, self._templates.of(tuple(frame.images), doubt.missed)
        bar = max(settings.close_above, 0 if self._sight.seeing(frame).all() else CALM_ALONE)
        calm = self._calm > bar and not (doubt.missed or self._neighbour)
        paired = len(frame.images) > 1  # a lone camera has no second opinion, and costs half
        if paired and calm and not doubt.routine:
            view = self._encoder.look(frame, expected, templates, close=True)
            best = self._best_in(view, expected, doubt)
            if self._calm > ALARMING or not view.close:
                return best
            self._neighbour = None  # it may be the target
        view = self._encoder.look(frame, expected, templates, close=paired and doubt.glance)
        return self._best_in(view, expected, doubt)

    def _best_in(self, view: View, expected: Array, doubt: Doubt) -> Proposal:
        assert isinstance(view, RegionView)
        settings, frame, seen = self._settings, view.frame, Opinions.of(view)
        known = np.array([name in self._templates for name in frame.images])
        fusion = self._sight.fuse(seen, frame, known)
        if blind := tuple(compress(frame.images, ~fusion.seeing)):
            view = replace(view, blind=blind)

        choice, support = self._choose(view, seen, fusion, expected, doubt)
        logit = self._evidence(frame, choice, support, fusion, doubt.missed)
        if doubt.missed or chance(logit) < SURE:
            logit = self._recognised(logit, view, choice.box, fusion.weights, expected, doubt)
        confidence = float(chance(logit) * known.any())
        if not doubt.lost:
            followed = choice.box if confidence > settings.follow_above else None
            self._note_neighbour(fusion.places, fusion.weights @ seen.chances, expected, followed)
        self._calm = confidence - STRAYING * choice.off_course

        belief = confidence**0.5 if doubt.lost else settings.size_rate * confidence
        size = expected[2:] * (choice.box[2:] / expected[2:]) ** belief
        box = boxes.from_centre(boxes.centre(choice.box), size)
        cameras = dict(zip(frame.images, fusion.weights.tolist(), strict=True))
        clear = support > CLEAR_SUPPORT and choice.score > CLEAR_SCORE
        return Proposal(view, box, self._steadied(box, frame), confidence, cameras, clear)

    def _choose(
        self, view: RegionView, seen: Opinions, fusion: Fusion, expected: Array, doubt: Doubt
    ) -> tuple[Choice, float]:
        """With the head's support for it, in log odds."""
        settings = self._settings

        def rate(candidates: Array) -> Array:
            return self._learner.score_array(view.rows(candidates))

        distance = squared_distances(fusion.places, expected, doubt.coasted, settings)
        if self._neighbour and not doubt.lost:
            taken = self._neighbour.among(fusion.places, expected)
            seen, distance[taken] = seen.discounting(taken, NEIGHBOUR_SHARE), FAR
        choice = choose(seen, fusion.weights, fusion.places, distance, rate, settings)
        if settings.polish_weight:
            found = polished(choice.box, expected, rate, settings.polish_weight, self._rng)
            choice = replace(choice, box=found)
        if not doubt.missed:
            seen = seen.discounting(~choice.cells, OTHERS_SHARE)
        return choice, log_odds(fusion.weights @ (seen.chances @ choice.cells * fusion.known))

    def _evidence(
        self, frame: Frame, choice: Choice, support: float, fusion: Fusion, missed: bool
    ) -> float:
        """The log odds that the choice is the target, by all but the portraits."""
        evidence: list[float] = [
            1,
            support,
            log_odds((choice.quality * (fusion.known & fusion.seeing)).max()),
            max(choice.score, LEAST_SCORE),
            choice.off_course,
            missed,
            float(fusion.weights @ self._colours.strangeness(frame, choice.box)) if missed else 0,
        ]
        settings = self._settings
        worth = (missed and settings.weights_after_miss) or settings.evidence_weights
        return float(np.dot(evidence, worth))

    def _recognised(
        self, logit: float, view: View, box: Array, weights: Array, expected: Array, doubt: Doubt
    ) -> float:
        """Those log odds, revised by the portraits."""
        likeness = self._gallery.likeness(portraits(view, box[None])[0], weights)
        in_place = bool(boxes.overlap(box, expected) > SAME_OBJECT)
        revised = likeness.while_lost(logit) if doubt.lost else likeness.revise(logit, in_place)
        # While TRACKING the newest portraits are of whatever is followed, and prove nothing.
        return revised if doubt.missed else min(logit, revised)

    def confirm(self, view: View, box: Array, clear: bool) -> None:
        settings, frame = self._settings, view.frame
        self._colours.learn(frame, box)
        dawned = self._sight.dawned(frame)
        if new := [name for name in frame.images if name in dawned or name not in self._templates]:
            theirs = replace(frame, images={name: frame.images[name] for name in new})
            self._start(self._encoder.look(theirs, box), box)
        self._template_age += 1
        soon = clear and self._template_age >= settings.clear_interval
        if soon or self._template_age >= settings.template_interval:
            self._templates.renew(view, box)
            self._template_age = 0

    def _take_over(self, frame: Frame, expected: Array, bar: float) -> None:
        """With no frame in common, a new camera starts if borrowed templates see the target too."""
        templates = self._templates.of(tuple(frame.images), missed=True)
        seen = Opinions.of(view := self._encoder.look(frame, expected, templates))
        there = boxes.overlap(seen.boxes, expected) > SAME_OBJECT
        if (seen.chances * there).sum(axis=1).min() > bar:
            self._start(view, expected)

    def _start(self, view: View, box: Array) -> None:
        """The view's cameras show the target for the first time."""
        anchors = other_anchors(box, self._settings)
        self._templates.start([view, *(self._encoder.look(view.frame, a) for a in anchors)], box)
        self.sample(view, box)  # with a stranger, or a blank picture would be like the target only

    def sample(self, view: View, box: Array) -> Array:
        rivals = Opinions.of(view).rivals(box, RIVAL_OVERLAP, self._sight.seeing(view.frame))
        own, *others = portraits(view, np.vstack([box, rivals[:1]]))
        self._gallery.target.add(own)
        for other in others:
            self._gallery.strangers.add(other)
        return rivals[: self._settings.rivals]

    def meet_stranger(self, frame: Frame, place: Array, target: Array) -> None:
        """Remember what is most like the target at a place, in a frame that has it elsewhere."""
        templates = self._templates.of(tuple(frame.images), missed=True)
        view = self._encoder.look(frame, place, templates)
        rivals = Opinions.of(view).rivals(target, APART, self._sight.seeing(frame))
        for other in portraits(view, rivals[:1]):
            self._gallery.strangers.add(other)

    def _note_neighbour(
        self, places: Array, chances: Array, expected: Array, found: Array | None
    ) -> None:
        """Keep up with it for as long as it shows. A new one needs the target `found` on course."""
        known, self._neighbour = self._neighbour, None
        target = expected if found is None else found
        if (other := look_alike(places, chances, target)) is not None:
            beside = found is not None and boxes.overlap(found, expected) > ON_COURSE
            if beside or (known and known.among(other, expected)):
                self._neighbour = Neighbour(other, target)

    def _steadied(self, box: Array, frame: Frame) -> Array:
        """A small change from the first size is partly the head's own error; a large one is not."""
        change = np.log(box[2:] / frame.size / self._first_size)
        error = self._settings.size_doubt * change * np.exp(-((change / SMALL_CHANGE) ** 2) / 2)
        return boxes.scaled(box, np.exp(-error))
