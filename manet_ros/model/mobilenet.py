"""The fast realtime network: MobileNetV4-Conv-Small to stride 16, merged back to stride 8."""

import torch
from torch import Tensor, nn
from torch.nn import functional as F
from torch.nn.utils.fusion import fuse_conv_bn_eval

from manet_ros.config import Ablation
from manet_ros.model.head import BoxHead
from manet_ros.model.region import BINS, RegionNetwork

FINE, COARSE, MERGED = 64, 96, 64
GREY, DEVIATION = 114.0, 57.5
"""ImageNet's, but alike for every channel, which is several times quicker."""


class Unit(nn.Module):
    def __init__(
        self, inputs: int, outputs: int, side: int = 1, stride: int = 1, *, groups: int = 1
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, side, stride, side // 2, groups=groups, bias=False)
        self.bn: nn.Module = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        return self.bn(self.conv(x))


class Bottleneck(nn.Module):
    """`start` and `middle` are the sides of the depthwise kernels, or 0 for none."""

    def __init__(self, inputs: int, hidden: int, start: int, middle: int, stride: int = 1) -> None:
        super().__init__()
        self.residual = stride == 1
        self.dw_start = Unit(inputs, inputs, start, groups=inputs) if start else None
        self.pw_exp = Unit(inputs, hidden)
        self.dw_mid = Unit(hidden, hidden, middle, stride, groups=hidden) if middle else None
        self.pw_proj = Unit(hidden, COARSE)

    def forward(self, x: Tensor) -> Tensor:
        y = self.pw_exp(self.dw_start(x) if self.dw_start else x).relu_()
        y = self.pw_proj(self.dw_mid(y).relu_() if self.dw_mid else y)
        return y.add_(x) if self.residual else y


class MobileNet(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        stem = [(3, 32, 3, 2), (32, 32, 3, 2), (32, 32), (32, 96, 3, 2), (96, FINE)]
        self.stem = nn.ModuleList(Unit(*shape) for shape in stem)
        self.blocks = nn.Sequential(
            Bottleneck(FINE, 192, 5, 5, stride=2),
            *(Bottleneck(COARSE, 192, 0, 3) for _ in range(4)),
            Bottleneck(COARSE, 384, 3, 0),
        )
        self.neck = nn.ModuleList([Unit(FINE, FINE), Unit(COARSE, FINE), Unit(FINE, MERGED, 3)])

    def forward(self, x: Tensor) -> Tensor:
        for unit in self.stem:
            x = unit(x).relu_()
        across, down, merge = self.neck
        size = x.shape[2:]
        coarse = F.interpolate(down(self.blocks(x)), size, mode="bilinear", align_corners=True)
        merged = merge(across(x).add_(coarse).relu_()).relu_()
        # Cameras that ran side by side, as groups of channels, become maps of their own.
        return torch.cat([x.reshape(-1, FINE, *size), merged.reshape(-1, MERGED, *size)], dim=1)


class MobileNetwork(RegionNetwork):
    architecture = "mobilenetv4"
    instance_channels = FINE + MERGED
    pooled_channels = 16
    feature_size = pooled_channels * BINS**2
    runs_side_by_side = True

    def __init__(self, modalities: tuple[str, ...]) -> None:
        super().__init__(MobileNet(), modalities, width=64)

    def normalise(self, pixels: Tensor) -> Tensor:
        return (pixels - GREY).mul_(1 / DEVIATION)

    def new_head(self) -> BoxHead:
        return BoxHead(FINE + MERGED, plain_keys=(), learned_keys=2, width=48)

    def stream(self, modality: str, ablation: Ablation = "none") -> nn.Module:
        """BatchNorm is folded away too."""
        stream = super().stream(modality, ablation).eval()
        for unit in [unit for unit in stream.modules() if isinstance(unit, Unit)]:
            assert isinstance(unit.bn, nn.BatchNorm2d)
            unit.conv, unit.bn = fuse_conv_bn_eval(unit.conv, unit.bn), nn.Identity()
        return stream.requires_grad_(False)
