"""Our presets and OpenCV's trackers behind one interface."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2

import manet_ros
from manet_ros.boxes import Array
from manet_ros.config import TrackerOptions
from manet_ros.imaging.frame import Images
from manet_ros.imaging.rig import plain_frame
from manet_ros.startup import import_torch, new_tracker

HAS_CSRT = hasattr(cv2, "TrackerCSRT_create")


@dataclass(frozen=True)
class Contender:
    name: str
    threads: int
    precision: str
    start: Callable[[Array, Images], object]
    step: Callable[[Images], object]
    prepare: Callable[[Images], Images] = dict
    """Work that is not timed."""
    tracker: "manet_ros.Tracker | None" = None
    """None for a baseline."""


def manet(options: TrackerOptions, threads: int | None = None) -> Contender:
    if threads:
        cv2.setNumThreads(threads)
    tracker = new_tracker(options, threads)  # loads torch, which a baseline's memory must lack
    tracker.warm_up()
    return Contender(
        f"{tracker.preset} ({tracker.device})",
        import_torch().get_num_threads(),
        str(tracker.dtype).removeprefix("torch."),
        lambda box, images: tracker.initialize(box, **images),
        lambda images: tracker.update(**images),
        tracker=tracker,
    )


def write_random_paper_weights(path: Path, modalities: tuple[str, ...]) -> None:
    import torch

    from manet_ros.model.checkpoint import new_network, save_network

    network = new_network("vgg-m", modalities)
    network.randomise(torch.Generator().manual_seed(0))
    save_network(path, network, {})


def csrt(threads: int | None = None) -> Contender:
    return _opencv("CSRT", cv2.TrackerCSRT_create(), threads)  # type: ignore[attr-defined]


def nanotrack(backbone: Path, head: Path, threads: int | None = None) -> Contender:
    if not hasattr(cv2, "TrackerNano"):
        raise ValueError(f"NanoTrack needs OpenCV 4.7 or newer, not {cv2.__version__}")
    files = cv2.TrackerNano.Params()
    files.backbone, files.neckhead = str(backbone), str(head)
    try:
        return _opencv("NanoTrack", cv2.TrackerNano.create(files), threads)
    except cv2.error:
        raise ValueError(f"{backbone} and {head} are not both readable ONNX files") from None


def _opencv(name: str, tracker: Any, threads: int | None) -> Contender:
    """It sees the first camera only."""
    if threads:
        cv2.setNumThreads(threads)

    def prepare(images: Images) -> Images:
        frame = plain_frame(images)
        return {"bgr": cv2.cvtColor(frame.picture(frame.reference), cv2.COLOR_RGB2BGR)}

    def call(method: Callable[..., object], *arguments: object) -> object:
        try:
            return method(*arguments)
        except cv2.error as error:
            raise ValueError(f"{name} failed in OpenCV: {' '.join(str(error).split())}") from None

    return Contender(
        name,
        cv2.getNumThreads(),
        "float32",
        lambda box, images: call(tracker.init, images["bgr"], box.round().astype(int).tolist()),
        lambda images: call(tracker.update, images["bgr"]),
        prepare,
    )
