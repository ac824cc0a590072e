import os
import re
import subprocess
import sys

import numpy as np
import pytest
from helpers import follow, overlaps, write_image, write_sequence
from manet_ros.msg import Target
from rcl_interfaces.srv import DescribeParameters, SetParameters
from rclpy.parameter import Parameter
from robot import box_of, program

from manet_ros import boxes
from manet_ros.config import TOPICS, NodeSettings, describe
from manet_ros.data import bags
from manet_ros.data.cameras import open_camera
from manet_ros.data.layouts import open_sequence


def test_the_node_answers_as_the_library_does(robot, tracker, frames, truth):
    robot.settle(frames[0])
    assert (robot.answer().state, robot.answer().track_id) == (Target.IDLE, 0)
    first = robot.start(frames[0], truth[0])
    answers = [first, *(robot.step(images) for images in frames[1:20])]
    expected = follow(tracker, frames[:20], truth[0])
    assert overlaps(expected, np.array([box_of(answer) for answer in answers])).min() > 0.9
    last = answers[-1]
    assert (last.state, last.track_id, last.header.frame_id) == (
        Target.TRACKING,
        first.track_id,
        "rgb",
    )
    assert (last.image_width, last.image_height) == (320, 180)
    assert last.confidence > 0.5 and last.rgb_weight + last.thermal_weight == pytest.approx(1)
    robot.reset()
    assert robot.step(frames[20]).state == Target.IDLE


def test_a_box_drawn_on_a_past_frame_catches_up(robot, frames, truth):
    robot.settle(frames[0])
    drawn_on = robot.now
    for images in frames[1:25]:
        robot.step(images)
    answer = robot.init(truth[0], drawn_on)
    caught_up = robot.until(lambda: robot.answer().track_id == answer.track_id and robot.answer())
    assert boxes.overlap(box_of(caught_up), truth[24]) > 0.5


def test_a_bad_request_is_answered_and_the_track_goes_on(robot, frames, truth):
    track_id = robot.start(frames[0], truth[0]).track_id
    for box, stamp, message in [
        ((5, 5, 0, 0), 0, "empty"),
        ((np.nan, 5, 9, 9), 0, "NaN"),
        ((1e300, 5, 9, 9), 0, "outside"),
        (truth[0], 7, "none of the last 60 frames"),
    ]:
        answer = robot.init(box, stamp)
        assert not answer.success and message in answer.message
    assert robot.step(frames[1]).track_id == track_id
    for tiny in [(50, 50, 8, 8), (50, 50, 6, 30)]:
        assert box_of(robot.start(frames[1], tiny)).tolist() == list(tiny)


def test_a_burst_builds_no_queue(robot, frames, truth):
    robot.start(frames[0], truth[0])
    robot.step(frames[0])
    robot.targets.clear()
    for _ in range(80):
        robot.send(frames[0])
        robot.spin(0.001)
    robot.until(robot.answer)
    assert len(robot.targets) < 80
    values = robot.says("", lambda: robot.tick(frames[0]))
    assert int(values["skipped frames"]) > 0 and values["device"]


def test_parameters_are_described_bounded_and_fixed(robot, frames):
    names = list(describe(NodeSettings))
    client = robot.node.create_client(DescribeParameters, "manet/describe_parameters")
    described = robot.call(client, DescribeParameters.Request(names=names)).descriptors
    assert [d.name for d in described if d.description] == names
    assert described[names.index("history")].integer_range[0].to_value == 1000
    client = robot.node.create_client(SetParameters, "manet/set_parameters")
    changes = [Parameter(n, value=v).to_parameter_msg() for n, v in [("history", -1), ("odd", "x")]]
    results = robot.call(client, SetParameters.Request(parameters=changes)).results
    assert not any(result.successful for result in results)
    robot.settle(frames[0])


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"weights": "nowhere"}, "no weights file nowhere"),
        ({"device": "cuda:99"}, "CUDA"),
        ({"history": 0}, "history"),
        ({"seed": "x", "calibraton": "a"}, "no parameter calibraton; is it calibration?"),
        ({"rgb_topic": "/usb-cam/image"}, "/usb-cam/image"),
    ],
)
def test_a_bad_setting_stops_the_node_with_one_line(parameters, message):
    ended = subprocess.run(
        program("tracker", **parameters), capture_output=True, text=True, timeout=90
    )
    assert ended.returncode == 1 and message in ended.stderr and "Traceback" not in ended.stderr


@pytest.mark.parametrize(
    ("module", "fault", "message"),
    [
        ("cv_bridge", "AttributeError('_ARRAY_API not found')", "uninstall any numpy"),
        ("torch", "ModuleNotFoundError(name='torch')", f"{sys.prefix}.* has no module torch"),
    ],
)
def test_a_broken_installation_says_how_to_mend_it(tmp_path, module, fault, message):
    ended = node_with_module(tmp_path / f"{module}.py", f"raise {fault}")
    assert ended.returncode == 1 and re.search(message, ended.stderr)
    assert "Traceback" not in ended.stderr


def test_ctrl_c_during_the_imports_ends_the_node_quietly(tmp_path):
    ended = node_with_module(tmp_path / "cv2.py", "import signal; signal.raise_signal(2)")
    assert (ended.returncode, ended.stderr) == (130, "")


def node_with_module(path, code):
    path.write_text(code)
    environment = os.environ | {"PYTHONPATH": f"{path.parent}:{os.environ['PYTHONPATH']}"}
    return subprocess.run(
        program("tracker"), capture_output=True, text=True, env=environment, timeout=90
    )


def test_a_replay_without_a_target_keeps_the_earlier_boxes(robot, frames, tmp_path):
    write_image(tmp_path / "walk" / "1.png", frames[0]["rgb"])
    (out := tmp_path / "out.txt").write_text("earlier")
    robot.plug()
    command = program("replay", namespace=robot.namespace, source=tmp_path / "walk", out=out)
    ended = subprocess.run(command, capture_output=True, text=True, timeout=120)
    assert ended.returncode == 1 and "no target was followed" in ended.stderr
    assert out.read_text() == "earlier"


@pytest.mark.parametrize("kind", ["sequence", "bag with late thermal"])
def test_a_replay_starts_on_the_first_frame(robot, frames, truth, tmp_path, kind):
    source, out = write_sequence(tmp_path / "walk", frames[:16], truth[:16]), tmp_path / "out.txt"
    if kind != "sequence":
        records, late = bags.sequence_records(open_sequence(source), 30), bags.FIRST_STAMP + 3e8
        kept = (record for record in records if record.stream != "thermal" or record.time > late)
        bags.write_bag(source := tmp_path / "bag", kept, TOPICS)
    robot.plug()
    settings = {"source": source, "out": out, "video": tmp_path / "out.mp4", "speed": 0.3}
    command = program("replay", namespace=robot.namespace, **settings)
    printed = subprocess.run(
        command, capture_output=True, text=True, check=True, timeout=120
    ).stdout
    found = np.loadtxt(out, delimiter=",")
    assert found[0] == pytest.approx(truth[0], abs=0.01) and "of 16 frames answered" in printed
    assert boxes.overlap(found, truth[:16]).mean() > 0.5
    assert len(open_camera(tmp_path / "out.mp4")) > 1
