"""What the launch files share. Only they import this, since `launch` has no wheel."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess, GroupAction, OpaqueFunction
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import ExecutableInPackage, FindPackageShare

from launch import Action, LaunchContext, LaunchDescription
from people_bg_seg.ros.launch_environment import dds_variables
from people_bg_seg.ros.parameters import NodeSettings, parameter_default
from people_bg_seg.settings import Settings, options

PACKAGE = "people_bg_seg"
_OPTIONS = options(Settings) + options(NodeSettings)
TOPICS = {
    "image": "The camera's base topic.",
    "camera_info": "The colour camera's info. Default: beside the image topic.",
    "depth": "The base topic of depth that is aligned to the colour image.",
}


def description(arguments: list[Action], start: Callable[[LaunchContext], list[Action]]) -> LaunchDescription:
    """Declare the arguments and call `start`, in a scope of their own.

    An include is not scoped, and an argument's first value wins. Without the group, a Nav2 that is included after us
    would take our `params_file`, `autostart` and `use_sim_time`.
    """
    return LaunchDescription([GroupAction([*arguments, OpaqueFunction(function=start)], scoped=True)])


def argument(name: str, default: str | None, text: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(name, default_value=default, description=text)


def setting_arguments() -> list[DeclareLaunchArgument]:
    """Each overrides `params_file` when it is given."""
    return [
        argument("namespace", "", "The nodes' namespace."),
        argument("params_file", _config("default.yaml"), "A YAML file of parameters."),
        argument("rviz", "false", "Start RViz with our layout."),
        *(argument(option.name, "", option.help) for option in _OPTIONS),
    ]


def topic_arguments() -> list[DeclareLaunchArgument]:
    return [argument(topic, topic, text) for topic, text in TOPICS.items()]


def node(executable: str, namespace: str, **arguments: Any) -> Node:
    return Node(
        package=PACKAGE,
        executable=executable,
        namespace=namespace,
        additional_env=environment(),
        output="screen",
        **arguments,
    )


def segmenter(context: LaunchContext, namespace: str, **fixed: Any) -> Node:
    given = context.launch_configurations
    kinds = {option.name: type(parameter_default(option)) for option in _OPTIONS} | {"use_sim_time": bool}
    overrides = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kinds[name]) for name in kinds if given.get(name)
    }
    remappings = [(topic, given[topic]) for topic in TOPICS if given.get(topic, topic) != topic]
    return node(
        "segmenter_node", namespace, remappings=remappings, parameters=[given["params_file"], overrides | fixed]
    )


def command(*words: str, **arguments: Any) -> ExecuteProcess:
    """A `people-bg-seg` command."""
    executable = ExecutableInPackage("people-bg-seg", PACKAGE)
    return ExecuteProcess(
        cmd=[executable, *words], name=words[0], additional_env=environment(), output="screen", **arguments
    )


def rviz(sim_time: bool) -> Node:
    return Node(
        package="rviz2",
        executable="rviz2",
        arguments=["-d", _config("people_bg_seg.rviz")],
        parameters=[{"use_sim_time": sim_time}],
        additional_env=environment(),
        condition=IfCondition(LaunchConfiguration("rviz")),
    )


def is_set(context: LaunchContext, name: str) -> bool:
    return context.launch_configurations[name].lower() in ("true", "1")


def environment() -> dict[str, str]:
    """The `additional_env` of every process that we start."""
    return dds_variables(os.environ, _config("large_frames.xml"))


def _config(name: str) -> str:
    return str(Path(FindPackageShare(PACKAGE).find(PACKAGE), "config", name))
