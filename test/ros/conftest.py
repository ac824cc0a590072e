import os
from importlib.util import find_spec

import pytest

# Humble always checks the types of message fields; later releases only when asked.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"


def pytest_pycollect_makemodule(parent, module_path):
    if not find_spec("rclpy"):
        return WithoutRos.from_parent(parent, path=module_path)


def pytest_itemcollected(item):
    """One process runs them all: they share a node, and Foxglove's topic has no namespace."""
    item.add_marker(pytest.mark.xdist_group("ros"))


class WithoutRos(pytest.File):
    def collect(self):
        pytest.skip("ROS 2 is not sourced; scripts/test sets it up")


@pytest.fixture(scope="session")
def launch_robot(tmp_path_factory):
    import rclpy
    from robot import Robot

    rclpy.init()
    yield lambda **parameters: Robot(tmp_path_factory.mktemp("node") / "log", **parameters)
    rclpy.shutdown()


@pytest.fixture(scope="session")
def default_robot(launch_robot):
    robot = launch_robot()
    yield robot
    robot.close()


@pytest.fixture
def robot(default_robot):
    """One node with default settings lives through all the tests, as it would on a robot."""
    default_robot.reset()
    default_robot.plug("rgb", "thermal")
    earlier = set(default_robot.node.subscriptions)
    yield default_robot
    for subscription in set(default_robot.node.subscriptions) - earlier:
        default_robot.node.destroy_subscription(subscription)


@pytest.fixture
def own_robot(launch_robot):
    robots = []
    yield lambda **parameters: robots.append(launch_robot(**parameters)) or robots[-1]
    for robot in robots:
        robot.close()
