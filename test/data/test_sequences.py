import cv2
import numpy as np
import PIL.Image
import pytest
from helpers import FOLDERS, write_image, write_sequence

from manet_ros.data.cameras import Video, open_camera
from manet_ros.data.layouts import open_dataset, open_sequence
from manet_ros.data.stills import open_stills
from manet_ros.imaging.drawing import video_writer
from manet_ros.training.domains import Domains
from manet_ros.training.videos import ROOM, HeldVideo


@pytest.mark.parametrize("layout", FOLDERS)
def test_each_layout_gives_back_what_was_written(tmp_path, frames, truth, layout):
    folder = write_sequence(tmp_path / "a`b", frames[:11], truth[:11], layout)
    next(path for path in folder.iterdir() if path.is_dir()).joinpath("._1.png").write_text("junk")
    (sequence,) = open_dataset(tmp_path)
    assert sequence.name == "a`b" and sequence.cameras.keys() == FOLDERS[layout].keys() - {"depth"}
    assert sequence.full_truths()[0] == pytest.approx(truth[:11], abs=0.002)
    for read, written in zip(sequence.frames(), frames[:11], strict=True):  # 10 comes after 9
        assert all(np.array_equal(image, written[name]) for name, image in read.items())


def test_cameras_that_lack_different_frames_are_remarked_on(sequence, caplog):
    (sequence / "visible/1.png").rename(sequence / "visible/9.png")
    open_sequence(sequence)
    assert not caplog.text  # they only count from another number
    for name in ("visible/4.png", "infrared/7.png"):
        (sequence / name).unlink()
    open_sequence(sequence)
    assert "lacks a frame before 5" in caplog.text


def test_a_camera_of_an_unknown_name_is_remarked_on(sequence, caplog):
    (sequence / "visible").rename(sequence / "colour")
    (sequence / "infrared").rename(sequence / "LWIR")
    assert list(open_sequence(sequence, ["thermal", "rgb"]).cameras) == ["rgb", "thermal"]
    assert not caplog.text
    (sequence / "LWIR").rename(sequence / "heat")
    assert list(open_sequence(sequence).cameras) == ["rgb"]
    assert "heat is not used; if it is a camera, name it thermal" in caplog.text


def test_folders_that_a_dataset_leaves_out_are_remarked_on(sequence, caplog):
    dataset, picture = sequence.parent, np.zeros((8, 8), np.uint8)
    for name in ("flat/1.png", "too/far/down/img/1.png"):
        write_image(dataset / name, picture)
    (dataset / "notes").mkdir()
    assert [each.name for each in open_dataset(dataset)] == ["walk"]
    named = [message.split(" is left out")[0] for message in caplog.messages]
    assert named == [str(dataset / "flat"), str(dataset / "too/far")]


def test_letter_case_does_not_matter(sequence):
    for path in list(sequence.iterdir()):
        path.rename(path.with_name(path.name.upper()))
    opened = open_sequence(sequence)
    assert (len(opened.cameras), len(opened.truths), opened.layout) == (2, 2, "rgbt234")


def test_a_video_is_counted_and_sought_exactly(tmp_path):
    with video_writer(path := tmp_path / "grey.mp4", 25) as write:
        for level in range(0, 250, 3):
            write(np.full((48, 64, 3), level, np.uint8))
    camera = open_camera(path)
    assert (len(camera), camera.rate) == (84, 25)
    every = [image.mean() for image in camera.read(range(84))]
    assert [image.mean() for image in camera.read([2, 3, 70, 83])] == [
        every[i] for i in (2, 3, 70, 83)
    ]


def test_a_video_of_an_unsteady_rate_is_sought_exactly(tmp_path):
    first, *rest = (PIL.Image.new("RGB", (32, 32), (level,) * 3) for level in range(100))
    durations = [20] * 50 + [100] * 50
    first.save(tmp_path / "a.png", save_all=True, append_images=rest, duration=durations)
    wanted = [0, 40, 80]
    assert [image.mean() for image in open_camera(tmp_path / "a.png").read(wanted)] == wanted


