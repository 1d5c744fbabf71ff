"""Run the segmenter on a simulated robot, or with simulator:=false on another simulator's topics.

The Gazebo branch has not been run with the real ros_gz packages. Its world, its list of topics and its referee are
those that `make sim` runs.
"""

import atexit
import os
import shlex
import shutil
import tempfile
from pathlib import Path

from ament_index_python.packages import get_package_share_path, get_packages_with_prefixes
from launch.actions import IncludeLaunchDescription, LogInfo, SetEnvironmentVariable
from launch.launch_description_sources import PythonLaunchDescriptionSource
from launch_ros.actions import Node

from people_bg_seg.ros import launching
from people_bg_seg.ros.simulation.gazebo import installation
from people_bg_seg.ros.simulation.gazebo.encounters import plan
from people_bg_seg.ros.simulation.gazebo.hall import CAMERA_AT, STEP_S, TOPIC_LIST, write_world
from people_bg_seg.ros.simulation.robot import BASE_FRAME, CAMERA_FRAME, OPTICAL_QUATERNION

GAZEBO_PACKAGES = {"ros_gz_sim", "ros_gz_bridge", "tf2_ros"}
GAZEBO_TOPICS = {"image": "/camera/image", "camera_info": "/camera/camera_info", "depth": "/camera/depth_image"}


def gazebo_lacks():
    if missing := GAZEBO_PACKAGES - get_packages_with_prefixes().keys():
        return ", ".join(sorted(missing))
    return None if installation.is_installed() else "the meshes that `people-bg-seg install-gazebo` installs"


def gazebo(context, scoring):
    given, folder = context.launch_configurations, Path(tempfile.mkdtemp(prefix="people_bg_seg_"))
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    run = {"encounters": int(given["encounters"]), "seed": int(given["seed"])}
    encounters = plan(*run.values())
    world = write_world(encounters, folder / "hall.sdf", free_running=True)
    window = [] if launching.is_set(context, "gui") else ["-s", "--headless-rendering"]
    words = [*window, "-r", "--iterations", str(round(encounters[-1].end_s / STEP_S)), str(world)]
    server = PythonLaunchDescriptionSource(str(get_package_share_path("ros_gz_sim") / "launch/gz_sim.launch.py"))

    remappings = [(topic, given[name]) for name, topic in GAZEBO_TOPICS.items()] + [("/cmd_vel", "cmd_vel")]
    mount = dict(zip(("x", "y", "z", "qx", "qy", "qz", "qw"), (*CAMERA_AT, *OPTICAL_QUATERNION), strict=True))
    mount |= {"frame-id": BASE_FRAME, "child-frame-id": CAMERA_FRAME}
    shared = {"namespace": given["namespace"], "additional_env": launching.environment(), "output": "screen"}
    return [
        SetEnvironmentVariable("GZ_IP", os.environ.get("GZ_IP", "127.0.0.1")),
        SetEnvironmentVariable("GZ_PARTITION", os.environ.get("GZ_PARTITION", folder.name)),
        IncludeLaunchDescription(
            server, launch_arguments={"gz_args": shlex.join(words), "on_exit_shutdown": "true"}.items()
        ),
        Node(
            package="ros_gz_bridge",
            executable="parameter_bridge",
            parameters=[{"config_file": str(TOPIC_LIST)}],
            remappings=remappings,
            **shared,
        ),
        Node(
            package="tf2_ros",
            executable="static_transform_publisher",
            arguments=[word for name, value in mount.items() for word in (f"--{name}", str(value))],
            **shared,
        ),
        launching.node("gazebo_referee", given["namespace"], parameters=[scoring | run], remappings=remappings),
    ]


def start(context):
    given = context.launch_configurations
    namespace, choice = given["namespace"], given["simulator"].lower()
    actions = [launching.segmenter(context, namespace, use_sim_time=True), launching.rviz(sim_time=True)]
    if choice in ("false", "0"):
        return actions
    if choice not in ("true", "1", "gazebo", "builtin"):
        raise ValueError(f"simulator must be true, false, gazebo or builtin, not {choice}")
    actions.append(launching.node("stop_for_people", namespace, parameters=[{"use_sim_time": True}]))
    scoring = {"use_sim_time": True} | ({"leak_budget": float(given["leak_budget"])} if given["leak_budget"] else {})
    if choice != "builtin":
        if not (lacking := gazebo_lacks()):
            return actions + gazebo(context, scoring)
        if choice == "gazebo":
            raise RuntimeError(f"simulator:=gazebo needs {lacking}")
        actions.append(LogInfo(msg=f"Starting the built-in simulator, since Gazebo needs {lacking}"))
    remappings = [(topic, given[topic]) for topic in launching.TOPICS]
    return [*actions, launching.node("simulator", namespace, parameters=[scoring], remappings=remappings)]


def generate_launch_description():
    arguments = [
        launching.argument(
            "simulator", "true", "gazebo, builtin, false for none, or true for Gazebo where it is installed."
        ),
        launching.argument("gui", "false", "Show Gazebo's window."),
        launching.argument("encounters", "20", "How many encounters Gazebo plays before the launch ends."),
        launching.argument("seed", "0", "Chooses the paths and speeds of Gazebo's people."),
        *launching.topic_arguments(),
        *launching.setting_arguments(),
    ]
    return launching.description(arguments, start)
