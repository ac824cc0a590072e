"""Sequences as rosbag2 bags, written and read without ROS."""

import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from itertools import groupby
from pathlib import Path
from typing import Any, Final

import cv2
import numpy as np
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Writer
from rosbags.typesys import Stores, get_typestore
from rosbags.typesys.store import Typestore

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.data.pairing import SECOND
from manet_ros.data.sequence import Sequence
from manet_ros.files import replacing
from manet_ros.imaging.encodings import encoding_of

IMAGE = "sensor_msgs/msg/Image"
COMPRESSED = "sensor_msgs/msg/CompressedImage"
POLYGON = "geometry_msgs/msg/PolygonStamped"
TRUTH = "truth"
"""The topic of the labelled boxes, as polygons of four corners."""
BAG_VERSION: Final = 8  # the newest that Humble reads
METADATA = "metadata.yaml"
STORAGE = re.compile(r"\.(mcap|db3(-wal|-shm)?)$", re.IGNORECASE)
FIRST_STAMP = 1000 * SECOND  # zero would mean "not stamped"


@dataclass(frozen=True)
class Record:
    """A serialised message."""

    stream: str
    """A modality, or TRUTH."""
    time: int
    kind: str
    data: bytes

    def message(self) -> Any:
        try:
            return _types().deserialize_cdr(self.data, self.kind)
        except Exception as error:  # rosbags has no one error for this
            raise ValueError(f"a {self.kind} message is damaged") from error


@cache
def _types() -> Typestore:
    return get_typestore(Stores.ROS2_JAZZY)


def _message(kind: str, *fields: Any) -> Any:
    return _types().types[kind](*fields)


def _record(stream: str, time: int, kind: str, *fields: Any) -> Record:
    stamp = _message("builtin_interfaces/msg/Time", *divmod(time, SECOND))
    message = _message(kind, _message("std_msgs/msg/Header", stamp, "camera"), *fields)
    return Record(stream, time, kind, bytes(_types().serialize_cdr(message, kind)))


def image_record(modality: str, time: int, image: Array) -> Record:
    if modality != "rgb" and image.ndim == 3:
        red, green, blue = cv2.split(image)
        if np.array_equal(red, green) and np.array_equal(red, blue):  # a third of the size
            image = red
    data = np.ascontiguousarray(image).reshape(-1).view(np.uint8)
    height, width = image.shape[:2]
    fields = (height, width, encoding_of(image), 0, data.size // height, data)
    return _record(modality, time, IMAGE, *fields)


def sequence_records(sequence: Sequence, rate: float) -> Iterator[Record]:
    truth = sequence.opening_truth()
    for index, images in enumerate(sequence.frames()):
        time = FIRST_STAMP + round(index * SECOND / rate)
        if index < len(truth) and boxes.has_area(truth[index]):
            corners = boxes.to_corners(truth[index]).reshape(4, 2)
            points = [_message("geometry_msgs/msg/Point32", x, y, 0.0) for x, y in corners]
            yield _record(TRUTH, time, POLYGON, _message("geometry_msgs/msg/Polygon", points))
        yield from (image_record(modality, time, image) for modality, image in images.items())


def truth_box(message: Any) -> Array:
    return boxes.from_corners(np.array([(p.x, p.y) for p in message.polygon.points]).ravel())


def absolute(topic: str) -> str:
    return "/" + topic.lstrip("/")


def write_bag(path: Path, records: Iterable[Record], topics: dict[str, str]) -> None:
    if path.exists():
        raise ValueError(f"{path} exists already; name a new folder for the bag")
    names = {TRUTH: TRUTH, **topics}
    connections = {}
    try:
        with replacing(path) as scratch, Writer(scratch, version=BAG_VERSION) as writer:
            for record in records:
                if record.stream not in connections:
                    topic = absolute(names[record.stream])
                    connections[record.stream] = writer.add_connection(
                        topic, record.kind, typestore=_types()
                    )
                writer.write(connections[record.stream], record.time, record.data)
    except sqlite3.Error as error:
        raise OSError(f"{path} cannot be written: {error}") from error


def is_bag(path: Path) -> bool:
    """A bag's folder, with its metadata or still without, or one of its files."""
    parts = [STORAGE.search(file.name) for file in files_of(path)]
    return (path / METADATA).is_file() or (any(parts) and all(parts))


@contextmanager
def _open(path: Path) -> Iterator[AnyReader]:
    if path.is_dir() and not (path / METADATA).is_file():
        raise ValueError(f"the recording {path} was cut off; mend it with ros2 bag reindex")
    try:
        with AnyReader([path], default_typestore=_types()) as reader:
            yield reader
    except Exception as error:  # rosbags lets its storages' own errors through
        raise ValueError(f"{path} cannot be read as a bag: {error}") from error


def files_of(path: Path) -> list[Path]:
    return list(path.iterdir()) if path.is_dir() else [path]


def image_topics(path: Path) -> dict[str, str]:
    """The type of each that has any messages."""
    with _open(path) as reader:
        used = (c for c in reader.connections if c.msgcount)
        return {c.topic: c.msgtype for c in used if c.msgtype in (IMAGE, COMPRESSED)}


def bag_records(path: Path, topics: dict[str, str]) -> Iterator[Record]:
    streams = {(topic, kind): m for m, topic in topics.items() for kind in (IMAGE, COMPRESSED)}
    streams[absolute(TRUTH), POLYGON] = TRUTH
    with _open(path) as reader:
        wanted = [c for c in reader.connections if (c.topic, c.msgtype) in streams]
        # Storage gives no order to messages of one time, and a frame's truth must come first.
        for time, messages in groupby(reader.messages(wanted), key=lambda message: message[1]):
            records = [
                Record(streams[c.topic, c.msgtype], time, c.msgtype, bytes(d))
                for c, _, d in messages
            ]
            yield from sorted(records, key=lambda record: record.stream != TRUTH)
