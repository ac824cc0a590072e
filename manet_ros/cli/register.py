"""Fit the thermal-to-RGB homography, and draw a picture to check it by"""

import argparse
from pathlib import Path

import cv2
import numpy as np

from manet_ros.boxes import Array
from manet_ros.cli.options import count
from manet_ros.cli.source import add_source, open_source
from manet_ros.config import MODALITIES, CameraOptions
from manet_ros.data.annotations import read_table
from manet_ros.files import protect, replacing
from manet_ros.imaging import registration
from manet_ros.imaging.drawing import draw_alignment
from manet_ros.imaging.frame import Images, size_of
from manet_ros.imaging.rig import Rig, plain_frame

COLUMNS = ["rgb_x", "rgb_y", "thermal_x", "thermal_y"]


def configure(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, help="YAML file; the picture goes beside it, as .png")
    add(
        "--points", type=Path, help=f"Fit these instead of the pictures: {','.join(COLUMNS)} a line"
    )
    add("--frames", type=count, default=24, help="Frames to match (default: %(default)s)")


def _read_points(path: Path) -> tuple[Array, Array]:
    header, table = read_table(path, lambda names: sorted(names) == sorted(COLUMNS))
    if (
        table.shape[1] != 4
        or not np.isfinite(table).all()
        or sorted(header) not in ([], sorted(COLUMNS))
    ):
        raise ValueError(f"{path} must hold a line of {','.join(COLUMNS)} for each point")
    table = table[:, [(header or COLUMNS).index(name) for name in COLUMNS]]
    return table[:, :2].copy(), table[:, 2:].copy()


def _grey(images: Images, camera: str) -> Array:
    picture = plain_frame({camera: images[camera]}).picture(camera)
    return registration.shrunk(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY))


def run(args: argparse.Namespace) -> None:
    sequence, picture = open_source(args), args.out.with_suffix(".png")
    protect([*sequence.files, *filter(None, [args.points])], args.out, picture)
    spread = np.unique(np.linspace(0, len(sequence) - 1, min(args.frames, len(sequence))).round())
    pairs = (images for images in sequence.frames(map(int, spread)) if len(images) == 2)
    if (first := next(pairs, None)) is None:
        raise ValueError(f"{sequence.path} has no frame with both an RGB and a thermal image")
    sizes = size_of(first["rgb"]), size_of(first["thermal"])
    if args.points:
        fit = registration.fit_points(*_read_points(args.points), *sizes)
    else:
        pictures = [(_grey(first, "rgb"), _grey(first, "thermal"))]
        for images in pairs:
            if (size_of(images["rgb"]), size_of(images["thermal"])) == sizes:
                pictures.append((_grey(images, "rgb"), _grey(images, "thermal")))
        fit = registration.fit_pictures(pictures, *sizes)

    with replacing(args.out) as calibration, replacing(picture) as scratch:
        calibration.write_text(fit.calibration.text())
        frame = Rig(MODALITIES, CameraOptions(calibration=str(calibration))).frame(first)
        scratch.write_bytes(cv2.imencode(".png", draw_alignment(frame)[..., ::-1])[1].tobytes())
    print(f"{fit.points} points agree within {fit.error:.1f} px. Check the outlines in {picture}")
