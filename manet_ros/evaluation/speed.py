"""Timing trackers on the same frames, without the decoding."""

import time
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

import manet_ros
from manet_ros.boxes import Array
from manet_ros.data.sequence import Sequence
from manet_ros.imaging.frame import Images
from manet_ros.imaging.rig import plain_frame

CHUNK_BYTES = 256 * 2**20


@dataclass(frozen=True)
class Contender:
    start: Callable[[Array, Images], object]
    step: Callable[[Images], object]
    prepare: Callable[[Images], Images] = dict
    """Work that is not timed."""


def manet(tracker: "manet_ros.Tracker") -> Contender:
    tracker.warm_up()
    return Contender(
        lambda box, images: tracker.initialize(box, **images),
        lambda images: tracker.update(**images),
    )


def csrt() -> Contender | None:
    """OpenCV's CSRT on the first camera; None without opencv-contrib."""
    if not (create := getattr(cv2, "TrackerCSRT_create", None)):
        return None
    tracker = create()

    def prepare(images: Images) -> Images:
        frame = plain_frame(images)
        return {"bgr": cv2.cvtColor(frame.picture(frame.reference), cv2.COLOR_RGB2BGR)}

    return Contender(
        lambda box, images: tracker.init(images["bgr"], box.round().astype(int).tolist()),
        lambda images: tracker.update(images["bgr"]),
        prepare,
    )


def frame_times(contender: Contender, sequence: Sequence, limit: int | None) -> list[float]:
    """Seconds for each frame; the first is the initialisation."""
    times: list[float] = []
    count = min(len(sequence), limit or len(sequence))
    chunk: list[Images] = []
    # Frames are decoded a chunk at a time, so that the decoder's threads rest during the timing.
    for index, images in enumerate(sequence.frames(range(count)), start=1):
        chunk.append(contender.prepare(images))
        if index == count or len(chunk) * sum(i.nbytes for i in images.values()) > CHUNK_BYTES:
            for frame in chunk:
                began = time.perf_counter()
                contender.step(frame) if times else contender.start(sequence.first_box, frame)
                times.append(time.perf_counter() - began)
            chunk = []
    return times


def summarise(runs: list[list[float]]) -> dict[str, float]:
    updates = np.concatenate([times[1:] for times in runs])
    if not updates.size:
        raise ValueError("timing needs a sequence of at least two frames")
    return {
        "fps": float(1 / updates.mean()),
        "median_ms": float(1000 * np.median(updates)),
        "p99_ms": float(1000 * np.percentile(updates, 99)),
        "init_s": max(times[0] for times in runs),
    }
