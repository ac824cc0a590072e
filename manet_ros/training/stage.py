"""One stage of section 3.2: which weights learn, how fast, and a step of SGD."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from manet_ros.config import TrainSettings
from manet_ros.model.adapters import GRADIENT_CLIP, MOMENTUM, WEIGHT_DECAY, binary_loss
from manet_ros.model.checkpoint import Tensors
from manet_ros.model.devices import fast_dtype
from manet_ros.model.network import Network
from manet_ros.training.batches import Batch
from manet_ros.training.processes import Process


@dataclass(frozen=True)
class Stage:
    name: str
    epochs: int
    conv_rate: float
    fc_rate: float
    trains_generality: bool


def stages(s: TrainSettings) -> tuple[Stage, Stage]:
    return (
        Stage("ga", s.ga_epochs, s.ga_conv_rate, s.ga_fc_rate, trains_generality=True),
        Stage("ma", s.ma_epochs, s.ma_conv_rate, s.ma_fc_rate, trains_generality=False),
    )


class _Classifier(nn.Module):
    """The whole network as one call, which is what DDP wraps."""

    def __init__(self, network: Network, device: torch.device) -> None:
        super().__init__()
        self.network, self.device = network, device
        half = device.type == "cuda" or network.settings.half_precision
        self.dtype = fast_dtype(device) if half else torch.float32

    def forward(self, batch: Batch, noise: torch.Generator) -> Tensor:
        network, features = self.network, {}
        for modality, crops in batch.crops.items():
            with torch.autocast(self.device.type, self.dtype, self.dtype != torch.float32):
                maps = network.encode(modality, network.prepare(crops.to(self.device)))
            features[modality] = network.pool(network.reduce(maps), batch.boxes.to(self.device))
        rows = network.drop_cameras(network.join(features), noise)
        return network.instance(rows, batch.domain, noise)


class StageOptimizer:
    def __init__(self, network: Network, stage: Stage, process: Process) -> None:
        self._device = process.device
        network.requires_grad_(True).generality.requires_grad_(stage.trains_generality)
        self._learned = {name: p for name, p in network.named_parameters() if p.requires_grad}
        convolutions = ("generality.", "adapters.")
        groups = [
            {
                "params": [
                    p for n, p in self._learned.items() if n.startswith(convolutions) == conv
                ],
                "lr": stage.conv_rate if conv else stage.fc_rate,
            }
            for conv in (True, False)
        ]
        self._sgd = torch.optim.SGD(groups, momentum=MOMENTUM, weight_decay=WEIGHT_DECAY)
        classifier = _Classifier(network, process.device)
        self._scaler = torch.GradScaler(
            self._device.type, enabled=classifier.dtype == torch.float16
        )
        self._model: nn.Module = classifier
        if process.count > 1:  # a step uses one FC6, and maybe not every MA
            self._model = DistributedDataParallel(classifier, find_unused_parameters=True)

    def step(self, batch: Batch, seed: int) -> dict[str, float]:
        scores = self._model(batch, torch.Generator(self._device).manual_seed(seed))
        is_target = batch.is_target.to(self._device)
        loss = binary_loss(scores[is_target], scores[~is_target])
        self._scaler.scale(loss).backward()
        self._scaler.unscale_(self._sgd)
        norm = nn.utils.clip_grad_norm_(self._learned.values(), GRADIENT_CLIP)
        # While it finds its scale, mixed precision overflows on purpose and skips the step.
        if not (loss if self._scaler.is_enabled() else norm).isfinite():
            raise ValueError("the loss is no longer finite: lower the learning rates")
        self._scaler.step(self._sgd)
        self._scaler.update()
        self._sgd.zero_grad()
        best = scores.topk(int(is_target.sum())).indices
        return {
            "loss": loss.item() / len(scores),
            "precision": is_target[best].float().mean().item(),
        }

    def state(self) -> tuple[Tensors, dict[str, float]]:
        """The momentum of each weight that has been stepped, and the loss scaler's numbers."""
        stepped = (
            (n, self._sgd.state[p]) for n, p in self._learned.items() if p in self._sgd.state
        )
        return {
            name: state["momentum_buffer"] for name, state in stepped
        }, self._scaler.state_dict()

    def restore(self, momentum: Tensors, scaler: dict[str, float]) -> None:
        for name, buffer in momentum.items():
            self._sgd.state[self._learned[name]]["momentum_buffer"] = buffer.to(self._device)
        if scaler:
            self._scaler.load_state_dict(scaler)
