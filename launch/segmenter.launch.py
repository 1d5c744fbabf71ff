"""Start a segmenter for each camera. Every setting is an argument."""

from people_bg_seg.ros import launching


def start(context):
    given = context.launch_configurations
    namespaces = (
        "/".join(filter(None, [given["namespace"], camera.strip()])) for camera in given["cameras"].split(",")
    )
    nodes = [launching.segmenter(context, namespace) for namespace in namespaces]
    return [*nodes, launching.rviz(launching.is_set(context, "use_sim_time"))]


def generate_launch_description():
    arguments = [
        *launching.topic_arguments(),
        launching.argument("cameras", "", "Namespaces with commas between. Each gets a node of its own."),
        launching.argument("use_sim_time", "", "Take the time from /clock."),
        *launching.setting_arguments(),
    ]
    return launching.description(arguments, start)
