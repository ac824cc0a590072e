"""The replay node: it feeds the tracker a recording, starts it, and reports what comes back."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from itertools import chain, groupby, pairwise
from pathlib import Path

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from sensor_msgs.msg import CompressedImage, Image

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import ReplaySettings, camera_topics
from manet_ros.data import bags
from manet_ros.data.annotations import parse_box, write_boxes
from manet_ros.data.pairing import SECOND, nanoseconds
from manet_ros.data.recordings import Recording, open_recording
from manet_ros.files import protect, replacing
from manet_ros.imaging.drawing import video_writer
from manet_ros.ros.dds import use_large_segment
from manet_ros.ros.listener import NO_BOX, Listener
from manet_ros.ros.parameters import declare, run_node
from manet_ros.srv import InitTarget

RESEND_AFTER = 1.0
LINGER = 1.0
"""Seconds to wait for the last answers."""
TOGETHER = SECOND // 20
"""A camera whose first image comes later than this after the first camera's joins the track."""


class Player:
    def __init__(
        self, node: Node, settings: ReplaySettings, recording: Recording, listener: Listener
    ) -> None:
        self._settings, self._listener = settings, listener
        self._executor = SingleThreadedExecutor()
        self._executor.add_node(node)
        self._lead, topics = next(iter(recording.cameras)), camera_topics(settings)
        self._cameras = {
            camera: node.create_publisher(
                Image if kind == bags.IMAGE else CompressedImage, topics[camera], 30
            )
            for camera, kind in recording.cameras.items()
        }
        self._init = node.create_client(InitTarget, "manet/init")
        self._truth = NO_BOX

    def play(self, records: Iterator[bags.Record], box: Array | None) -> None:
        first, records = self._first_frame(records)
        self._require(self._connected, "the tracker node to subscribe to the images")
        # Discovery can finish later on the tracker's side, so repeat until it answers.
        self._require(lambda: self._offer(first), "an answer to the first frame")
        first_frame = self._listener.frames[0]
        box = first_frame.truth if box is None else box
        if box is not NO_BOX:
            self._start_track(box)

        began, start = time.monotonic(), max(record.time for record in first)

        def until(instant: list[bags.Record]) -> float:
            elapsed = (instant[0].time - start) / SECOND / self._settings.speed
            return began + elapsed - time.monotonic()

        # Reading keeps one instant ahead, so that it can wait for the answer to the last.
        instants = (list(group) for _, group in groupby(records, lambda record: record.time))
        for instant, following in pairwise(chain(instants, [[]])):
            self._wait(lambda: False, until(instant))
            for record in instant:
                self._send(record)
            if following:
                self._wait(self._listener.answered, until(following))
        self._wait(lambda: False, LINGER)

    def _first_frame(
        self, records: Iterator[bags.Record]
    ) -> tuple[list[bags.Record], Iterator[bags.Record]]:
        """The first camera's first image with what belongs to it, and the records after that."""
        first: dict[str, bags.Record] = {}
        for record in records:
            lead, wanted = first.get(self._lead), self._cameras.keys() - first.keys()
            if lead and not (record.stream in wanted and record.time < lead.time + TOGETHER):
                records = chain([record], records)
                break
            first[record.stream] = record
        if self._lead not in first:
            raise ValueError(f"the recording has no {self._lead} image")
        return sorted(first.values(), key=lambda record: record.stream != bags.TRUTH), records

    def _connected(self) -> bool:
        subscribed = all(camera.get_subscription_count() for camera in self._cameras.values())
        return subscribed and self._init.service_is_ready()

    def _offer(self, first: list[bags.Record]) -> bool:
        self._listener.frames.clear()
        for record in first:
            self._send(record)
        return self._wait(self._listener.answered, RESEND_AFTER)

    def _start_track(self, box: Array) -> None:
        listener = self._listener
        x, y, width, height = boxes.as_box(box)
        stamp = listener.newest.header.stamp
        call = self._init.call_async(
            InitTarget.Request(x=x, y=y, width=width, height=height, stamp=stamp)
        )
        self._require(call.done, "the init service")
        answer = call.result()
        if not answer.success:
            raise ValueError(answer.message)
        self._require(lambda: listener.newest.track_id == answer.track_id, "the track to start")

    def _send(self, record: bags.Record) -> None:
        if record.stream == bags.TRUTH:
            self._truth = bags.truth_box(record.message())
            return
        if record.stream == self._lead:
            self._listener.sent(nanoseconds(record.message().header.stamp), self._truth)
            self._truth = NO_BOX
        self._cameras[record.stream].publish(record.data)

    def _wait(self, done: Callable[[], bool], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while not done():
            left = deadline - time.monotonic()
            self._executor.spin_once(timeout_sec=min(max(left, 0), 0.05))
            if left <= 0:
                return False
        return True

    def _require(self, done: Callable[[], bool], what: str) -> None:
        if not self._wait(done, self._settings.patience):
            raise ValueError(f"waited {self._settings.patience:g} s for {what}")


def _replay(node: Node) -> None:
    settings = declare(node, ReplaySettings)
    box = parse_box(settings.box) if settings.box else None
    recording = open_recording(settings)
    out, video = (
        Path(name).expanduser() if name else None for name in (settings.out, settings.video)
    )
    protect(recording.files, out, video)
    with ExitStack() as outputs:
        scratch = outputs.enter_context(replacing(out)) if out else None
        write = outputs.enter_context(video_writer(video, recording.rate)) if video else None
        listener = Listener(node, settings.echo, write)
        Player(node, settings, recording, listener).play(recording.records, box)
        print(listener.summary(), flush=True)
        if scratch:
            if not boxes.has_area(listener.boxes()).any():
                raise ValueError(f"no target was followed, so {out} is not written; give a box")
            write_boxes(scratch, listener.boxes())


def main() -> int:
    use_large_segment()
    return run_node("manet_replay", _replay)


if __name__ == "__main__":
    sys.exit(main())
