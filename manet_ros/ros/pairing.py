"""Subscribing to the cameras as they publish, and pairing their images."""

from collections.abc import Callable
from functools import partial

from message_filters import ApproximateTimeSynchronizer, SimpleFilter
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import Subscription
from sensor_msgs.msg import Image

from manet_ros.config import NodeSettings, camera_topics
from manet_ros.ros.messages import Pair, nanoseconds

DEPTH = 5
CHECK_PERIOD = 0.25
SILENT_CHECKS = 20
JUMP = 5 * 10**8
"""Nanoseconds. A stamp further back than this begins a new timeline, as when a bag loops."""


class Pairing:
    def __init__(self, node: Node, settings: NodeSettings, deliver: Callable[[Pair], None]) -> None:
        self._node, self._settings, self._deliver = node, settings, deliver
        self._topics = {m: node.resolve_topic_name(t) for m, t in camera_topics(settings).items()}
        self._subscriptions: dict[str, Subscription] = {}
        self._heard: set[str] = set()
        self._checks_without_pair = 0
        self._restart()
        self._check()
        node.create_timer(CHECK_PERIOD, self._check)

    def _restart(self) -> None:
        self._newest = dict.fromkeys(self._topics, 0)
        self._inputs = {modality: SimpleFilter() for modality in self._topics}
        ApproximateTimeSynchronizer(
            list(self._inputs.values()), self._settings.queue_size, self._settings.slop
        ).registerCallback(self._on_pair)

    def _on_image(self, modality: str, message: Image) -> None:
        self._heard.add(modality)
        stamp = nanoseconds(message.header.stamp)
        if stamp < self._newest[modality] - JUMP:
            self._node.get_logger().warning("stamps jumped back; pairing starts afresh")
            self._restart()
        self._newest[modality] = max(self._newest[modality], stamp)
        self._inputs[modality].signalMessage(message)

    def _on_pair(self, *messages: Image) -> None:
        self._checks_without_pair = 0
        self._heard.clear()
        self._deliver(Pair(dict(zip(self._topics, messages, strict=True))))

    def _check(self) -> None:
        for modality, topic in self._topics.items():
            self._subscribe(modality, topic)
        self._checks_without_pair += 1
        if self._checks_without_pair % SILENT_CHECKS == 0:
            self._node.get_logger().warning(self._why_no_pairs())
            self._heard.clear()

    def _why_no_pairs(self) -> str:
        if silent := [topic for m, topic in self._topics.items() if m not in self._heard]:
            return f"no images on {' or '.join(silent)}"
        gap = (max(self._newest.values()) - min(self._newest.values())) / 1e9
        return f"no pairs: the newest stamps are {gap:.3f} s apart; slop is {self._settings.slop} s"

    def _subscribe(self, modality: str, topic: str) -> None:
        """Reliable where offered, since best effort loses most large images."""
        current = self._subscriptions.get(modality)
        if self._settings.reliability == "auto":
            publishers = self._node.get_publishers_info_by_topic(topic)
            if current and not publishers:
                return
            offers = [publisher.qos_profile.reliability for publisher in publishers]
            reliable = ReliabilityPolicy.BEST_EFFORT not in offers
        else:
            reliable = self._settings.reliability == "reliable"
        wanted = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        if current and current.qos_profile.reliability == wanted:
            return
        if current:
            self._node.destroy_subscription(current)
        qos = QoSProfile(depth=DEPTH, reliability=wanted)
        self._subscriptions[modality] = self._node.create_subscription(
            Image, topic, partial(self._on_image, modality), qos
        )
