"""Rows of a thermal image that hold the sensor's data instead of the picture."""

import numpy as np

from manet_ros.boxes import Array
from manet_ros.config import CameraOptions
from manet_ros.imaging.frame import MIN_IMAGE_SIDE, size_of

EXTRA_ROWS = {(80, 63): 3, (160, 122): 2, (320, 258): 2, (640, 514): 2}
"""Of FLIR's Lepton 2 and 3 and Boson, by the size that they then publish."""


def telemetry_rows(image: Array, options: CameraOptions) -> tuple[int, int]:
    """How many at the top and at the bottom."""
    top, bottom = options.thermal_top_rows, options.thermal_bottom_rows
    if max(top, bottom) >= 0:
        top, bottom = max(top, 0), max(bottom, 0)
        if len(image) - top - bottom < MIN_IMAGE_SIDE:
            raise ValueError(
                f"the thermal image has {len(image)} rows: too few to drop {top + bottom}"
            )
        return top, bottom
    extra = EXTRA_ROWS.get(size_of(image), 0)
    if not extra:
        return 0, 0

    def roughness(rows: Array) -> Array:
        """Element n: of the edge that is left when n rows are dropped."""
        steps = np.abs(np.diff(np.nan_to_num(rows[: extra + 2].astype(float)), axis=0))
        return steps.reshape(extra + 1, -1).mean(axis=1)[::-1].cumsum()[::-1]

    # Models put them at either end: drop those that leave the smoothest picture.
    top = int((roughness(image) + roughness(image[::-1])[::-1]).argmin())
    return top, extra - top


def without_rows(image: Array, top: int, bottom: int) -> Array:
    """The rows are painted over, not cut off, so that boxes stay in the published pixels."""
    if not top and not bottom:
        return image
    return image[np.arange(len(image)).clip(top, len(image) - bottom - 1)]
