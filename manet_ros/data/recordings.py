"""Anything that can be replayed, as one stream of messages: a bag, a sequence or the scene."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from manet_ros.config import ReplaySettings, StreamSettings, camera_topics
from manet_ros.data import bags
from manet_ros.data.bag_sequence import find_topics
from manet_ros.data.cameras import DEFAULT_RATE
from manet_ros.data.layouts import open_sequence
from manet_ros.data.pairing import SECOND
from manet_ros.data.scene import generate_scene


@dataclass(frozen=True)
class Recording:
    cameras: dict[str, str]
    """The type of each one's messages."""
    records: Iterator[bags.Record]
    """Not read until it is iterated."""
    rate: float
    files: list[Path]


def _rate(path: Path, topic: str) -> float:
    """Of its first images."""
    records = islice(bags.bag_records(path, {"": topic}), 20)
    intervals = np.diff(sorted({record.time for record in records if record.stream != bags.TRUTH}))
    return SECOND / float(np.median(intervals)) if len(intervals) else DEFAULT_RATE


def open_recording(settings: ReplaySettings) -> Recording:
    """Only the cameras that have a topic are played. An empty source is the generated scene."""
    source, path = settings.source, Path(settings.source).expanduser()
    if source and bags.is_bag(path):
        topics = find_topics(path, StreamSettings(settings.rgb_topic, settings.thermal_topic))
        offered = bags.image_topics(path)
        kinds = {camera: offered[topic] for camera, topic in topics.items()}
        rate = _rate(path, next(iter(topics.values())))
        return Recording(kinds, bags.bag_records(path, topics), rate, bags.files_of(path))
    topics = camera_topics(settings)
    sequence = open_sequence(path, topics) if source else generate_scene(modalities=topics)
    if not sequence.cameras or sequence.cameras.keys() - topics.keys():
        raise ValueError(f"{path} has no {' or '.join(topics)} camera")
    records = bags.sequence_records(sequence, sequence.rate)
    kinds = dict.fromkeys(sequence.cameras, bags.IMAGE)
    return Recording(kinds, records, sequence.rate, sequence.files)
