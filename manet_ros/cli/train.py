"""Train the adapters progressively; run it again to resume"""

import argparse
from pathlib import Path

import yaml

from manet_ros.cli.options import add_settings, settings_from
from manet_ros.config import TrainSettings
from manet_ros.files import read_text


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, help="YAML of these settings; options override it")
    add_settings(parser, TrainSettings)


def run(args: argparse.Namespace) -> None:
    try:
        saved = (yaml.safe_load(read_text(args.config)) if args.config else None) or {}
    except yaml.YAMLError as error:
        raise ValueError(f"{args.config} is not YAML: {' '.join(str(error).split())}") from None
    if not isinstance(saved, dict):
        raise ValueError(f"{args.config} must hold lines of `setting: value`")
    settings = settings_from(args, TrainSettings, saved)

    from manet_ros.training.trainer import train

    train(settings)
