"""A subscription that follows its publishers' reliability."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks

_DEPTH = 5  # with less, Fast DDS drops large frames; the worker keeps only the newest anyway


class CameraSubscription:
    """Best effort loses most large frames from a reliable camera, and reliable hears nothing from the other kind."""

    def __init__(self, node: Node, kind: type, topic: str, callback: Callable[[Any], None]) -> None:
        self._node, self._kind, self._topic, self._callback = node, kind, topic, callback
        self._subscription: Any = None
        self.reliability = ReliabilityPolicy.RELIABLE
        self.follow()

    def follow(self) -> None:
        """Call this regularly: cameras start late, and restart with other settings."""
        offered = {info.qos_profile.reliability for info in self._node.get_publishers_info_by_topic(self._topic)}
        wanted = (
            ReliabilityPolicy.BEST_EFFORT if ReliabilityPolicy.BEST_EFFORT in offered else ReliabilityPolicy.RELIABLE
        )
        if self._subscription is None or (offered and wanted != self.reliability):
            self.close()
            self.reliability = wanted
            self._subscription = self._node.create_subscription(
                self._kind,
                self._topic,
                self._callback,
                QoSProfile(depth=_DEPTH, reliability=wanted),
                # A mismatch lasts until the next call at most, and deserves no warning.
                event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            )

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
