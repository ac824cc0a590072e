"""The annotated picture of a frame, and videos of such pictures."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2
import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.files import replacing
from manet_ros.imaging.frame import Frame, size_of
from manet_ros.target import State, Target

COLOURS = {
    State.TRACKING: (40, 220, 90),
    State.UNCERTAIN: (255, 190, 30),
    State.LOST: (255, 70, 60),
}


def draw(frame: Frame, target: Target | None, cameras: Iterable[str]) -> Array:
    """The cameras side by side in RGB, with the box and the state on each."""
    scale = max(frame.size[1] / 480, 0.8)
    line = round(1.5 * scale)
    panels = []
    for modality in cameras:
        present = modality in frame.images
        panel = frame.picture(modality) if present else np.zeros((*frame.size[::-1], 3), np.uint8)
        label, colour = f"{modality}  IDLE", (255, 255, 255)
        if target is not None:
            share = target.weights[modality]
            label = f"{modality} {share:.0%}  {target.state.name} {target.confidence:.2f}"
            colour = COLOURS[target.state]
            corners = boxes.to_corners(np.array(target.box)).round().astype(np.int32)
            cv2.polylines(panel, [corners.reshape(4, 2)], True, colour, line)
        font, origin = cv2.FONT_HERSHEY_SIMPLEX, (round(8 * scale), round(22 * scale))
        (width, _), _ = cv2.getTextSize(label, font, 0.6 * scale, line)
        panel[: round(32 * scale), : width + 2 * origin[0]] //= 4
        cv2.putText(panel, label, origin, font, 0.6 * scale, colour, line, cv2.LINE_AA)
        panels.append(panel)
    return np.hstack(panels)


def draw_alignment(frame: Frame) -> Array:
    """The RGB picture with the thermal one's outlines on it, beside the thermal as it is warped."""
    rgb, thermal = frame.picture("rgb"), frame.picture("thermal")
    grey = cv2.normalize(thermal, thermal.copy(), 0, 255, cv2.NORM_MINMAX)
    # Dimmed and grey, or the outlines vanish in foliage.
    rgb = cv2.cvtColor(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY) // 4 * 3, cv2.COLOR_GRAY2RGB)
    rgb[cv2.Canny(cv2.GaussianBlur(grey, (0, 0), 2), 25, 60) > 0] = COLOURS[State.TRACKING]
    return np.hstack([rgb, thermal])


@contextmanager
def video_writer(path: Path, rate: float) -> Iterator[Callable[[Array], None]]:
    """A function that appends an RGB picture; the file appears once the block succeeds."""
    if path.suffix.lower() not in (".mp4", ".avi", ".mkv", ".mov"):
        raise ValueError(f"{path} must end in .mp4, .avi, .mkv or .mov")
    writer = cv2.VideoWriter()
    size, written = (0, 0), 0

    def write(picture: Array) -> None:
        nonlocal size, written
        written += 1
        if not writer.isOpened():
            size = size_of(picture)
            # MPEG-4's time base has no room for a third decimal of a high rate.
            if not writer.open(str(scratch), cv2.VideoWriter.fourcc(*"mp4v"), round(rate, 2), size):
                raise ValueError(f"OpenCV cannot write the {size[0]}x{size[1]} video {path}")
        # OpenCV silently drops a picture of another size.
        writer.write(cv2.cvtColor(cv2.resize(picture, size), cv2.COLOR_RGB2BGR))

    with replacing(path) as scratch:
        try:
            yield write
        finally:
            writer.release()
        if scratch.is_file() and _packets(scratch) < written:  # OpenCV raises nothing
            raise OSError(f"{path} could not be written whole; is the disk full?")


def _packets(video: Path) -> int:
    capture = cv2.VideoCapture(str(video), cv2.CAP_FFMPEG, (cv2.CAP_PROP_FORMAT, -1))
    return sum(1 for _ in iter(capture.grab, False))
