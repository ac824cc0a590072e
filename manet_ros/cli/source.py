"""The options that name one sequence, shared by track and bag."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from manet_ros.config import MODALITIES
from manet_ros.data.layouts import open_cameras, open_sequence
from manet_ros.data.sequence import Sequence


def add_source(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sequence",
        type=Path,
        nargs="?",
        metavar="SEQUENCE",
        help="GTOT, RGBT234, LasHeR or OTB folder, folder of images, or video",
    )
    for name in MODALITIES:
        parser.add_argument(
            f"--{name}", type=Path, help=f"Instead: {name} video or folder of images"
        )


def open_source(args: argparse.Namespace, modalities: Iterable[str] = MODALITIES) -> Sequence:
    paths = {name: path for name in MODALITIES if (path := getattr(args, name))}
    if bool(paths) == bool(args.sequence):
        raise ValueError("give either SEQUENCE, or --rgb, --thermal or both")
    return open_cameras(paths) if paths else open_sequence(args.sequence, modalities)
