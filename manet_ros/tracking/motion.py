"""Where the target should be next: its own speed, and the camera's turning."""

import math

import cv2
import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import LoopSettings
from manet_ros.imaging.frame import Frame, stretch
from manet_ros.tracking.proposals import ON_COURSE

SIDE = 64
SURROUNDINGS = 10
"""In target sizes: enough background for the camera's motion to outweigh the target's."""
SAME_PLACE = 0.7
"""Surroundings are cropped anew when they overlap those of the target by less."""
LEAST_RESPONSE = 0.15
LEAST_LIKENESS = 0.5
HARMLESS = 0.25
"""A shift of so few pixels is not worth checking."""
SPEED_RATE = 0.3
COASTING = 0.93
GROWING = 0.9
ERROR_RATE = 0.1
CLEARLY_BETTER = 0.05
"""In target sizes."""
_TAPER = cv2.createHanningWindow((SIDE, SIDE), cv2.CV_32F)


def _likeness(before: Array, now: Array, shift: tuple[float, float]) -> float:
    """The correlation of what both pictures show. Noise too has its peak, but it does not fit."""
    moved = cv2.warpAffine(before, stretch(*shift, 1, 1)[:2], (SIDE, SIDE))
    shared = now * (moved != 0)
    return float(np.vdot(moved, shared) / (cv2.norm(moved) * cv2.norm(shared) + 1e-6))


class _Surroundings:
    """One window of one camera, compared from frame to frame."""

    def __init__(self, frame: Frame, camera: str, window: Array) -> None:
        self.camera, self.window = camera, window
        self._picture = self._grey(frame)

    def shift_to(self, frame: Frame) -> Array:
        before, now = self._picture, self._grey(frame)
        self._picture = now
        (x, y), response = cv2.phaseCorrelate(before * _TAPER, now * _TAPER)
        if response > LEAST_RESPONSE and (
            math.hypot(x, y) < HARMLESS or _likeness(before, now, (x, y)) > LEAST_LIKENESS
        ):
            return self.window[2:] * (x / SIDE, y / SIDE)
        return np.zeros(2)

    def _grey(self, frame: Frame) -> Array:
        crop = frame.crop(self.camera, self.window, (SIDE, SIDE))
        grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY)
        return np.subtract(grey, cv2.mean(grey)[0], dtype=np.float32)


class Motion:
    """Keeps two guesses: the target moves steadily in the scene, or steadily in the image.

    The second is the better one under a camera that follows the target.
    """

    def __init__(self, settings: LoopSettings, frame: Frame, box: Array) -> None:
        self._enabled, self._growth_rate = settings.follow_motion, settings.growth_rate
        self._growth = 0.0
        """The logarithm of a frame's change of size."""
        self.box, self._size = box, frame.size
        self._guesses = np.tile(box, (2, 1))
        self._speeds, self._errors = np.zeros((2, 2)), np.zeros(2)
        self.coasted = 0
        """Frames since the box was last corrected."""
        self._surroundings: _Surroundings | None = None
        self.watch(frame, next(iter(frame.images)))

    def predict(self, frame: Frame) -> None:
        """Move the box on to this frame."""
        if frame.size != self._size:
            self._guesses = boxes.rescale(self._guesses, self._size, frame.size)
            self._size, self._surroundings = frame.size, None
        elif self._enabled:
            self._guesses[:, :2] += self._speeds
            self._guesses[0, :2] += self._camera_shift(frame)
            grown = boxes.scaled(self._guesses, np.exp(self._growth))
            self._guesses = boxes.keep_in_image(grown, frame.size)
            self._growth *= GROWING
        in_scene, in_image = self._errors
        followed = in_scene - in_image > CLEARLY_BETTER * (self.box[2] + self.box[3]) / 2
        self.box = self._guesses[int(followed)].copy()
        self.coasted += 1
        if self.coasted > 1:
            self._speeds *= COASTING
            self._growth = 0.0  # a target also shrinks as it goes behind something

    def expects(self, box: Array) -> bool:
        """By either guess: lines in the scene can feign a turn of the camera, or hide one."""
        return bool(boxes.overlap(self._guesses, box).max() > ON_COURSE)

    def correct(self, box: Array, jumped: bool) -> None:
        if jumped:
            self._speeds[:] = 0
        else:
            self._growth += self._growth_rate * math.log(boxes.area(box) / boxes.area(self.box)) / 2
            surprises = (boxes.centre(box) - boxes.centre(self._guesses)) / self.coasted
            self._speeds += SPEED_RATE * surprises
            self._errors += ERROR_RATE * (np.hypot(*surprises.T) - self._errors)
        self.box, self.coasted = boxes.keep_in_image(box, self._size), 0
        self._guesses = np.array([self.box, self.box])

    def watch(self, frame: Frame, camera: str) -> None:
        """Keep the surroundings as this camera sees them, to compare the next frame with."""
        if self._enabled:
            size = np.minimum(SURROUNDINGS * boxes.reach(self.box, 1), frame.size)
            corner = (boxes.centre(self.box) - size / 2).clip(0, frame.size - size)
            window, old = np.concatenate([corner, size]), self._surroundings
            if not (
                old and old.camera == camera and boxes.overlap(old.window, window) > SAME_PLACE
            ):
                self._surroundings = _Surroundings(frame, camera, window)

    def _camera_shift(self, frame: Frame) -> Array:
        if self._surroundings and self._surroundings.camera in frame.images:
            return self._surroundings.shift_to(frame)
        self._surroundings = None
        return np.zeros(2)
