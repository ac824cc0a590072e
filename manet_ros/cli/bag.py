"""Write a sequence as a rosbag2"""

import argparse
from pathlib import Path

from tqdm import tqdm

from manet_ros.cli.source import add_source, open_source
from manet_ros.config import TOPICS
from manet_ros.data.bags import sequence_records, write_bag


def configure(parser: argparse.ArgumentParser) -> None:
    add_source(parser)
    parser.add_argument("out", type=Path, metavar="OUT", help="New folder for the bag")
    parser.add_argument("--rate", type=float, help="Frames a second (default: the video's, or 30)")


def run(args: argparse.Namespace) -> None:
    sequence = open_source(args)
    rate = sequence.rate if args.rate is None else args.rate
    if not 0.01 <= rate <= 1000:
        raise ValueError(f"the rate must be 0.01 to 1000 frames a second, not {rate:g}")
    records = sequence_records(sequence, rate)
    write_bag(args.out, tqdm(records, unit="message", leave=False, disable=None), TOPICS)
