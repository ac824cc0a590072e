"""What a stage minimises: the IA's classification, or the box head's localisation."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from manet_ros.model.adapters import binary_loss
from manet_ros.model.devices import training_dtype
from manet_ros.model.head import TEMPLATES, Detections, cell_places, take_templates
from manet_ros.model.network import Network
from manet_ros.training.batches import Batch
from manet_ros.training.clips import Clips

Figures = dict[str, Tensor]
CENTRE_SPREAD = 0.1
BOX_SPREAD = 0.22
"""In box sizes: the cells that should name the target's centre, and those that learn its box."""
BOX_WEIGHT = 4.0


class Objective(nn.Module):
    """The whole network as one call, which is what DDP wraps."""

    def __init__(self, network: Network, device: torch.device) -> None:
        super().__init__()
        self.network, self.device = network, device
        self.dtype = training_dtype(device)

    def autocast(self, dtype: torch.dtype) -> Any:
        return torch.autocast(self.device.type, dtype, enabled=dtype != torch.float32)

    def encode(self, modality: str, crops: Tensor) -> Tensor:
        with self.autocast(self.dtype):
            return self.network.encode(modality, self.network.prepare(crops.to(self.device)))


class Classification(Objective):
    def forward(self, batch: Batch, noise: torch.Generator) -> tuple[Tensor, Figures]:
        network, places = self.network, batch.boxes.to(self.device)
        features = {
            modality: network.pool(network.reduce(self.encode(modality, crops)), places)
            for modality, crops in batch.crops.items()
        }
        rows = network.drop_cameras(network.join(features), noise)
        scores, is_target = network.instance(rows, batch.domain, noise), batch.is_target
        is_target = is_target.to(self.device)
        loss = binary_loss(scores[is_target], scores[~is_target])
        best = scores.topk(int(is_target.sum())).indices
        return loss, {"loss": loss / len(scores), "precision": is_target[best].float().mean()}


class Localisation(Objective):
    def maps(self, crops: dict[str, Tensor]) -> Tensor:
        return torch.cat([self.encode(modality, each) for modality, each in crops.items()])

    def forward(self, clips: Clips, noise: torch.Generator) -> tuple[Tensor, Figures]:
        head, device = self.network.head, self.device
        assert head is not None
        maps = self.maps(clips.crops)
        rows = (clips.templates * TEMPLATES + torch.arange(TEMPLATES)).flatten().to(device)
        with self.autocast(head.precision(maps.dtype)):
            cells = head.read(maps)
            templates = take_templates(cells.keys, clips.template_boxes.to(device))
            # Indexing by a tensor would add up its gradients in the order that threads finish.
            chosen = [keys.flatten(0, 1).index_select(0, rows).view_as(keys) for keys in templates]
            found = head(cells, chosen)
        return _localisation_loss(found, clips.boxes.to(device), clips.present.to(device))


class JointLocalisation(Localisation):
    def maps(self, crops: dict[str, Tensor]) -> Tensor:
        """The GA alone, on all cameras at once: they must share BatchNorm's statistics."""
        x = self.network.prepare(torch.cat([each.to(self.device) for each in crops.values()]))
        with self.autocast(self.dtype):
            return self.network.generality(x)


def _overlap(a: Tensor, b: Tensor) -> Tensor:
    ends = torch.minimum(a[..., :2] + a[..., 2:], b[..., :2] + b[..., 2:])
    shared = (ends - torch.maximum(a[..., :2], b[..., :2])).clamp(min=0).prod(-1)
    return shared / (a[..., 2:].prod(-1) + b[..., 2:].prod(-1) - shared)


def _localisation_loss(found: Detections, truth: Tensor, present: Tensor) -> tuple[Tensor, Figures]:
    truth, there, places = truth[:, None], present[:, None].float(), cell_places(found.logits)
    sizes = truth[..., 2:].clamp(min=0.2)
    distances = ((places - truth[..., :2] - truth[..., 2:] / 2) / sizes).square().sum(dim=2)
    centre, near = (
        (-distances / (2 * s**2)).softmax(1) * there for s in (CENTRE_SPREAD, BOX_SPREAD)
    )

    log_chances = found.log_chances()
    wanted = torch.cat([centre, 1 - there], dim=1)
    place_loss = F.kl_div(log_chances, wanted, reduction="batchmean")

    overlaps = _overlap(found.boxes, truth) * there
    starts = (found.boxes[..., :2] - truth[..., :2]) / sizes
    ends = starts + (found.boxes[..., 2:] - truth[..., 2:]) / sizes
    errors = 1 - overlaps + (starts.abs() + ends.abs()).mean(dim=2)
    box_loss = (near * errors).sum(dim=1).mean()

    # Quality is learned where the head itself would look, whether the target is there or not.
    chosen = found.logits.detach().softmax(dim=1)
    misjudged = F.binary_cross_entropy_with_logits(
        found.quality, overlaps.detach(), reduction="none"
    )
    loss = place_loss + BOX_WEIGHT * box_loss + (chosen * misjudged).sum(dim=1).mean()
    best = overlaps.gather(1, chosen.argmax(dim=1, keepdim=True)).sum() / there.sum()
    return loss, {"loss": loss, "place": place_loss, "box": box_loss, "overlap": best}
