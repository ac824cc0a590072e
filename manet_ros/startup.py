"""For the programs, whose process is our own. The library leaves the garbage collector alone."""

import gc
import sys
from importlib import import_module
from types import ModuleType

import manet_ros
from manet_ros.config import TrackerOptions


def import_torch() -> ModuleType:
    """Hide its many lasting objects from the collector, which spares seconds at start and exit."""
    if "torch" in sys.modules:
        return import_module("torch")
    gc.disable()
    try:
        return import_module("torch")
    finally:
        gc.freeze()
        gc.enable()


def new_tracker(options: TrackerOptions, threads: int | None = None) -> "manet_ros.Tracker":
    torch = import_torch()
    if threads:
        torch.set_num_threads(threads)
    return manet_ros.Tracker.from_options(options)
