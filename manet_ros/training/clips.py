"""Short clips that teach the box head: filmed or pasted targets among distractors and occluders."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
import torch
from torch import Tensor

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import TrainSettings
from manet_ros.data.sequence import Sequence
from manet_ros.imaging.frame import Frame
from manet_ros.imaging.rig import plain_frame
from manet_ros.model.network import Network
from manet_ros.training.cutouts import LIFT_MARGIN, SIDE, Pose, cut_out, lift, paste
from manet_ros.training.domains import Domains, usable_frames
from manet_ros.training.extras import compose, draw_extras
from manet_ros.training.faults import Optics, blind, speckles
from manet_ros.training.framing import Framing, slipped, surrounded

FRAMES = 4
"""The first is from long before; the others follow each other closely."""
SHARES = {"video": 0.52, "still": 0.18, "pasted": 0.3}
FIRST_GAP = 80
FRAME_GAP = 6
ABSENT = 0.14
ELSEWHERE = 0.17
"""Share of filmed frames that show another place, as the search for a lost target does."""
MOVED = 0.2
BLIND_FRAME = 0.015
BLIND_CLIP = 0.015
HIDDEN = 0.8
"""A target that is covered by more than this counts as absent."""
FIRST_ERROR = 0.02
RECENT_ERRORS = (0.02, 0.05, 0.1, 0.1, 0.15, 0.15, 0.25, 0.4)
"""In box sizes. A head that trusted its own recent box would drift with it."""
CUT_OFF = (0.08, 0.025)
"""Share of first frames, and of later ones, in which the picture ends within the target."""
SURROUNDED = 0.55
"""Share of clips with another picture around their own, or large targets would have no clutter."""
PATCH = 0.2
"""Share of the stills' targets that are no object, but any piece of the picture."""
SPECKLED = 0.3
"""Of those. Or the network would take any random texture for a blind camera's noise."""
CUTOUTS_A_BATCH = 5
LARGEST_IN_PLACE = 0.12
"""Share of its picture beyond which an object is only ever pasted."""


@dataclass(frozen=True)
class Clips:
    crops: dict[str, Tensor]
    """By modality: 8-bit frames x height x width x 3, clip after clip."""
    boxes: Tensor
    """For all frames in that order, in fractions of the crop."""
    present: Tensor
    templates: Tensor
    """For each frame, the frames that its two templates come from."""
    template_boxes: Tensor
    """Each frame's box as a user would draw it, and as a tracker would find it."""


@dataclass(frozen=True)
class Shot:
    """A target's place in a picture; with a pose, it is still to be pasted there."""

    frame: Frame
    box: Array
    pose: Array | None = None


