"""The node's executor."""

from concurrent.futures import ThreadPoolExecutor
from typing import Any

from rcl_interfaces.srv import SetParameters, SetParametersAtomically
from rclpy.executors import ConditionReachedException, Executor, ShutdownException, TimeoutException


class NodeExecutor(Executor):
    """Runs callbacks on the calling thread, since rclpy's thread pool loses frames.

    Only a change of parameters gets another thread, because it may load models while images keep coming.
    """

    def __init__(self) -> None:
        super().__init__()
        self._parameter_thread = ThreadPoolExecutor(1, "parameters")

    def spin_once(self, timeout_sec: float | None = None) -> None:
        try:
            handler, entity, _ = self.wait_for_ready_callbacks(timeout_sec=timeout_sec)
        except (ConditionReachedException, ShutdownException, TimeoutException):
            return
        if getattr(entity, "srv_type", None) in (SetParameters, SetParametersAtomically):
            self._parameter_thread.submit(handler)
            return
        handler()
        handler.result()  # raises what the callback raised

    def shutdown(self, *arguments: Any, **options: Any) -> bool:
        self._parameter_thread.shutdown()
        return super().shutdown(*arguments, **options)
