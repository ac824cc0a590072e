"""For the programs, whose process is our own. The library leaves the garbage collector alone."""

import gc
import sys
from importlib import import_module
from types import ModuleType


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
