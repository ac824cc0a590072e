"""The thread that tracks, so that a slow frame never holds up a subscription or a service."""

import copy
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from rclpy.node import Node
from std_msgs.msg import Header

from manet_ros.data.pairing import Pair
from manet_ros.imaging.frame import Frame, Images
from manet_ros.msg import Target
from manet_ros.ros.cameras import Cameras
from manet_ros.ros.health import Health
from manet_ros.ros.mailbox import Job, Mailbox
from manet_ros.ros.messages import stamp_of, to_target_message
from manet_ros.ros.overlay import Overlay
from manet_ros.target import Target as Found

if TYPE_CHECKING:  # a wrong parameter is reported without waiting for torch
    from manet_ros.tracking.tracker import Tracker


class Worker:
    def __init__(
        self,
        node: Node,
        tracker: "Tracker",
        cameras: Cameras,
        mailbox: Mailbox[Pair],
        health: Health,
    ) -> None:
        self._tracker, self._cameras = tracker, cameras
        self._mailbox, self._health = mailbox, health
        self._clock = node.get_clock()
        self.overlay = Overlay(node, cameras.followers, health.failed)
        self.outlets: list[Callable[[Target], None]] = [
            node.create_publisher(Target, "~/target", 10).publish
        ]
        self.frame: Frame | None = None
        """The last one answered, whose pixels boxes are in."""
        self._last = Target()
        self._answered_at = 0.0
        self._busy = False

    def run(self) -> None:
        while job := self._mailbox.take():
            self._busy = True
            try:
                self._answer(job)
            except Exception as error:  # no frame may kill the worker
                self._health.failed(error)
                if job.first_box is not None:
                    self._mailbox.end(job.track_id)
            self._busy = False

    def report_if_stale(self, after: float) -> None:
        """Say so, with the last box, once no usable image has come for that many seconds."""
        if self.frame and not self._busy and time.monotonic() - self._answered_at > after:
            last = self._last if self._last.track_id == self._mailbox.track_id else Target()
            stale = Target(state=Target.STALE, header=copy.copy(self._last.header))
            stale.header.stamp = self._clock.now().to_msg()
            stale.image_width, stale.image_height = self.frame.size
            for field in ("track_id", "x", "y", "width", "height"):
                setattr(stale, field, getattr(last, field))
            self._publish(stale)

    def _answer(self, job: Job[Pair]) -> None:
        tracker, images = self._tracker, self._cameras.images(job.frame)
        if job.first_box is not None:
            self._send(job, images, tracker.start(job.first_box, images, self.frame))
        elif job.track_id:
            with tracker.updating(images) as target:
                self._send(job, images, target)
        else:
            self._send(job, images, None)

    def _send(self, job: Job[Pair], images: Images, target: Found | None) -> None:
        tracker, cameras = self._tracker, self._cameras
        self.frame = frame = tracker.frame if target else tracker.rig.frame(images, self.frame)
        header = Header(
            stamp=stamp_of(job.frame), frame_id=cameras.frame_ids.get(frame.reference, "")
        )
        lens = cameras.lenses.get(frame.reference)
        message = to_target_message(header, frame.size, job.track_id, target, lens)
        self._mailbox.if_current(job, lambda: self._publish(message))
        self._last, self._answered_at = message, time.monotonic()
        self._health.answered(
            job.frame, target.weights if target else None, tracker.rig.remarks(images)
        )
        self.overlay.show(frame, target, header)

    def _publish(self, message: Target) -> None:
        for outlet in self.outlets:
            outlet(message)
