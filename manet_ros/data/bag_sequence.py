"""A robot's own bag as a sequence, paired as the node would pair it."""

import logging
import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from manet_ros.boxes import Array
from manet_ros.config import TOPICS, StreamSettings, camera_topics
from manet_ros.data import bags
from manet_ros.data.cameras import Camera
from manet_ros.data.pairing import SECOND, Pair, Pairer, nanoseconds
from manet_ros.data.sequence import Sequence
from manet_ros.imaging.encodings import decode

THERMAL_HINTS = re.compile(
    r"therm|infrared|lwir|lepton|boson|optris|flir_?ax?\d|(\b|_)ir(\b|_)", re.IGNORECASE
)
DEPTH_HINTS = re.compile(r"\bdepth\b|aligned_depth|depth_image|disparity", re.IGNORECASE)


def find_topics(path: Path, settings: StreamSettings) -> dict[str, str]:
    """Each camera's topic; where a default one is not in the bag, the only one that could be it."""
    recorded = bags.image_topics(path).keys()
    offered = {topic for topic in recorded if "manet/overlay" not in topic}
    offered -= {f"{topic}/compressed" for topic in offered}
    found = {}
    for camera, topic in camera_topics(settings).items():
        name = bags.absolute(topic)
        named = recorded & {name} or recorded & {f"{name}/compressed"}
        likely = {t for t in offered if bool(THERMAL_HINTS.search(t)) == (camera == "thermal")}
        likely = {t for t in likely if not DEPTH_HINTS.search(t)}
        options = named or (likely if topic == TOPICS[camera] else set())
        if len(options) == 1:
            found[camera] = options.pop()
        elif options or topic != TOPICS[camera]:
            listed = ", ".join(sorted(offered)) or "none"
            raise ValueError(
                f"{path}: name its {camera}_topic, or none; its images are on: {listed}"
            )
    if len(set(found.values())) < max(len(found), 1):
        raise ValueError(f"{path} has no image topic for each camera: {', '.join(sorted(offered))}")
    unused = offered - {name for t in found.values() for name in (t, t.removesuffix("/compressed"))}
    if unused and (missing := camera_topics(settings).keys() - found.keys()):
        logging.getLogger(__name__).warning(
            "%s: no %s camera is used; if it is %s, name its topic", path, min(missing), min(unused)
        )
    return found


@dataclass(frozen=True)
class BagCamera:
    path: Path
    topic: str
    encoding: str
    rate: float
    numbers: list[int | None]
    """For each frame, which of the topic's messages it shows."""

    @property
    def files(self) -> list[Path]:
        return bags.files_of(self.path)

    def __len__(self) -> int:
        return len(self.numbers)

    def read(self, indices: Iterable[int]) -> Iterator[Array | None]:
        records = (
            r for r in bags.bag_records(self.path, {"": self.topic}) if r.stream != bags.TRUTH
        )
        reached, image = -1, None
        for number in (self.numbers[index] for index in indices):
            while number is not None and reached < number:
                record, reached = next(records), reached + 1
                image = decode(record.message(), self.encoding) if reached == number else None
            yield None if number is None else image


def open_bag(path: Path, settings: StreamSettings) -> Sequence:
    topics = find_topics(path, settings)
    encodings = {"rgb": settings.rgb_encoding, "thermal": settings.thermal_encoding}
    pairs: list[Pair] = []
    pairer = Pairer(topics, settings, pairs.append)
    counts, faults, truths = dict.fromkeys(topics, 0), {}, {}
    for record in bags.bag_records(path, topics):
        camera = record.stream
        if camera == bags.TRUTH:
            message = record.message()
            truths[nanoseconds(message.header.stamp)] = bags.truth_box(message)
            continue
        counts[camera] += 1
        try:  # now, since a damaged image must not be paired
            message = record.message()
            decode(message, encodings[camera], draft=True)
        except ValueError as error:
            faults[camera] = f"{path}, {topics[camera]}: {error}"
            continue
        stamp = nanoseconds(message.header.stamp)
        pairer.release(record.time / SECOND)
        pairer.add(camera, (counts[camera] - 1, stamp), stamp / SECOND, record.time / SECOND)
    pairer.release(math.inf)

    for camera, stream in pairer.streams.items():
        if not stream.arrivals:
            raise ValueError(faults.get(camera, f"{path} has no messages on {topics[camera]}"))
        if camera in faults:
            logging.getLogger(__name__).warning("%s; such frames are skipped", faults[camera])
    lead = next(iter(topics))
    # A box is in the first camera's pixels, so the sequence begins with its first image.
    pairs = pairs[next(index for index, pair in enumerate(pairs) if lead in pair.messages) :]
    rate = 1 / pairer.streams[lead].period
    cameras: dict[str, Camera] = {}
    for camera, topic in topics.items():
        numbers = [pair.messages.get(camera, (None,))[0] for pair in pairs]
        cameras[camera] = BagCamera(path, topic, encodings[camera], rate, numbers)
    stamps = (next(iter(pair.messages.values()))[1] for pair in pairs)
    truth = np.array([truths.get(stamp, [np.nan] * 4) for stamp in stamps])
    return Sequence(path, cameras, {path: truth} if truths else {})
