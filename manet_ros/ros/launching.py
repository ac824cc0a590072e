"""Launch arguments made from the settings' own declarations, shared by the launch files."""

from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_directory
from launch import LaunchContext
from launch.actions import DeclareLaunchArgument
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from manet_ros.config import NodeSettings, build, describe

UNSET = "default"


def shipped(name: str) -> str:
    return str(Path(get_package_share_directory("manet_ros"), "config", name))


def arguments(*kinds: type) -> list[DeclareLaunchArgument]:
    schemas = {name: schema for kind in kinds for name, schema in describe(kind).items()}
    return [
        DeclareLaunchArgument(name, default_value=UNSET, description=schema["description"])
        for name, schema in schemas.items()
    ]


def given(context: LaunchContext, kind: type) -> dict[str, str]:
    """The arguments that the user set. Only these override a configuration file."""
    values = {name: context.launch_configurations[name] for name in describe(kind)}
    return {name: value for name, value in values.items() if value != UNSET}


def node(
    context: LaunchContext, executable: str, kind: type, values: dict[str, str], **options: Any
) -> Node:
    settings: object = build(kind, values)
    # Typed, or launch would read each text as YAML.
    typed = {
        name: ParameterValue(value, value_type=type(value))
        for name, value in vars(settings).items()
        if name in values
    }
    return Node(
        package="manet_ros",
        executable=executable,
        namespace=context.launch_configurations["namespace"],
        parameters=[*options.pop("files", []), typed],
        output="screen",
        **options,
    )


def tracker_arguments(*more: type) -> list[DeclareLaunchArgument]:
    return [
        DeclareLaunchArgument("config", default_value=shipped("manet.yaml")),
        DeclareLaunchArgument("namespace", default_value=""),
        *arguments(NodeSettings, *more),
    ]


def tracker_node(context: LaunchContext, values: dict[str, str], **options: Any) -> Node:
    config = Path(context.launch_configurations["config"]).expanduser()
    if not config.is_file():  # launch_ros would only warn, and run on the defaults
        raise ValueError(f"there is no configuration file {config}")
    return node(context, "tracker", NodeSettings, values, files=[str(config)], **options)
