import cv2
import numpy as np
import pytest
from helpers import texture, write_image

from manet_ros.data.cameras import open_camera
from manet_ros.imaging.calibration import Calibration

KNOWN = np.array([[2.3, -0.12, 150], [0.1, 2.25, 30], [1e-4, -1e-4, 1]])
SIZE = (160, 120)
POINTS = np.array([[10.0, 10], [150, 12], [80, 60], [12, 110], [148, 108], [50, 90]])


def cameras(folder, pairs):
    for number, (rgb, thermal) in enumerate(pairs):
        write_image(folder / "rgb" / f"{number}.png", rgb)
        seen = cv2.warpPerspective(
            cv2.blur(thermal, (2, 2), anchor=(0, 0)), np.linalg.inv(KNOWN), SIZE
        )
        write_image(folder / "thermal" / f"{number}.png", seen)
    return folder


def placed(homography):
    return cv2.perspectiveTransform(POINTS[None], np.array(homography))[0]


def error(path):
    return np.linalg.norm(placed(Calibration.load(path).homography) - placed(KNOWN), axis=1).max()


@pytest.fixture
def recording(tmp_path):
    """Patches whose temperature has nothing to do with their colour."""
    pairs = []
    for seed in range(3):
        patches = texture(seed, (640, 360), 30)[..., 0] // 43
        rng = np.random.default_rng(seed)
        colours, heat = (
            rng.integers(256, size=(6, 3), dtype="u1"),
            rng.integers(7900, 8200, 6, "u2"),
        )
        pairs.append((colours[patches], heat[patches]))
    return cameras(tmp_path, pairs)


def test_a_known_warp_is_found(manet, recording, tmp_path):
    manet("register", recording, "--out", tmp_path / "c.yaml")
    assert error(tmp_path / "c.yaml") < 3
    assert cv2.imread(str(tmp_path / "c.png")).shape == (360, 1280, 3)


def test_real_footage(manet, data, tmp_path):
    videos = (data / "unlabelled" / name / "0111_1716.mp4" for name in ("visible", "infrared"))
    streams = (open_camera(video).read(range(0, 120, 15)) for video in videos)
    manet("register", cameras(tmp_path, zip(*streams, strict=True)), "--out", tmp_path / "c.yaml")
    assert error(tmp_path / "c.yaml") < 3


@pytest.mark.parametrize("blank", [False, True])
def test_unrelated_pictures_are_refused_and_the_old_file_stays(manet, tmp_path, blank):
    pairs = [
        (texture(i, (640, 360), 24), texture(9 + i, (640, 360), 24) * (not blank)) for i in range(2)
    ]
    (out := tmp_path / "c.yaml").write_text("earlier")
    assert "fit is poor" in manet("register", cameras(tmp_path, pairs), "--out", out, fails=True)
    assert out.read_text() == "earlier"


@pytest.mark.parametrize("comments", ["", "# "])
def test_point_pairs(manet, recording, tmp_path, comments):
    rows, points = np.hstack([POINTS, placed(KNOWN)]), tmp_path / "points.csv"
    command = ["register", recording, "--points", points, "--out", tmp_path / "c.yaml"]
    np.savetxt(
        points, rows, header="Thermal_X;Thermal_Y;RGB_X;RGB_Y", comments=comments, delimiter=";"
    )
    manet(*command)
    assert error(tmp_path / "c.yaml") < 0.01
    rows = np.roll(rows, 2, axis=1)
    for table, message in [
        (rows[:4], "at least 5"),
        (rows + 60 * np.eye(6, 4, -2), "px off"),
        (rows + 50 * np.eye(6, 4, -5), "pair 6 is 50.0 px off"),
        (rows[[0, 1] * 3], "line"),
    ]:
        np.savetxt(points, table)
        assert message in manet(*command, fails=True)
