"""Start the segmenter on one camera. Every setting is an argument, and overrides `params_file` when given."""

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch.substitutions import LaunchConfiguration, PathJoinSubstitution
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

from launch import LaunchContext, LaunchDescription
from people_bg_seg.ros.parameters import NodeSettings, parameter_default
from people_bg_seg.settings import Settings, options

OPTIONS = options(Settings) + options(NodeSettings)


def segmenter(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    kinds = {option.name: type(parameter_default(option)) for option in OPTIONS} | {"use_sim_time": bool}
    overrides = {
        name: ParameterValue(LaunchConfiguration(name), value_type=kinds[name]) for name in kinds if given[name]
    }
    node = Node(
        package="people_bg_seg",
        executable="segmenter_node",
        namespace=given["namespace"],
        remappings=[("image", given["image"])],
        parameters=[given["params_file"], overrides],
        output="screen",
    )
    return [node]


def generate_launch_description() -> LaunchDescription:
    defaults = PathJoinSubstitution([FindPackageShare("people_bg_seg"), "config", "default.yaml"])
    return LaunchDescription(
        [
            DeclareLaunchArgument("image", default_value="image", description="The camera's base topic."),
            DeclareLaunchArgument("namespace", default_value="", description="The node's namespace."),
            DeclareLaunchArgument("params_file", default_value=defaults, description="A YAML file of parameters."),
            DeclareLaunchArgument("use_sim_time", default_value="", description="Take the time from /clock."),
            *(DeclareLaunchArgument(option.name, default_value="", description=option.help) for option in OPTIONS),
            OpaqueFunction(function=segmenter),
        ]
    )
