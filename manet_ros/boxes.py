"""Box geometry. A box is x, y, width, height along the last axis of an array."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from manet_ros.target import Box

Array = NDArray[Any]
Size = tuple[int, int]
"""Width and height of an image."""

MIN_SIDE = 2.0


def as_box(values: Array) -> Box:
    x, y, width, height = map(float, values)
    return x, y, width, height


def centre(boxes: Array) -> Array:
    return boxes[..., :2] + boxes[..., 2:] / 2


def from_centre(centres: Array, sizes: Array) -> Array:
    corners = centres - sizes / 2
    boxes = np.empty((*corners.shape[:-1], 4))
    boxes[..., :2], boxes[..., 2:] = corners, sizes
    return boxes


def scaled(boxes: Array, factor: Array | float) -> Array:
    """About their centres."""
    return from_centre(centre(boxes), boxes[..., 2:] * factor)


def moved(boxes: Array, shifts: Array, sizes: Array) -> Array:
    """With their centres shifted, and with these sizes."""
    return from_centre(centre(boxes) + shifts, sizes)


def from_corners(corners: Array) -> Array:
    """The upright boxes around rows of x1, y1, x2, y2, ... points."""
    points = corners.reshape(*corners.shape[:-1], -1, 2)
    return np.concatenate([points.min(axis=-2), np.ptp(points, axis=-2)], axis=-1)


def to_corners(boxes: Array) -> Array:
    """Four x, y points a row, clockwise from the top left."""
    left, top, width, height = _columns(boxes)
    right, bottom = left + width, top + height
    return np.stack([left, top, right, top, right, bottom, left, bottom], axis=-1)


def area(boxes: Array) -> Array:
    return boxes[..., 2] * boxes[..., 3]


def has_area(boxes: Array) -> Array:
    """False for the NaN and empty rows that mark a target out of sight."""
    return np.asarray(np.isfinite(boxes).all(axis=-1) & (boxes[..., 2:] > 0).all(axis=-1))


def intersection(a: Array, b: Array) -> Array:
    a_end, b_end = a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:]
    start, end = np.maximum(a[..., :2], b[..., :2]), np.minimum(a_end, b_end)
    sides = np.maximum(end - start, 0)
    return np.concatenate([start, sides], axis=-1)


def overlap(a: Array, b: Array) -> Array:
    """Intersection over union."""
    (ax, ay, aw, ah), (bx, by, bw, bh) = _columns(a), _columns(b)
    across = np.maximum(np.minimum(ax + aw, bx + bw) - np.maximum(ax, bx), 0)
    shared = across * np.maximum(np.minimum(ay + ah, by + bh) - np.maximum(ay, by), 0)
    return np.minimum(shared / np.maximum(aw * ah + bw * bh - shared, 1e-12), 1)


def _columns(boxes: Array) -> Any:
    """Plain numbers for one box: NumPy takes as long over those as over hundreds of boxes."""
    return boxes.tolist() if boxes.ndim == 1 else [boxes[..., side] for side in range(4)]


def reach(box: Array, squareness: float) -> Array:
    """The unit of distance along x and y: the box's own sides, drawn towards their mean."""
    _, _, width, height = box.tolist()
    mean = ((width + height) / 2) ** squareness
    return np.array([width ** (1 - squareness) * mean, height ** (1 - squareness) * mean])


def relative_to(boxes: Array, window: Array) -> Array:
    """Boxes in fractions of a window."""
    sizes = window[..., 2:]
    return np.concatenate([(boxes[..., :2] - window[..., :2]) / sizes, boxes[..., 2:] / sizes], -1)


def rescale(boxes: Array, old: Size, new: Size) -> Array:
    """The same boxes in an image of another resolution."""
    across, down = new[0] / old[0], new[1] / old[1]
    return boxes * (across, down, across, down)


def keep_in_image(boxes: Array, size: Size) -> Array:
    """Boxes no larger than the image, whose centres lie in it."""
    # Several times quicker than clip.
    centres, sides = np.maximum(centre(boxes), 0), np.maximum(boxes[..., 2:], MIN_SIDE)
    centres, sides = np.minimum(centres, size), np.minimum(sides, size)
    return from_centre(centres, sides)


def first_box(values: Any, size: Size) -> Array:
    """The visible part of a user's box, or a ValueError that says why it cannot be tracked."""
    try:
        box = np.array(values, dtype=float).reshape(4)
    except (TypeError, ValueError):
        raise ValueError(f"a box is four numbers (x, y, width, height), not {values!r}") from None
    name = "the box " + ",".join(f"{value:g}" for value in box)
    if not np.isfinite(box).all():
        raise ValueError(f"{name} holds a NaN or an infinite number")
    if box[2:].min() < MIN_SIDE:
        raise ValueError(f"{name} is empty or too small: each side needs {MIN_SIDE:g} px")
    visible = intersection(box, np.array([0, 0, *size]))
    if visible[2:].min() < MIN_SIDE - 1e-6:
        raise ValueError(f"{name} lies outside the {size[0]}x{size[1]} image")
    return visible