def test_a_video_that_was_cut_short_is_remarked_on(tmp_path, frames, caplog):
    with video_writer(path := tmp_path / "walk.avi", 30) as write:
        for images in frames[:60]:
            write(images["rgb"])
    assert len(open_camera(path)) == 60 and not caplog.text
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    assert f"it has {len(open_camera(path))} of about 60 frames" in caplog.text


def test_a_video_can_have_a_measured_rate(tmp_path):
    with video_writer(path := tmp_path / "fast.mp4", 89.837) as write:
        write(np.zeros((48, 64, 3), np.uint8))
    assert open_camera(path).rate == pytest.approx(89.837, abs=0.01)


def test_links_to_a_video_count_it_once_until_it_changes(tmp_path, monkeypatch):
    def record(length):
        with video_writer(tmp_path / "video.mp4", 25) as write:
            for _ in range(length):
                write(np.zeros((48, 64, 3), np.uint8))

    record(5)
    (link := tmp_path / "link.mp4").symlink_to("video.mp4")
    assert len(open_camera(tmp_path / "video.mp4")) == 5
    opened, capture = [], cv2.VideoCapture
    monkeypatch.setattr(cv2, "VideoCapture", lambda *given: opened.append(given) or capture(*given))
    assert len(open_camera(link)) == 5
    assert len(opened) == 1  # for its rate
    record(9)
    assert len(open_camera(link)) == 9


def test_sixteen_bits_survive(tmp_path):
    write_image(tmp_path / "thermal" / "1.tiff", raw := np.full((16, 16), 7950, np.uint16))
    assert np.array_equal(next(open_sequence(tmp_path).frames())["thermal"], raw)


@pytest.mark.skipif(
    (cv2.getVersionMajor(), cv2.getVersionMinor()) < (4, 7), reason="needs OpenCV 4.7"
)
def test_sixteen_bits_survive_in_a_video_even_for_training(tmp_path):
    raw = (7900 + np.arange(3 * 16 * 16).reshape(3, 16, 16)).astype(np.uint16)
    deep = [cv2.VIDEOWRITER_PROP_DEPTH, cv2.CV_16U, cv2.VIDEOWRITER_PROP_IS_COLOR, 0]
    path, codec = tmp_path / "thermal.mkv", cv2.VideoWriter.fourcc(*"FFV1")
    writer = cv2.VideoWriter(str(path), cv2.CAP_FFMPEG, codec, 30, (16, 16), deep)
    for image in raw:
        writer.write(image)
    writer.release()
    for camera in (video := open_camera(path), HeldVideo(video, ROOM)):
        assert np.array_equal(list(camera.read(range(3))), raw)


@pytest.mark.parametrize(
    "stems",
    [
        ["1700000000.0625", "1700000000.25", "1700000000.3", "1700000001.0"],
        ["7.5000000", "7.40000000", "7.300000000", "8.0"],
        ["clip1.01", "clip1.02", "clip1.10", "clip1.100"],
        ["t0.0", "t0.125", "t0.25", "t0.5"],
        ["v1.1", "v1.3", "v1.11"],
        ["2026.05.07_frame.2", "2026.05.07_frame.11"],
    ],
    ids=["floats", "seconds and nanoseconds", "a counter", "eighths", "an odd counter", "a date"],
)
def test_frames_with_a_point_in_their_names_keep_their_order(tmp_path, stems):
    for stem in stems:
        (tmp_path / f"{stem}.png").touch()
    (tmp_path / "notes_2026.10.07.txt").touch()
    assert [file.stem for file in open_camera(tmp_path).files] == stems


def test_a_deep_video_that_would_be_cut_to_8_bits_is_refused(tmp_path):
    for number in (1, 2):
        write_image(tmp_path / f"{number}.png", np.full((16, 16), 7950, np.uint16))
    stream = b"".join(path.read_bytes() for path in tmp_path.iterdir())  # gray16be to FFmpeg
    (path := tmp_path / "thermal.pngs").write_bytes(stream)
    with pytest.raises(ValueError, match="would be cut to 8 bits"):
        next(Video(path).read([0]))


