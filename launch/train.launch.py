"""The progressive trainer."""

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction
from launch_ros.substitutions import ExecutableInPackage

from manet_ros.config import TrainSettings, describe
from manet_ros.ros import launching


def trainer(context: LaunchContext) -> list[ExecuteProcess]:
    command = [ExecutableInPackage("manet", "manet_ros"), "train"]
    command += ["--config", context.launch_configurations["config"]]
    schemas = describe(TrainSettings)
    for name, value in launching.given(context, TrainSettings).items():
        flag, kind = name.replace("_", "-"), schemas[name]["type"]
        if kind == "boolean":
            command.append(f"--{flag}" if value.lower() in ("true", "1") else f"--no-{flag}")
        else:
            command += [f"--{flag}", *(value.split(",") if kind == "array" else [value])]
    return [ExecuteProcess(cmd=command, name="train", output="screen", emulate_tty=True)]


def generate_launch_description() -> LaunchDescription:
    config = DeclareLaunchArgument("config", default_value=launching.shipped("train.yaml"))
    arguments = [config, *launching.arguments(TrainSettings)]
    return LaunchDescription([*arguments, OpaqueFunction(function=trainer)])
