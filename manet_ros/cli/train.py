"""Train the adapters progressively; run it again to resume"""

import argparse
from pathlib import Path
from typing import Any

from manet_ros.cli.options import add_settings, settings_from
from manet_ros.config import TrainSettings, describe
from manet_ros.files import read_yaml
from manet_ros.startup import import_torch


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", type=Path, help="YAML of these settings; options override it")
    add_settings(parser, TrainSettings)


def _read_config(path: Path) -> dict[str, Any]:
    """An empty value is the default, and a list of one needs no brackets."""
    lists = {name for name, about in describe(TrainSettings).items() if about["type"] == "array"}
    return {
        name: [value] if name in lists and isinstance(value, str) else value
        for name, value in read_yaml(path).items()
        if value is not None
    }


def run(args: argparse.Namespace) -> None:
    settings = settings_from(args, TrainSettings, _read_config(args.config) if args.config else {})
    import_torch()
    from manet_ros.training.trainer import train

    train(settings)
