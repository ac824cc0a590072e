"""Train the adapters progressively; run it again to resume"""

import argparse
from pathlib import Path

from manet_ros.cli.options import add_settings, settings_from
from manet_ros.config import TrainSettings
from manet_ros.files import read_yaml


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, help="YAML of these settings; options override it")
    add_settings(parser, TrainSettings)


def run(args: argparse.Namespace) -> None:
    settings = settings_from(args, TrainSettings, read_yaml(args.config) if args.config else {})

    from manet_ros.training.trainer import train

    train(settings)
