"""The instance adapter of one target, learned online with hard-negative mining."""

import copy
import math
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from manet_ros.boxes import Array
from manet_ros.model.adapters import binary_loss
from manet_ros.model.devices import fast_dtype
from manet_ros.model.network import Network
from manet_ros.tracking.descent import Descent
from manet_ros.tracking.memory import SampleMemory

ROWS_A_PRODUCT = 4
"""With many more, NumPy's BLAS would wake threads of its own, which then spin."""


class Learner:
    def __init__(
        self, network: Network, positives: Tensor, negatives: Tensor, generator: torch.Generator
    ) -> None:
        """Learn the target from the samples of its first frame."""
        self._settings = settings = network.settings
        self._generator, self._fast = generator, fast_dtype(positives.device)
        self._drop_cameras = network.drop_cameras
        self._adapter = copy.deepcopy(network.instance)
        self._adapter.new_domains(1, generator)
        # A camera that joins later must add nothing until it has been learned.
        network.by_camera(self._adapter.fc4.weight).mul_(network.cameras_in(positives).any(dim=0))
        self._adapter.requires_grad_(True)
        fc4, fc5, fc6 = (layer.parameters() for layer in self._adapter.children())
        self._descent = Descent(settings.optimizer, [*fc4, *fc5], [*fc6])

        first = SampleMemory(len(positives), positives), SampleMemory(len(negatives), negatives)
        self._learn(*first, settings.first_iterations, settings.first_rate)
        self._positives = SampleMemory(
            settings.long_memory * settings.positives, first[0].draw(settings.positives, generator)
        )
        self._negatives = SampleMemory(
            settings.short_memory * settings.negatives, first[1].draw(settings.negatives, generator)
        )

    @torch.no_grad()
    def score(self, features: Tensor) -> Tensor:
        """Log odds that each row shows the target."""
        return self._adapter(features)

    def score_array(self, rows: Array) -> Array:
        """As `score`, on a CPU. For a few rows, entering torch takes longer than all the sums."""
        x = rows.reshape(-1, math.gcd(len(rows), ROWS_A_PRODUCT), rows.shape[1])
        w4, b4, w5, b5, w6, b6 = self._arrays
        x = np.maximum(x @ w4.T + b4, 0)
        x = np.maximum(x @ w5.T + b5, 0)
        background, target = (x @ w6.T + b6).reshape(-1, 2).T
        return np.asarray(target - background)

    @cached_property
    def _arrays(self) -> list[Array]:
        """They share the weights' memory, so they learn with them."""
        return [weight.detach().numpy() for weight in self._adapter.parameters()]

    def remember(self, positives: Tensor, negatives: Tensor) -> None:
        self._positives.add(positives)
        self._negatives.add(negatives)

    def update(self, long_term: bool) -> None:
        settings = self._settings
        newest = None if long_term else settings.short_memory * settings.positives
        self._learn(
            self._positives,
            self._negatives,
            settings.update_iterations,
            settings.update_rate,
            newest,
        )

    def _learn(
        self,
        positives: SampleMemory,
        negatives: SampleMemory,
        iterations: int,
        rate: float,
        newest: int | None = None,
    ) -> None:
        settings, hurried = self._settings, self._fast != torch.float32
        for _ in range(iterations):
            target = positives.draw(settings.batch_positives, self._generator, newest)
            pool = negatives.draw(settings.negative_pool, self._generator)
            # Inside a caller's autocast, cached casts would outlive the weights' next step.
            with torch.autocast(pool.device.type, self._fast, hurried, cache_enabled=False):
                hardest = self.score(pool).topk(min(settings.batch_negatives, len(pool))).indices
            batch = torch.cat([target, pool.index_select(0, hardest)])
            batch = self._drop_cameras(batch, self._generator)
            with torch.enable_grad():
                scores = self._adapter(batch, noise=self._generator)
                loss = binary_loss(*scores.split([len(target), len(hardest)]))
            self._descent.step(loss, rate, rate * settings.fc6_rate_factor)
