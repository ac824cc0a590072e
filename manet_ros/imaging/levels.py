"""Scaling 16-bit and float images, whose scene fills a small part of their range, to 8 bits."""

import math

import numpy as np

from manet_ros.boxes import Array

Levels = tuple[float, float]
"""The values shown as black and as white."""

SCENE_PERCENTILES = (0.5, 99.5)
BULK_PERCENTILES = (10, 90)
OUTLYING = 10
"""In widths of the bulk. What lies further from it, as a fire does, would leave it no contrast."""
SAMPLES_A_SIDE = 64
FOLLOW_RATE = 0.1


def _sorted_sample(image: Array) -> Array:
    rows, columns = (max(side // SAMPLES_A_SIDE, 1) for side in image.shape[:2])
    sample = image[::rows, ::columns].astype(np.float64)
    return np.sort(sample[np.isfinite(sample)])


def _percentiles(ordered: Array, *percents: float) -> list[float]:
    return [float(ordered[round((len(ordered) - 1) * percent / 100)]) for percent in percents]


def _bulk(ordered: Array) -> list[float]:
    """Where most values lie, or nothing. Zeros may be the border that a warp leaves."""
    shown = ordered[ordered != 0]
    return _percentiles(shown, *BULK_PERCENTILES) if shown.size else []


def _without_outliers(ordered: Array, needed: list[float]) -> Array:
    """Without `needed` values to measure from, a fire cannot be told from the subject."""
    low, high = _bulk(ordered) or (0, 0)
    if not (reach := OUTLYING * (high - low)):
        return ordered
    kept = ordered != 0
    if needed:
        kept &= (ordered > min(low, *needed) - reach) & (ordered < max(high, *needed) + reach)
    return np.asarray(ordered[kept])


def measure_levels(name: str, image: Array, target: Array | None, last: Levels | None) -> Levels:
    """Percentiles of the scene, widened to hold the target and eased from the last frame's."""
    scene, own = _sorted_sample(image), []
    if not scene.size:
        raise ValueError(f"the {name} image holds only NaN or infinite values")
    # Levels that miss the scene altogether (after a recalibration, say) are not worth keeping.
    kept = list(last) if last and last[0] < scene[len(scene) // 2] < last[1] else []
    if target is not None:
        x, y, width, height = target.tolist()
        left, top = int(max(x, 0)), int(max(y, 0))
        right, bottom = max(math.ceil(x + width), 0), max(math.ceil(y + height), 0)
        own = _bulk(_sorted_sample(image[top:bottom, left:right]))
    # The last levels still hold a target that is hidden now.
    scene = _without_outliers(scene, [] if target is None else own + kept)
    held = own + _percentiles(scene, *SCENE_PERCENTILES)
    low, high = min(held), max(held)
    if kept:
        low, high = np.add(kept, FOLLOW_RATE * np.subtract((low, high), kept))
    return float(low), float(high)


def to_8_bit(image: Array, levels: Levels) -> Array:
    low, high = levels
    scaled = (image.astype(np.float32) - low) * (255 / (high - low) if high > low else 1)
    # Unlike clip, fmax turns NaN into black.
    return (np.fmin(np.fmax(scaled, 0), 255) + 0.5).astype(np.uint8)
