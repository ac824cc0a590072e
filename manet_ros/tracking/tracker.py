"""The public face of the tracker: it loads the model, checks input and holds one track."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import numpy as np
import torch

from manet_ros import __version__, boxes
from manet_ros.boxes import Array
from manet_ros.config import TrackerOptions, build
from manet_ros.imaging.frame import Frame
from manet_ros.model.devices import choose_device
from manet_ros.model.loading import load_network
from manet_ros.target import Target
from manet_ros.tracking.track import Track
from manet_ros.tracking.views import Encoder

DEFAULTS = TrackerOptions()


class Tracker:
    """Follows one target through RGB and thermal frames.

    `weights` is a checkpoint, or else an untrained start: "imagenet" for the hub's ResNet-18, or
    a folder that holds it. By default the shipped model is used. `preset` is "realtime" or "paper",
    and follows the weights when left out. `modalities` names the cameras of an untrained start,
    if they are not "rgb" and "thermal". One thread at a time may use a tracker.
    """

    def __init__(
        self,
        preset: str = DEFAULTS.preset,
        device: str | torch.device = DEFAULTS.device,
        weights: str | os.PathLike[str] | None = None,
        seed: int = DEFAULTS.seed,
        *,
        ablation: str = DEFAULTS.ablation,
        modalities: Iterable[str] | None = None,
    ) -> None:
        values = {"preset": preset, "device": str(device), "seed": seed, "ablation": ablation}
        self._options = build(TrackerOptions, values | {"weights": os.fspath(weights or "")})
        self.device = choose_device(self._options.device)
        with self._own_torch_modes():
            cameras = None if modalities is None else tuple(modalities)
            network = load_network(preset, self._options.weights, cameras)
            self._encoder = Encoder(network, self.device, self._options.ablation)
        self.preset = network.preset
        self.modalities = network.modalities
        self.ablations = network.ablations()
        self._track: Track | None = None

    @classmethod
    def from_options(cls, options: TrackerOptions) -> "Tracker":
        return cls(
            options.preset, options.device, options.weights, options.seed, ablation=options.ablation
        )

    def initialize(
        self,
        box: Iterable[float],
        rgb: Array | None = None,
        thermal: Array | None = None,
        **others: Array | None,
    ) -> Target:
        """Start following the box (x, y, width, height), in place of any earlier target."""
        images = {"rgb": rgb, "thermal": thermal, **others}
        first = boxes.first_box(box, Frame.of(images, self.modalities).size)
        frame = Frame.of(images, self.modalities, box=first)
        seed, ablation = self._options.seed, self._options.ablation
        with self._own_torch_modes():
            self._track = Track(self._encoder, frame, first, seed, ablation)
        return self._track.target

    def update(
        self, rgb: Array | None = None, thermal: Array | None = None, **others: Array | None
    ) -> Target:
        """Find the target in the next frame."""
        if self._track is None:
            raise ValueError("there is no target yet: call initialize before update")
        images = {"rgb": rgb, "thermal": thermal, **others}
        box = np.array(self._track.target.box)
        frame = Frame.of(images, self.modalities, self._track.frame, box)
        with self._own_torch_modes():
            return self._track.follow(frame)

    def warm_up(self) -> None:
        """Pay torch's first-call costs now, so that the first target starts at once."""
        if self.preset == "realtime":  # the paper preset would take as long again
            noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), dtype=np.uint8)
            images = dict.fromkeys(self.modalities, noise)
            self.initialize((24, 24, 16, 16), **images)
            self.update(**images)
        self._track = None

    def fingerprint(self) -> str:
        """All that decides the boxes: release, weights, settings, seed and ablation."""
        options = self._options
        return (
            f"{__version__} {self._encoder.network.fingerprint()} {options.seed} {options.ablation}"
        )

    @contextmanager
    def _own_torch_modes(self) -> Iterator[None]:
        """The tracker learns as it goes, even inside a caller's inference mode or autocast."""
        with (
            torch.inference_mode(False),
            torch.no_grad(),
            torch.autocast(self.device.type, enabled=False),
        ):
            yield
