"""The network that training starts from, and how much training that calls for."""

from dataclasses import replace
from typing import Any

import torch

from manet_ros.config import TrainSettings
from manet_ros.model.checkpoint import new_network
from manet_ros.model.loading import load_network
from manet_ros.model.network import Network
from manet_ros.model.vggm import BranchedCropNetwork

Schedule = dict[str, Any]
IN_FULL: Schedule = {"ga_epochs": 100, "ma_epochs": 100, "head_batches": 2000, "head_rate": 1e-3}
ADAPTING: Schedule = {"ga_epochs": 0, "ma_epochs": 0, "head_batches": 400, "head_rate": 1e-4}
"""For a start with a trained head: in full, a few recordings undo what it knows of all else."""


def scheduled(settings: TrainSettings, start: Network) -> TrainSettings:
    """With the settings that go by the start filled in."""
    adapting = start.head is not None and settings.ga_epochs <= 0
    schedule = ADAPTING if adapting else IN_FULL
    return replace(settings, **{k: v for k, v in schedule.items() if getattr(settings, k) < 0})


def starting_network(settings: TrainSettings) -> Network:
    if settings.random_start and settings.weights:
        raise ValueError("give weights or ask for a random start, not both")
    if settings.random_start:
        architecture = "vgg-m" if settings.preset == "paper" else "mobilenetv4"
        network = new_network(architecture, settings.modalities)
        network.randomise(torch.Generator().manual_seed(settings.seed))
        return network
    given = load_network(settings.preset, settings.weights)
    if isinstance(given, BranchedCropNetwork):  # its GA starts the foldable network
        network = new_network("vgg-m", settings.modalities)
    elif given.modalities == settings.modalities:
        return given
    else:
        network = new_network(given.architecture, settings.modalities)
        for modality, adapter in zip(given.modalities, given.adapters, strict=True):
            if modality in network.modalities:
                network.adapters[network.modalities.index(modality)] = adapter
    network.generality, network.head = given.generality, given.head
    return network