class ClipMaker:
    def __init__(self, domains: Domains, network: Network, settings: TrainSettings) -> None:
        self._domains, self._settings = domains, settings
        self._modalities, self._loop = network.modalities, network.settings
        self._windows, self._side = type(network).windows, network.crop_side
        outlined = [[s for s in group if s.outline is not None] for group in domains.still_groups]
        groups = (domains.sequence_groups, domains.still_groups, list(filter(None, outlined)))
        self._sources = {kind: g for kind, g in zip(SHARES, groups, strict=True) if g}

    def __call__(self, number: int) -> Clips:
        rng = np.random.default_rng([self._settings.seed, number])
        cutouts = [
            self._any_cutout(rng) for _ in range(CUTOUTS_A_BATCH * ("pasted" in self._sources))
        ]
        # The first modality has a double share: it also serves a lone camera of unknown kind.
        turns = np.arange(self._settings.batch_clips) % (len(self._modalities) + 1)
        crops: dict[str, list[Array]] = {}
        places: list[Array] = []
        present: list[bool] = []
        templates = []
        for clip, turn in enumerate(np.sort(np.maximum(turns - 1, 0))):
            modality = self._modalities[turn]
            frames, where, seen = zip(*self._clip(rng, modality, cutouts), strict=True)
            crops.setdefault(modality, []).extend(frames)
            places += where
            present += seen
            templates += [clip * FRAMES + pair for pair in _template_frames(rng, seen)]
        exact = np.array(places)
        errors = rng.choice(RECENT_ERRORS, len(exact))[:, None]
        templated = [slipped(rng, exact, FIRST_ERROR), slipped(rng, exact, errors)]
        return Clips(
            {modality: torch.from_numpy(np.stack(c)) for modality, c in crops.items()},
            torch.from_numpy(exact).float(),
            torch.tensor(present),
            torch.from_numpy(np.array(templates)),
            torch.from_numpy(np.stack(templated, axis=1)).float(),
        )

    def _pick(self, rng: np.random.Generator, kind: str) -> Sequence:
        """Folders count by the root of their size, so that a large one does not drown the rest."""
        groups = self._sources[kind]
        weights = np.sqrt([len(group) for group in groups])
        group = groups[rng.choice(len(groups), p=weights / weights.sum())]
        return group[rng.integers(len(group))]

    def _filmed(self, sequence: Sequence, modality: str, indices: list[int]) -> list[Shot]:
        first = next(iter(sequence.cameras))
        camera = modality if modality in sequence.cameras else first
        wanted, truth = sorted(set(indices)), sequence.full_truths()[0]
        shots = {}
        for index, image in zip(wanted, sequence.cameras[camera].read(wanted), strict=True):
            assert image is not None
            frame = plain_frame({"camera": image})
            size = frame.size if camera == first else sequence.size
            shots[index] = Shot(frame, boxes.rescale(truth[index], size, frame.size))
        return [shots[index] for index in indices]

    def _any_cutout(self, rng: np.random.Generator) -> Pose:
        still = self._pick(rng, "pasted")
        return _cutout(still, *self._filmed(still, self._modalities[0], [0]))

    def _scenery(self, rng: np.random.Generator, modality: str) -> tuple[Frame, Array]:
        """A picture, and a place in it: often beside a real object, which then distracts."""
        kind = "video" if "video" in self._sources and rng.random() < 0.25 else "still"
        sequence = self._pick(rng, kind)
        (shot,) = self._filmed(sequence, modality, [rng.choice(usable_frames(sequence))])
        size = min(shot.frame.size) * np.exp(rng.uniform(-2.4, -1.3))
        centre = rng.uniform(0.15, 0.85, 2) * shot.frame.size
        if shot.box[2:].max() < min(shot.frame.size) / 3 and rng.random() < 0.5:
            size = shot.box[2:].max()
            centre = boxes.centre(shot.box) + rng.normal(0, 0.8 * size, 2)
        return shot.frame, boxes.from_centre(centre, np.full(2, size))

    def _pasted(
        self, rng: np.random.Generator, modality: str, pose: Pose
    ) -> tuple[Pose, list[Shot]]:
        frame, place = self._scenery(rng, modality)
        centre, size, liveliness = boxes.centre(place), place[2], rng.uniform(0.2, 1.5)
        if modality != "rgb" and rng.random() < 0.3:  # a warm body is little more than its outline
            pose = pose.camouflaged(np.full((1, 1, 3), rng.uniform(150, 250)), rng.uniform(0.6, 1))
        elif rng.random() < 0.45:  # or the head would follow whatever stands out
            around = frame.crop("camera", boxes.from_centre(centre, 2 * place[2:]), (16, 16))
            pose = pose.camouflaged(around, rng.uniform(0.4, 1))
        first = pose
        shots = []
        for index in range(FRAMES):
            rgba = pose.render()
            box = boxes.from_centre(centre, size * np.divide(rgba.shape[1::-1], SIDE))
            shots.append(Shot(frame, box, rgba))
            far = index == 0 and rng.random() < 0.7
            pose = pose.moved(rng, liveliness * (3.5 if far else 1))
            centre = np.clip(
                centre + rng.normal(0, size * (1.0 if far else 0.35), 2), 0, frame.size
            )
            if far:
                pose = pose.restyled(rng, rng.uniform(0, 0.6))
                if rng.random() < 0.25:
                    frame, place = self._scenery(rng, modality)
                    centre, size = boxes.centre(place), place[2]
        return first, shots

    def _clip(
        self, rng: np.random.Generator, modality: str, cutouts: list[Pose]
    ) -> list[tuple[Array, Array, bool]]:
        """Each frame's crop, the target's box in it, and whether the target is there."""
        shares = np.array([SHARES[kind] for kind in self._sources])
        kind = str(rng.choice(list(self._sources), p=shares / shares.sum()))
        sequence, twin = self._pick(rng, kind), None
        if patch := kind != "video" and rng.random() < PATCH:
            sequence = _patch(rng, sequence)
        moments = _moments(rng, usable_frames(sequence))
        shots = self._filmed(sequence, modality, moments)
        if patch and rng.random() < SPECKLED:
            picture = speckles(rng, shots[0].frame.size, shots[0].box[2:].max())
            shots = [Shot(plain_frame({"camera": picture}), shots[0].box)] * FRAMES
        # An object that fills its picture would be found by the picture's edges.
        fills = (shots[0].box[2:] / shots[0].frame.size).prod() > LARGEST_IN_PLACE
        if sequence.outline is not None and (kind == "pasted" or fills):
            kind = "pasted"
            twin, shots = self._pasted(rng, modality, _cutout(sequence, shots[0]))
        colours = shots[0].frame.crop("camera", shots[0].box, (16, 16))
        extras = draw_extras(rng, cutouts, twin, colours)
        optics = Optics.draw(rng, grey=modality != "rgb" or rng.random() < 0.08)
        opacity = rng.uniform(0, 0.6) if rng.random() < 0.05 else 1.0  # as in a thermal crossover
        softness = rng.uniform(0.3, 0.8)
        all_blind, mirrored = rng.random() < BLIND_CLIP, rng.random() < 0.5
        usual = Framing.draw(rng)
        backdrop = self._backdrop(rng, modality)

        frames = []
        for index, shot in enumerate(shots):
            absent = index > 0 and rng.random() < ABSENT
            astray = index > 0 and kind != "pasted" and rng.random() < ELSEWHERE
            aim = self._decoy(rng, sequence, moments[index], shot) if astray else shot.box
            cut = not (absent or astray or patch) and rng.random() < CUT_OFF[index > 0]
            framing = usual.cut_off(rng) if cut else usual
            crop, box = self._crop(rng, shot, framing.box(aim), backdrop)
            if astray:
                absent = np.abs(boxes.centre(framing.box(box)) / self._side - 0.5).max() > 0.5
            if kind == "still" and not (astray and absent):
                crop = _stretch(rng, crop, box)
            if kind != "pasted" and index and not astray and (absent or rng.random() < MOVED):
                # The background stays, so it cannot tell where the target is, nor that it is there.
                lifted = lift(rng, crop, box)
                box[:2] += rng.normal(0, 0.5, 2) * box[2:]
                furthest = self._side - box[2:] / 2
                box[:2] = box[:2].clip(0, furthest)
                if not absent:
                    paste(crop, lifted, boxes.scaled(box, LIFT_MARGIN))
            if mirrored != (kind != "pasted" and index == 0 and rng.random() < 0.25):
                crop, box[0] = cv2.flip(crop, 1), self._side - box[0] - box[2]
                framing = framing.mirrored()
            # In the first frame, the user chose a target that could be seen.
            near = [e for e in extras if index or np.abs(e.place[:2]).max() > 0.7]
            # As soft as the enlarged scenery, or sharpness would give away what was pasted.
            blur = softness * max(box[2] / shot.box[2], 1)
            hidden = compose(crop, box, None if absent else shot.pose, opacity, blur, near)
            extras = [extra.moved(rng, 1 if index else 2) for extra in extras]
            crop = optics.film(rng, crop, change=1 if index else 2.5)
            framing.end_picture(crop, box)
            if all_blind or rng.random() < BLIND_FRAME:
                crop = blind(rng, crop)
            seen = not absent and (hidden < HIDDEN or not index)
            frames.append((crop, framing.box(box) / self._side, seen))
        return frames

    def _decoy(
        self, rng: np.random.Generator, sequence: Sequence, moment: int, shot: Shot
    ) -> Array:
        """A box of the target's shape on another labelled object, or else anywhere."""
        rivals = self._domains.rivals[sequence.path]
        truths = np.array([rival.full_truths()[0][moment] for rival in rivals])
        own = sequence.full_truths()[0][moment]
        others = truths[boxes.has_area(truths) & (truths != own).any(axis=1)]
        centre, scale = rng.random(2) * shot.frame.size, np.exp(rng.normal(0, 0.4))
        if len(others) and rng.random() < 0.8:
            other, pixel = others[rng.integers(len(others))], shot.box[2:] / own[2:]
            centre, scale = boxes.centre(other) * pixel, np.sqrt((other[2:] / own[2:]).prod())
        return boxes.from_centre(centre, scale * shot.box[2:])

    def _backdrop(self, rng: np.random.Generator, modality: str) -> Array | None:
        # Among a few recordings alone, the other picture would often show the target too.
        if "still" not in self._sources or rng.random() > SURROUNDED:
            return None
        frame, _ = self._scenery(rng, modality)
        return frame.crop("camera", np.array([0, 0, *frame.size]), (self._side, self._side))

    def _crop(
        self, rng: np.random.Generator, shot: Shot, target: Array, backdrop: Array | None
    ) -> tuple[Array, Array]:
        """A search region as a tracker would place it, and the shot's box in it."""
        error = 0.28 if rng.random() < 0.2 else 0.1
        sizes = target[2:] * np.exp(rng.normal(0, error) + rng.normal(0, 0.7 * error, 2))
        (window,) = self._windows(boxes.from_centre(boxes.centre(target), sizes), sizes, self._loop)
        shift = rng.uniform(-1, 1, 2) * rng.choice([0.1, 0.22, 0.42])
        window[:2] += shift * window[2:]
        crop = shot.frame.crop("camera", window, (self._side, self._side))
        if backdrop is not None:
            picture = boxes.relative_to(np.array([0, 0, *shot.frame.size]), window) * self._side
            crop = surrounded(rng, crop, picture, backdrop)
        return crop, boxes.relative_to(shot.box, window) * self._side


