"""The public face of the tracker: it loads the model, checks input and holds one track."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import numpy as np
import torch

from manet_ros import __version__, boxes
from manet_ros.boxes import Array
from manet_ros.config import TrackerOptions, build, describe
from manet_ros.imaging.frame import Frame
from manet_ros.imaging.rig import Rig
from manet_ros.model.devices import choose_device
from manet_ros.model.loading import load_network
from manet_ros.target import Target
from manet_ros.tracking.track import Track
from manet_ros.tracking.views import Encoder

DEFAULTS = TrackerOptions()


class Tracker:
    """Follows one target through RGB and thermal frames.

    `weights` is a checkpoint, or else an untrained start: "imagenet" or "mobilenet" from the hub,
    or a folder that holds one. By default the shipped model is used. `preset` is "realtime" or
    "paper", and follows the weights when left out. `modalities` names the cameras of an untrained
    start, if they are not "rgb" and "thermal". `calibration` and the `camera_options` are those of
    `manet_ros.config.CameraOptions`. One thread at a time may use a tracker.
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
        calibration: str | os.PathLike[str] | None = None,
        **camera_options: float,
    ) -> None:
        values = {"preset": preset, "device": str(device), "seed": seed, "ablation": ablation}
        paths = {"weights": os.fspath(weights or ""), "calibration": os.fspath(calibration or "")}
        self._options = build(TrackerOptions, values | paths | camera_options)
        self.device = choose_device(self._options.device)
        with self._own_torch_modes():
            cameras = None if modalities is None else tuple(modalities)
            network = load_network(preset, self._options.weights, cameras)
            self._encoder = Encoder(network, self.device, self._options.ablation)
        self.preset, self.dtype = network.preset, self._encoder.dtype
        self.modalities = network.modalities
        self.rig = Rig(self.modalities, self._options)
        self.ablations = network.ablations()
        self._track: Track | None = None

    @classmethod
    def from_options(cls, options: TrackerOptions) -> "Tracker":
        return cls(**{name: getattr(options, name) for name in describe(TrackerOptions)})

    def initialize(
        self,
        box: Iterable[float],
        rgb: Array | None = None,
        thermal: Array | None = None,
        **others: Array | None,
    ) -> Target:
        """Start following the box (x, y, width, height), in place of any earlier target."""
        return self.start(box, {"rgb": rgb, "thermal": thermal, **others})

    def start(
        self,
        box: Iterable[float],
        images: Mapping[str, Array | None],
        previous: Frame | None = None,
    ) -> Target:
        """As `initialize`; boxes stay in the pixels of a `previous` frame whose camera is out."""
        frame = self.rig.frame(images, previous)
        first = boxes.first_box(box, frame.size)
        frame = self.rig.frame(images, replace(frame, levels={}), first)
        seed, ablation = self._options.seed, self._options.ablation
        with self._own_torch_modes(), self._encoder.threads():
            self._track = Track(self._encoder, frame, first, seed, ablation)
        return self._track.target

    def update(
        self, rgb: Array | None = None, thermal: Array | None = None, **others: Array | None
    ) -> Target:
        """Find the target in the next frame."""
        with self.updating({"rgb": rgb, "thermal": thermal, **others}) as target:
            return target

    @contextmanager
    def updating(self, images: Mapping[str, Array | None]) -> Iterator[Target]:
        """As `update`, but learning waits for the block, so the target can be sent on first."""
        track = self._current_track()
        frame = self.rig.frame(images, track.frame, np.array(track.target.box))
        with self._own_torch_modes(), self._encoder.threads(), track.follow(frame) as target:
            yield target

    @property
    def frame(self) -> Frame:
        """The last frame, as the tracker saw it."""
        return self._current_track().frame

    def warm_up(self) -> None:
        """Pay torch's first-call costs now, so that the first target starts at once."""
        if self.preset == "realtime":  # the paper preset would take as long again
            noise = np.random.default_rng(0).integers(0, 256, (64, 64, 3), dtype=np.uint8)
            images = dict.fromkeys(self.modalities, noise)
            self.initialize((24, 24, 16, 16), **images)
            for cameras in (images, *({name: noise} for name in images)):
                self.update(**cameras)
        self._track = None

    def fingerprint(self) -> str:
        """All that decides the boxes: the release, the weights, their settings and the options."""
        options = replace(self._options, preset="auto", weights="", device="auto")
        network = self._encoder.network.fingerprint()
        return f"{__version__} {network} {options} {self.rig.calibration}"

    def _current_track(self) -> Track:
        if self._track is None:
            raise ValueError("there is no target yet: call initialize before update")
        return self._track

    @contextmanager
    def _own_torch_modes(self) -> Iterator[None]:
        """The tracker learns as it goes, even inside a caller's inference mode or autocast."""
        with torch.inference_mode(False), torch.no_grad(), ExitStack() as casts:
            # Beside a GPU too, the IA may run on the CPU.
            for kind in filter(torch.is_autocast_enabled, {"cpu", self.device.type}):
                casts.enter_context(torch.autocast(kind, enabled=False))
            yield
