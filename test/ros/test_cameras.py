"""Real cameras' images and timing, through the running node."""

import cv2
import numpy as np
import pytest
from manet_ros.msg import Target
from messages import BARS, COLOUR_ENCODINGS, encoded, image_fields, shows_bars, thermal_forms
from robot import box_of, panels
from sensor_msgs.msg import CameraInfo, Image

from manet_ros import boxes
from manet_ros.data.bags import image_record
from manet_ros.imaging.calibration import Calibration

LARGE_BARS = BARS.repeat(8, axis=0).repeat(8, axis=1)
UNSTAMPED = -1e9


def numbered(robot):
    """Frames whose brightness tells their instant."""
    level = round(robot.now * 30) % 250
    return dict.fromkeys(("rgb", "thermal"), np.full((64, 64), level, np.uint8))


def pairs_match(robot, overlays, shifts, count=10):
    """Stream until so many overlays in a row show both cameras at one instant."""
    overlays.clear()

    def matched():
        levels = [[panel[-1, -1, 0] for panel in panels(overlay)] for overlay in overlays[-count:]]
        return len(levels) == count and all(rgb == thermal for rgb, thermal in levels)

    robot.until(matched, lambda: robot.tick(numbered(robot), shifts))


def test_every_colour_encoding(robot):
    robot.plug("rgb")
    overlays = robot.overlays()
    robot.settle({"rgb": LARGE_BARS})
    for encoding in COLOUR_ENCODINGS:
        for options in ({}, {"padding": 1, "big_endian": True}):
            overlay = robot.step({"rgb": encoded(LARGE_BARS, encoding, **options)}, overlays)
            assert shows_bars(panels(overlay)[0][::8, ::8]), encoding


def test_every_thermal_form_gives_nearly_the_same_box(robot, frames, truth):
    dark = np.zeros_like(frames[0]["rgb"])
    for name in thermal_forms(frames[0]["thermal"]):
        pairs = [{"rgb": dark, "thermal": thermal_forms(f["thermal"])[name]} for f in frames[:7]]
        robot.start(pairs[0], truth[0])
        last = [robot.step(images) for images in pairs[1:]][-1]
        assert boxes.overlap(box_of(last), truth[6]) > 0.6, name


def test_a_lepton_with_telemetry_is_shown_scaled(robot, frames):
    raw = cv2.resize(frames[0]["thermal"], (160, 120)).astype(np.uint16) + 7900
    telemetry = np.repeat([[0], [65535]], 160, axis=1).astype(np.uint16)
    images, overlays = (
        {"rgb": frames[0]["rgb"], "thermal": np.vstack([raw, telemetry])},
        robot.overlays(),
    )
    robot.settle(images)
    shown = panels(robot.step(images, overlays))[1][40:, :, 0]
    assert (
        np.corrcoef(shown.ravel(), frames[0]["thermal"][40:].ravel())[0, 1] > 0.95
        and shown.std() > 50
    )
    robot.until(lambda: "telemetry" in robot.log.read_text(), lambda: robot.tick(images))


def test_compressed_images(robot, frames, truth):
    def packed(images):
        raw = images["thermal"].astype(np.uint16) + 7900
        return {
            "rgb": {"format": "jpeg", "data": cv2.imencode(".jpg", images["rgb"])[1].tobytes()},
            "thermal": {"format": "png", "data": cv2.imencode(".png", raw)[1].tobytes()},
        }

    robot.plug("rgb", "thermal", compressed=True)
    robot.start(packed(frames[35]), truth[35])  # in the dark
    corrupt = packed(frames[36])
    corrupt["rgb"]["data"] = corrupt["rgb"]["data"][:900]
    assert robot.step(corrupt).thermal_weight == 1
    assert boxes.overlap(box_of(robot.step(packed(frames[37]))), truth[37]) > 0.5


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"encoding": "h264"}, "decode the video first"),
        ({"encoding": "", "width": 0, "height": 0}, "decode the video first"),
        ({"encoding": "cmyk"}, "'cmyk' is unknown"),
        ({"step": 9}, "step of 9"),
        ({"width": 30000}, "8192"),
    ],
)
def test_unusable_images_are_named_and_the_track_survives(robot, frames, truth, change, cause):
    track_id = robot.start(frames[0], truth[0]).track_id
    bad = dict.fromkeys(frames[0], image_fields(frames[0]["rgb"], "rgb8") | change)
    robot.says(cause, lambda: robot.tick(bad))
    robot.until(lambda: robot.targets[-1].state == Target.STALE, lambda: robot.tick(bad))
    assert cause in robot.log.read_text()
    robot.settle(frames[1])
    assert (robot.answer().track_id, robot.answer().state) == (track_id, Target.TRACKING)


