"""The realtime network on ResNet-18: slower than MobileNet, but it tracks without training."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from manet_ros.model.head import BoxHead
from manet_ros.model.region import BINS, RegionNetwork

IMAGENET_MEAN = (123.675, 116.28, 103.53)
IMAGENET_DEVIATION = (58.395, 57.12, 57.375)
COARSE_CHANNELS = 256
DETAIL_CHANNELS = 64 + 128
"""layer1 and layer2 tell look-alikes apart; to layer3, one person is much like another."""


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


class ResNetwork(RegionNetwork):
    architecture = "resnet18"
    instance_channels = DETAIL_CHANNELS
    pooled_channels = 32
    feature_size = pooled_channels * BINS**2
    mean: Tensor
    deviation: Tensor

    def __init__(self, modalities: tuple[str, ...]) -> None:
        super().__init__(ResNet18(), modalities, width=128)
        for name, values in [("mean", IMAGENET_MEAN), ("deviation", IMAGENET_DEVIATION)]:
            self.register_buffer(name, torch.tensor(values).view(3, 1, 1), persistent=False)

    def normalise(self, pixels: Tensor) -> Tensor:
        return (pixels - self.mean) / self.deviation

    def new_head(self) -> BoxHead:
        layers = (DETAIL_CHANNELS, COARSE_CHANNELS)
        return BoxHead(sum(layers), plain_keys=layers, learned_keys=1, width=64)
