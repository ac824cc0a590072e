"""The cameras' topics: their images go in pairs to the tracker, and their lenses are kept."""

import time
from collections.abc import Callable, Iterable
from functools import partial
from types import SimpleNamespace
from typing import Any

from message_filters import Cache, SimpleFilter
from rclpy.node import Node
from rclpy.time import Time
from rclpy.validate_topic_name import validate_topic_name
from sensor_msgs.msg import CameraInfo, Image
from std_msgs.msg import Header

from manet_ros.config import NodeSettings, camera_topics
from manet_ros.data.pairing import KEPT, SECOND, Pair, Pairer, Shot, nanoseconds
from manet_ros.imaging.encodings import decode
from manet_ros.imaging.frame import Images, check_size, checked_image
from manet_ros.imaging.lens import Lens
from manet_ros.ros.messages import bridge_view, to_stamp
from manet_ros.ros.parameters import every
from manet_ros.ros.subscriptions import COMPRESSED, Follower

CHECK_PERIOD = 0.25
RELEASE_PERIOD = 0.1
"""Each image releases those before it; waking the executor more often slows the tracker."""


class CachedHistory:
    """Shots in a message_filters cache, under their time, as a message's own stamp may be zero."""

    def __init__(self) -> None:
        self._cache = Cache(SimpleFilter(), KEPT)

    def add(self, shot: Shot) -> None:
        self._cache.add(SimpleNamespace(header=Header(stamp=to_stamp(shot.time)), shot=shot))

    def around(self, time: float) -> Iterable[Shot]:
        stamp = Time.from_msg(to_stamp(time))
        found = self._cache.getElemBeforeTime(stamp), self._cache.getElemAfterTime(stamp)
        return [entry.shot for entry in found if entry]


class Cameras:
    def __init__(self, node: Node, settings: NodeSettings, deliver: Callable[[Pair], None]) -> None:
        topics = camera_topics(settings)
        for name, topic in topics.items():
            validate_topic_name(topic)  # resolving a bad name fails without naming it
            topics[name] = node.resolve_topic_name(topic)
        self._encodings = {"rgb": settings.rgb_encoding, "thermal": settings.thermal_encoding}
        self.pairer = Pairer(topics, settings, deliver, CachedHistory)
        self.faults: dict[str, str] = {}
        """Why each camera's last image could not be used."""
        self.frame_ids: dict[str, str] = {}
        self.lenses: dict[str, Lens | None] = {}
        self.followers, others = {}, []
        for name, topic in topics.items():
            on_image = partial(self._on_image, name)
            self.followers[name] = Follower(node, topic, Image, on_image, settings.reliability)
            folder, _, leaf = topic.removesuffix(COMPRESSED).rpartition("/")
            on_info = partial(self._on_info, name, "rect" in leaf)
            others.append(Follower(node, f"{folder}/camera_info", CameraInfo, on_info, "auto"))
        self._infos_shared = len({follower.topic for follower in others}) < len(others)
        self._all = [*self.followers.values(), *others]
        every(node, CHECK_PERIOD, self._check)
        every(node, RELEASE_PERIOD, lambda: self.pairer.release(time.monotonic()))

    def images(self, pair: Pair) -> Images:
        """Those that can be decoded, or a ValueError if none can."""
        images, fault = {}, ""
        for name, message in pair.messages.items():
            try:
                images[name] = checked_image(
                    name, decode(message, self._encodings[name], bridge_view)
                )
                self.faults.pop(name, None)
            except ValueError as error:
                self.faults[name] = fault = f"{self.followers[name].topic}: {error}"
        if not images:
            raise ValueError(fault)
        return images

    def _check(self) -> None:
        for follower in self._all:
            follower.check()

    def _on_image(self, name: str, message: Any) -> None:
        if isinstance(message, Image) and message.width and message.height:
            try:  # now, so that the history never holds a huge one
                check_size("the image", (message.width, message.height))
            except ValueError as error:
                self.faults[name] = f"{self.followers[name].topic}: {error}"
                return
        self.frame_ids[name] = message.header.frame_id
        self.pairer.add(name, message, nanoseconds(message.header.stamp) / SECOND, time.monotonic())

    def _on_info(self, name: str, rectified: bool, info: CameraInfo) -> None:
        owner = info.header.frame_id
        another = owner != self.frame_ids.get(name) and owner in self.frame_ids.values()
        if not (another and self._infos_shared):
            self.lenses[name] = Lens.of(info, rectified)
