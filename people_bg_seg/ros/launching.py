"""What the launch files share. Only they import this, since `launch` has no wheel."""

import os
from typing import Any

from launch.actions import DeclareLaunchArgument, ExecuteProcess
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import ExecutableInPackage, FindPackageShare

from launch import LaunchContext
from people_bg_seg.ros.parameters import NodeSettings, parameter_default
from people_bg_seg.settings import Settings, options

PACKAGE = "people_bg_seg"
_OPTIONS = options(Settings) + options(NodeSettings)
TOPICS = {
    "image": "The camera's base topic.",
    "camera_info": "The colour camera's info. Default: beside the image topic.",
    "depth": "The base topic of depth that is aligned to the colour image.",
}


def argument(name: str, default: Any, description: str) -> DeclareLaunchArgument:
    return DeclareLaunchArgument(name, default_value=default, description=description)


def setting_arguments() -> list[DeclareLaunchArgument]:
    """Each overrides `params_file` when it is given."""
    return [
        argument("namespace", "", "The nodes' namespace."),
        argument("params_file", _config("default.yaml"), "A YAML file of parameters."),
        argument("rviz", "false", "Start RViz with our layout."),
        *(argument(option.name, "", option.help) for option in _OPTIONS),
    ]


def topic_arguments() -> list[DeclareLaunchArgument]:
    return [argument(topic, topic, description) for topic, description in TOPICS.items()]


def node(executable: str, namespace: str, **arguments: Any) -> Node:
    return Node(
        package=PACKAGE,
        executable=executable,
        namespace=namespace,
        additional_env=_profile(),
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
        cmd=[executable, *words], name=words[0], additional_env=_profile(), output="screen", **arguments
    )


def rviz(sim_time: bool) -> Node:
    layout, wanted = ["-d", _config("people_bg_seg.rviz")], IfCondition(LaunchConfiguration("rviz"))
    return Node(
        package="rviz2", executable="rviz2", arguments=layout, parameters=[{"use_sim_time": sim_time}], condition=wanted
    )


def is_set(context: LaunchContext, name: str) -> bool:
    return context.launch_configurations[name].lower() in ("true", "1")


def _config(name: str) -> PathJoinSubstitution:
    return PathJoinSubstitution([FindPackageShare(PACKAGE), "config", name])


def _profile() -> dict[str, Any]:
    """Large shared memory, unless the user has a profile of their own. Fast DDS 3 renamed the variable."""
    names = "FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE"
    return {} if any(name in os.environ for name in names) else dict.fromkeys(names, _config("large_frames.xml"))
