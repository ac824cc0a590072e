"""The tracker node."""

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction
from launch_ros.actions import Node

from manet_ros.config import NodeSettings
from manet_ros.ros import launching


def nodes(context: LaunchContext) -> list[Node]:
    return [launching.tracker_node(context, launching.given(context, NodeSettings))]


def generate_launch_description() -> LaunchDescription:
    return LaunchDescription([*launching.tracker_arguments(), OpaqueFunction(function=nodes)])
