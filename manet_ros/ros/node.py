"""The tracker node: it converts and connects, and leaves the tracking to a worker thread."""

import contextlib
import threading

import cv2
import numpy as np
import rclpy
import torch
from rclpy.node import Node
from sensor_msgs.msg import Image
from std_srvs.srv import Trigger

from manet_ros import boxes
from manet_ros.config import NodeSettings, camera_topics
from manet_ros.imaging.drawing import draw
from manet_ros.imaging.frame import Frame
from manet_ros.msg import Target
from manet_ros.ros.mailbox import Job, Mailbox
from manet_ros.ros.messages import Pair, nanoseconds, to_image_message, to_target_message
from manet_ros.ros.pairing import Pairing
from manet_ros.ros.parameters import declare, run_node
from manet_ros.srv import InitTarget
from manet_ros.tracking.tracker import Tracker


class TrackerNode:
    def __init__(self, node: Node) -> None:
        self._log = node.get_logger()
        self._settings = settings = declare(node, NodeSettings)
        cv2.setNumThreads(1)  # its work here is too small to share out
        torch.set_num_threads(settings.threads)
        self._tracker = Tracker.from_options(settings)
        if unknown := camera_topics(settings).keys() - set(self._tracker.modalities):
            name = unknown.pop()
            raise ValueError(f"the weights know no {name} camera; set {name}_topic to none")
        self._tracker.warm_up()

        self._mailbox: Mailbox[Pair] = Mailbox(settings.history)
        self._drawn: Frame | None = None
        self._targets = node.create_publisher(Target, "~/target", 10)
        self._overlay = node.create_publisher(Image, "~/overlay", 2)
        node.create_service(InitTarget, "~/init", self._on_init)
        node.create_service(Trigger, "~/reset", self._on_reset)
        Pairing(node, settings, self._mailbox.put)
        self._log.info(f"ready: {self._tracker.preset} on {self._tracker.device}")

    def _on_init(
        self, request: InitTarget.Request, response: InitTarget.Response
    ) -> InitTarget.Response:
        """Check everything here, so that the answer need not wait for the worker."""
        stamp = nanoseconds(request.stamp)
        pair = self._mailbox.find(lambda pair: not stamp or pair.has_stamp(request.stamp))
        try:
            if pair is None:
                raise ValueError(
                    f"none of the last {self._settings.history} frames is stamped {stamp / 1e9:.9f}"
                    if stamp
                    else "no frame has arrived from the cameras yet"
                )
            size = Frame.of(pair.images(), self._tracker.modalities).size
            box = boxes.first_box((request.x, request.y, request.width, request.height), size)
        except ValueError as error:
            response.message = str(error)
            return response
        response.track_id = self._mailbox.begin(pair, box)
        response.success, response.message = True, f"following target {response.track_id}"
        return response

    def _on_reset(self, _: Trigger.Request, response: Trigger.Response) -> Trigger.Response:
        self._mailbox.end()
        response.success, response.message = True, "idle"
        return response

    def work(self) -> None:
        while job := self._mailbox.take():
            try:
                self._answer(job)
            except Exception as error:  # no frame may kill the worker
                self._log.error(f"skipped a frame: {error}", throttle_duration_sec=2.0)

    def stop(self) -> None:
        self._mailbox.close()

    def _answer(self, job: Job[Pair]) -> None:
        images, target = job.frame.images(), None
        if job.first_box is not None:
            with contextlib.ExitStack() as on_failure:
                on_failure.callback(self._mailbox.end, job.track_id)
                target = self._tracker.initialize(job.first_box, **images)
                on_failure.pop_all()
        elif job.track_id:
            target = self._tracker.update(**images)
        message = to_target_message(job.frame.reference, job.track_id, target)
        self._mailbox.if_current(job, lambda: self._targets.publish(message))

        if self._overlay.get_subscription_count():
            box = np.array(target.box) if target else None
            self._drawn = Frame.of(images, self._tracker.modalities, self._drawn, box)
            self._overlay.publish(to_image_message(draw(self._drawn, target), message.header))


def _serve(node: Node) -> None:
    tracker = TrackerNode(node)
    worker = threading.Thread(target=tracker.work, name="tracker")
    worker.start()
    try:
        rclpy.spin(node)
    finally:
        tracker.stop()
        worker.join()


def main() -> int:
    return run_node("manet", _serve)
