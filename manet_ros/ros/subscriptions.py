"""Subscriptions that follow their publishers: in QoS, and between raw and compressed images."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CameraInfo, CompressedImage, Image

DEPTH = 5
COMPRESSED = "/compressed"


class Follower:
    def __init__(
        self, node: Node, topic: str, kind: Any, callback: Callable[[Any], None], reliability: str
    ) -> None:
        self._node, self._kind, self._callback = node, kind, callback
        self.topic, self._reliability = topic, reliability
        self._subscription: Any = None
        self._current: object = None
        self.obstacle = ""
        """Why no message can arrive, as far as the graph tells."""
        self.check()

    def check(self) -> None:
        topic, kind = self.topic, self._kind
        publishers = self._node.get_publishers_info_by_topic(topic)
        if kind is Image and not publishers:
            publishers = self._node.get_publishers_info_by_topic(topic + COMPRESSED)
            topic += COMPRESSED * bool(publishers)
        types = {publisher.topic_type.rpartition("/")[2] for publisher in publishers}
        if kind is Image and ("CompressedImage" in types or topic.endswith(COMPRESSED)):
            kind = CompressedImage
        offers = [publisher.qos_profile for publisher in publishers]
        # Reliable where offered, since best effort loses most large images.
        offered = all(offer.reliability != ReliabilityPolicy.BEST_EFFORT for offer in offers)
        reliable = offered if self._reliability == "auto" else self._reliability == "reliable"
        # A calibration may be published just once.
        latched = kind is CameraInfo and {offer.durability for offer in offers} == {
            DurabilityPolicy.TRANSIENT_LOCAL
        }

        self.obstacle = ""
        if not publishers:
            self.obstacle = f"no publisher on {topic}"
        elif kind.__name__ not in types:
            self.obstacle = f"{topic} carries {types.pop()}, not {kind.__name__}"
        elif reliable and not offered:
            self.obstacle = f"QoS: {topic} is best effort, but reliability is set to reliable"

        wanted = (topic, kind, reliable, latched)
        if self._current is None or (publishers and wanted != self._current):
            if self._subscription:
                self._node.destroy_subscription(self._subscription)
            qos = QoSProfile(
                depth=DEPTH,
                reliability=ReliabilityPolicy.RELIABLE
                if reliable
                else ReliabilityPolicy.BEST_EFFORT,
                durability=DurabilityPolicy.TRANSIENT_LOCAL
                if latched
                else DurabilityPolicy.VOLATILE,
            )
            self._subscription = self._node.create_subscription(kind, topic, self._callback, qos)
            self._current = wanted
