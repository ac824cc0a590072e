from dataclasses import replace

import cv2
import numpy as np
import pytest
from messages import encoded, image_fields
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore

from manet_ros import boxes
from manet_ros.config import ReplaySettings, StreamSettings
from manet_ros.data import bags
from manet_ros.data.bag_sequence import find_topics, open_bag
from manet_ros.data.recordings import open_recording

STORE = get_typestore(Stores.ROS2_HUMBLE)


def record(path, messages, storage=StoragePlugin.SQLITE3):
    """A robot's bag, from rows of topic, arrival, stamp and an image's fields."""
    with Writer(path, version=8, storage_plugin=storage) as writer:
        connections = {}
        for topic, arrival, stamp, fields in messages:
            kind = "sensor_msgs/msg/" + ("CompressedImage" if "format" in fields else "Image")
            if topic not in connections:
                connections[topic] = writer.add_connection(topic, kind, typestore=STORE)
            time = STORE.types["builtin_interfaces/msg/Time"](*divmod(int(stamp * 1e9), 10**9))
            header = STORE.types["std_msgs/msg/Header"](time, "")
            message = STORE.types[kind](
                header, **fields | {"data": np.frombuffer(fields["data"], "u1")}
            )
            writer.write(connections[topic], int(arrival * 1e9), STORE.serialize_cdr(message, kind))
    return path


def test_our_own_bag_tracks_as_its_sequence_does(manet, sequence, tmp_path):
    manet("bag", sequence, tmp_path / "bag")
    for source in (sequence, tmp_path / "bag"):
        manet("track", source, "--box", "24,81,15,36", "--out", tmp_path / f"{source.name}.txt")
    assert (tmp_path / "bag.txt").read_text() == (tmp_path / "walk.txt").read_text()
    manet("track", tmp_path / "bag", "--out", tmp_path / "from-its-truth.txt")


@pytest.mark.parametrize("storage", [StoragePlugin.SQLITE3, StoragePlugin.MCAP])
def test_a_robots_bag_needs_no_options(manet, frames, truth, tmp_path, storage):
    """JPEG colour, one frame of it corrupt, and slow, small, raw thermal on another clock."""
    messages = []
    for index, images in enumerate(frames[10:45]):
        now, jpeg = 100 + index / 30, cv2.imencode(".jpg", images["rgb"][..., ::-1])[1].tobytes()
        fields = {"format": "jpeg", "data": jpeg[:500] if index == 34 else jpeg}
        messages.append(("/front/image/compressed", now, now, fields))
        if index % 2 == 0:
            raw = cv2.resize(images["thermal"], (160, 90)).astype(np.uint16) + 7900
            messages.append(("/lepton/image", now + 0.002, now + 3600, image_fields(raw, "mono16")))
    bag, out = record(tmp_path / "bag", messages, storage), tmp_path / "out.txt"
    manet("track", bag, "--box", *truth[10], "--out", out, "--video", tmp_path / "out.mp4")
    assert boxes.overlap(np.loadtxt(out, delimiter=","), truth[10:44]).min() > 0.35


def test_topics_are_asked_for_where_they_are_ambiguous(manet, frames, tmp_path, caplog):
    fields = encoded(frames[0]["rgb"], "nv12")
    bag = record(tmp_path / "bag", [(topic, 5, 5, fields) for topic in ("/left", "/right")])
    command = ["track", bag, "--box", "24,81,15,36", "--out", tmp_path / "out.txt"]
    assert "/left, /right" in manet(*command, fails=True)
    assert "/left, /right" in manet(*command, "--rgb-topic", "/centre", fails=True)
    assert "unknown" in manet(*command, "--rgb-topic", "/left", "--rgb-encoding", "x", fails=True)
    manet(*command, "--rgb-topic", "/left")
    assert "no thermal camera is used; if it is /right" in caplog.text


def test_a_damaged_bag_is_named(manet, tmp_path):
    (bag := tmp_path / "robot.mcap").write_bytes(b"junk")
    assert "robot.mcap cannot be read" in manet("track", bag, "--out", tmp_path / "o", fails=True)


@pytest.mark.parametrize("storage", [StoragePlugin.SQLITE3, StoragePlugin.MCAP])
def test_a_recording_that_was_cut_off(manet, frames, tmp_path, storage):
    bag = record(tmp_path / "bag", [("/cam", 5, 5, encoded(frames[0]["rgb"], "bgr8"))], storage)
    (bag / "metadata.yaml").unlink()
    options = ["--box", "24,81,15,36", "--out", tmp_path / "out.txt"]
    assert "ros2 bag reindex" in manet("track", bag, *options, fails=True)
    manet("track", *bag.iterdir(), *options)
    assert (tmp_path / "out.txt").read_text() == "24.000,81.000,15.000,36.000\n"


def test_a_damaged_message_is_skipped(frames, tmp_path):
    records = [bags.image_record("rgb", n * bags.SECOND, frames[n]["rgb"]) for n in (1, 2, 3)]
    records[1] = replace(records[1], data=records[1].data[:99])
    bags.write_bag(tmp_path / "bag", records, {"rgb": "/cam"})
    read = [images["rgb"] for images in open_bag(tmp_path / "bag", StreamSettings()).frames()]
    assert np.array_equal(read, [frames[1]["rgb"], frames[3]["rgb"]])


def test_an_overlay_or_an_empty_topic_is_no_camera(frames, tmp_path, caplog):
    topics = ["/manet/overlay", "/lepton/image", "/cam/image/compressed"]
    with Writer(bag := tmp_path / "bag", version=8) as writer:
        writer.add_connection("/cam/image", bags.IMAGE, typestore=STORE)
        for topic in topics:
            connection = writer.add_connection(topic, bags.IMAGE, typestore=STORE)
            for tenth in range(11):
                writer.write(connection, tenth * bags.SECOND // 10, b"")
    assert find_topics(bag, StreamSettings()) == {"rgb": topics[2], "thermal": topics[1]}
    assert open_recording(ReplaySettings(source=str(bag))).rate == pytest.approx(10)
    assert not caplog.text


def test_a_depth_topic_is_no_camera(frames, tmp_path):
    topics = ["/depth_camera/color/image", "/depth_camera/depth/image_rect_raw", "/lepton/image"]
    bag = record(tmp_path / "bag", [(t, 5, 5, encoded(frames[0]["rgb"], "bgr8")) for t in topics])
    assert find_topics(bag, StreamSettings()) == {"rgb": topics[0], "thermal": topics[2]}
