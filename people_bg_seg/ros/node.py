"""The lifecycle node around the pipeline."""

import difflib
import time
from collections import deque
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.callback_groups import MutuallyExclusiveCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.parameter import Parameter

from people_bg_seg.errors import InputError
from people_bg_seg.faults import Fault, Problem, Severity
from people_bg_seg.imaging.simd.target import PATH
from people_bg_seg.messages.health import DEPTH_REMAPPED_KEY, DEPTH_TOPIC_KEY, Health, Status
from people_bg_seg.messages.pipeline import for_clock
from people_bg_seg.ros.live import LiveStages, depth_topic, image_topic, is_remapped
from people_bg_seg.ros.messages import HAS_VISION_MSGS, diagnostics_message
from people_bg_seg.ros.outputs import Outputs
from people_bg_seg.ros.parameters import NodeSettings, from_parameters, parameter_default
from people_bg_seg.segmenter import Segmenter
from people_bg_seg.settings import Settings, options, unknown_name

_LIKE_OURS = 0.6  # difflib's similarity
_TICK_S = 0.2
_DIAGNOSTICS_PERIOD_S = 0.9  # the first tick after this makes it 1 Hz
_NO_VISION_MSGS = Problem(
    Fault.NO_VISION_MSGS,
    "vision_msgs is missing, so the detections are off; install it, or run `people-bg-seg install-vision-msgs`",
)


def _ready_segmenter(settings: Settings) -> Segmenter:
    segmenter = Segmenter(settings)
    segmenter.warm_up()
    return segmenter


class SegmenterNode(LifecycleNode):
    def __init__(self, **arguments: Any) -> None:
        super().__init__("people_bg_seg", **arguments)
        self._declare_parameters()
        self._check_unknown_parameters()
        self.node_settings = from_parameters(NodeSettings, self._values())
        self._settings(self._values())
        self.add_on_set_parameters_callback(self._validate)

        self._topic = image_topic(self, self.node_settings)
        self._health = Health(self._topic, lambda problem, details: self.get_logger().error(problem.text + details))
        self._outputs: Outputs | None = None
        self._segmenter: Segmenter | None = None
        self._stages: LiveStages | None = None
        self._built: deque[Segmenter] = deque(maxlen=2)  # for parameters that were validated, and may be accepted
        self._applied = self._values()
        # Apart from the services, so that images keep coming while one of those loads a model.
        self._streaming = MutuallyExclusiveCallbackGroup()

        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._last_status = Severity.OK, 0.0
        self.create_timer(_TICK_S, self._tick, self._streaming, clock=Clock(clock_type=ClockType.STEADY_TIME))

    def on_configure(self, state: LifecycleState) -> TransitionCallbackReturn:
        try:
            self._segmenter = _ready_segmenter(self._settings(self._values()))
        except Exception as error:  # rclpy would swallow it without a word
            self.get_logger().error(f"cannot configure: {error}")
            return TransitionCallbackReturn.FAILURE
        if not HAS_VISION_MSGS:
            self.get_logger().warning(_NO_VISION_MSGS.text)
        self._outputs = Outputs(self)
        self._outputs.announce(self._segmenter.threshold)
        return TransitionCallbackReturn.SUCCESS

    def on_activate(self, state: LifecycleState) -> TransitionCallbackReturn:
        assert self._segmenter
        assert self._outputs
        outcome = super().on_activate(state)
        self._stages = LiveStages(
            self, self._streaming, self.node_settings, self._segmenter, self._outputs, self._health
        )
        self.get_logger().info(f"segmenting {self._topic} with {self._segmenter.settings.method} ({PATH})")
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
        self._outputs = self._segmenter = None
        self._built.clear()

    def _stop_working(self) -> None:
        if self._stages:
            self._stages.stop()
        self._stages = None

    def _settings(self, values: dict[str, Any]) -> Settings:
        return for_clock(from_parameters(Settings, values), simulated=values["use_sim_time"])

    def _check_unknown_parameters(self) -> None:
        """A file that several nodes share holds their keys too, so only what looks like one of ours is refused."""
        known = list(self._values())
        for name in sorted(set(self._parameter_overrides) - set(known)):
            if difflib.get_close_matches(name.lower(), known, 1, _LIKE_OURS):
                raise InputError(unknown_name(name, known))
            self.get_logger().warning(f"{unknown_name(name, known)}. It is ignored.")

    def _declare_parameters(self) -> None:
        for schema in (Settings, NodeSettings):
            for option in options(schema):
                descriptor = ParameterDescriptor(
                    description=option.help,
                    additional_constraints=option.allowed,
                    read_only=option.fixed,
                    dynamic_typing=option.kind is float,  # YAML's 1 is an integer
                )
                self.declare_parameter(option.name, parameter_default(option), descriptor)

    def _values(self) -> dict[str, Any]:
        return {name: parameter.value for name, parameter in self.get_parameters_by_prefix("").items()}

    def _validate(self, changes: list[Parameter]) -> SetParametersResult:
        values = self._values() | {change.name: change.value for change in changes}
        try:
            from_parameters(NodeSettings, values)
            if (settings := self._settings(values)) != self._settings(self._values()):
                self._built.append(_ready_segmenter(settings))  # the files must load, and fit together
        except Exception as error:  # rclpy would leave the caller without an answer
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _apply_parameters(self) -> None:
        """They are read back, since another callback may have refused what ours accepted."""
        if (values := self._values()) == self._applied:
            return
        self._applied, settings = values, self._settings(values)
        self.node_settings = from_parameters(NodeSettings, values)
        built = next((one for one in reversed(self._built.copy()) if one.settings == settings), None)
        if built and self._segmenter and self._outputs and settings != self._segmenter.settings:
            built.continue_from(self._segmenter)
            self._segmenter = built
            self._outputs.announce(built.threshold)
        if self._stages and self._segmenter:
            self._stages.pipeline.segmenter = self._segmenter
            self._stages.max_rate_hz = self.node_settings.max_rate_hz

    def _tick(self) -> None:
        self._apply_parameters()
        if self._stages:
            self._stages.tick()

        status, now = self._status(), time.monotonic()
        if status.level != self._last_status[0] or now - self._last_status[1] > _DIAGNOSTICS_PERIOD_S:
            self._last_status = status.level, now
            name = f"{self.get_fully_qualified_name().lstrip('/')}: segmenter"
            self._diagnostics.publish(diagnostics_message(self.get_clock().now().to_msg(), name, self._topic, status))

    def _status(self) -> Status:
        if not self._stages:
            return self._health.status().showing(Problem(Fault.INACTIVE, "not active"))
        status = self._stages.status()
        status.values["kernels"] = PATH
        status.values[DEPTH_TOPIC_KEY] = depth_topic(self, self.node_settings)
        status.values[DEPTH_REMAPPED_KEY] = str(is_remapped(self, "depth")).lower()
        return status.showing(_NO_VISION_MSGS) if status.level is Severity.OK and not HAS_VISION_MSGS else status
