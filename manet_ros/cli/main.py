"""The entry point. Commands import torch only when they run, so that help and errors are quick."""

import argparse
import logging
import os
import signal
import sys

from manet_ros import __version__
from manet_ros.cli import bag, bench, demo, evaluate, register, track, train

COMMANDS = (demo, track, evaluate, train, bag, register, bench)


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("manet", description="RGB + thermal tracking with MANet")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMANDS:
        name = module.__name__.rpartition(".")[2]
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.configure(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: list[str] | None = None) -> int:
    args = make_parser().parse_args(argv)
    logging.basicConfig(format="manet: %(message)s")
    # The decoders' own complaints would come on top of our one message.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that scratch files are removed
    try:
        args.run(args)
    except (ValueError, OSError) as error:
        print(f"manet: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0
