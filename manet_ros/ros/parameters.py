"""ROS parameters made from the settings' own declarations, and the life of a node's process."""

import contextlib
import signal
import sys
from collections.abc import Callable
from difflib import get_close_matches
from typing import Any, TypeVar

import rclpy
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor
from rclpy.clock import Clock, ClockType
from rclpy.exceptions import NameValidationException, ParameterException
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from manet_ros.config import NodeSettings, ReplaySettings, build, describe

try:
    from rclpy.event_handler import PublisherEventCallbacks, SubscriptionEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks, SubscriptionEventCallbacks

T = TypeVar("T")
NEAR_MISS = 0.8


class LeanNode(Node):
    """Without rclpy's own warnings about unfit peers, which /diagnostics gives for the cameras.

    The executor goes through their handlers after every message, holding up the tracker's thread.
    """

    def create_publisher(self, *arguments: Any, **options: Any) -> Any:
        options.setdefault("event_callbacks", PublisherEventCallbacks(use_default_callbacks=False))
        return super().create_publisher(*arguments, **options)

    def create_subscription(self, *arguments: Any, **options: Any) -> Any:
        silent = SubscriptionEventCallbacks(use_default_callbacks=False)
        options.setdefault("event_callbacks", silent)
        return super().create_subscription(*arguments, **options)


def _descriptor(schema: dict[str, Any]) -> ParameterDescriptor:
    # Dynamic typing lets `stale_after:=1` through; `build` checks the type.
    descriptor = ParameterDescriptor(
        description=schema["description"],
        additional_constraints=" | ".join(schema.get("enum", [])),
        read_only=True,
        dynamic_typing=True,
    )
    low, high = schema.get("minimum", 0), schema.get("maximum", 0)
    if schema["type"] == "integer":
        descriptor.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
    elif schema["type"] == "number":
        bounds = FloatingPointRange(from_value=float(low), to_value=float(high))
        descriptor.floating_point_range = [bounds]
    return descriptor


def declare(node: Node, kind: type[T]) -> T:
    values = {
        name: node.declare_parameter(name, schema["default"], _descriptor(schema)).value
        for name, schema in describe(kind).items()
    }
    # A file may hold parameters for every node, so only a near miss is worth a word.
    ours = describe(NodeSettings).keys() | describe(ReplaySettings).keys()
    for name in node._parameter_overrides.keys() - ours:
        for meant in get_close_matches(name, values, 1, NEAR_MISS):
            node.get_logger().warning(f"there is no parameter {name}; is it {meant}?")
    return build(kind, values)


def every(node: Node, seconds: float, action: Callable[[], None]) -> None:
    """A timer on the steady clock, which runs whatever simulated time does."""
    node.create_timer(seconds, action, clock=Clock(clock_type=ClockType.STEADY_TIME))


def run_node(name: str, work: Callable[[Node], None]) -> int:
    """Run `work` on a new node until it ends or is interrupted; bad input is one logged line."""
    # rclpy's own handlers would close the context under a thread that is still publishing.
    rclpy.init(args=sys.argv, signal_handler_options=SignalHandlerOptions.NO)

    def interrupt(*_: object) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):  # a terminal and launch both send one
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    node = LeanNode(name)
    try:
        with contextlib.suppress(KeyboardInterrupt):
            work(node)
    except (ValueError, OSError, NameValidationException, ParameterException) as error:
        node.get_logger().fatal(str(error))
        return 1
    finally:
        node.destroy_node()
        rclpy.shutdown()
    return 0
