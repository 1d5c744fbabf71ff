"""Play a bag into the segmenter, with /clock. It ends when the bag does."""

from launch.actions import SetLaunchConfiguration, Shutdown, TimerAction

from people_bg_seg.ros import launching


def start(context):
    given = context.launch_configurations
    namespace = "/" + given["namespace"].strip("/")
    below = namespace.rstrip("/")
    options = {"bag-topic": given["topic"], "depth-topic": given["depth_topic"], "speed": given["rate"]}
    play = [f"--{name}={value}" for name, value in options.items() if value]
    play += ["--loop"] * launching.is_set(context, "loop")
    play += ["--clock", "--wait", "--quiet", f"--topic={below}/image", "--", given["bag"]]
    actions = [
        launching.segmenter(context, namespace, use_sim_time=True),
        # The last frames are still on their way when the player ends.
        launching.command("play", *play, on_exit=TimerAction(period=1.0, actions=[Shutdown()])),
        launching.rviz(sim_time=True),
    ]
    if given["record"]:
        record = [f"--output={given['record']}", f"--node={below}/people_bg_seg", "--sim-time"]
        actions.append(
            launching.command("record", *record, *["--depth"] * bool(given["depth_topic"]), on_exit=Shutdown())
        )
    return actions


def generate_launch_description():
    arguments = [
        launching.argument("bag", None, "A ROS 1 or ROS 2 bag."),
        launching.argument("topic", "", "The bag's camera. Default: its only one."),
        launching.argument("depth_topic", "", "The bag's aligned depth."),
        launching.argument("rate", "1.0", "Times the recorded speed."),
        launching.argument("loop", "false", "Start again at the end."),
        launching.argument("record", "", "A new folder, to record the node's topics in."),
        *launching.setting_arguments(),
        # The player uses the node's own topic names, whatever an including file means by `image` or `depth`.
        *(SetLaunchConfiguration(topic, topic) for topic in launching.TOPICS),
    ]
    return launching.description(arguments, start)
