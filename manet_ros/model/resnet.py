"""The realtime network: ResNet-18 runs once on a search region, and candidates are pooled."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import LoopSettings
from manet_ros.model.head import BoxHead
from manet_ros.model.network import Network

IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_DEVIATION = (58.395, 57.12, 57.375)
CONTEXT = 3.6
"""The search region's side, in target sizes."""
STRIDE = 8
COARSE_CHANNELS = 256
DETAIL_CHANNELS = 64 + 128
"""layer1 and layer2 tell look-alikes apart; to layer3, one person is much like another."""
CHANNELS = 32
BINS = 5


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, padding=1)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1)
        self.downsample = nn.Conv2d(inputs, outputs, 1, stride) if stride > 1 else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return self.conv2(self.conv1(x).relu_()).add_(self.downsample(x)).relu_()


class ResNet18(nn.Module):
    """Up to layer3, with BatchNorm folded into the convolutions."""

    def __init__(self) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(3, 64, 7, stride=2, padding=3)
        self.layer1 = nn.Sequential(Block(64, 64), Block(64, 64))
        self.layer2 = nn.Sequential(Block(64, 128), Block(128, 128))
        self.layer3 = nn.Sequential(Block(128, 256), Block(256, 256))

    def forward(self, x: Tensor) -> Tensor:
        x = F.max_pool2d(self.conv1(x), 3, stride=2, padding=1).relu_()
        fine = self.layer1(x)
        middle = self.layer2(fine)
        coarse = self.layer3(middle)
        fine = F.avg_pool2d(fine, 3, stride=2, padding=1)
        coarse = F.interpolate(coarse, middle.shape[2:], mode="bilinear", align_corners=True)
        return torch.cat([fine, middle, coarse], dim=1)


def _details(maps: Tensor) -> Tensor:
    return maps[:, :DETAIL_CHANNELS].permute(0, 2, 3, 1).float()


class RegionNetwork(Network):
    architecture = "resnet18"
    preset = "realtime"
    crop_side = 129  # 16 n + 1 puts the outer cells of both layers on the outer pixels
    feature_size = CHANNELS * BINS * BINS
    shares_window = True
    mean: Tensor
    deviation: Tensor
    bins: Tensor

    def __init__(self, modalities: tuple[str, ...]) -> None:
        super().__init__(ResNet18(), modalities, width=128, dropout=0.0)
        self.projection = nn.Linear(DETAIL_CHANNELS, CHANNELS)
        for name, values in [("mean", IMAGENET_MEAN), ("deviation", IMAGENET_DEVIATION)]:
            self.register_buffer(name, torch.tensor(values).view(3, 1, 1), persistent=False)
        steps = (torch.arange(BINS) + 0.5) / BINS
        self.register_buffer("bins", torch.cartesian_prod(steps, steps), persistent=False)

    def add_head(self) -> BoxHead:
        with torch.random.fork_rng(devices=[]):
            head = BoxHead(self.crop_side // STRIDE + 1, (DETAIL_CHANNELS, COARSE_CHANNELS))
        self.head = head.to(self.mean.device)
        return head

    def instance_parameters(self) -> list[nn.Parameter]:
        return [*super().instance_parameters(), *self.projection.parameters()]

    def normalise(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean) / self.deviation

    @staticmethod
    def windows(anchor: Array, candidates: Array, settings: LoopSettings) -> Array:
        reach = boxes.reach(anchor, settings.squareness)
        return boxes.from_centre(boxes.centre(anchor), CONTEXT * reach)[None]

    def reduce(self, maps: Tensor) -> Tensor:
        return self.projection(_details(maps)).permute(0, 3, 1, 2)

    def pool(self, maps: Tensor, boxes: Tensor) -> Tensor:
        points = torch.addcmul(boxes[..., None, :2], self.bins, boxes[..., None, 2:])
        pooled = F.grid_sample(maps.float(), 2 * points - 1, align_corners=True)
        return pooled.transpose(1, 2).reshape(-1, self.feature_size)

    def start_instance(self, maps: list[Tensor], generator: torch.Generator) -> None:
        """Also aim the projection at the principal components of these maps."""
        super().start_instance(maps, generator)
        cells = torch.cat([_details(m).flatten(0, 2) for m in maps])
        variances, axes = torch.linalg.eigh(torch.cov(cells.T))
        variances, axes = variances[-CHANNELS:].clamp(min=1e-20), axes[:, -CHANNELS:]
        weight = (axes / (variances * variances.mean()) ** 0.25).T
        self.projection.load_state_dict({"weight": weight, "bias": -weight @ cells.mean(dim=0)})
