"""Choosing targets, and what autopilots receive."""

import math
import subprocess

import numpy as np
import pytest
from geometry_msgs.msg import Point, PointStamped, TwistStamped
from helpers import texture
from manet_ros.msg import Target
from rclpy.qos import DurabilityPolicy, QoSProfile
from robot import box_of, program
from sensor_msgs.msg import CameraInfo

from manet_ros.ros.clicks import EXPIRY


@pytest.mark.parametrize(
    ("topic", "clicks", "expected"),
    [
        ("camera/rgb/image_raw_mouse_left", [(10, 20), (40, 60)], [10, 20, 30, 40]),
        ("camera/rgb/image_raw/compressed_mouse_left", [(10, 20), (40, 60)], [10, 20, 30, 40]),
        ("/foxglove/cursor/click", [(40, 20), (10, 60)], [10, 20, 30, 40]),
        ("manet/overlay_mouse_left", [(360, 60), (330, 20)], [10, 20, 30, 40]),
        ("manet/overlay_mouse_left", [(290, -3), (324, 40)], [290, 0, 30, 40]),
        ("manet/overlay_mouse_left", [(200, 99), None, (10, 20), (40, 60)], [10, 20, 30, 40]),
    ],
    ids=[
        "rqt",
        "compressed",
        "Foxglove, reversed",
        "second picture",
        "edge",
        "a lone click expires",
    ],
)
def test_two_clicks(robot, frames, truth, topic, clicks, expected):
    earlier = robot.start(frames[0], truth[0]).track_id
    mouse = robot.publisher(PointStamped if "foxglove" in topic else Point, topic)
    robot.spin(0.3)
    for click in clicks:
        if click is None:
            robot.spin(EXPIRY + 0.5)
            continue
        point = Point(x=float(click[0]), y=float(click[1]))
        mouse.publish(PointStamped(point=point) if "foxglove" in topic else point)
    assert box_of(robot.started(earlier)).tolist() == expected


def test_detections_in_and_out(robot, frames, truth):
    vision = pytest.importorskip("vision_msgs.msg", reason="vision_msgs is not installed")
    arrays = robot.listen(vision.Detection2DArray, "manet/detections")
    earlier = robot.start(frames[0], truth[0]).track_id
    robot.until(lambda: arrays, lambda: robot.tick(frames[0]))
    robot.step(frames[0])
    choice = vision.Detection2D(header=robot.answer().header)
    choice.bbox.center.position.x, choice.bbox.center.position.y = 25.0, 40.0
    choice.bbox.size_x, choice.bbox.size_y = 30.0, 40.0
    detector = robot.publisher(vision.Detection2D, "manet/choose")
    robot.spin(0.3)
    detector.publish(choice)
    target = robot.started(earlier)
    assert box_of(target).tolist() == [10, 20, 30, 40]
    found = robot.until(
        lambda: [a for a in arrays if [d for d in a.detections if d.id == str(target.track_id)]]
    )
    (detection,) = found[0].detections
    assert detection.bbox == choice.bbox and detection.header == found[0].header == target.header

    robot.start(frames[0], truth[0])
    for images in frames[1:30]:
        gone = {name: image.copy() for name, image in images.items()}
        for name, image in gone.items():
            image[:, :100] = frames[-1][name][:, :100]
            image[:, 100:] = frames[0][name][:, 100:]
        lost = robot.step(gone)
    assert lost.state == Target.LOST and not lost.has_bearing
    assert not robot.until(lambda: robot.answer(arrays)).detections


def test_the_bearing_steers_the_example_gimbal(robot):
    images, box = (
        {"rgb": texture(0, (640, 480)), "thermal": texture(1, (640, 480))},
        (400, 220, 40, 40),
    )
    assert not robot.start(images, box).has_bearing
    once = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    lens = robot.node.create_publisher(CameraInfo, "camera/rgb/camera_info", once)
    lens.publish(
        CameraInfo(width=640, height=480, k=np.array([500.0, 0, 320, 0, 500, 240, 0, 0, 1]))
    )
    robot.until(lambda: robot.step(images).has_bearing)
    ray = robot.start(images, box).bearing
    assert math.atan2(ray.x, ray.z) == pytest.approx(0.197, abs=0.001) and ray.y == 0
    assert math.hypot(ray.x, ray.z) == pytest.approx(1)

    rates = robot.listen(TwistStamped, "gimbal/rates")
    with subprocess.Popen(program("gimbal", namespace=robot.namespace)) as gimbal:
        try:
            turning = robot.until(
                lambda: [r for r in rates if r.twist.angular.z], lambda: robot.tick(images)
            )
            assert turning[0].twist.angular.z == pytest.approx(-2 * 0.197, abs=0.03)  # to the right
            lens.publish(CameraInfo(width=640, height=480))
            robot.until(lambda: not robot.step(images).has_bearing)
            robot.until(lambda: rates[-1].twist.angular.z == 0)
        finally:
            gimbal.terminate()


def test_the_gimbal_can_be_stopped_while_no_target_comes(robot):
    quiet = f"{robot.namespace}/quiet"
    gimbal = subprocess.Popen(program("gimbal", namespace=quiet))
    try:
        robot.until(lambda: robot.node.count_subscribers(f"{quiet}/manet/target"))
        robot.spin(1)
        gimbal.terminate()
        assert gimbal.wait(10) == 0
    finally:
        gimbal.kill()


def test_clicks_follow_a_remapped_overlay(own_robot):
    robot = own_robot(remap="~/overlay:=picture")
    assert robot.publisher(Point, "picture_mouse_left").get_subscription_count() == 1
