"""Minibatches of positive and negative samples. Each depends only on its number and the seed."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from manet_ros import boxes
from manet_ros.config import TrainSettings
from manet_ros.imaging.rig import Rig
from manet_ros.model.network import Network
from manet_ros.tracking.sampling import Sampler
from manet_ros.training.domains import Domains, usable_frames

WINDOW_SPREAD = 0.8
"""The target is off the centre of its search region, as it is in tracking."""
WINDOW_SCALE = 1.3


@dataclass(frozen=True)
class Batch:
    domain: int
    """Which FC6 scores it."""
    crops: dict[str, Tensor]
    """By modality, 8-bit windows x height x width x 3."""
    boxes: Tensor
    """Windows x samples x 4, in fractions of each window."""
    is_target: Tensor


class BatchMaker:
    def __init__(self, domains: Domains, network: Network, settings: TrainSettings) -> None:
        self._domains, self._settings = domains, settings
        self._rig, self._loop = Rig(network.modalities), network.settings
        self._windows, self._side = type(network).windows, network.crop_side

    def __call__(self, number: int) -> Batch:
        return self.batch(number, self._domains.visit(number, self._settings.seed))

    def batch(self, number: int, domain: int) -> Batch:
        settings, sequence = self._settings, self._domains[domain]
        rng = np.random.default_rng([settings.seed, number, domain])
        sampler = Sampler(rng, self._loop)
        usable = usable_frames(sequence)
        drawn = rng.choice(usable, settings.batch_frames, len(usable) < settings.batch_frames)
        indices, repeats = np.unique(drawn, return_counts=True)
        truth = sequence.full_truths()[0][indices]

        crops: dict[str, list[boxes.Array]] = {modality: [] for modality in sequence.cameras}
        places = []
        for images, box, times in zip(
            sequence.frames(indices.tolist()), truth, repeats, strict=True
        ):
            frame = self._rig.frame(images, box=box)
            for anchor in sampler.candidates(box, int(times), WINDOW_SPREAD, WINDOW_SCALE):
                near = sampler.positives(box, settings.frame_positives)
                below = self._loop.first_negative_overlap
                samples = np.vstack([near, sampler.negatives(box, settings.frame_negatives, below)])
                windows = self._windows(anchor, samples, self._loop)
                places.append(boxes.relative_to(samples, windows).reshape(len(windows), -1, 4))
                for modality, taken in crops.items():
                    taken.append(frame.crops([modality], windows, self._side))

        labels = [True] * settings.frame_positives + [False] * settings.frame_negatives
        return Batch(
            self._domains.classifier(domain),
            {modality: torch.from_numpy(np.concatenate(c)) for modality, c in crops.items()},
            torch.from_numpy(np.concatenate(places)).float(),
            torch.tensor(labels * settings.batch_frames),
        )