def test_garbled_messages_do_not_deafen_the_node(robot, frames):
    """After an error in taking a message, rclpy would run none of the node's callbacks again."""
    robot.settle(frames[0])
    whole = image_record("rgb", round(robot.now * 1e9), BARS).data
    for garbled in (whole[:8], whole[:99], whole.replace(b"camera", b"\xff\xfemera")):
        robot.cameras["rgb"].publish(garbled)
        robot.settle(frames[0])


def test_best_effort_cameras_are_heard(robot, frames):
    robot.plug("rgb", "thermal", reliable=False)
    robot.settle(frames[0])
    assert robot.answer().image_width == 320


def test_full_hd_arrives_whole_where_it_is_offered_reliably(robot, frames, truth):
    robot.start(frames[0], truth[0])
    for images, box in zip(frames[1:9], truth[1:], strict=False):
        target = robot.step({"rgb": cv2.resize(images["rgb"], (1920, 1080))})
        assert target.image_width == 1920 and boxes.overlap(box_of(target), 6 * box) > 0.4
    assert float(robot.says("", lambda: robot.tick(frames[9]))["rgb rate (Hz)"]) > 0


@pytest.mark.parametrize(
    "shifts", [{"thermal": UNSTAMPED}, {"rgb": UNSTAMPED, "thermal": UNSTAMPED}]
)
def test_unstamped_cameras_are_paired_by_arrival(robot, shifts):
    pairs_match(robot, robot.overlays(), shifts)
    robot.says(
        "thermal/image_raw is paired by arrival", lambda: robot.tick(numbered(robot), shifts)
    )


def test_other_clocks_are_measured_again_and_again(robot):
    overlays = robot.overlays()
    for rgb, thermal in [(0, 10), (0, 3600), (-0.2, 0), (-0.8, 0), (0.15, 0)]:
        shifts = {"rgb": rgb, "thermal": thermal}
        pairs_match(robot, overlays, shifts, count=15)
        values = robot.says("s apart", lambda shifts=shifts: robot.tick(numbered(robot), shifts))
        assert float(values["stamp offset (s)"]) == pytest.approx(thermal - rgb, abs=0.04)


def test_a_looping_bag_with_simulated_time(own_robot):
    robot = own_robot(use_sim_time="true")
    robot.plug("rgb", "thermal")
    overlays = robot.overlays()
    for _ in range(3):
        robot.now = 1000.0
        pairs_match(robot, overlays, {}, count=20)
    robot.tick(numbered(robot), {"rgb": -0.05})
    pairs_match(robot, overlays, {})
    robot.until(lambda: "stamps jumped back" in robot.log.read_text())
    assert robot.says("no images arrive")["frames out of order"] == "1"


@pytest.mark.parametrize("repeated", [False, True], ids=["9 Hz", "triples"])
def test_slow_thermal_is_healthy_and_does_not_cap_the_rate(robot, frames, truth, repeated):
    robot.start(frames[0], truth[0])
    for index in range(1, 40):
        thermal = (
            {"thermal": frames[index - index % 3]["thermal"]} if repeated or index % 3 == 0 else {}
        )
        target = robot.step({"rgb": frames[index]["rgb"], **thermal})
    assert target.thermal_weight > 0.5 and boxes.overlap(box_of(target), truth[39]) > 0.5


