"""The tracker node: it connects the cameras, the ways to choose a target, and the worker."""

import sys
import threading
from dataclasses import replace
from importlib.util import find_spec

import cv2
from builtin_interfaces.msg import Time
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from std_srvs.srv import Trigger

import manet_ros
from manet_ros import boxes
from manet_ros.config import NodeSettings, camera_topics
from manet_ros.data.pairing import SECOND, Pair, nanoseconds
from manet_ros.ros.cameras import Cameras
from manet_ros.ros.clicks import Clicks
from manet_ros.ros.health import Health
from manet_ros.ros.mailbox import Mailbox
from manet_ros.ros.messages import bridge, stamp_of
from manet_ros.ros.parameters import declare, every, run_node
from manet_ros.ros.subscriptions import COMPRESSED
from manet_ros.ros.worker import Worker
from manet_ros.srv import InitTarget
from manet_ros.startup import new_tracker
from manet_ros.target import Box

STALE_PERIOD = 0.1


def _ready_tracker(settings: NodeSettings) -> "manet_ros.Tracker":
    cameras = camera_topics(settings)
    cv2.setNumThreads(1)  # its work here is too small to share out
    # With one camera, boxes are in its own pixels.
    calibration = settings.calibration if len(cameras) > 1 else ""
    tracker = new_tracker(replace(settings, calibration=calibration), settings.threads)
    for name in cameras.keys() - set(tracker.modalities):
        raise ValueError(f"the weights know no {name} camera; set {name}_topic to none")
    tracker.warm_up()
    return tracker


class TrackerNode:
    def __init__(self, node: Node) -> None:
        self._log = node.get_logger()
        self._settings = settings = declare(node, NodeSettings)
        bridge()
        self._tracker = tracker = _ready_tracker(settings)

        self.mailbox: Mailbox[Pair] = Mailbox(settings.history)
        self._cameras = cameras = Cameras(node, settings, self.mailbox.put)
        self.health = Health(node, cameras, self.mailbox, str(tracker.device))
        self.worker = worker = Worker(node, tracker, cameras, self.mailbox, self.health)
        every(node, STALE_PERIOD, self._check_stale)

        node.create_service(InitTarget, "~/init", self._on_init)
        node.create_service(Trigger, "~/reset", self._on_reset)
        lead = next(iter(cameras.followers.values())).topic
        clickable = [worker.overlay.topic, lead, lead + COMPRESSED]
        Clicks(
            node, clickable, lambda: worker.frame.size if worker.frame else None, self._on_choice
        )
        if find_spec("vision_msgs"):
            from manet_ros.ros.detections import Detections

            worker.outlets.append(Detections(node, self._on_choice).publish)
        self._log.info(f"ready: {tracker.preset} on {tracker.device}")

    def _choose(self, box: Box, stamp: Time) -> int:
        """Start a track. All is checked here, so that the answer need not wait for the worker."""
        wanted = nanoseconds(stamp)
        if wanted:  # a quick detector may be ahead of a late thermal image
            self._cameras.pairer.hurry(lambda image: image.header.stamp == stamp)
        pair = self.mailbox.find(lambda pair: not wanted or stamp_of(pair) == stamp)
        if pair is None:
            raise ValueError(
                f"none of the last {self._settings.history} frames is stamped {wanted / SECOND:.6f}"
                if wanted
                else "no frame has arrived from the cameras yet"
            )
        frame = self._tracker.rig.frame(self._cameras.images(pair), self.worker.frame)
        rgb = self._cameras.followers.get("rgb")
        if rgb and not rgb.obstacle and frame.reference != "rgb":
            raise ValueError(
                f"no usable image has come from {rgb.topic} yet, whose pixels the box is in; "
                "try again, or set rgb_topic to none"
            )
        return self.mailbox.begin(pair, boxes.first_box(box, frame.size))

    def _on_init(
        self, request: InitTarget.Request, response: InitTarget.Response
    ) -> InitTarget.Response:
        try:
            box = (request.x, request.y, request.width, request.height)
            response.track_id = self._choose(box, request.stamp)
            response.success, response.message = True, f"following target {response.track_id}"
        except ValueError as error:
            response.message = str(error)
        return response

    def _on_choice(self, box: Box, stamp: Time) -> None:
        try:
            self._choose(box, stamp)
        except ValueError as error:
            self._log.error(f"cannot follow that: {error}", throttle_duration_sec=1.0)

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self.mailbox.end()
        response.success, response.message = True, "idle"
        return response

    def _check_stale(self) -> None:
        # A slow camera is not late until it has missed its own frames.
        heard = [stream for stream in self._cameras.pairer.streams.values() if stream.arrivals]
        patience = min((stream.patience for stream in heard), default=0)
        self.worker.report_if_stale(max(self._settings.stale_after, patience))


def _serve(node: Node) -> None:
    tracker = TrackerNode(node)
    executor = SingleThreadedExecutor()
    executor.add_node(node)
    worker = tracker.worker
    threads = [threading.Thread(target=run) for run in (worker.run, worker.overlay.run)]
    for thread in threads:
        thread.start()
    try:
        while True:
            try:
                executor.spin()
            except Exception as error:  # no message may kill the node
                tracker.health.failed(error)
    finally:
        tracker.mailbox.close()
        worker.overlay.close()
        for thread in threads:
            thread.join()


def main() -> int:
    return run_node("manet", _serve)


if __name__ == "__main__":
    sys.exit(main())
