"""The example consumer, in a real graph with simulated time."""

import numpy as np
import pytest

pytest.importorskip("rclpy")
from geometry_msgs.msg import Twist
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import LaserScan, PointCloud2

from people_bg_seg.ros.messages import build
from people_bg_seg.ros.simulation.stop_for_people import safe_speed


@pytest.mark.parametrize(
    ("ahead", "aside", "speed"),
    [
        ([], [], 0.7),
        ([3.5], [0], 0.7),
        ([2.4], [0.5], 0.5),
        ([4, 1.7], [0, -0.5], 0),
        ([1.7], [1], 0.7),
        ([0.5], [1], 0),
    ],
)
def test_it_slows_and_stops_for_people_in_the_way_or_very_near(ahead, aside, speed):
    assert safe_speed(np.array(ahead), np.array(aside)) == pytest.approx(speed)


def test_it_goes_by_the_cloud_until_there_is_a_scan_and_then_stops_without_one(graph):
    remappings = "-r", f"__ns:={graph.namespace}", "-r", "/clock:=clock"
    graph.run("people_bg_seg.ros.simulation.stop_for_people", "--ros-args", *remappings, "-p", "use_sim_time:=true")
    speeds, node = [], graph.node
    node.create_subscription(Twist, "cmd_vel", lambda command: speeds.append(command.linear.x), 10)
    clouds = node.create_publisher(PointCloud2, "people_bg_seg/people_points", 1)
    scans = node.create_publisher(LaserScan, "people_bg_seg/people_scan", 1)
    clock = node.create_publisher(Clock, "clock", 1)

    def cloud(*points):
        return PointCloud2(height=1, width=len(points), point_step=12, data=np.array(points, np.float32).tobytes())

    def reaches(speed, publisher=None, message=None, at_s=0):
        def publish():
            clock.publish(build("rosgraph_msgs/msg/Clock", {"clock": {"sec": at_s}}))
            if publisher:
                publisher.publish(message)

        speeds.clear()
        graph.wait_for(lambda: speeds[-1:] == [pytest.approx(speed)], publish)

    reaches(0.7, clouds, cloud())
    reaches(0, clouds, cloud((0.2, -0.5, 1.5)))
    scan = LaserScan(angle_min=-1.0, angle_increment=1.0, ranges=[2.0, 2.4, np.inf])
    graph.wait_for(lambda: not clouds.get_subscription_count(), lambda: scans.publish(scan))
    reaches(0, scans, scan)  # the way has not been clear for long enough
    reaches(0.5, scans, scan, at_s=1)
    reaches(0, at_s=2)
    reaches(0.7, scans, LaserScan(angle_increment=1.0, ranges=[np.inf]), at_s=2)
