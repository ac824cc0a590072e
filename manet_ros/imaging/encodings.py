"""The encodings of sensor_msgs/Image: how each is stored, and how it becomes RGB or grey."""

import re
from dataclasses import dataclass

import cv2
import numpy as np

from manet_ros.boxes import Array


@dataclass(frozen=True)
class Encoding:
    storage: str
    """OpenCV's name of the element type, such as 16UC1."""
    to_rgb: int | None = None

    @property
    def pixel_bytes(self) -> int:
        bits, channels = re.findall(r"\d+", self.storage)
        return int(bits) // 8 * int(channels)

    def convert(self, stored: Array) -> Array:
        return stored if self.to_rgb is None else cv2.cvtColor(stored, self.to_rgb)


_FAMILIES = {
    "mono": (1, None),
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
}
_NAMED = {
    f"{family}{bits}": Encoding(f"{bits}UC{channels}", conversion)
    for family, (channels, conversion) in _FAMILIES.items()
    for bits in (8, 16)
}


def encoding_named(name: str) -> Encoding:
    if name in _NAMED:
        return _NAMED[name]
    if generic := re.fullmatch(r"(8U|8S|16U|16S|32S|32F|64F)C([134])", name):
        # Such types come from OpenCV programs, whose colours are in BGR order.
        is_colour = generic[2] != "1" and generic[1] in ("8U", "16U", "32F")
        return Encoding(name, cv2.COLOR_BGR2RGB if is_colour else None)
    raise ValueError(
        f"the encoding {name!r} is not supported; publish rgb8, bgr8, mono8, mono16 or 32FC1"
    )


def encoding_of(image: Array) -> str:
    """The name under which an RGB or one-channel array is published."""
    bits = 8 * image.itemsize
    if image.dtype in (np.uint8, np.uint16):
        return f"{'mono' if image.ndim == 2 else 'rgb'}{bits}"
    if image.ndim == 3:
        raise ValueError(f"ROS has no RGB encoding for {image.dtype} images")
    return f"{bits}{'F' if image.dtype.kind == 'f' else 'S'}C1"
