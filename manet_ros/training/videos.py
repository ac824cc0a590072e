"""Videos held in memory as JPEGs. Seeking one frame of a video can take as long as decoding 200."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

import cv2
from tqdm import tqdm

from manet_ros.boxes import Array
from manet_ros.data.cameras import Camera, Video
from manet_ros.imaging.encodings import decode_file
from manet_ros.training.domains import Domains

ROOM = 2 * 2**30
"""Bytes, in each trainer process. Frames beyond that are sought."""
QUALITY = (cv2.IMWRITE_JPEG_QUALITY, 90)


class HeldVideo:
    def __init__(self, video: Video, room: int) -> None:
        self._video, self.rate, self.files = video, video.rate, video.files
        self._jpegs: list[bytes] = []
        self.room_left = room
        frames = video.read(range(len(video)))
        for image in tqdm(frames, str(self.files[0]), len(video), leave=False, disable=None):
            if image.itemsize > 1:  # deeper than a JPEG
                break
            jpeg = cv2.imencode(".jpg", cv2.cvtColor(image, cv2.COLOR_RGB2BGR), QUALITY)[1]
            if jpeg.size > self.room_left:
                break
            self._jpegs.append(jpeg.tobytes())
            self.room_left -= jpeg.size

    def __len__(self) -> int:
        return len(self._video)

    def read(self, indices: Iterable[int]) -> Iterator[Array]:
        wanted = list(indices)
        held = bisect_left(wanted, len(self._jpegs))
        yield from (decode_file(self._jpegs[index], "a held frame") for index in wanted[:held])
        if held < len(wanted):
            yield from self._video.read(wanted[held:])


def with_videos_held(domains: Domains, room: int = ROOM) -> Domains:
    videos: dict[Path, HeldVideo] = {}  # links to one video hold it once

    def held(camera: Camera) -> Camera:
        nonlocal room
        if not isinstance(camera, Video):
            return camera
        if (path := camera.files[0].resolve()) not in videos:
            videos[path] = HeldVideo(camera, room)
            room = videos[path].room_left
        return videos[path]

    groups = [
        [replace(s, cameras={name: held(c) for name, c in s.cameras.items()}) for s in group]
        for group in domains.sequence_groups
    ]
    return replace(domains, sequence_groups=groups)
