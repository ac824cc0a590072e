"""What is known about the cameras, which turns their images into frames."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from manet_ros import boxes
from manet_ros.boxes import Array
from manet_ros.config import CameraOptions, rgb_first
from manet_ros.imaging.calibration import Calibration
from manet_ros.imaging.frame import Frame, Images, checked_image, size_of, stretch
from manet_ros.imaging.levels import measure_levels
from manet_ros.imaging.telemetry import telemetry_rows, without_rows

DEFAULTS = CameraOptions()


class Rig:
    def __init__(self, modalities: tuple[str, ...], options: CameraOptions = DEFAULTS) -> None:
        self.modalities, self._options = rgb_first(modalities), options
        path = options.calibration
        self.calibration = Calibration.load(Path(path).expanduser()) if path else None
        if options.thermal_low > options.thermal_high:
            raise ValueError("thermal_low must lie below thermal_high")

    def frame(
        self, given: Mapping[str, Any], previous: Frame | None = None, box: Array | None = None
    ) -> Frame:
        """Check the images; `previous` steadies their levels, `box` keeps the target in range."""
        images = self._checked(given)
        reference = next(iter(images))
        size = size_of(images[reference])
        if previous and self.modalities.index(previous.reference) < self.modalities.index(
            reference
        ):
            reference, size = previous.reference, previous.size
        elif self.calibration and reference == "thermal":
            reference, size = "rgb", self.calibration.rgb_size

        views = {name: stretch(0, 0, *size_of(image)) for name, image in images.items()}
        if "thermal" in images:
            top, bottom = telemetry_rows(images["thermal"], self._options)
            images["thermal"] = without_rows(images["thermal"], top, bottom)
            width, height = size_of(images["thermal"])
            if self.calibration:
                views["thermal"] = views["thermal"] @ self.calibration.view()
            elif reference != "thermal":
                views["thermal"] = stretch(0, top, width, height - top - bottom)

        levels = dict(previous.levels) if previous else {}
        frame = Frame(images, reference, size, views, levels)
        if box is not None and previous:
            box = boxes.rescale(box, previous.size, size)
        fixed = (self._options.thermal_low, self._options.thermal_high)
        for name, image in images.items():
            if name == "thermal" and fixed[0] < fixed[1]:
                levels[name] = fixed
            elif image.dtype != np.uint8:
                target = None if box is None else frame.box_in(name, box)
                levels[name] = measure_levels(name, image, target, levels.get(name))
        return frame

    def remarks(self, images: Images) -> list[str]:
        """What is being assumed about these images that their user should know."""
        if "thermal" not in images:
            return []
        remarks, (width, height) = [], size_of(images["thermal"])
        if rows := sum(telemetry_rows(images["thermal"], self._options)):
            remarks.append(f"{rows} rows of the {width}x{height} thermal image count as telemetry")
        unlike = "rgb" in images and size_of(images["rgb"]) != (width, height - rows)
        if unlike and not self.calibration:
            remarks.append(
                "the cameras differ in size and are only stretched to match; "
                "if their views differ too, pass a calibration from `manet register`"
            )
        return remarks

    def _checked(self, given: Mapping[str, Any]) -> Images:
        names = ", ".join(self.modalities)
        present = [name for name, image in given.items() if image is not None]
        if unknown := [name for name in present if name not in self.modalities]:
            raise ValueError(f"the model has no modality {unknown[0]!r}: {names}")
        if not present:
            raise ValueError(f"no image was given: pass at least one of {names}")
        return {
            name: checked_image(name, given[name]) for name in self.modalities if name in present
        }


def plain_frame(images: Images) -> Frame:
    """A frame of aligned images, with default options."""
    return Rig(tuple(images)).frame(images)
