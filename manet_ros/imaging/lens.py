"""From a pixel to its ray, by the fields of a sensor_msgs CameraInfo."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from manet_ros.boxes import Array, Size

COEFFICIENTS = {"plumb_bob": (4, 5, 8), "rational_polynomial": (8, 12, 14), "equidistant": (4,)}
PRECISION = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 50, 1e-6)
# OpenCV 5 has the criteria in the plain function, and Humble's 4.5 has no undistortImagePoints.
_undistort: Callable[..., Array] = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)


@dataclass(frozen=True)
class Lens:
    matrix: Array
    distortion: Array
    fisheye: bool
    window: Array
    """The part of the calibrated image that is published; empty if the size is not known."""

    @classmethod
    def of(cls, info: Any, rectified: bool) -> "Lens | None":
        """None for a camera that is not calibrated, or whose model is unknown."""
        matrix, distortion = np.reshape(info.k, (3, 3)), np.array(info.d, float)
        if rectified:
            matrix, distortion = np.reshape(info.p, (3, 4))[:, :3], np.zeros(0)
        known = len(distortion) in COEFFICIENTS.get(info.distortion_model, ())
        finite = np.isfinite(np.append(matrix, distortion)).all()
        if not finite or matrix.diagonal().min() <= 0 or (distortion.any() and not known):
            return None
        roi = info.roi
        window = [roi.x_offset, roi.y_offset, roi.width or info.width, roi.height or info.height]
        fisheye = known and info.distortion_model == "equidistant"
        return cls(
            matrix.astype(float), distortion if known else np.zeros(4), fisheye, np.array(window)
        )

    def ray(self, point: Array, size: Size) -> Array:
        """A unit vector in the optical frame (x right, y down), through a point of an image."""
        if self.window[2:].all():  # the image may have been binned or resized since
            point = self.window[:2] + point * self.window[2:] / size
        pixels = point.astype(float).reshape(1, 1, 2)
        if self.fisheye:
            plane = cv2.fisheye.undistortPoints(pixels, self.matrix, self.distortion)
        else:
            plane = _undistort(
                pixels, self.matrix, self.distortion, R=None, P=None, criteria=PRECISION
            )
        ray = np.append(plane, 1)
        return np.asarray(ray / np.linalg.norm(ray))
