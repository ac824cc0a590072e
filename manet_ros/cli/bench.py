"""Time the tracker beside OpenCV's CSRT"""

import argparse
import json
import logging
from pathlib import Path

from tabulate import tabulate

import manet_ros
from manet_ros.cli.options import add_settings, count, settings_from
from manet_ros.config import TrackerOptions
from manet_ros.data.layouts import open_dataset
from manet_ros.data.scene import generate_scene
from manet_ros.evaluation import speed


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "dataset", type=Path, nargs="?", help="Sequence or folder of them (default: generated)"
    )
    parser.add_argument("--frames", type=count, help="Time only so many frames of each sequence")
    parser.add_argument("--json", action="store_true", help="Print JSON instead of a table")
    add_settings(parser, TrackerOptions)


def run(args: argparse.Namespace) -> None:
    tracker = manet_ros.Tracker.from_options(settings_from(args, TrackerOptions))
    sequences = (
        open_dataset(args.dataset, tracker.modalities) if args.dataset else [generate_scene()]
    )
    contenders = {f"{tracker.preset} ({tracker.device})": speed.manet(tracker)}
    if baseline := speed.csrt():
        contenders["CSRT"] = baseline
    else:
        logging.warning("CSRT is left out: it is in opencv-contrib-python")
    times: dict[str, list[list[float]]] = {name: [] for name in contenders}
    for sequence in sequences:
        for name, contender in contenders.items():
            times[name].append(speed.frame_times(contender, sequence, args.frames))
    figures = {name: speed.summarise(runs) for name, runs in times.items()}
    rows = [{"tracker": name, **row} for name, row in figures.items()]
    print(json.dumps(figures) if args.json else tabulate(rows, "keys", floatfmt=".2f"))