def _patch(rng: np.random.Generator, still: Sequence) -> Sequence:
    size = np.maximum(min(still.size) * np.exp(rng.uniform(-2.3, -1.1, 2)), boxes.MIN_SIDE)
    box = np.append(rng.random(2) * (still.size - size), size)
    outline = boxes.to_corners(box).reshape(4, 2)
    return replace(still, truths={still.path: box[None]}, outline=outline)


def _cutout(still: Sequence, shot: Shot) -> Pose:
    assert still.outline is not None
    scale = shot.box[2:] / still.first_box[2:]  # this camera may have another resolution
    return Pose.of(cut_out(shot.frame.picture("camera"), still.outline * scale))


def _moments(rng: np.random.Generator, usable: Array) -> list[int]:
    steps = rng.integers(1, FRAME_GAP + 1, FRAMES - 1).cumsum() * rng.choice([-1, 1])
    places = rng.integers(len(usable)) + np.append(rng.integers(-FIRST_GAP, FIRST_GAP), steps)
    period = max(2 * len(usable) - 2, 1)  # time runs back from either end
    return [int(usable[min(place % period, -place % period)]) for place in places.tolist()]


def _template_frames(rng: np.random.Generator, seen: tuple[bool, ...]) -> list[Array]:
    """The first frame and the last one that showed the target; the first is searched by a later."""
    good = [index for index, shown in enumerate(seen) if shown]
    lasts = [max(earlier for earlier in good if earlier < index) for index in range(1, FRAMES)]
    first: Array = rng.choice(good[1:] or good, 2)
    return [first, *(np.array([0, last]) for last in lasts)]


def _stretch(rng: np.random.Generator, crop: Array, box: Array) -> Array:
    """Move a still's content inside the box and around it, but not the box's edges."""
    pixels, sources = np.arange(len(crop)), []
    for start, size in (box[::2], box[1::2]):
        knots = start + size * np.array([-4, -0.5, 0, 0.5, 1, 1.5, 4])
        moves = size * rng.uniform(-1, 1, 7) * [1, 0.3, 0, 0.15, 0, 0.3, 1]
        sources.append(np.interp(pixels, knots, knots + moves).astype(np.float32))
    x, y = np.meshgrid(*sources)
    return cv2.remap(crop, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)
