"""Between ROS messages and the tracker's arrays and targets."""

import array
from dataclasses import dataclass

import numpy as np
from builtin_interfaces.msg import Time
from cv_bridge import CvBridge
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from manet_ros.boxes import Array
from manet_ros.imaging.encodings import encoding_named
from manet_ros.imaging.frame import Images
from manet_ros.msg import Target as TargetMessage
from manet_ros.target import Target

_BRIDGE = CvBridge()


def nanoseconds(stamp: Time) -> int:
    return int(stamp.sec * 10**9 + stamp.nanosec)


def to_array(message: Image) -> Array:
    """RGB or one channel, at the message's own depth."""
    encoding = encoding_named(message.encoding)
    row = message.width * encoding.pixel_bytes
    if not 0 < row <= message.step or not 0 < message.height * message.step <= len(message.data):
        raise ValueError(
            f"a {message.width}x{message.height} {message.encoding} image cannot have a step of "
            f"{message.step} and {len(message.data)} bytes"
        )
    # cv_bridge gets the plainest form: its releases differ on padding, byte order and colours.
    data = message.data
    if message.step > row:
        rows = np.frombuffer(data, np.uint8, message.height * message.step)
        data = array.array("B", rows.reshape(message.height, -1)[:, :row].tobytes())
    plain = Image(
        height=message.height, width=message.width, step=row, encoding=encoding.storage, data=data
    )
    stored = _BRIDGE.imgmsg_to_cv2(plain, "passthrough")
    return encoding.convert(stored.byteswap() if message.is_bigendian else stored)


def to_image_message(rgb: Array, header: Header) -> Image:
    message = _BRIDGE.cv2_to_imgmsg(rgb, "rgb8")
    message.header = header
    return message


@dataclass(frozen=True)
class Pair:
    """The cameras' messages of one instant, by modality, with RGB first."""

    messages: dict[str, Image]

    @property
    def reference(self) -> Image:
        return next(iter(self.messages.values()))

    def has_stamp(self, stamp: Time) -> bool:
        return any(message.header.stamp == stamp for message in self.messages.values())

    def images(self) -> Images:
        return {modality: to_array(message) for modality, message in self.messages.items()}


def to_target_message(image: Image, track_id: int, target: Target | None) -> TargetMessage:
    message = TargetMessage(header=image.header, image_width=image.width, image_height=image.height)
    if target is not None:
        message.track_id = track_id
        message.state = getattr(TargetMessage, target.state.name)
        message.x, message.y, message.width, message.height = target.box
        message.confidence = target.confidence
        message.rgb_weight = target.weights.get("rgb", 0.0)
        message.thermal_weight = target.weights.get("thermal", 0.0)
    return message
