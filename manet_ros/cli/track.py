"""Track one sequence and write an x,y,w,h line per frame"""

import argparse
import logging
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import manet_ros
from manet_ros.boxes import Array
from manet_ros.cli.options import add_settings, settings_from
from manet_ros.cli.source import add_source, open_source
from manet_ros.config import TrackerOptions
from manet_ros.data.annotations import parse_box, write_boxes
from manet_ros.data.sequence import Sequence
from manet_ros.evaluation.running import follow
from manet_ros.files import protect, replacing
from manet_ros.imaging.drawing import draw, video_writer
from manet_ros.startup import new_tracker


def configure(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    parser.add_argument("--out", type=Path, required=True, help="File for the boxes")
    parser.add_argument("--video", type=Path, help="File for an annotated video")
    parser.add_argument("--box", nargs="+", help="First box, x,y,w,h (default: the truth's first)")
    add_settings(parser, TrackerOptions)


def track(
    tracker: "manet_ros.Tracker", sequence: Sequence, box: Array, video: Path | None
) -> Array:
    found = []
    with ExitStack() as stack:
        write = stack.enter_context(video_writer(video, sequence.rate)) if video else None
        for target in follow(tracker, sequence, box):
            found.append(target.box)
            if write:
                write(draw(tracker.frame, target, sequence.cameras))
    return np.array(found)


def run(args: argparse.Namespace) -> None:
    options = settings_from(args, TrackerOptions)
    tracker = new_tracker(options)
    from manet_ros.model.loading import weights_file

    sequence = open_source(args, tracker.modalities)
    box = parse_box(" ".join(args.box)) if args.box else sequence.first_box
    settings = weights_file(options.weights), Path(options.calibration).expanduser()
    protect([*sequence.files, *settings], args.out, args.video)
    for remark in tracker.rig.remarks(next(sequence.frames())):
        logging.warning(remark)
    with replacing(args.out) as scratch:
        write_boxes(scratch, track(tracker, sequence, box, args.video))
