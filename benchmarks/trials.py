"""Runs of the tracker on real sequences, plain or with something done to them."""

import os
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from manet_ros import State, Target, boxes
from manet_ros.data.layouts import open_sequence
from manet_ros.evaluation.protocols import plain_rates

DATA = Path(os.environ.get("MANET_DATA", "../shared/data"))
SETS = {
    "rgbt": "Quarreling aftertree elecbike3",
    "single-camera": "airplane crowd wakeboard7 wakeboard10 person9 Surfing06 Deer Jogging-1",
    "held out": "horse Animal3 BMX3 Bolt Car4 Coke Crossing MotorRolling MountainBike6 boat1 "
    "building4 truck4_1",
}
BEFORE, ABSENT, AFTER = 30, 60, 30
"""Frames of a trial in which the target goes away."""


def sequences(name):
    return [open_sequence(next(DATA.glob(f"[rtv]*/{each}"))) for each in SETS[name].split()]


@dataclass
class Run:
    targets: list
    truths: list

    @property
    def boxes(self):
        return np.array([target.box for target in self.targets])

    @property
    def overlaps(self):
        """Zero where the target is out of sight."""
        return np.nan_to_num(np.fmax.reduce(boxes.overlap(self.boxes, np.array(self.truths))))

    @property
    def tracking(self):
        return np.array([target.state is State.TRACKING for target in self.targets])

    @property
    def sr(self):
        return plain_rates(self.boxes, self.truths)["sr"]


class Baseline:
    """One of OpenCV's trackers in the place of ours. It keeps its last box when it fails."""

    def __init__(self, make):
        self._make = make

    def initialize(self, box, **images):
        self._tracker, self._target = self._make(), Target(box, 1.0, State.TRACKING, {})
        self._tracker.start(box, self._tracker.prepare(images))
        return self._target

    def update(self, **images):
        found, box = self._tracker.step(self._tracker.prepare(images))
        if found:
            self._target = replace(self._target, box=box)
        return self._target


def run(tracker, frames, truths):
    frames = iter(frames)
    first = tracker.initialize(truths[0][0], **next(frames))
    return Run([first, *(tracker.update(**images) for images in frames)], truths)


def plain(sequence, start=0.0, limit=None):
    """The frames and truths from the first labelled frame after this share of the sequence."""
    truths, first = sequence.full_truths(), int(start * len(sequence))
    first += int(boxes.has_area(truths[0][first:]).argmax())
    wanted = range(first, len(sequence))[:limit]
    return sequence.frames(wanted), [truth[wanted] for truth in truths]


def failing(frames, camera, fault, since):
    rng, last = np.random.default_rng(0), None
    for index, images in enumerate(frames):
        last = images[camera] if index <= since else last
        if index >= since:
            noise = fault == "noise" and rng.integers(0, 256, last.shape, np.uint8)
            images[camera] = last if fault == "frozen" else np.zeros_like(last) + noise
        yield images


def _painted_out(image, box):
    x, y, w, h = boxes.from_centre(boxes.centre(box), 1.4 * box[2:] + 4).round().astype(int)
    image = image.copy()
    part = image[max(y, 0) : y + h, max(x, 0) : x + w]
    if part.size:
        hole = np.pad(np.ones((22, 22), np.uint8), 1)
        filled = cv2.inpaint(cv2.resize(part, hole.shape), hole, 3, cv2.INPAINT_TELEA)
        part[:] = cv2.resize(filled, part.shape[1::-1])
    return image


def with_absence(sequence, absent=ABSENT):
    """The target is painted out, and then the picture is rolled so that it is elsewhere."""
    labelled = np.flatnonzero(boxes.has_area(sequence.full_truths()[0]))
    length = BEFORE + absent + AFTER
    places = np.linspace(0, min(len(labelled), length) - 1, length)
    wanted, width = labelled[places.astype(int)], sequence.size[0]
    truths = np.array(sequence.full_truths())[:, wanted]
    hidden, centre = truths[:, BEFORE:-AFTER].copy(), boxes.centre(truths[0, -AFTER])[0]
    shift = int(0.35 * width * (1 if centre < width / 2 else -1))
    truths[:, BEFORE:-AFTER] = np.nan
    truths[:, -AFTER:, 0] += shift

    def frames():
        for index, images in enumerate(sequence.frames(wanted.tolist()), start=-BEFORE):
            for camera, own in zip(list(images), hidden, strict=True):
                if index >= absent:
                    images[camera] = np.roll(images[camera], shift, axis=1)
                elif index >= 0:
                    images[camera] = _painted_out(images[camera], own[index])
            yield images

    return frames(), list(truths)
