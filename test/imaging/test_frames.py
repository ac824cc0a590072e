from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import follow, overlaps, texture
from hypothesis import example, given
from hypothesis import strategies as st

from manet_ros import State, Tracker
from manet_ros.config import MODALITIES, CameraOptions
from manet_ros.data.cameras import images_in, read_image
from manet_ros.imaging.calibration import Calibration
from manet_ros.imaging.lens import Lens
from manet_ros.imaging.rig import Rig, plain_frame

FORMAT_1 = """version: 1
rgb_size: [320, 180]
thermal_size: [100, 120]
homography:
- [0.8, 0.0, 0.0]
- [0.0, 0.8, 60.0]
- [0.0, 0.0, 1.0]
"""


def shown(thermal, box=None, **options):
    rig = Rig(MODALITIES, CameraOptions(**options))
    return rig.frame({"thermal": thermal}, box=box).picture("thermal")[..., 0]


@given(st.integers(0, 20), st.integers(0, 20))
def test_a_crop_at_full_size_is_exact(x, y):
    image = texture(0, (64, 48), grain=1)
    crop = plain_frame({"rgb": image}).crop("rgb", np.array([x, y, 16, 16]), (16, 16))
    assert np.array_equal(crop, image[y : y + 16, x : x + 16])


@given(st.floats(0, 80), st.floats(20, 170), st.sampled_from([8, 33, 129]))
@example(0.0, 20.0, 129)
def test_a_crop_of_any_scale_stays_in_place(x, width, side):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (256, 1))
    crop = plain_frame({"rgb": ramp}).crop("rgb", np.array([x, 40, width, 100]), (side, side))
    expected = x + (np.arange(side) + 0.5) * width / side - 0.5
    row, inside = crop[side // 2, 1:-1, 0], expected[1:-1] >= 0
    assert row[inside] == pytest.approx(expected[1:-1][inside], abs=1.01)
    # Left of the first pixel's centre, the grey beyond the image is mixed in.
    assert row[~inside] == pytest.approx(-128 * expected[1:-1][~inside], abs=3)


@given(st.floats(-300, 300), st.floats(20, 500), st.sampled_from([8, 33]))
def test_a_crop_does_not_depend_on_the_layout_in_memory(x, width, side):
    image, window = texture(0, (256, 200), grain=1), np.array([x, 10, width, width])
    packed, scattered = (plain_frame({"rgb": each}) for each in (image, np.asfortranarray(image)))
    assert np.array_equal(*(f.crop("rgb", window, (side, side)) for f in (packed, scattered)))


def test_a_narrow_range_with_a_hot_pixel_fills_the_scale():
    raw = np.tile(np.linspace(7900, 8200, 64).astype(np.uint16), (64, 1))
    raw[9, 9] = 65535
    assert shown(raw)[30, [0, 32, 63]] == pytest.approx([0, 129, 255], abs=3)
    assert shown(raw, thermal_low=7900, thermal_high=8500)[30, 63] == pytest.approx(128, abs=1)


@pytest.mark.parametrize(("columns", "value"), [(1, 0), (300, 0), (20, 16000), (20, -9999)])
def test_a_border_or_a_fire_leaves_the_scene_its_contrast(columns, value):
    raw = 7900 + texture(0, (640, 512))[..., 0].astype(np.int16)
    box, spoiled = np.array([290, 100, 40, 40]), raw.copy()
    spoiled[:, :columns] = value
    clean, found = (shown(each, box)[:, columns:].astype(int) for each in (raw, spoiled))
    assert np.abs(found - clean).max() < 8


def test_the_ground_under_a_large_even_sky_keeps_its_contrast_with_or_without_a_target():
    rig, raw = Rig(MODALITIES), 7600 + 3 * texture(0, (640, 512))[..., 0].astype(np.uint16)
    raw[:470] = 6000 + raw[:470] % 50
    on_ground, in_the_sky = np.array([[100, 478, 13, 30], [100, 100, 13, 30]])
    frame = rig.frame({"thermal": raw}, box=on_ground)
    for _ in range(60):  # it is lost
        frame = rig.frame({"thermal": raw}, frame, in_the_sky)
    assert frame.picture("thermal")[470:].std() > 10 and shown(raw)[470:].std() > 10


@pytest.mark.parametrize("value", [0.3, 1000])
def test_a_plain_shape_on_zeros_shows(value):
    raw = np.zeros((64, 64), np.float32)
    raw[:, 20:] = value
    assert shown(raw)[0, [0, 63]].tolist() == [0, 255]


def test_a_small_hot_target_keeps_its_detail():
    raw = 7900 + texture(0, (640, 512))[..., 0].astype(np.uint16) // 8
    raw[100:110, 100:110] = np.linspace(9000, 9900, 10)
    assert np.ptp(shown(raw, np.array([100, 100, 10, 10]))[105, 100:110]) > 80


def test_levels_move_slowly_unless_the_scene_leaves_them():
    rig, raw = Rig(MODALITIES), 7900 + texture(0, (64, 64))[..., 0].astype(np.uint16)
    first = rig.frame({"thermal": raw})
    drifted, recalibrated = (rig.frame({"thermal": raw + step}, first) for step in (40, 4000))
    assert drifted.levels["thermal"][0] - first.levels["thermal"][0] == pytest.approx(4)
    assert np.array_equal(recalibrated.picture("thermal"), first.picture("thermal"))


def test_real_raw_frames_have_contrast(data):
    pictures = [shown(read_image(path)) for path in images_in(data / "raw16")]
    assert len(pictures) == 4 and all(picture.std() > 25 for picture in pictures)


@pytest.mark.parametrize("size", [(160, 120), (640, 512)])
@pytest.mark.parametrize("top", [0, 1, 2])
def test_telemetry_rows_are_left_out_at_either_end(size, top):
    picture = 8000 + texture(0, size)[..., 0].astype(np.uint16)
    telemetry = np.repeat([[0], [65535]], size[0], axis=1).astype(np.uint16)
    images = {
        "rgb": texture(1, size),
        "thermal": np.vstack([telemetry[:top], picture, telemetry[top:]]),
    }
    rig = Rig(MODALITIES)
    assert (
        np.abs(rig.frame(images).picture("thermal")[..., 0] - shown(picture).astype(int)).max() < 9
    )
    assert rig.remarks(images) == [
        f"2 rows of the {size[0]}x{size[1] + 2} thermal image count as telemetry"
    ]


def test_telemetry_rows_can_be_named():
    raw = 8000 + texture(0, (50, 50))[..., 0].astype(np.uint16)
    raw[:8] = 65535
    assert shown(raw, thermal_top_rows=8)[8:].std() > 10 * shown(raw)[8:].std()


def test_a_format_1_calibration_aligns_and_rgb_tracks_alone_beyond_it(tmp_path, frames, truth):
    (path := tmp_path / "cameras.yaml").write_text("\ufeff" + FORMAT_1, newline="\r\n")
    calibration = Calibration.load(path)
    assert calibration.text() == FORMAT_1
    back = np.linalg.inv(calibration.homography)
    seen = [
        {"rgb": f["rgb"], "thermal": cv2.warpPerspective(f["thermal"], back, (100, 120))}
        for f in frames
    ]
    tracker = Tracker(calibration=path)
    alone = follow(tracker, [{"thermal": images["thermal"]} for images in seen[:12]], truth[0])
    assert overlaps(alone, truth).min() > 0.5  # in RGB pixels
    both = follow(tracker, seen[60:70], truth[60])
    assert overlaps(both, truth[60:]).min() > 0.5
    assert both[-1].state is State.TRACKING and both[-1].weights == {"rgb": 1, "thermal": 0}
    assert not tracker.rig.remarks(seen[0]) and "stretched" in Rig(MODALITIES).remarks(seen[0])[0]


def test_a_perspective_calibration_holds_at_another_resolution(tmp_path):
    homography = ((1.1, 0.05, 20), (-0.03, 1.2, 9), (2e-4, -1e-4, 1))
    (path := tmp_path / "c.yaml").write_text(Calibration((320, 240), (200, 160), homography).text())
    thermal = texture(0, (200, 160), grain=16)
    expected = cv2.warpPerspective(thermal, np.array(homography), (320, 240))[40:140, 50:150]
    rig = Rig(MODALITIES, CameraOptions(calibration=str(path)))
    frame = rig.frame({"rgb": texture(1, (640, 480)), "thermal": thermal})
    crop = frame.crop("thermal", np.array([100, 80, 200, 200]), (100, 100))
    assert np.abs(crop - expected.astype(int)).max() <= 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (FORMAT_1.replace("version: 1", "version: 7"), "version is 7"),
        (FORMAT_1.replace("0.8", "0.0"), "inverted"),
        (FORMAT_1.replace("60.0", ".nan"), "finite"),
        (FORMAT_1.replace("rgb_size: [320, 180]\n", ""), "rgb_size is missing"),
        ("[1, 2", "not YAML"),
    ],
)
def test_a_bad_calibration_is_named(tmp_path, text, message):
    (path := tmp_path / "c.yaml").write_text(text)
    with pytest.raises(ValueError, match=rf"c\.yaml.*{message}"):
        Calibration.load(path)


