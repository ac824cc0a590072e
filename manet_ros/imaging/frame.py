"""One instant as the cameras saw it, and the 8-bit crops that the network takes from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array, Size
from manet_ros.imaging.levels import Levels, measure_levels, to_8_bit

Images = dict[str, Array]
MIN_IMAGE_SIDE = 8
MAX_IMAGE_SIDE = 8192
GREY = (128, 128, 128)


def size_of(image: Array) -> Size:
    return image.shape[1], image.shape[0]


def checked_image(name: str, image: Any) -> Array:
    """The image with one channel or three, or a ValueError."""
    if not isinstance(image, np.ndarray) or image.dtype.kind not in "uif":
        found = image.dtype if isinstance(image, np.ndarray) else type(image).__name__
        raise ValueError(f"the {name} image must be a NumPy array of numbers, not {found}")
    if image.ndim < 2 or image.shape[2:] not in [(), (1,), (3,), (4,)]:
        raise ValueError(f"the {name} image must be HxW or HxWx3, not of shape {image.shape}")
    width, height = size_of(image)
    if min(width, height) < MIN_IMAGE_SIDE or max(width, height) > MAX_IMAGE_SIDE:
        raise ValueError(
            f"the {name} image is {width}x{height}; "
            f"each side must be {MIN_IMAGE_SIDE} to {MAX_IMAGE_SIDE} px"
        )
    if image.ndim == 2:
        return image
    return image[..., 0] if image.shape[2] == 1 else image[..., :3]


@dataclass(frozen=True)
class Frame:
    images: Images
    reference: str
    """The camera whose pixels boxes are in. The others are taken to show the same view."""
    size: Size
    levels: dict[str, Levels] = field(default_factory=dict)
    """Black and white of each camera that is not 8-bit."""

    @classmethod
    def of(
        cls,
        given: Mapping[str, Any],
        modalities: tuple[str, ...],
        previous: "Frame | None" = None,
        box: Array | None = None,
    ) -> "Frame":
        """Check the images; `previous` steadies their levels, `box` keeps the target in range."""
        present = [name for name, image in given.items() if image is not None]
        if unknown := [name for name in present if name not in modalities]:
            raise ValueError(f"the model has no modality {unknown[0]!r}: {', '.join(modalities)}")
        if not present:
            raise ValueError(f"no image was given: pass at least one of {', '.join(modalities)}")
        images = {name: checked_image(name, given[name]) for name in modalities if name in present}

        reference = next(iter(images))
        size = size_of(images[reference])
        if previous and modalities.index(previous.reference) < modalities.index(reference):
            reference, size = previous.reference, previous.size

        levels = dict(previous.levels) if previous else {}
        for name, image in images.items():
            if image.dtype != np.uint8:
                box_size = previous.size if previous else size
                target = None if box is None else boxes.rescale(box, box_size, size_of(image))
                levels[name] = measure_levels(name, image, target, levels.get(name))
        return cls(images, reference, size, levels)

    def crop(self, modality: str, window: Array, size: Size) -> Array:
        """A window of one camera as 8-bit RGB of the given size; grey beyond the image."""
        image = self.images[modality]
        window = boxes.rescale(window, self.size, size_of(image))
        # Skip pixels down to about twice the output, so that time does not grow with the target.
        stride = np.maximum(window[2:] // size // 2, 1).astype(int)
        start = np.clip(np.floor(window[:2]) - stride, 0, np.array(size_of(image)) - 1).astype(int)
        end = np.maximum(np.ceil(window[:2] + window[2:]) + stride, start + 1).astype(int)
        part = image[start[1] : end[1] : stride[1], start[0] : end[0] : stride[0]]
        if part.dtype != np.uint8:
            part = to_8_bit(part, self.levels[modality])

        step = window[2:] / size / stride
        if step.max() > 1.5:  # against aliasing
            part = cv2.blur(part, tuple(np.where(step > 1.5, 3, 1).tolist()))
        offset = (window[:2] - start - 0.5) / stride + step / 2
        warp = np.array([[step[0], 0, offset[0]], [0, step[1], offset[1]]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        crop = cv2.warpAffine(part, warp, size, flags=flags, borderValue=GREY)
        return crop if crop.ndim == 3 else cv2.cvtColor(crop, cv2.COLOR_GRAY2RGB)

    def picture(self, modality: str) -> Array:
        """One camera's whole view as 8-bit RGB."""
        return self.crop(modality, np.array([0, 0, *self.size]), self.size)

    def crops(self, modality: str, windows: Array, side: int) -> Array:
        return np.stack([self.crop(modality, window, (side, side)) for window in windows])
