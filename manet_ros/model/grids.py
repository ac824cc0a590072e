"""A map's values on a grid over a box, which make the IA's features, templates and portraits.

Training needs torch's gradients and tracking NumPy's quicker calls, so this code takes either.
"""

import math
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor

from manet_ros.boxes import Array

Values = TypeVar("Values", Tensor, Array)


def _like(values: Array, example: Values) -> Any:
    if isinstance(example, Tensor):
        return example.new_tensor(values)
    return values.astype(example.dtype)


def with_length(keys: Values, length: float) -> Values:
    """Along the last axis."""
    if isinstance(keys, Tensor):
        lengths = torch.linalg.vector_norm(keys, dim=-1, keepdim=True)
        return keys * (length / (lengths + 1e-3)).to(keys.dtype)
    return keys * (length / (np.sqrt(np.einsum("...i,...i", keys, keys)) + 1e-3))[..., None]


def sample_grids(keys: list[Values], boxes: Values, steps: Array) -> list[Values]:
    """For each kind of key: maps x boxes x rows x columns x channels, and zero beyond a map.

    Keys are maps x cells x channels. `boxes` is maps (or one) x boxes x 4, in fractions of a map.
    `steps` are the grid's lines, in fractions of a box.
    """
    side = math.isqrt(keys[0].shape[1])
    lines = (boxes[..., :2, None] + _like(steps, boxes) * boxes[..., 2:, None]) * (side - 1)
    shares = (1 - abs(lines[..., None] - _like(np.arange(side), boxes))).clip(0)
    grids = []
    for kind in keys:
        rows = shares[:, :, 1] @ kind.reshape(len(kind), 1, side, -1)
        grids.append(shares[:, :, :1] @ rows.reshape(*rows.shape[:3], side, kind.shape[2]))
    return grids
