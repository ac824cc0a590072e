"""The tracker node, fed by a sequence or a bag and started on its first box."""

from launch import LaunchContext, LaunchDescription
from launch.actions import OpaqueFunction, Shutdown
from launch_ros.actions import Node

from manet_ros.config import MODALITIES, NodeSettings, ReplaySettings, build, camera_topics
from manet_ros.data.recordings import open_recording
from manet_ros.ros import launching


def nodes(context: LaunchContext) -> list[Node]:
    replay = launching.given(context, ReplaySettings)
    settings = build(ReplaySettings, replay)
    topics = camera_topics(settings)
    cameras = open_recording(settings).cameras
    # The tracker must not wait for a camera that the recording lacks.
    tracker = launching.given(context, NodeSettings) | {
        f"{name}_topic": topics[name] if name in cameras else "none" for name in MODALITIES
    }
    return [
        launching.tracker_node(context, tracker, on_exit=Shutdown()),
        launching.node(context, "replay", ReplaySettings, replay, on_exit=Shutdown()),
    ]


def generate_launch_description() -> LaunchDescription:
    arguments = launching.tracker_arguments(ReplaySettings)
    return LaunchDescription([*arguments, OpaqueFunction(function=nodes)])
