"""RGB + thermal object tracking with MANet. Importing this package needs no ROS."""

import pkgutil
from typing import TYPE_CHECKING, Any

from manet_ros.target import State, Target

# colcon generates manet_ros.msg and manet_ros.srv in another folder of the same name.
__path__ = pkgutil.extend_path(__path__, __name__)
__version__ = "0.12.0"
__all__ = ["State", "Target", "Tracker"]

if TYPE_CHECKING:
    from manet_ros.tracking.tracker import Tracker


def __getattr__(name: str) -> Any:
    # A subscriber that imports manet_ros.msg must not need torch.
    if name == "Tracker":
        from manet_ros.tracking.tracker import Tracker

        return Tracker
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
