"""From the fields of a sensor_msgs Image or CompressedImage to RGB or one channel, without ROS."""

import io
import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import PIL.Image

from manet_ros.boxes import Array
from manet_ros.imaging.frame import MAX_IMAGE_SIDE, check_size

Viewer = Callable[[Any, int, int, str], Array]
"""Gives unpadded bytes their shape, from the rows, columns and OpenCV's name of the type."""


@dataclass(frozen=True)
class Encoding:
    storage: str
    """OpenCV's name of the element type, such as 16UC1."""
    to_rgb: int | None = None
    rows: float = 1
    """Stored for each row of the picture."""


_FAMILIES = {
    "mono": (1, None),
    "rgb": (3, None),
    "bgr": (3, cv2.COLOR_BGR2RGB),
    "rgba": (4, cv2.COLOR_RGBA2RGB),
    "bgra": (4, cv2.COLOR_BGRA2RGB),
    # OpenCV names a Bayer pattern by its second row and column.
    "bayer_rggb": (1, cv2.COLOR_BayerBG2RGB),
    "bayer_bggr": (1, cv2.COLOR_BayerRG2RGB),
    "bayer_gbrg": (1, cv2.COLOR_BayerGR2RGB),
    "bayer_grbg": (1, cv2.COLOR_BayerGB2RGB),
}
_NAMED = {
    **{
        f"{family}{bits}": Encoding(f"{bits}UC{channels}", conversion)
        for family, (channels, conversion) in _FAMILIES.items()
        for bits in (8, 16)
    },
    **dict.fromkeys(("yuv422", "uyvy"), Encoding("8UC2", cv2.COLOR_YUV2RGB_UYVY)),
    **dict.fromkeys(("yuv422_yuy2", "yuyv"), Encoding("8UC2", cv2.COLOR_YUV2RGB_YUY2)),
    "nv12": Encoding("8UC1", cv2.COLOR_YUV2RGB_NV12, rows=1.5),
    "nv21": Encoding("8UC1", cv2.COLOR_YUV2RGB_NV21, rows=1.5),
}
_JPEG_END = b"\xff\xd9"
_VIDEO_CODECS = "h26[45]|hevc|av1|vp[89]|theora"


def encoding_named(name: str) -> Encoding:
    if name.lower() in _NAMED:
        return _NAMED[name.lower()]
    if generic := re.fullmatch(r"(8U|8S|16U|16S|32S|32F|64F)(?:C([134]))?", name.upper()):
        depth, channels = generic.groups("1")
        # Such types come from OpenCV programs, whose colours are in BGR order.
        is_colour = channels != "1" and depth in ("8U", "16U", "32F")
        return Encoding(f"{depth}C{channels}", cv2.COLOR_BGR2RGB if is_colour else None)
    if not name or re.search(_VIDEO_CODECS, name.lower()):
        raise ValueError(
            f"the encoding {name[:40]!r} suggests video packets: decode the video first"
        )
    raise ValueError(f"the encoding {name[:40]!r} is unknown; publish bgr8, mono16 or the like")


def encoding_of(image: Array) -> str:
    """The name under which an RGB or one-channel array is published."""
    bits = 8 * image.itemsize
    if image.dtype in (np.uint8, np.uint16):
        return f"{'mono' if image.ndim == 2 else 'rgb'}{bits}"
    if image.ndim == 3:
        raise ValueError(f"ROS has no RGB encoding for {image.dtype} images")
    return f"{bits}{'F' if image.dtype.kind == 'f' else 'S'}C1"


def _element(storage: str) -> "np.dtype[Any]":
    bits, kind, channels = re.findall(r"\d+|[USF]", storage)
    scalar = np.dtype(f"{kind.replace('S', 'i').lower()}{int(bits) // 8}")
    return scalar if channels == "1" else np.dtype((scalar, int(channels)))


def numpy_view(data: Any, rows: int, columns: int, storage: str) -> Array:
    return np.ndarray((rows, columns), _element(storage), data)


def decode(
    message: Any, encoding_name: str = "", view: Viewer = numpy_view, draft: bool = False
) -> Array:
    """The picture at its own depth. `encoding_name` overrules a mislabelled Image.

    A `draft` only shows that it can be decoded: a JPEG then comes small and grey, and sooner.
    """
    if hasattr(message, "format"):
        if re.search(_VIDEO_CODECS, message.format.lower()):
            encoding_named(message.format)
        return decode_file(message.data, "the compressed image", draft)
    name = encoding_name or message.encoding
    encoding = encoding_named(name)
    width, height, step = message.width, message.height, message.step
    check_size(name, (width, height))
    row, rows = width * _element(encoding.storage).itemsize, int(height * encoding.rows)
    odd = (encoding.rows > 1 and height % 2) or (
        name.lower()[:2] in ("yu", "uy", "nv") and width % 2
    )
    if odd or step < row or len(message.data) < rows * step:
        raise ValueError(
            f"a {width}x{height} {name} image cannot have a step of {step} and "
            f"{len(message.data)} bytes"
        )
    data = message.data
    if step > row:
        data = np.ndarray((rows, step), np.uint8, data)[:, :row].tobytes()
    stored = view(data, rows, width, encoding.storage)
    stored = stored.byteswap() if message.is_bigendian else stored
    return stored if encoding.to_rgb is None else cv2.cvtColor(stored, encoding.to_rgb)


def decode_file(data: Any, name: str, draft: bool = False) -> Array:
    """A PNG, JPEG or the like; its own header says what depth and channels it has."""
    try:
        # Only the header: a few bytes could otherwise unpack into gigabytes.
        header = PIL.Image.open(io.BytesIO(data))
    except PIL.Image.DecompressionBombError:
        raise ValueError(f"{name} is larger than {MAX_IMAGE_SIDE} px a side") from None
    except OSError:
        raise ValueError(f"{name} is damaged or not an image of a supported type") from None
    check_size(name, header.size)
    is_jpeg, flags = header.format == "JPEG", cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR
    flags = cv2.IMREAD_REDUCED_GRAYSCALE_8 if draft and is_jpeg else flags
    image = cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    # Humble's OpenCV makes up the rest of a JPEG that was cut short.
    if image is None or (is_jpeg and bytes(data).rfind(_JPEG_END) < 0):
        raise ValueError(f"{name} is damaged or not an image")
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)
