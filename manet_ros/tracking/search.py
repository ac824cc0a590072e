"""Where to look for a lost target. The network affords one place a frame, so pixels choose it."""

from collections import deque

import cv2
import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.imaging.frame import Frame
from manet_ros.tracking.colours import Colours, colour_counts, colour_numbers

PATCH = 8
"""The target's side in the thumbnails, with its margin."""
MARGIN = 1.25
SCALES = (1.0, 0.55, 1.8)
"""The target may return at another size; these are tried in turn."""
TILE = 192
"""A frame with more thumbnail pixels than this squared is searched a part at a time."""
BLOB, AROUND = (5, 5), (17, 17)
"""In thumbnail pixels: the target's core, and what it should stand out from."""
REMEMBERED = 24
RULED_OUT = 100.0
"""More than any likeness."""
RATE = 0.1


class Search:
    def __init__(self, colours: Colours, frame: Frame, box: Array) -> None:
        self._colours = colours
        self._patches: dict[str, Array] = {}
        self._visited: deque[tuple[Array, float]] = deque(maxlen=REMEMBERED)
        self._turn = 0
        self.remember(frame, box)

    def remember(self, frame: Frame, box: Array) -> None:
        self._visited.clear()
        window = boxes.scaled(box, MARGIN)
        for camera in frame.images:
            patch = _grey(frame.crop(camera, window, (PATCH, PATCH))).astype(np.float32)
            known = self._patches.setdefault(camera, patch)
            known += RATE * (patch - known)

    def next_place(self, frame: Frame, box: Array) -> Array:
        """What looks most like the target, but is not in its box and was not tried lately."""
        tile, scale = divmod(self._turn, len(SCALES))
        self._turn += 1
        target = SCALES[scale] * box[2:]
        pixel = MARGIN * target / PATCH
        area, (width, height) = _tile(frame.size / pixel, tile)
        area *= np.tile(pixel, 2)
        likeness = np.zeros((height - PATCH + 1, width - PATCH + 1), np.float32)
        for camera in self._patches.keys() & frame.images.keys():
            likeness += self._likeness(camera, frame.crop(camera, area, (width, height)))
        origin = area[:2] + pixel * PATCH / 2
        # What was tried counts against a place, yet the target may since have come there.
        tried = np.zeros_like(likeness)
        for centre, value in [*self._visited, (boxes.centre(box), RULED_OUT)]:
            column, row = ((centre - origin) / pixel).round().astype(int).tolist()
            cv2.circle(tried, (column, row), PATCH, (value,), cv2.FILLED)
        column, row = cv2.minMaxLoc(likeness - tried)[3]
        centre = origin + pixel * (column, row)
        self._visited.append((centre, float(likeness[row, column])))
        return boxes.from_centre(centre, target)

    def _likeness(self, camera: str, picture: Array) -> Array:
        """By the target's pattern, and by its rarer colours, which outlast a change of pose."""
        patch = self._patches[camera].astype(np.uint8)
        pattern = cv2.matchTemplate(_grey(picture), patch, cv2.TM_CCOEFF_NORMED).clip(0, 1) ** 2
        colours = self._colours.of_target(camera)
        numbers, own = colour_numbers(picture), colours * (PATCH / MARGIN) ** 2
        belonging = own / (own + colour_counts(numbers) + 1e-9)
        shares = (belonging / (belonging @ colours)).astype(np.float32).take(numbers)
        blobs = cv2.blur(shares, BLOB) - cv2.blur(shares, AROUND)
        return pattern + blobs[PATCH // 2 : 1 - PATCH // 2, PATCH // 2 : 1 - PATCH // 2]


def _grey(picture: Array) -> Array:
    return cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)


def _tile(whole: Array, number: int) -> tuple[Array, list[int]]:
    """A part of a thumbnail of this size, and the part's size. Parts overlap by a target."""
    counts = np.ones(2, int)
    while (whole / counts).prod() > TILE**2:
        counts[(whole / counts).argmax()] += 1
    place = np.unravel_index(number % counts.prod(), counts.tolist())
    size = np.ceil(whole / counts).astype(int) + PATCH
    return np.append(place * whole / counts - PATCH / 2, size), size.tolist()
