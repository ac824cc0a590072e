"""Choosing a target by two clicks on opposite corners, in rqt_image_view or Foxglove."""

import time
from collections.abc import Callable, Iterable

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point, PointStamped
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data

from manet_ros import boxes
from manet_ros.boxes import Array, Size
from manet_ros.target import Box

EXPIRY = 5.0
"""Seconds that a first click waits for its second."""
FOXGLOVE_TOPIC = "/foxglove/cursor/click"


class Clicks:
    def __init__(
        self,
        node: Node,
        image_topics: Iterable[str],
        image_size: Callable[[], Size | None],
        choose: Callable[[Box, Time], None],
    ) -> None:
        self._image_size, self._choose = image_size, choose
        self._first: tuple[float, Array] | None = None
        qos = qos_profile_sensor_data
        for topic in image_topics:
            node.create_subscription(Point, f"{topic}_mouse_left", self._on_click, qos)
        node.create_subscription(
            PointStamped, FOXGLOVE_TOPIC, lambda m: self._on_click(m.point), qos
        )

    def _on_click(self, click: Point) -> None:
        point, size, now = np.array([click.x, click.y]), self._image_size(), time.monotonic()
        if size is None or not np.isfinite(point).all():
            return
        if self._first is None or now - self._first[0] > EXPIRY:
            self._first = (now, point)
            return
        corners, self._first = np.stack([self._first[1], point]), None
        if corners[:, 0].mean() > size[0]:  # on the overlay's second picture
            corners[:, 0] -= size[0]
        self._choose(boxes.as_box(boxes.from_corners(corners.clip(0, size).ravel())), Time())
