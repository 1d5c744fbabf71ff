"""The lifecycle node around the pipeline."""

import time
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter
from sensor_msgs.msg import CompressedImage, Image

from people_bg_seg.errors import PeopleBgSegError
from people_bg_seg.model_file import load_model
from people_bg_seg.ros.camera import CameraSubscription
from people_bg_seg.ros.frames import FrameHandler
from people_bg_seg.ros.health import Health, Level, Report
from people_bg_seg.ros.messages import DETECTIONS_TYPE, diagnostics_message
from people_bg_seg.ros.outputs import Outputs
from people_bg_seg.ros.parameters import NodeSettings, Transport, from_parameters, parameter_default
from people_bg_seg.ros.worker import Worker
from people_bg_seg.segmenter import Segmenter
from people_bg_seg.settings import Settings, options
from people_bg_seg.simd.target import PATH

_TICK_S = 0.2
_DIAGNOSTICS_PERIOD_S = 0.9  # the first tick after this makes it 1 Hz
_NO_VISION_MSGS = (
    "vision_msgs is missing, so ~/detections is off; install it, or run `people-bg-seg install-vision-msgs`"
)


class SegmenterNode(LifecycleNode):
    def __init__(self, **arguments: Any) -> None:
        super().__init__("people_bg_seg", **arguments)
        self._declare_parameters()
        self.node_settings = from_parameters(NodeSettings, self._values())
        self.add_on_set_parameters_callback(self._validate)

        # Remapping applies to the base topic, so resolve it before adding the transport.
        self._compressed = self.node_settings.image_transport is Transport.COMPRESSED
        self._topic = self.resolve_topic_name("image") + ("/compressed" if self._compressed else "")
        self._health = Health(self._topic)
        self._outputs: Outputs | None = None
        self._handler: FrameHandler | None = None
        self._worker: Worker[tuple[Any, float]] | None = None
        self._camera: CameraSubscription | None = None
        self._parameters_changed = False

        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._last_report = Level.OK, 0.0
        self.create_timer(_TICK_S, self._tick, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        if (segmenter := self._build_segmenter()) is None:
            return TransitionCallbackReturn.FAILURE
        if not DETECTIONS_TYPE:
            self.get_logger().warning(_NO_VISION_MSGS)
        self._outputs = Outputs(self)
        self._handler = FrameHandler(segmenter, self._outputs, self._health, lambda text: self.get_logger().error(text))
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._handler
        outcome = super().on_activate(state)
        self._worker = Worker(self._handler)
        self._camera = CameraSubscription(
            self, CompressedImage if self._compressed else Image, self._topic, self._on_image
        )
        self.get_logger().info(f"segmenting {self._topic} with {self._handler.segmenter.settings.method} ({PATH})")
        return outcome

    def on_deactivate(self, state: LifecycleState) -> TransitionCallbackReturn:
        outcome = super().on_deactivate(state)  # first, so that the frame in hand is not published
        self._stop_working()
        return outcome

    def on_cleanup(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.release()
        return TransitionCallbackReturn.SUCCESS

    on_shutdown = on_error = on_cleanup

    def release(self) -> None:
        """Undo activate and configure, from any state."""
        self._stop_working()
        if self._outputs:
            self._outputs.destroy()
        self._outputs = self._handler = None

    def _stop_working(self) -> None:
        if self._camera:
            self._camera.close()
        if self._worker:
            self._worker.stop()
        self._camera = self._worker = None

    def _on_image(self, message: Any) -> None:
        if self._worker:
            now = time.monotonic()
            self._health.received(now, displaced=self._worker.offer((message, now)))

    def _build_segmenter(self) -> Segmenter | None:
        try:
            segmenter = Segmenter(from_parameters(Settings, self._values()))
            segmenter.warm_up()
        except Exception as error:  # rclpy would swallow it without a word
            self.get_logger().error(f"cannot configure: {error}")
            return None
        return segmenter

    def _declare_parameters(self) -> None:
        for schema in (Settings, NodeSettings):
            for option in options(schema):
                descriptor = ParameterDescriptor(
                    description=option.help,
                    additional_constraints=option.allowed,
                    read_only=schema is NodeSettings,
                    dynamic_typing=option.kind is float,  # YAML's 1 is an integer
                )
                self.declare_parameter(option.name, parameter_default(option), descriptor)

    def _values(self) -> dict[str, Any]:
        return {name: parameter.value for name, parameter in self.get_parameters_by_prefix("").items()}

    def _validate(self, changes: list[Parameter]) -> SetParametersResult:
        try:
            load_model(from_parameters(Settings, self._values() | {p.name: p.value for p in changes}).part_model)
        except PeopleBgSegError as error:
            return SetParametersResult(successful=False, reason=str(error))
        self._parameters_changed = True  # another callback may still refuse, so read them back later
        return SetParametersResult(successful=True)

    def _tick(self) -> None:
        if self._parameters_changed and self._handler:
            self._handler.segmenter = self._build_segmenter() or self._handler.segmenter
        self._parameters_changed = False
        if self._camera:
            self._camera.follow()

        report, now = self._report(), time.monotonic()
        if report.level != self._last_report[0] or now - self._last_report[1] > _DIAGNOSTICS_PERIOD_S:
            self._last_report = report.level, now
            name = f"{self.get_fully_qualified_name().lstrip('/')}: segmenter"
            self._diagnostics.publish(diagnostics_message(self.get_clock().now().to_msg(), name, self._topic, report))

    def _report(self) -> Report:
        report = self._health.report()
        if not self._worker or not self._camera:
            return Report(Level.WARN, "not active", report.values)
        values = report.values | {"camera_reliability": self._camera.reliability.name.lower(), "kernels": PATH}
        if not self._worker.alive:
            return Report(Level.ERROR, "the worker thread has died", values)
        if report.level is Level.OK and not DETECTIONS_TYPE:
            return Report(Level.WARN, _NO_VISION_MSGS, values)
        return Report(report.level, report.message, values)
