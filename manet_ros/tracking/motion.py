"""Where the target should be next: its own speed, and the camera's turning."""

from collections.abc import Sequence

import cv2
import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import LoopSettings
from manet_ros.imaging.frame import Frame

SIDE = 64
SURROUNDINGS = 10
"""In target sizes: enough background for the camera's motion to outweigh the target's."""
LEAST_RESPONSE = 0.15
LEAST_LIKENESS = 0.5
SPEED_RATE = 0.3
COASTING = 0.93
ERROR_RATE = 0.1
CLEARLY_BETTER = 0.05
"""In target sizes."""
_TAPER = cv2.createHanningWindow((SIDE, SIDE), cv2.CV_32F)


def _grey(frame: Frame, camera: str, window: Array) -> Array:
    grey = cv2.cvtColor(frame.crop(camera, window, (SIDE, SIDE)), cv2.COLOR_RGB2GRAY)
    return grey - np.float32(grey.mean())


def _likeness(before: Array, now: Array, shift: Sequence[float]) -> float:
    """The correlation of what both pictures show. Noise too has its peak, but it does not fit."""
    moved = cv2.warpAffine(before, np.column_stack([np.eye(2), shift]), (SIDE, SIDE))
    shared = now * (moved != 0)
    return float((moved * shared).sum() / (np.linalg.norm(moved) * np.linalg.norm(shared) + 1e-6))


class Motion:
    """Keeps two guesses: the target moves steadily in the scene, or steadily in the image.

    The second is the better one under a camera that follows the target.
    """

    def __init__(self, settings: LoopSettings, frame: Frame, box: Array) -> None:
        self._enabled = settings.follow_motion
        self.box, self._size = box, frame.size
        self._guesses = np.tile(box, (2, 1))
        self._speeds, self._errors = np.zeros((2, 2)), np.zeros(2)
        self.coasted = 0
        """Frames since the box was last corrected."""
        self.watch(frame, next(iter(frame.images)))

    def predict(self, frame: Frame) -> None:
        """Move the box on to this frame."""
        if frame.size != self._size:
            self._guesses = boxes.rescale(self._guesses, self._size, frame.size)
            self._size = frame.size
        elif self._enabled:
            self._guesses[:, :2] += self._speeds
            self._guesses[0, :2] += self._camera_shift(frame)
            self._guesses = boxes.keep_in_image(self._guesses, frame.size)
        in_scene, in_image = self._errors
        followed = in_scene - in_image > CLEARLY_BETTER * self.box[2:].mean()
        self.box = self._guesses[int(followed)].copy()
        self.coasted += 1
        if self.coasted > 1:
            self._speeds *= COASTING

    def correct(self, box: Array, jumped: bool) -> None:
        if jumped:
            self._speeds[:] = 0
        else:
            surprises = (boxes.centre(box) - boxes.centre(self._guesses)) / self.coasted
            self._speeds += SPEED_RATE * surprises
            self._errors += ERROR_RATE * (np.linalg.norm(surprises, axis=1) - self._errors)
        self.box, self.coasted = boxes.keep_in_image(box, self._size), 0
        self._guesses = np.tile(self.box, (2, 1))

    def watch(self, frame: Frame, camera: str) -> None:
        """Keep the surroundings as this camera sees them, to compare the next frame with."""
        if self._enabled:
            size = np.minimum(SURROUNDINGS * self.box[2:].mean(), frame.size)
            corner = np.clip(boxes.centre(self.box) - size / 2, 0, frame.size - size)
            self._camera, self._window = camera, np.append(corner, size)
            self._before = _grey(frame, camera, self._window)

    def _camera_shift(self, frame: Frame) -> Array:
        if self._camera in frame.images:
            before, now = self._before, _grey(frame, self._camera, self._window)
            shift, response = cv2.phaseCorrelate(before * _TAPER, now * _TAPER)
            if response > LEAST_RESPONSE and _likeness(before, now, shift) > LEAST_LIKENESS:
                return np.asarray(self._window[2:] * shift / SIDE)
        return np.zeros(2)
