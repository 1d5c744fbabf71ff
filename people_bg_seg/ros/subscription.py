"""A subscription that follows its publishers' QoS."""

from collections.abc import Callable
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.subscription import SubscriptionEventCallbacks

_DEPTH = 5  # with less, Fast DDS drops large frames; the worker keeps only the newest anyway


class CameraSubscription:
    """Best effort loses most large frames from a reliable camera, and reliable hears nothing from the other kind."""

    def __init__(
        self,
        node: Node,
        kind: type,
        topic: str,
        callback: Callable[[Any], None],
        group: Any = None,
        *,
        latched: bool = False,
        depth: int = _DEPTH,
    ) -> None:
        """With `latched`, it also gets the message that a transient local publisher sent before it began."""
        self._node, self._kind, self._topic, self._callback, self._group = node, kind, topic, callback, group
        self._latched, self._depth = latched, depth
        self._subscription: Any = None
        self.reliability, self._durability = ReliabilityPolicy.RELIABLE, DurabilityPolicy.VOLATILE
        self.follow()

    def follow(self) -> None:
        """Call this regularly: cameras start late, and restart with other settings."""
        offered = [info.qos_profile for info in self._node.get_publishers_info_by_topic(self._topic)]
        lossy = any(qos.reliability == ReliabilityPolicy.BEST_EFFORT for qos in offered)
        kept = self._latched and offered and all(qos.durability == DurabilityPolicy.TRANSIENT_LOCAL for qos in offered)
        wanted = (
            ReliabilityPolicy.BEST_EFFORT if lossy else ReliabilityPolicy.RELIABLE,
            DurabilityPolicy.TRANSIENT_LOCAL if kept else DurabilityPolicy.VOLATILE,
        )
        if self._subscription is None or (offered and wanted != (self.reliability, self._durability)):
            self.close()
            self.reliability, self._durability = wanted
            self._subscription = self._node.create_subscription(
                self._kind,
                self._topic,
                self._callback,
                QoSProfile(depth=self._depth, reliability=self.reliability, durability=self._durability),
                callback_group=self._group,
                # A mismatch lasts until the next call at most, and deserves no warning.
                event_callbacks=SubscriptionEventCallbacks(use_default_callbacks=False),
            )

    def close(self) -> None:
        if self._subscription is not None:
            self._node.destroy_subscription(self._subscription)
            self._subscription = None
