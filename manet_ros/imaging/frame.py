"""One instant as the cameras saw it, and the 8-bit crops that the network takes from it."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from operator import truediv
from typing import Any

import cv2
import numpy as np

from manet_ros.boxes import Array, Size
from manet_ros.imaging.levels import Levels, to_8_bit

Images = dict[str, Array]
MIN_IMAGE_SIDE = 4
MAX_IMAGE_SIDE = 8192
GREY = (128, 128, 128)
_NEAREST = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
Row = tuple[float, float, float]
"""Of a homography, in plain numbers, which are many times quicker than NumPy's small arrays."""


def size_of(image: Array) -> Size:
    return image.shape[1], image.shape[0]


def check_size(name: str, size: Size) -> None:
    if min(size) < MIN_IMAGE_SIDE or max(size) > MAX_IMAGE_SIDE:
        raise ValueError(
            f"{name} is {size[0]}x{size[1]}; "
            f"each side must be {MIN_IMAGE_SIDE} to {MAX_IMAGE_SIDE} px"
        )


def checked_image(name: str, image: Any) -> Array:
    """The image with one channel or three, or a ValueError."""
    if not isinstance(image, np.ndarray) or image.dtype.kind not in "uif":
        found = image.dtype if isinstance(image, np.ndarray) else type(image).__name__
        raise ValueError(f"the {name} image must be a NumPy array of numbers, not {found}")
    if image.ndim < 2 or image.shape[2:] not in [(), (1,), (3,), (4,)]:
        raise ValueError(f"the {name} image must be HxW or HxWx3, not of shape {image.shape}")
    check_size(f"the {name} image", size_of(image))
    image = np.asarray(image)  # a masked array's own sums would leave holes
    if image.ndim == 2:
        return image
    return image[..., 0] if image.shape[2] == 1 else image[..., :3]


def stretch(x: float, y: float, width: float, height: float) -> Array:
    """The 3 x 3 matrix that scales by the width and height, then shifts by x and y."""
    return np.array([[width, 0, x], [0, height, y], [0, 0, 1]])


@dataclass(frozen=True)
class Frame:
    images: Images
    reference: str
    """The camera whose pixels boxes are in."""
    size: Size
    views: dict[str, Array]
    """For each camera, the homography from fractions of the reference image to its own pixels."""
    levels: dict[str, Levels] = field(default_factory=dict)
    """Black and white of each camera that is not 8-bit."""
    repeats: dict[str, float] = field(default_factory=dict)
    """How stale each camera's picture is: about how many frames before this one had it too."""

    def box_in(self, camera: str, box: Array) -> Array:
        """The box around what this one covers in a camera's own pixels."""
        return np.array(_bounds(self._mapping(camera, box)))

    def seeing(self, box: Array) -> "Frame":
        """Without the cameras whose view misses the box's centre, if any is left."""
        images = {}
        for camera, image in self.images.items():
            x, y, depth = ((a + b) / 2 + c for a, b, c in self._mapping(camera, box))
            if camera == self.reference or (
                0 <= x <= depth * image.shape[1] and 0 <= y <= depth * image.shape[0]
            ):
                images[camera] = image
        return replace(self, images=images) if 0 < len(images) < len(self.images) else self

    def crop(self, camera: str, window: Array, size: Size) -> Array:
        """A window of one camera as 8-bit RGB of the given size; grey beyond the image."""
        image, mapping = self.images[camera], self._mapping(camera, window)
        x, y, width, height = _bounds(mapping)
        columns, rows = (
            _part(x, width, size[0], image.shape[1]),
            _part(y, height, size[1], len(image)),
        )
        part = image[rows, columns]
        if part.dtype != np.uint8:
            part = to_8_bit(part, self.levels[camera])
        elif columns.step > 1 and image[0].flags.c_contiguous:
            # The same pixels, gathered five times as fast as by NumPy.
            skip = np.array([[columns.step, 0, columns.start], [0, 1, 0]], float)
            part = cv2.warpAffine(image[rows], skip, size_of(part), flags=_NEAREST)
        steps = (width / size[0] / columns.step, height / size[1] / rows.step)
        if max(steps) > 1.5:  # against aliasing
            part = cv2.blur(part, [3 if step > 1.5 else 1 for step in steps])

        # OpenCV puts whole numbers at the centres of pixels, and boxes put them at the corners.
        across, down = 1 / size[0], 1 / size[1]
        xs, ys, depths = _within(mapping, across / 2, down / 2, across, down)
        warp = np.array([_in_part(xs, depths, columns), _in_part(ys, depths, rows), depths])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        if depths[0] or depths[1]:
            crop = cv2.warpPerspective(part, warp, size, flags=flags, borderValue=GREY)
        else:
            crop = cv2.warpAffine(part, warp[:2] / depths[2], size, flags=flags, borderValue=GREY)
        return crop if crop.ndim == 3 else cv2.cvtColor(crop, cv2.COLOR_GRAY2RGB)

    def picture(self, camera: str) -> Array:
        """What one camera sees of the reference's whole view, as 8-bit RGB."""
        image = self.images[camera]
        if camera == self.reference and image.dtype == np.uint8 and image.ndim == 3:
            return image.copy()
        return self.crop(camera, np.array([0, 0, *self.size]), self.size)

    def crops(self, cameras: Iterable[str], windows: Array, side: int) -> Array:
        """Of each window, camera after camera."""
        size = side, side
        return np.array([self.crop(name, each, size) for name in cameras for each in windows])

    def _mapping(self, camera: str, window: Array) -> list[Row]:
        """From fractions of the window to the camera's pixels."""
        (x, y, w, h), (width, height) = window.tolist(), self.size
        return _within(self.views[camera].tolist(), x / width, y / height, w / width, h / height)


def _within(mapping: list[Row], x: float, y: float, width: float, height: float) -> list[Row]:
    """The mapping times `stretch`."""
    return [(a * width, b * height, a * x + b * y + c) for a, b, c in mapping]


def _bounds(mapping: list[Row]) -> tuple[float, float, float, float]:
    *corners, depths = [[c, a + c, b + c, a + b + c] for a, b, c in mapping]
    depths = [max(depth, 1e-3) for depth in depths]
    xs, ys = [list(map(truediv, values, depths)) for values in corners]
    return min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)


def _in_part(row: Row, depths: Row, part: slice) -> list[float]:
    return [(a - (part.start + 0.5) * b) / part.step for a, b in zip(row, depths, strict=True)]


def _part(start: float, length: float, wanted: int, available: int) -> slice:
    """Skips pixels down to about twice the output, so that time does not grow with the target."""
    stride = max(int(length / wanted / 2), 1)
    first = min(max(math.floor(start) - stride, 0), available - 1)
    return slice(first, max(math.ceil(start + length) + stride, first + 1), stride)
