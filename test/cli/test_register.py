import cv2
import numpy as np
import pytest
from helpers import texture, write_image

from manet_ros.data.cameras import open_camera
from manet_ros.data.scene import generate_scene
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
    scenes = (next(generate_scene(2, seed=seed).frames()) for seed in range(4))
    return cameras(tmp_path, [(s["rgb"], 9000 - s["thermal"].astype(np.uint16)) for s in scenes])


def test_a_known_warp_is_found(manet, recording, tmp_path):
    manet("register", recording, "--out", tmp_path / "c.yaml")
    assert error(tmp_path / "c.yaml") < 3
    assert cv2.imread(str(tmp_path / "c.png")).shape == (360, 1280, 3)


def test_real_stills(manet, data, tmp_path):
    streams = (
        open_camera(data / "stills" / n).read(range(0, 360, 30)) for n in ("visible", "infrared")
    )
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


def test_point_pairs(manet, recording, tmp_path):
    rows, points = np.hstack([POINTS, placed(KNOWN)]), tmp_path / "points.csv"
    command = ["register", recording, "--points", points, "--out", tmp_path / "c.yaml"]
    np.savetxt(points, rows, header="Thermal_X;Thermal_Y;RGB_X;RGB_Y", comments="", delimiter=";")
    manet(*command)
    assert error(tmp_path / "c.yaml") < 0.01
    rows = np.roll(rows, 2, axis=1)
    for table, message in [
        (rows[:4], "at least 5"),
        (rows + 60 * np.eye(6, 4, -2), "px off"),
        (rows[[0, 1] * 3], "line"),
    ]:
        np.savetxt(points, table)
        assert message in manet(*command, fails=True)
