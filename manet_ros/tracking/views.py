"""Features of boxes in a frame. This is where the two presets differ."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
import torch
from torch import Tensor, nn

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import Ablation
from manet_ros.imaging.frame import Frame
from manet_ros.model.devices import fast_dtype
from manet_ros.model.graphs import Graphed
from manet_ros.model.look import Look
from manet_ros.model.network import Network
from manet_ros.model.region import BINS, pooled
from manet_ros.model.runtime import CLOSE_SIDE, Runtime, graph_files
from manet_ros.model.streams import InTurn, SideBySide

CROPS_A_PASS = 16
Cameras = tuple[str, ...]


class View(Protocol):
    @property
    def frame(self) -> Frame: ...

    @property
    def area(self) -> Array:
        """The part of the frame that has features."""

    @property
    def close(self) -> bool:
        """Whether that leaves out the surroundings, which the IA takes its negatives from."""

    def features(self, candidates: Array) -> Tensor: ...


class Encoder:
    """The frozen GA, MAs and head, on their device."""

    def __init__(self, network: Network, device: torch.device, ablation: Ablation) -> None:
        self.network = network.requires_grad_(False).to(device)
        self.device, self.dtype = device, fast_dtype(device)
        # A realtime IA is so small that a GPU would spend longer starting on it than a CPU on all.
        self.instance_device = torch.device("cpu") if network.shares_window else device
        network.instance.to(self.instance_device)
        self._streams = {name: network.stream(name, ablation) for name in network.modalities}
        self.head = None if ablation == "no-head" else network.head
        graphs, self._runtime = graph_files(network), None
        exported = all(graph.exists() for graph in graphs.values())
        # The runtime copies the weights, and an untrained IA's projection changes with each target.
        if device.type == "cpu" and exported and self.head and network.instance_trained:
            self.dtype = torch.float32
            looks = {name: Look(network, each, self.head) for name, each in self._streams.items()}
            self._runtime = Runtime(graphs, looks)
        elif self.head:
            self.head = self.head.for_inference(self.dtype)
        self._joined: dict[Cameras, nn.Module] = {}
        self._looks: dict[Cameras, Callable[..., list[Array]]] = {}

    def look(
        self,
        frame: Frame,
        anchor: Array,
        templates: list[Array] | None = None,
        close: bool = False,
    ) -> View:
        """Through every camera of the frame; the head seeks what `templates` show.

        A `close` look leaves out the search region's rim. Only ONNX Runtime takes one.
        """
        if not self.network.shares_window:
            return CropView(self, frame)
        cameras, windows = tuple(frame.images), self.windows(anchor, anchor[None])
        side, close = self.network.crop_side, close and bool(self._runtime)
        if close:
            windows = boxes.scaled(windows, CLOSE_SIDE / side)
            side = CLOSE_SIDE
        if templates is None:
            templates = self.head.blank_templates(len(cameras)) if self.head else []
        inputs = [frame.crops(cameras, windows, side), *templates]
        if cameras not in self._looks:
            self._looks[cameras] = self._new_look(cameras, inputs)
        table, *keys = self._looks[cameras](*inputs)
        return RegionView(self.network, frame, windows[0], close, table, keys)

    @contextmanager
    def threads(self) -> Iterator[None]:
        """Hold torch to one thread while it has only the IA to run; the runtime gets the rest."""
        count = torch.get_num_threads()
        if self._runtime:
            self._runtime.threads = count
        if self._runtime or self.instance_device != self.device:
            torch.set_num_threads(1)  # idle threads spin, and would take the runtime's cores
        try:
            yield
        finally:
            torch.set_num_threads(count)

    def windows(self, anchor: Array, candidates: Array) -> Array:
        return self.network.windows(anchor, candidates, self.network.settings)

    def maps(self, frame: Frame, windows: Array) -> Tensor:
        """The GA's output for each window, camera after camera."""
        cameras = tuple(frame.images)
        crops = torch.from_numpy(frame.crops(cameras, windows, self.network.crop_side))
        x = self.network.prepare(crops.to(self.device))
        return self._streams_of(cameras)(x.to(self.dtype))

    def _streams_of(self, cameras: Cameras) -> nn.Module:
        if cameras not in self._joined:
            join = SideBySide if self.network.runs_side_by_side else InTurn
            joined = join([self._streams[name] for name in cameras])
            joined.to(self.dtype, memory_format=torch.channels_last)  # type: ignore[call-overload]
            self._joined[cameras] = joined
        return self._joined[cameras]

    def _new_look(self, cameras: Cameras, examples: list[Array]) -> Callable[..., list[Array]]:
        if self._runtime:
            return partial(self._runtime, cameras)
        look = Look(self.network, self._streams_of(cameras), self.head)
        on_gpu = self.device.type == "cuda"
        return Graphed(look, examples, self.device) if on_gpu else look.of_arrays


@dataclass(frozen=True)
class RegionView:
    """One pass over the search region serves every box."""

    network: Network
    frame: Frame
    area: Array
    close: bool
    table: Array
    keys: list[Array]
    """Both as `Look` gives them."""
    blind: Cameras = ()
    """The IA gets no features from these."""

    def places(self, candidates: Array) -> Array:
        """One x boxes x 4, in fractions of the area."""
        return boxes.relative_to(candidates, self.area).astype(np.float32)[None]

    def rows(self, candidates: Array) -> Array:
        """The features as an array, with zeros for a camera that is out or blind."""
        cameras, channels = self.network.modalities, self.network.pooled_channels
        (places,) = self.places(candidates)
        rows = np.zeros((len(candidates), len(cameras), channels, BINS**2), np.float32)
        for camera, cells in zip(self.frame.images, self.table, strict=True):
            if camera not in self.blind:
                rows[:, cameras.index(camera)] = pooled(cells[..., :channels], places)
        return rows.reshape(len(rows), -1)

    def features(self, candidates: Array) -> Tensor:
        return torch.from_numpy(self.rows(candidates))


class CropView:
    """Every box gets a pass of its own."""

    def __init__(self, encoder: Encoder, frame: Frame) -> None:
        self._encoder, self.frame, self.close = encoder, frame, False
        self.area = np.array([0.0, 0.0, *frame.size])

    def features(self, candidates: Array) -> Tensor:
        encoder, rows = self._encoder, []
        for start in range(0, len(candidates), CROPS_A_PASS):
            windows = encoder.windows(self.area, candidates[start : start + CROPS_A_PASS])
            maps = encoder.maps(self.frame, windows).float().flatten(1)
            cameras = zip(self.frame.images, maps.chunk(len(self.frame.images)), strict=True)
            rows.append(encoder.network.join(dict(cameras)))
        return torch.cat(rows)
