"""Convolutions in 8-bit integers, for x86 processors that have no 16-bit floats."""

import torch
from torch import Tensor, nn

from manet_ros.model.adapters import convolutions

TOP_INPUT = 255
TOP_WEIGHT = 63
"""AVX2 adds two products in 16 bits, which full 8-bit weights would overflow."""
_HALF = torch.tensor(0.5, device="cpu")


class Int8Convolution(nn.Module):
    """Floats in and out. The input, which a ReLU has left positive, is scaled at each call."""

    def __init__(self, conv: nn.Conv2d, input_shape: torch.Size) -> None:
        super().__init__()
        self._bias = conv.bias
        self._geometry = (conv.stride, conv.padding, conv.dilation, conv.groups)
        self._scales = conv.weight.abs().amax(dim=(1, 2, 3)).clamp(min=1e-12) / TOP_WEIGHT
        self._zeros = torch.zeros(conv.out_channels, dtype=torch.long)
        weight = (conv.weight / self._scales[:, None, None, None]).round().to(torch.int8)
        self._weight = torch.ops.onednn.qconv_prepack(
            weight.contiguous(), self._scales, 1.0, 0, *self._geometry, input_shape
        )

    def forward(self, x: Tensor) -> Tensor:
        scale = x.amax().item() / TOP_INPUT + 1e-12
        levels = torch.add(_HALF, x, alpha=1 / scale).to(torch.uint8)
        kernel = (self._weight, self._scales, self._zeros, self._bias, *self._geometry)
        return torch.ops.onednn.qconv2d_pointwise(
            levels, scale, 0, *kernel, 1.0, 0, torch.float32, "none", [], ""
        )


def quantise(stream: nn.Module, example: Tensor) -> None:
    """Replace every convolution but the first, whose input has both signs."""
    shapes: dict[nn.Module, torch.Size] = {}
    _, *inner = convolutions(stream).items()
    for _, conv in inner:
        conv.register_forward_pre_hook(lambda conv, inputs: shapes.update({conv: inputs[0].shape}))
    stream(example)
    for name, conv in inner:
        parent, _, child = name.rpartition(".")
        setattr(stream.get_submodule(parent), child, Int8Convolution(conv, shapes[conv]))