@pytest.mark.parametrize("model", ["plumb_bob", "equidistant"])
def test_a_ray_is_undistorted_and_follows_binning(model):
    k, d = (
        np.array([[500.0, 0, 320], [0, 480, 240], [0, 0, 1]]),
        np.array([-0.3, 0.1, 0.001, 0.002]),
    )
    ray = np.array([0.45, -0.3, 1]) / np.linalg.norm([0.45, -0.3, 1])
    project = cv2.fisheye.projectPoints if model == "equidistant" else cv2.projectPoints
    pixel = project(ray.reshape(1, 1, 3), np.zeros(3), np.zeros(3), k, d)[0].ravel()
    roi = SimpleNamespace(x_offset=0, y_offset=0, width=0, height=0)
    info = SimpleNamespace(k=k.ravel(), d=d, distortion_model=model, roi=roi, width=640, height=480)
    assert Lens.of(info, rectified=False).ray(pixel / 2, (320, 240)) == pytest.approx(ray, abs=1e-4)
    info.p = np.hstack([k, np.zeros((3, 1))]).ravel()
    assert Lens.of(info, rectified=True).ray(np.array([820, 240]), (640, 480)) == pytest.approx(
        [0.5**0.5, 0, 0.5**0.5]
    )


def test_boxes_are_in_rgb_pixels_whichever_camera_a_model_names_first():
    images = {"thermal": np.zeros((30, 40), np.uint8), "rgb": np.zeros((60, 80, 3), np.uint8)}
    frame = Rig(("thermal", "rgb")).frame(images)
    assert (frame.reference, frame.size) == ("rgb", (80, 60))