def test_a_single_image_is_one_frame_and_a_stack_is_refused(tmp_path):
    raw = np.full((16, 16), 7950, np.uint16)
    write_image(path := tmp_path / "thermal.tif", raw)
    assert np.array_equal(list(open_camera(path).read([0])), [raw])
    cv2.imwritemulti(str(path), [raw, raw])
    with pytest.raises(ValueError, match="several pages"):
        open_camera(path)


def test_stills_have_boxes_and_polygons(tmp_path):
    write_image(tmp_path / "a.jpg", np.zeros((100, 200, 3), np.uint8))
    (labels := tmp_path / "a.txt").write_text("0 .5 .5 .2 .4\n3 0 0 .5 0 .25 .8\n0 .5 .5 .01 .01\n")
    boxed, outlined = open_stills(tmp_path, ["rgb"])
    assert boxed.first_box.tolist() == [80, 30, 40, 40] and boxed.outline is None
    assert outlined.first_box.tolist() == [0, 0, 100, 80] and len(outlined.outline) == 3
    labels.write_text("0 100 50 40 40")
    with pytest.raises(ValueError, match=r"a\.txt.*fractions"):
        open_stills(tmp_path, ["rgb"])


@pytest.mark.parametrize("layout", ["{}/train", "train/{}"])
def test_stills_as_yolos_tools_export_them(tmp_path, caplog, layout):
    images, labels = (tmp_path / layout.format(kind) for kind in ("images", "labels"))
    write_image(images / "a.jpg", np.zeros((100, 200), np.uint8))
    labels.mkdir(parents=True)
    (labels / "a.txt").write_text("0 -0.0004 0 .5 0 .25 .8")
    (still,) = Domains.open((str(images),), ("thermal",), 1).stills
    assert still.first_box == pytest.approx([0, 0, 100, 80], abs=0.1)
    assert still.cameras.keys() == {"thermal"}
    with pytest.raises(ValueError, match="no sequence folders"):
        Domains.open((str(tmp_path),), ("thermal",), 1)
    assert f"{images} holds stills" in caplog.text


@pytest.mark.parametrize("sides", [(0.1, 0.3), (0.5, 0.9)], ids=["far", "near"])
@pytest.mark.parametrize("count", [4, 12])
def test_pose_labels_are_not_taken_for_polygons(tmp_path, sides, count):
    rng, polygons, poses = np.random.default_rng(0), [], []
    for size in rng.uniform(*sides, (40, 2)):
        centre = rng.uniform(size / 2, 1 - size / 2)
        angles = 2 * np.pi * (rng.random() + np.arange(count) / count)
        polygons.append([0, *(centre + size / 2 * np.c_[np.cos(angles), np.sin(angles)]).ravel()])
        joints = centre + size * rng.uniform(-0.5, 0.5, (count, 2))
        poses.append([0, *centre, *size, *joints.ravel(), 0, 0])
    write_image(tmp_path / "a.jpg", np.zeros((600, 800), np.uint8))
    np.savetxt(tmp_path / "a.txt", polygons, "%.4f")
    assert len(open_stills(tmp_path, ["rgb"])) == 40
    np.savetxt(tmp_path / "a.txt", poses, "%.4f")
    with pytest.raises(ValueError, match="look like poses"):
        open_stills(tmp_path, ["rgb"])


def test_stills_of_a_camera_with_other_names_are_remarked_on(tmp_path, caplog):
    for name in ("visible/a.jpg", "infrared/a_ir.jpg"):
        write_image(tmp_path / name, np.zeros((100, 200), np.uint8))
    (tmp_path / "visible/a.txt").write_text("0 .5 .5 .2 .4")
    (still,) = open_stills(tmp_path, ["rgb", "thermal"])
    assert still.cameras.keys() == {"rgb"} and "infrared is not used" in caplog.text


def test_real_layouts(data):
    found = {s.name: (s.layout, len(s)) for s in open_dataset(data / "rgbt")}
    assert found == {
        "Quarreling": ("gtot", 219),
        "aftertree": ("rgbt234", 313),
        "elecbike3": ("rgbt234", 144),
    }
    assert all(
        s.full_truths() for kind in ("visible", "thermal") for s in open_dataset(data / kind)
    )
