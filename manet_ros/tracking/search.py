"""Where to look for a lost target. The network affords one place a frame, so pixels choose it."""

from collections import deque

import cv2
import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.imaging.frame import Frame

PATCH = 8
"""The target's side in the thumbnails."""
MARGIN = 1.25
TILE = 256
"""A frame with more thumbnail pixels than this squared is searched a part at a time."""
REMEMBERED = 24
PATCH_RATE = 0.1


class Search:
    def __init__(self, frame: Frame, box: Array) -> None:
        self._patches: dict[str, Array] = {}
        self._visited: deque[Array] = deque(maxlen=REMEMBERED)
        self._turn = 0
        self.remember(frame, box)

    def remember(self, frame: Frame, box: Array) -> None:
        self._visited.clear()
        window = boxes.from_centre(boxes.centre(box), MARGIN * box[2:])
        for camera in frame.images:
            patch = frame.crop(camera, window, (PATCH, PATCH)).astype(np.float32)
            known = self._patches.setdefault(camera, patch)
            known += PATCH_RATE * (patch - known)

    def next_place(self, frame: Frame, box: Array) -> Array:
        """The box that looks most like the target, of those not tried lately."""
        pixel = MARGIN * box[2:] / PATCH
        area, size = self._next_tile(frame, pixel)
        likeness = np.zeros((size[1] - PATCH + 1, size[0] - PATCH + 1), np.float32)
        for camera in self._patches.keys() & frame.images.keys():
            picture = frame.crop(camera, area, (size[0], size[1]))
            patch = self._patches[camera].astype(np.uint8)
            likeness += cv2.matchTemplate(picture, patch, cv2.TM_CCOEFF_NORMED).clip(0, 1) ** 2
        origin = area[:2] + pixel * PATCH / 2
        for centre in self._visited:
            column, row = ((centre - origin) / pixel).round().astype(int).tolist()
            cv2.circle(likeness, (column, row), PATCH * 3 // 4, (-1,), cv2.FILLED)
        self._visited.append(origin + pixel * cv2.minMaxLoc(likeness)[3])
        return boxes.from_centre(self._visited[-1], box[2:])

    def _next_tile(self, frame: Frame, pixel: Array) -> tuple[Array, list[int]]:
        """A part of the frame, and its size as a thumbnail. Parts overlap by a target."""
        whole = frame.size / pixel
        counts = np.ones(2, int)
        while (whole / counts).prod() > TILE**2:
            counts[(whole / counts).argmax()] += 1
        self._turn += 1
        place = np.unravel_index(self._turn % counts.prod(), counts)
        size = np.ceil(whole / counts).astype(int) + PATCH
        return np.append(place * whole / counts - PATCH / 2, size) * np.tile(
            pixel, 2
        ), size.tolist()