@pytest.mark.parametrize("fault", ["silent thermal", "frozen thermal", "silent rgb"])
def test_the_living_camera_carries_the_track(robot, frames, truth, fault):
    manner, camera = fault.split()
    small = [
        images | {"thermal": cv2.resize(images["thermal"], (160, 90))} for images in frames[:14]
    ]
    track_id = robot.start(small[0], truth[0]).track_id

    def failing(images):
        living = {name: image for name, image in images.items() if name != camera}
        return living if manner == "silent" else living | {camera: small[0][camera]}

    wobble = iter(small[:2] * 2000)
    cause = "frozen" if manner == "frozen" else f"{camera}/image_raw has a publisher but no images"
    robot.says(cause, lambda: robot.tick(failing(next(wobble))))
    for images in small[1:10]:
        robot.tick(failing(images))
        robot.spin(0.05)
    robot.until(lambda: boxes.overlap(box_of(robot.targets[-1]), truth[9]) > 0.5)
    alone = [target for target in robot.targets if target.state == Target.TRACKING][-1]
    assert getattr(alone, f"{camera}_weight") == 0
    assert (alone.image_width, alone.header.frame_id) == (320, "rgb")
    robot.settle(small[10])
    back = robot.step(small[11])
    assert back.track_id == track_id and getattr(back, f"{camera}_weight") > 0


def test_without_cameras_the_target_is_stale_and_the_cause_is_named(robot, frames, truth):
    first = robot.start(frames[0], truth[0])
    robot.plug()
    robot.says(f"no publisher on {robot.namespace}/camera/rgb/image_raw")
    stale = robot.until(lambda: robot.targets[-1].state == Target.STALE and robot.targets[-1])
    assert (stale.track_id, stale.confidence, stale.has_bearing) == (first.track_id, 0, False)


def test_overrides_and_a_calibration(own_robot, tmp_path, frames, truth):
    homography = ((0.8, 0, 0), (0, 0.8, 60), (0, 0, 1))
    (path := tmp_path / "c.yaml").write_text(Calibration((320, 180), (100, 120), homography).text())
    robot = own_robot(calibration=path, reliability="reliable", rgb_encoding="yuyv")
    assert "no frame has arrived" in robot.init(truth[0]).message
    robot.says("no target is chosen")
    robot.plug("rgb", "thermal", reliable=False)
    robot.says("QoS")

    def seen(images):
        thermal = cv2.warpPerspective(images["thermal"], np.linalg.inv(homography), (100, 120))
        return {"rgb": encoded(images["rgb"], "yuyv") | {"encoding": "yuv422"}, "thermal": thermal}

    robot.plug("rgb", "thermal")
    for start, thermal_sees in [(0, True), (60, False)]:
        robot.start(seen(frames[start]), truth[start])
        last = [robot.step(seen(images)) for images in frames[start + 1 : start + 8]][-1]
        assert boxes.overlap(box_of(last), truth[start + 7]) > 0.5
        assert (last.thermal_weight > 0.2) == thermal_sees


def test_two_cameras_in_one_namespace_of_which_rgb_begins_late(own_robot, frames, truth):
    topics = {f"{name}_topic": f"duo/{name}" for name in ("rgb", "thermal")}
    robot, thermal = own_robot(**topics), {"thermal": frames[0]["thermal"][::2, ::2].copy()}
    robot.cameras = {"thermal": robot.publisher(Image, "duo/thermal")}
    assert robot.start(thermal, truth[0] / 2).image_width == 160
    robot.cameras["rgb"] = robot.publisher(Image, "duo/rgb")
    robot.says("duo/rgb has a publisher", lambda: robot.tick(thermal))
    assert "no usable image has come" in robot.init(truth[0]).message

    robot.start(frames[0], truth[0])
    infos = robot.publisher(CameraInfo, "duo/camera_info")
    for frame_id, focal in [("rgb", 500.0), ("thermal", 0.0)]:  # the second is not calibrated
        info = CameraInfo(width=320, height=180, k=np.diag([focal, focal, 1]).ravel())
        info.header.frame_id = frame_id
        infos.publish(info)
    robot.spin(0.3)
    assert robot.step(frames[1]).has_bearing


def test_a_lone_thermal_camera_keeps_its_own_pixels(own_robot, tmp_path, frames):
    homography = ((2, 0, 0), (0, 2, 0), (0, 0, 1))
    (path := tmp_path / "c.yaml").write_text(Calibration((640, 360), (320, 180), homography).text())
    robot = own_robot(calibration=path, rgb_topic="none")
    robot.plug("thermal")
    robot.settle({"thermal": frames[0]["thermal"]})
    assert (robot.answer().image_width, robot.answer().header.frame_id) == (320, "thermal")
