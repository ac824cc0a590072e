"""Features of boxes in a frame. This is where the two presets differ."""

from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import Ablation
from manet_ros.imaging.frame import Frame
from manet_ros.model.devices import fast_dtype, prefers_int8
from manet_ros.model.int8 import quantise
from manet_ros.model.network import Network

CROPS_A_PASS = 16


class View(Protocol):
    frame: Frame
    area: Array
    """The part of the frame that has features."""

    def features(self, candidates: Array) -> Tensor: ...


class Encoder:
    """The frozen GA and MAs, on their device."""

    def __init__(self, network: Network, device: torch.device, ablation: Ablation) -> None:
        self.network = network.requires_grad_(False).to(device)
        self.device = device
        self.dtype = fast_dtype(device)
        self._streams = {name: network.stream(name, ablation) for name in network.modalities}
        for stream in self._streams.values():
            stream.to(self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
            if network.shares_window and prefers_int8(device):
                quantise(stream, torch.zeros(1, 3, network.crop_side, network.crop_side))
        self.head = None if ablation == "no-head" else network.head
        if self.head:
            self.head = self.head.for_inference(self.dtype)

    def look(self, frame: Frame, anchor: Array) -> View:
        if self.network.shares_window:
            return RegionView(self, frame, anchor)
        return CropView(self, frame)

    def windows(self, anchor: Array, candidates: Array) -> Array:
        return self.network.windows(anchor, candidates, self.network.settings)

    def maps(self, frame: Frame, windows: Array) -> dict[str, Tensor]:
        maps = {}
        for name in frame.images:
            crops = torch.from_numpy(frame.crops(name, windows, self.network.crop_side))
            x = self.network.prepare(crops.to(self.device))
            maps[name] = self._streams[name](x.to(self.dtype))
        return maps

    def reduce(self, maps: dict[str, Tensor]) -> dict[str, Tensor]:
        return {name: self.network.reduce(m) for name, m in maps.items()}

    def pool(self, maps: dict[str, Tensor], windows: Array, candidates: Array) -> Tensor:
        relative = boxes.relative_to(candidates, windows).reshape(len(windows), -1, 4)
        places = torch.as_tensor(relative, dtype=torch.float32, device=self.device)
        return self.network.join({name: self.network.pool(m, places) for name, m in maps.items()})


class RegionView:
    """One pass over the search region serves every box."""

    def __init__(self, encoder: Encoder, frame: Frame, anchor: Array) -> None:
        self._encoder, self.frame = encoder, frame
        self._windows = encoder.windows(anchor, anchor[None])
        self.maps = encoder.maps(frame, self._windows)
        self._reduced = encoder.reduce(self.maps)
        self.area = self._windows[0]

    def features(self, candidates: Array) -> Tensor:
        return self._encoder.pool(self._reduced, self._windows, candidates)


class CropView:
    """Every box gets a pass of its own."""

    def __init__(self, encoder: Encoder, frame: Frame) -> None:
        self._encoder, self.frame = encoder, frame
        self.area = np.array([0.0, 0.0, *frame.size])

    def features(self, candidates: Array) -> Tensor:
        rows = []
        for start in range(0, len(candidates), CROPS_A_PASS):
            some = candidates[start : start + CROPS_A_PASS]
            windows = self._encoder.windows(self.area, some)
            maps = self._encoder.reduce(self._encoder.maps(self.frame, windows))
            rows.append(self._encoder.pool(maps, windows, some))
        return torch.cat(rows)
