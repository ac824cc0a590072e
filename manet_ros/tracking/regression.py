"""Ridge regression from a box's features to the correction that it needs."""

import numpy as np
import torch
from torch import Tensor

from manet_ros import boxes
from manet_ros.boxes import Array

MAX_CORRECTION = 0.3
"""In box sizes, and in the logarithm of size: about as far as the samples went."""


class BoxRegressor:
    def __init__(self, features: Tensor, samples: Array, truth: Array, ridge: float) -> None:
        shifts = (boxes.centre(truth) - boxes.centre(samples)) / samples[:, 2:]
        corrections = np.hstack([shifts, np.log(truth[2:] / samples[:, 2:])])
        y = torch.as_tensor(corrections, device=features.device)
        mean = features.mean(dim=0)
        x = (features - mean).double()
        # The dual form, as there are fewer samples than features.
        gram = x @ x.T + ridge * torch.eye(len(x), device=x.device)
        self._weight = (x.T @ torch.linalg.solve(gram, y - y.mean(dim=0))).float()
        self._bias = y.mean(dim=0).float() - mean @ self._weight

    def refine(self, features: Tensor, samples: Array) -> Array:
        corrections = (features @ self._weight + self._bias).cpu().numpy()
        corrections = corrections.clip(-MAX_CORRECTION, MAX_CORRECTION)
        centres = boxes.centre(samples) + corrections[:, :2] * samples[:, 2:]
        return boxes.from_centre(centres, samples[:, 2:] * np.exp(corrections[:, 2:]))
