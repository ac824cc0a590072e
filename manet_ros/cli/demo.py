"""Track in a generated RGB-thermal scene, write a video and print the score"""

import argparse
from pathlib import Path

from manet_ros.cli.options import add_settings, settings_from
from manet_ros.cli.track import track
from manet_ros.config import TrackerOptions
from manet_ros.data.scene import generate_scene
from manet_ros.evaluation.protocols import plain_rates
from manet_ros.startup import new_tracker


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--video", type=Path, default="demo.mp4", help="(default: %(default)s)")
    add_settings(parser, TrackerOptions)


def run(args: argparse.Namespace) -> None:
    tracker = new_tracker(settings_from(args, TrackerOptions))
    scene = generate_scene()
    rates = plain_rates(track(tracker, scene, scene.first_box, args.video), scene.full_truths())
    print(f"{len(scene)} frames on {tracker.device}: PR {rates['pr']:.1f}, SR {rates['sr']:.1f}")
    print(f"Video: {args.video}")
