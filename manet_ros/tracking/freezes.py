"""Cameras that repeat one picture, as a thermal one does while its shutter is closed."""

from dataclasses import replace

import numpy as np

from manet_ros.boxes import Array
from manet_ros.imaging.frame import Frame

HEALTHY_REPEATS = 3
"""A 9 Hz camera beside a 30 Hz one repeats each picture so often."""
SAMPLES_A_SIDE = 32


def _sample(image: Array) -> bytes:
    rows, columns = (side // SAMPLES_A_SIDE + 1 for side in image.shape[:2])
    return image[::rows, ::columns].tobytes()


class Freezes:
    def __init__(self) -> None:
        self._seen: dict[str, tuple[tuple[slice, slice], bytes, int]] = {}

    def without_frozen(self, frame: Frame, box: Array) -> Frame:
        """The frame's live cameras; all of them if none is, as the scene may stand still."""
        live = {}
        for camera, image in frame.images.items():
            part, before, repeats = self._seen.get(camera, (np.s_[:, :], b"", 0))
            if _sample(image) + _sample(image[part]) == before:
                self._seen[camera] = (part, before, repeats + 1)
            else:  # a small target may be all that moves, so its surroundings are sampled too
                x, y, w, h = np.ceil(frame.box_in(camera, box)).astype(int)
                part = np.s_[max(y - h, 0) : y + 2 * h, max(x - w, 0) : x + 2 * w]
                self._seen[camera] = (part, _sample(image) + _sample(image[part]), 0)
            if self._seen[camera][2] <= HEALTHY_REPEATS:
                live[camera] = image
        counts = {camera: self._seen[camera][2] for camera in live}
        return replace(frame, images=live, repeats=counts) if live else frame
