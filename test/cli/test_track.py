import resource
import shutil
import subprocess
import sys

import numpy as np
import pytest
import yaml
from helpers import follow, write_image

from manet_ros import boxes
from manet_ros.data.cameras import open_camera
from manet_ros.imaging.drawing import video_writer
from manet_ros.model.loading import DEFAULT_WEIGHTS


def read(path):
    return np.loadtxt(path, delimiter=",")


def blank(path):
    path.unlink()
    write_image(path.with_suffix(".tif"), np.full((180, 320), np.nan, np.float32))


def test_the_command_gives_the_librarys_boxes(manet, tracker, sequence, frames, truth, tmp_path):
    manet("track", sequence, "--out", tmp_path / "out.txt", "--video", tmp_path / "out.mp4")
    expected = [target.box for target in follow(tracker, frames[:8], truth[0].round(3))]
    assert read(tmp_path / "out.txt") == pytest.approx(np.array(expected), abs=0.001)
    video = open_camera(tmp_path / "out.mp4")
    assert len(video) == 8 and next(video.read([0])).shape == (180, 640, 3)


def test_a_video_and_a_folder_with_a_typed_box(manet, sequence, frames, truth, tmp_path):
    with video_writer(video := tmp_path / "colour.mp4", 30) as write:
        for images in frames[:8]:
            write(images["rgb"])
    box, out = ",".join(map(str, truth[0])), tmp_path / "out.txt"
    for source in ([video], ["--rgb", video, "--thermal", sequence / "infrared"]):
        manet("track", *source, "--box", box, "--out", out)
        assert boxes.overlap(read(out), truth[:8]).min() > 0.5
    assert "give a box" in manet("track", video, "--out", out, fails=True)


@pytest.mark.parametrize(
    ("spoil", "options", "message"),
    [
        (lambda s: (s / "visible/5.png").write_bytes(b"junk"), [], "5.png is damaged"),
        (lambda s: (s / "infrared/5.png").unlink(), [], "8 rgb and 7 thermal"),
        (lambda s: (s / "visible/5.jpg").touch(), [], "the frame 5 in several formats"),
        (lambda s: blank(s / "infrared/5.png"), [], "frame 5: the thermal image holds only NaN"),
        (lambda s: (s / "visible.txt").write_text("0,0,0,0"), [], "empty or NaN first box"),
        (lambda s: (s / "visible.txt").write_text("5,5,9,9\n" * 6), [], "6 boxes for 8 frames"),
        (lambda s: s.rename(s.with_name("gone")), [], "does not exist"),
        (None, ["--box", "5,5,nan,9"], "NaN"),
        (None, ["--box", "999,5,9,9"], "outside"),
        (None, ["--box", "1,2,3"], "four numbers"),
        (None, ["--weights", "nowhere"], "no weights file"),
        (None, ["--preset", "paper"], "needs weights"),
        (None, ["--device", "cuda:99"], "CUDA"),
        (None, ["--video", "out.gif"], "must end in"),
    ],
)
def test_bad_input_keeps_the_earlier_output(manet, sequence, tmp_path, spoil, options, message):
    (out := tmp_path / "out.txt").write_text("earlier")
    if spoil:
        spoil(sequence)
    assert message in manet("track", sequence, "--out", out, *options, fails=True)
    assert out.read_text() == "earlier"


@pytest.mark.parametrize("command", ["track --out out.txt --video kept.mp4", "bag bag"])
def test_a_full_disk_is_an_error_and_keeps_the_earlier_video(sequence, tmp_path, command):
    (kept := tmp_path / "kept.mp4").write_text("earlier")
    name, *options = command.split()
    ended = subprocess.run(
        [sys.executable, "-B", "-m", "manet_ros", name, sequence, *options],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
    )
    assert ended.returncode == 1 and " be written" in ended.stderr.splitlines()[-1]
    assert "Traceback" not in ended.stderr and kept.read_text() == "earlier"
    assert sorted(tmp_path.iterdir()) == [kept, sequence.parent]


def test_the_truth_cannot_be_overwritten(manet, sequence):
    assert "already an input" in manet(
        "track", sequence, "--out", sequence / "visible.txt", fails=True
    )


def test_the_weights_of_a_folder_cannot_be_overwritten(manet, sequence, tmp_path):
    model = shutil.copy(DEFAULT_WEIGHTS, tmp_path / "model.safetensors")
    error = manet("track", sequence, "--weights", tmp_path, "--out", model, fails=True)
    assert "already an input" in error and model.read_bytes() == DEFAULT_WEIGHTS.read_bytes()


def test_a_bag_takes_a_box_for_each_frame_or_only_the_first(manet, sequence, tmp_path):
    (sequence / "visible.txt").write_text("1,2,30,40\n,,,\n3,2,30,40")
    assert "2 boxes for 8 frames" in manet("bag", sequence, tmp_path / "bag", fails=True)
    (sequence / "visible.txt").write_text("1,2,30,40")
    manet("bag", sequence, tmp_path / "bag")


def test_a_bag_is_one_that_humble_plays_and_is_never_overwritten(manet, sequence, tmp_path):
    manet("bag", sequence, bag := tmp_path / "bag")
    about = yaml.safe_load((bag / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert (about["version"], about["storage_identifier"]) == (8, "sqlite3")
    assert all((bag / name).is_file() for name in about["relative_file_paths"])
    counts = {
        t["topic_metadata"]["name"]: t["message_count"] for t in about["topics_with_message_count"]
    }
    assert counts == {"/truth": 8, "/camera/rgb/image_raw": 8, "/camera/thermal/image_raw": 8}
    assert "exists already" in manet("bag", sequence, bag, fails=True)


def test_the_demo(manet, tmp_path):
    printed = manet("demo", "--video", tmp_path / "demo.mp4")
    assert float(printed.split("SR ")[1].split()[0]) > 70
    assert len(open_camera(tmp_path / "demo.mp4")) == 240
