"""vision_msgs, as of Humble: a detection starts a track, and targets go out as detections."""

from collections.abc import Callable

from builtin_interfaces.msg import Time
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

from manet_ros.msg import Target
from manet_ros.target import Box


class Detections:
    def __init__(self, node: Node, choose: Callable[[Box, Time], None]) -> None:
        self._choose = choose
        self._publisher = node.create_publisher(Detection2DArray, "~/detections", 10)
        node.create_subscription(Detection2D, "~/choose", self._on_choice, qos_profile_sensor_data)

    def _on_choice(self, detection: Detection2D) -> None:
        centre, width, height = (
            detection.bbox.center.position,
            detection.bbox.size_x,
            detection.bbox.size_y,
        )
        box = (centre.x - width / 2, centre.y - height / 2, width, height)
        self._choose(box, detection.header.stamp)

    def publish(self, target: Target) -> None:
        """One detection while TRACKING; otherwise none."""
        if not self._publisher.get_subscription_count():
            return
        found = Detection2DArray(header=target.header)
        if target.state == Target.TRACKING:
            result = ObjectHypothesisWithPose()
            result.hypothesis.class_id, result.hypothesis.score = "target", target.confidence
            detection = Detection2D(header=target.header, id=str(target.track_id), results=[result])
            detection.bbox.center.position.x = target.x + target.width / 2
            detection.bbox.center.position.y = target.y + target.height / 2
            detection.bbox.size_x, detection.bbox.size_y = target.width, target.height
            found.detections = [detection]
        self._publisher.publish(found)
