"""The homography between the cameras, and its file."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import numpy as np
import yaml
from pydantic import Field
from pydantic.dataclasses import dataclass

from manet_ros.boxes import Array
from manet_ros.config import STRICT, build
from manet_ros.files import read_yaml
from manet_ros.imaging.frame import stretch

FORMAT_VERSION = 1
Side = Annotated[int, Field(gt=0)]
Row = tuple[float, float, float]


def _from_fractions(size: tuple[int, int]) -> Array:
    return stretch(-0.5, -0.5, *size)


@dataclass(frozen=True, config=STRICT)
class Calibration:
    rgb_size: tuple[Side, Side]
    thermal_size: tuple[Side, Side]
    homography: tuple[Row, Row, Row]
    """From thermal to RGB pixels, with whole numbers at their centres, as OpenCV has it."""

    def view(self) -> Array:
        """From fractions of the RGB image to those of the thermal: true at any resolution."""
        forward = np.array(self.homography) @ _from_fractions(self.thermal_size)
        if np.linalg.cond(forward) > 1e12:
            raise ValueError("the homography cannot be inverted")
        # Scaled so that what the thermal camera sees lies at a positive depth.
        forward /= (forward @ (0.5, 0.5, 1))[2] or 1
        return np.asarray(np.linalg.solve(forward, _from_fractions(self.rgb_size)))

    def text(self) -> str:
        return yaml.safe_dump(
            {"version": FORMAT_VERSION, **asdict(self)}, default_flow_style=None, sort_keys=False
        )

    @classmethod
    def load(cls, path: Path) -> "Calibration":
        values = read_yaml(path)
        try:
            if (version := values.pop("version", None)) != FORMAT_VERSION:
                raise ValueError(
                    f"its version is {version}, and this release reads {FORMAT_VERSION}"
                )
            calibration = build(cls, values)
            calibration.view()
        except ValueError as error:
            raise ValueError(f"{path} cannot be read as a calibration: {error}") from None
        return calibration
