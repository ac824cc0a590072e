"""Cameras that repeat one picture, as a thermal one does while its shutter is closed."""

import math
from dataclasses import dataclass, replace

import numpy as np

from manet_ros.boxes import Array
from manet_ros.imaging.frame import Frame

HEALTHY_REPEATS = 3
"""A 9 Hz camera beside a 30 Hz one repeats each picture so often."""
SLOWEST = 15
"""Frames a picture, of a slow camera beside a faster one than that."""
SAMPLES_A_SIDE = 32


def _sample(image: Array) -> bytes:
    rows, columns = (side // SAMPLES_A_SIDE + 1 for side in image.shape[:2])
    return image[::rows, ::columns].T.copy().tobytes()  # long rows are gathered faster


@dataclass
class _Picture:
    whole: bytes
    part: tuple[slice, slice]
    """The target's surroundings, since a small target may be all that moves."""
    near: bytes
    runs: tuple[int, ...]
    """For how many frames each of the last two pictures was shown."""
    repeats: int = 0

    @property
    def age(self) -> float:
        """Its repeats, as if a slow camera's pictures lasted no longer than the healthy number."""
        return self.repeats * min(HEALTHY_REPEATS / min(*self.runs, SLOWEST), 1)


class Freezes:
    def __init__(self) -> None:
        self._last: dict[str, _Picture] = {}

    def without_frozen(self, frame: Frame, box: Array) -> Frame:
        """The frame's live cameras; all of them if none is, as the scene may stand still."""
        for camera, image in frame.images.items():
            last, whole = self._last.get(camera), _sample(image)
            if last and last.whole == whole and last.near == _sample(image[last.part]):
                last.repeats += 1
            else:
                x, y, w, h = map(math.ceil, frame.box_in(camera, box))
                part = np.s_[max(y - h, 0) : y + 2 * h, max(x - w, 0) : x + 2 * w]
                runs = (last.runs[-1], last.repeats + 1) if last else (1, 1)
                self._last[camera] = _Picture(whole, part, _sample(image[part]), runs)
        repeats = {camera: self._last[camera].age for camera in frame.images}
        live = {c: image for c, image in frame.images.items() if repeats[c] <= HEALTHY_REPEATS}
        return replace(frame, images=live, repeats=repeats) if live else frame
