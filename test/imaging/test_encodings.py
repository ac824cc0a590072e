from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from helpers import texture
from hypothesis import given
from hypothesis import strategies as st
from messages import BARS, COLOUR_ENCODINGS, encoded, image_fields, shows_bars

from manet_ros.imaging.encodings import decode

RAW = np.arange(7900, 8156, dtype=np.uint16).reshape(16, 16)


def compressed(picture, suffix, label):
    return SimpleNamespace(format=label, data=cv2.imencode(suffix, picture)[1].tobytes())


@pytest.mark.parametrize("options", [{}, {"padding": 5}, {"big_endian": True}], ids=str)
@pytest.mark.parametrize("encoding", COLOUR_ENCODINGS)
def test_red_stays_red(encoding, options):
    assert shows_bars(decode(SimpleNamespace(**encoded(BARS, encoding, **options))))


@pytest.mark.parametrize("dtype", ["u2", "i2", "i4", "f4", "f8"])
def test_deep_images_keep_their_values(dtype):
    name = {"u2": "mono16", "i2": "16SC1", "i4": "32SC1", "f4": "32FC1", "f8": "64FC1"}[dtype]
    message = SimpleNamespace(**image_fields(RAW.astype(dtype), name, padding=1, big_endian=True))
    assert np.array_equal(decode(message), RAW)


def test_a_wrong_label_can_be_overruled():
    message = SimpleNamespace(**encoded(BARS, "yuyv") | {"encoding": "yuv422"})
    assert shows_bars(decode(message, "yuyv")) and not shows_bars(decode(message))


def test_a_compressed_image_goes_by_its_payload():
    assert np.array_equal(decode(compressed(RAW, ".png", "png")), RAW)
    assert np.array_equal(decode(compressed(RAW, ".png", "16UC1; png compressed")), RAW)
    assert decode(compressed(BARS[..., 0], ".jpg", "yuv422; jpeg compressed")).shape == (16, 16)
    assert shows_bars(decode(compressed(BARS[..., ::-1], ".png", "rgb8; png compressed bgr8")))


@pytest.mark.parametrize("suffix", [".jpg", ".png"])
def test_a_truncated_payload_is_refused(suffix):
    message = compressed(texture(0, (200, 200)), suffix, "")
    message.data = message.data[: len(message.data) // 2]
    with pytest.raises(ValueError, match="damaged"):
        decode(message)


def test_a_small_payload_of_a_huge_picture_is_refused():
    with pytest.raises(ValueError, match="8192"):
        decode(compressed(np.zeros((9, 9000), np.uint8), ".png", "png"))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"encoding": "h264"}, "decode the video first"),
        ({"encoding": "", "width": 0, "height": 0}, "decode the video first"),
        ({"encoding": "cmyk"}, "'cmyk' is unknown"),
        ({"step": 47}, "step of 47"),
        ({"data": b"short"}, "5 bytes"),
        ({"width": 20000}, "each side"),
    ],
)
def test_an_inconsistent_image_says_why(change, message):
    with pytest.raises(ValueError, match=message):
        decode(SimpleNamespace(**encoded(BARS, "bgr8") | change))


@given(
    st.sampled_from(COLOUR_ENCODINGS),
    *[st.integers(0, 12)] * 2,
    st.integers(0, 99),
    st.integers(0, 1999),
)
def test_any_fields_give_a_picture_or_a_message(encoding, width, height, step, length):
    fields = {"width": width, "height": height, "step": step, "data": bytes(length)}
    try:
        picture = decode(SimpleNamespace(encoding=encoding, is_bigendian=0, **fields))
    except ValueError as error:
        assert encoding in str(error)
    else:
        assert picture.shape == (height, width, 3)
