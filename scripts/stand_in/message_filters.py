"""A STAND-IN for ROS 2's message_filters, for machines without a ROS installation.

It has only what manet_ros uses. scripts/environment.sh puts it on the path only where the real
package is absent, and it is never installed.
"""

from collections import deque
from typing import Any

from rclpy.time import Time


class SimpleFilter:
    """An input that manet_ros leaves unconnected, as it fills the cache itself."""


class Cache:
    def __init__(self, source: SimpleFilter, cache_size: int) -> None:
        self._entries: deque[tuple[Time, Any]] = deque(maxlen=cache_size)

    def add(self, message: Any) -> None:
        self._entries.append((Time.from_msg(message.header.stamp), message))

    def getElemBeforeTime(self, stamp: Time) -> Any:  # noqa: N802
        return next((message for time, message in reversed(self._entries) if time <= stamp), None)

    def getElemAfterTime(self, stamp: Time) -> Any:  # noqa: N802
        return next((message for time, message in self._entries if time >= stamp), None)
