import numpy as np
import pytest
from helpers import texture

from manet_ros.data.cameras import Video
from manet_ros.imaging.drawing import video_writer
from manet_ros.training.domains import Domains
from manet_ros.training.videos import ROOM, with_videos_held

LENGTH = 12


@pytest.fixture
def domains(tmp_path):
    """Three sequences, of which the second is a link to the first one's video."""
    for seed, name in enumerate("abc"):
        (folder := tmp_path / name).mkdir()
        (folder / "groundtruth.txt").write_text(f"{seed},5,20,20\n" * LENGTH)
        if name == "b":
            (folder / "video.mp4").symlink_to(tmp_path / "a" / "video.mp4")
            continue
        with video_writer(folder / "video.mp4", 30) as write:
            for index in range(LENGTH):
                write(texture(LENGTH * seed + index, (160, 120), 40))
    return Domains.open((str(tmp_path),), ("rgb",), 1)


def pictures(sequence, indices):
    return np.array([images["rgb"] for images in sequence.frames(indices)], float)


@pytest.mark.parametrize(("room", "sought"), [(ROOM, 0), (25_000, 3), (0, 3)])
def test_held_frames_are_the_videos_own_however_little_room_there_is(
    domains, monkeypatch, room, sought
):
    wanted = [0, 1, 1, 7, LENGTH - 1]
    expected = [pictures(sequence, wanted) for sequence in domains.sequences]
    held, reads, read = with_videos_held(domains, room), [], Video.read
    monkeypatch.setattr(Video, "read", lambda *given: reads.append(given[1]) or read(*given))
    for sequence, own in zip(held.sequences, expected, strict=True):
        assert np.abs(pictures(sequence, wanted) - own).mean(axis=(1, 2, 3)).max() < 4
    assert len(reads) == sought
    assert (wanted in reads[:1]) == (room == 0)
    assert reads[-1:] in ([], [wanted])  # the first video left no room for the last


def test_links_to_one_video_share_it_and_stay_rivals(domains):
    held = with_videos_held(domains)
    first, second, third = (sequence.cameras["rgb"] for sequence in held.sequences)
    assert first is second is not third
    assert [len(rivals) for rivals in held.rivals.values()] == [2, 2, 1]
    assert held.fingerprint() == domains.fingerprint()
