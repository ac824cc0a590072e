"""The options that name one sequence, shared by track, bag and register."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from manet_ros.cli.options import add_settings, settings_from
from manet_ros.config import MODALITIES, StreamSettings
from manet_ros.data import bags
from manet_ros.data.bag_sequence import open_bag
from manet_ros.data.layouts import open_cameras, open_sequence
from manet_ros.data.sequence import Sequence


def add_source(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sequence",
        type=Path,
        nargs="?",
        metavar="SEQUENCE",
        help="GTOT, RGBT234, LasHeR or OTB folder, folder of images, video, or bag",
    )
    for name in MODALITIES:
        parser.add_argument(
            f"--{name}", type=Path, help=f"Instead: {name} video or folder of images"
        )
    add_settings(parser.add_argument_group("bags"), StreamSettings)


def open_source(args: argparse.Namespace, modalities: Iterable[str] = MODALITIES) -> Sequence:
    paths = {name: path for name in MODALITIES if (path := getattr(args, name))}
    if bool(paths) == bool(args.sequence):
        raise ValueError("give either SEQUENCE, or --rgb, --thermal or both")
    if paths:
        return open_cameras(paths)
    if bags.is_bag(args.sequence):
        return open_bag(args.sequence, settings_from(args, StreamSettings))
    return open_sequence(args.sequence, modalities)
