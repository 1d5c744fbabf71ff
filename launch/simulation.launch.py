"""Run the segmenter on our simulated robot, or with simulator:=false on another simulator's topics."""

from launch.actions import OpaqueFunction

from launch import LaunchDescription
from people_bg_seg.ros import launching


def start(context):
    given = context.launch_configurations
    actions = [launching.segmenter(context, given["namespace"], use_sim_time=True), launching.rviz(sim_time=True)]
    if launching.is_set(context, "simulator"):
        budget = [{"leak_budget": float(given["leak_budget"])}] if given["leak_budget"] else []
        remappings = [(topic, given[topic]) for topic in launching.TOPICS]
        actions.append(launching.node("simulator", given["namespace"], parameters=budget, remappings=remappings))
        actions.append(launching.node("stop_for_people", given["namespace"]))
    return actions


def generate_launch_description():
    return LaunchDescription(
        [
            launching.argument("simulator", "true", "Start our own simulated robot, its scorer and its driver."),
            *launching.topic_arguments(),
            *launching.setting_arguments(),
            OpaqueFunction(function=start),
        ]
    )
