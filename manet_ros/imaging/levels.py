"""Scaling 16-bit and float images, whose scene fills a small part of their range, to 8 bits."""

import numpy as np

from manet_ros.boxes import Array

Levels = tuple[float, float]
"""The values shown as black and as white."""

SCENE_PERCENTILES = (0.5, 99.5)
TARGET_PERCENTILES = (10, 90)
SAMPLES_A_SIDE = 64
FOLLOW_RATE = 0.1


def _finite_sample(image: Array) -> Array:
    rows, columns = (max(side // SAMPLES_A_SIDE, 1) for side in image.shape[:2])
    sample = image[::rows, ::columns].astype(np.float64)
    return sample[np.isfinite(sample)]


def measure_levels(name: str, image: Array, target: Array | None, last: Levels | None) -> Levels:
    """Percentiles of the scene, widened to hold the target and eased from the last frame's."""
    scene = _finite_sample(image)
    if not scene.size:
        raise ValueError(f"the {name} image holds only NaN or infinite values")
    low, high = np.percentile(scene, SCENE_PERCENTILES)
    if target is not None:
        left, top = np.maximum(target[:2], 0).astype(int)
        right, bottom = np.maximum(np.ceil(target[:2] + target[2:]), 0).astype(int)
        inside = _finite_sample(image[top:bottom, left:right])
        if inside.size:
            coldest, hottest = np.percentile(inside, TARGET_PERCENTILES)
            low, high = min(low, coldest), max(high, hottest)
    # Levels that miss the scene altogether (after a recalibration, say) are not worth keeping.
    if last is not None and last[0] < np.median(scene) < last[1]:
        low, high = np.add(last, FOLLOW_RATE * np.subtract((low, high), last))
    return float(low), float(high)


def to_8_bit(image: Array, levels: Levels) -> Array:
    low, high = levels
    scaled = (image.astype(np.float32) - low) * (255 / (high - low) if high > low else 1)
    # Unlike clip, fmax turns NaN into black.
    return (np.fmin(np.fmax(scaled, 0), 255) + 0.5).astype(np.uint8)
