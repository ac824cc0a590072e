"""A sequence as a poor thermal camera would deliver it: as a bag, or for a soak of a running node.

The thermal stream is narrow-range 16-bit, at a third of the rate, half the size, and 300 ms off.
"""

import argparse
import time
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np

from manet_ros import boxes
from manet_ros.config import TOPICS
from manet_ros.data import bags
from manet_ros.data.layouts import open_sequence
from manet_ros.data.pairing import SECOND

OFFSET = 3 * SECOND // 10
INITIALISATIONS = 200


def degraded(sequence):
    thermal_frames = 0
    for record in bags.sequence_records(sequence, 30):
        if record.stream != "thermal":
            yield record
        elif (thermal_frames := thermal_frames + 1) % 3 == 1:
            message = record.message()
            grey = message.data.reshape(message.height, message.width, -1)[..., 0]
            raw = cv2.resize(grey, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA) + np.uint16(
                7900
            )
            late = bags.image_record("thermal", record.time + OFFSET, raw.astype(np.uint16))
            yield replace(late, time=record.time)


def spoilt(record, lap, second, rng):
    """Each lap has another fault, from its third second to its fifth."""
    fault = (
        ("none", "thermal", "rgb", "both", "garbage", "unstamped")[lap % 6]
        if 2 < second < 5
        else ""
    )
    if fault in (record.stream, "both"):
        return None
    if fault == "garbage" and rng.random() < 0.3:  # the header survives; sizes and encoding may not
        return record.data[:24] + rng.bytes(20) + record.data[44:]
    if fault == "unstamped" and record.stream == "thermal":
        return record.data[:4] + bytes(8) + record.data[12:]
    return record.data


def soak(records, pid, minutes):
    import rclpy
    from manet_ros.msg import Target
    from manet_ros.srv import InitTarget
    from sensor_msgs.msg import Image

    rclpy.init()
    node, rng = rclpy.create_node("soak"), np.random.default_rng(0)
    cameras = {name: node.create_publisher(Image, topic, 30) for name, topic in TOPICS.items()}
    client, calls, answers, memory = node.create_client(InitTarget, "manet/init"), [], [], []
    node.create_subscription(
        Target, "manet/target", lambda _: answers.append(time.monotonic()), 100
    )
    client.wait_for_service()
    began, lap = time.monotonic(), 0
    while time.monotonic() - began < 60 * minutes:
        lap_began, lap = time.monotonic(), lap + 1
        for record in records:
            second = (record.time - records[0].time) / SECOND
            while (left := lap_began + second - time.monotonic()) > 0:
                rclpy.spin_once(node, timeout_sec=left)
            if record.stream != bags.TRUTH:
                if data := spoilt(record, lap, second, rng):
                    cameras[record.stream].publish(data)
            elif 1 + len(calls) * 60 * minutes / INITIALISATIONS < time.monotonic() - began:
                box = boxes.as_box(bags.truth_box(record.message()))
                fields = dict(zip(("x", "y", "width", "height"), box, strict=True))
                calls.append(client.call_async(InitTarget.Request(**fields)))
        _, resident, of_files = map(int, Path(f"/proc/{pid}/statm").read_text().split()[:3])
        # The system may drop the pages of libraries at any time, which would hide a leak.
        seconds, megabytes = time.monotonic() - began, np.array([resident, resident - of_files])
        megabytes = megabytes * 4096 // 10**6
        if seconds > 60:
            memory.append(megabytes)
        print(f"{seconds:.0f} s: {megabytes} MB, {len(answers)} targets", flush=True)
    print(f"longest silence {np.diff([*answers, time.monotonic()]).max():.1f} s")
    rclpy.spin_until_future_complete(node, calls[-1], timeout_sec=10)  # it has taken 3 s
    started = sum(call.done() and call.result().success for call in calls)
    print(
        f"{len(calls)} initialisations, {sum(c.done() for c in calls)} answered, {started} accepted"
    )
    for name, sizes in zip(("resident", "without files"), np.transpose(memory), strict=True):
        print(f"{name}: {sizes[0]} MB after a minute, then {sizes.min()} to {sizes.max()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sequence", type=Path)
    mode = parser.add_mutually_exclusive_group(required=True)
    mode.add_argument("--bag", type=Path, help="Write this bag")
    mode.add_argument("--soak", type=int, metavar="PID", help="Feed the node with this process id")
    parser.add_argument("--minutes", type=float, default=30)
    args = parser.parse_args()
    if args.minutes <= 1:
        parser.error("--minutes must exceed 1: memory is compared with that after a minute")
    records = degraded(open_sequence(args.sequence))
    if args.bag:
        bags.write_bag(args.bag, records, TOPICS)
    else:
        soak(list(records), args.soak, args.minutes)
