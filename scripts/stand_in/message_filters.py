"""A STAND-IN for ROS 2's message_filters, for machines without a ROS installation.

It has only what manet_ros uses. scripts/environment.sh puts it on the path only where the real
package is absent, and it is never installed.
"""

import itertools
from collections.abc import Callable
from typing import Any


class SimpleFilter:
    def __init__(self) -> None:
        self._callbacks: list[tuple[Callable[..., None], tuple[Any, ...]]] = []

    def registerCallback(self, callback: Callable[..., None], *extra: Any) -> None:  # noqa: N802
        self._callbacks.append((callback, extra))

    def signalMessage(self, *messages: Any) -> None:  # noqa: N802
        for callback, extra in self._callbacks:
            callback(*messages, *extra)


class ApproximateTimeSynchronizer(SimpleFilter):
    """Matches each arrival with the nearest waiting message of every other input."""

    def __init__(self, inputs: list[SimpleFilter], queue_size: int, slop: float) -> None:
        super().__init__()
        self._waiting: list[dict[int, Any]] = [{} for _ in inputs]
        self._queue_size, self._slop = queue_size, slop * 1e9
        for waiting, source in zip(self._waiting, inputs, strict=True):
            source.registerCallback(self._arrive, waiting)

    def _arrive(self, message: Any, own: dict[int, Any]) -> None:
        now = message.header.stamp.sec * 10**9 + message.header.stamp.nanosec
        own[now] = message
        if len(own) > self._queue_size:
            own.pop(min(own))
        if now not in own:
            return
        options = [
            [now] if waiting is own else sorted(waiting, key=lambda stamp: abs(stamp - now))
            for waiting in self._waiting
        ]
        for stamps in itertools.product(*options):
            if max(stamps) - min(stamps) < self._slop:
                self.signalMessage(*map(dict.pop, self._waiting, stamps))
                return
