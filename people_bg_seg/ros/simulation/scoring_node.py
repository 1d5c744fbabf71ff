"""What the nodes that score a simulation share."""

from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from rclpy.time import Time

from people_bg_seg.ros.messages import diagnostics_message
from people_bg_seg.ros.simulation.score import Score


class ScoringNode(Node):
    """Puts its score on /diagnostics each second."""

    def __init__(self, name: str, **arguments: Any) -> None:
        super().__init__(name, **arguments)
        self.score = Score(self.declare_parameter("leak_budget", 0.01).value)
        self.command_m_s = 0.0
        self.create_subscription(Twist, "cmd_vel", self.take_command, 10)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self.create_timer(1, self.report, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def take_command(self, command: Twist) -> None:
        self.command_m_s = command.linear.x

    def report(self) -> None:
        name, status = f"{self.get_fully_qualified_name().lstrip('/')}: score", self.score.status()
        stamp = Time(nanoseconds=round(self.score.seconds * 1e9)).to_msg()
        self._diagnostics.publish(diagnostics_message(stamp, name, "simulation", status))
        self.get_logger().info(f"{status.message}; driven {status.values['driven_m']} m", throttle_duration_sec=5)
