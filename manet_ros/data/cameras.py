"""One camera's frames on disk: a folder of images or a video."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Protocol

import cv2
import numpy as np
from natsort import natsorted, ns

from manet_ros.boxes import Array
from manet_ros.imaging.encodings import decode_file

IMAGE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
VIDEO_SUFFIXES = {".avi", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".webm"}
DEFAULT_RATE = 30.0
GREY_16 = b"Y1\0\x10"
"""FFmpeg's tag of gray16le, the only deep format that OpenCV hands over whole."""
OTHER_DEEP_GREYS = {b"Y1\0\x0c", b"Y1\0\x0e", b"\x0c\x001Y", b"\x0e\x001Y", b"\x10\x001Y"}
_FLOAT_NAME = re.compile(r"(\D*)(\d+\.(\d*[1-9]|0))\D*")
"""Unlike a counter after a point, a printed float never ends in a spare zero."""


class Camera(Protocol):
    @property
    def rate(self) -> float: ...

    @property
    def files(self) -> list[Path]: ...

    def __len__(self) -> int: ...

    def read(self, indices: Iterable[int]) -> Iterator[Array | None]:
        """The frames with these indices, which must not decrease; None where a bag has none."""


def entries(folder: Path) -> list[Path]:
    """A folder's contents in natural order (2 before 10), without hidden and archiver's files."""
    listed = (path for path in folder.iterdir() if not path.name.startswith((".", "__MACOSX")))
    return natsorted(listed, key=lambda path: path.name, alg=ns.IGNORECASE)


def images_in(folder: Path) -> list[Path]:
    """In natural order, but 1.25 before 1.3 if all are named by a float, such as a time."""
    images = [path for path in entries(folder) if path.suffix.lower() in IMAGE_SUFFIXES]
    floats = {path: found for path in images if (found := _FLOAT_NAME.fullmatch(path.stem))}
    # Within one whole number and with no leading zero, the digits are as likely to be a counter.
    wholes = {int(float(found[2])) for found in floats.values()}
    if len(floats) == len(images) and (len(wholes) > 1 or any(".0" in p.stem for p in images)):
        images.sort(key=lambda path: (floats[path][1].lower(), float(floats[path][2])))
    return images


def read_image(path: Path) -> Array:
    """RGB or one channel, at the file's own bit depth."""
    return decode_file(path.read_bytes(), str(path))


class ImageFolder:
    rate = DEFAULT_RATE

    def __init__(self, folder: Path, names: list[str]) -> None:
        self._folder = folder
        self._names = np.array(names)  # one block, which loader workers share without copying

    @property
    def files(self) -> list[Path]:
        return [self._folder / name for name in self._names]

    def __len__(self) -> int:
        return len(self._names)

    def read(self, indices: Iterable[int]) -> Iterator[Array]:
        return (read_image(self._folder / self._names[index]) for index in indices)


def _capture(path: Path, *options: int) -> cv2.VideoCapture:
    capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG, options)
    if not capture.isOpened():
        raise ValueError(f"{path} is damaged or not a video")
    return capture


def _times(capture: cv2.VideoCapture) -> list[float]:
    """Of the frames that are left, in milliseconds."""
    return sorted(capture.get(cv2.CAP_PROP_POS_MSEC) for _ in iter(capture.grab, False))


def _is_steady(path: Path) -> bool:
    """Whether all frames last equally long. OpenCV seeks by time, and finds no others."""
    capture, times = _capture(path), _times(_capture(path, cv2.CAP_PROP_FORMAT, -1))
    if not any(times):  # OpenCV 4.6 tells only those of decoded frames
        times = _times(_capture(path))
    lags = np.multiply(times, capture.get(cv2.CAP_PROP_FPS) / 1000) - np.arange(len(times))
    return bool(np.ptp(lags) < 0.5)


@lru_cache
def _frame_count(path: Path, revision: tuple[int, int]) -> int:
    """Kept until the file changes, since a video with many targets is linked to as often."""
    # Headers only estimate the count, and packets are counted without decoding. A trimmed video
    # has packets that are never shown, so disagreement is settled by decoding.
    count, capture = len(_times(_capture(path, cv2.CAP_PROP_FORMAT, -1))), _capture(path)
    promised = capture.get(cv2.CAP_PROP_FRAME_COUNT)
    capture.set(cv2.CAP_PROP_POS_FRAMES, max(count - 1, 0))
    if len(_times(capture)) != 1:
        count = len(_times(_capture(path)))
    if 0 < count < 0.9 * promised - 2 and _is_steady(path):
        logging.getLogger(__name__).warning(
            "%s may be cut short: it has %d of about %d frames", path, count, promised
        )
    return count


class Video:
    SEEK_BEYOND = 30
    """Frames; a shorter gap is quicker decoded than sought."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.files = [path]
        rate = _capture(path).get(cv2.CAP_PROP_FPS)
        self.rate = rate if rate > 0 else DEFAULT_RATE

    @cached_property
    def _length(self) -> int:
        file = self._path.stat()
        return _frame_count(self._path.resolve(), (file.st_ctime_ns, file.st_size))

    def __len__(self) -> int:
        return self._length

    @cached_property
    def _seekable(self) -> bool:
        return _is_steady(self._path)

    def read(self, indices: Iterable[int]) -> Iterator[Array]:
        capture, grabbed = _capture(self._path), -1
        pixels = (int(capture.get(cv2.CAP_PROP_CODEC_PIXEL_FORMAT)) % 2**32).to_bytes(4, "little")
        raw = pixels == GREY_16
        if pixels in OTHER_DEEP_GREYS or (raw and not capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)):
            raise ValueError(
                f"{self._path} would be cut to 8 bits; save it as 16-bit PNGs, "
                "or for OpenCV 4.7 and later as gray16le"
            )
        for index in indices:
            if index - grabbed > self.SEEK_BEYOND and self._seekable:
                capture.set(cv2.CAP_PROP_POS_FRAMES, index)
                grabbed = index - 1
            reached = all(capture.grab() for _ in range(index - grabbed))
            grabbed = index
            decoded, image = capture.retrieve()
            if not (reached and decoded):
                raise ValueError(f"{self._path}: frame {index + 1} cannot be decoded")
            yield image if raw else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def _image_folder(path: Path) -> ImageFolder:
    """Of a folder's images, or of a single one."""
    if path.is_file():
        if path.suffix.lower() in (".tif", ".tiff") and cv2.imcount(str(path)) > 1:
            raise ValueError(f"{path} has several pages; save them as a folder of images")
        return ImageFolder(path.parent, [path.name])
    images = images_in(path)
    if twice := [stem for stem, uses in Counter(i.stem for i in images).items() if uses > 1]:
        raise ValueError(f"{path} holds the frame {twice[0]} in several formats; keep one")
    return ImageFolder(path, [image.name for image in images])


def open_camera(path: Path) -> Camera:
    if not path.exists():
        raise ValueError(f"{path} does not exist")
    # A PNG or a WebP may be animated.
    images = path.is_dir() or (path.suffix.lower() in IMAGE_SUFFIXES and len(Video(path)) == 1)
    camera: Camera = _image_folder(path) if images else Video(path)
    if not len(camera):
        raise ValueError(f"{path} holds no frames")
    return camera
