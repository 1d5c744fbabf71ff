"""A thread that always works on the newest item."""

import contextlib
import os
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

Item = TypeVar("Item")


class Worker(Generic[Item]):
    def __init__(self, handle: Callable[[Item], None], niceness: int = 0) -> None:
        """With `niceness` it gives way to the process's other threads when the cores are busy."""
        self._handle, self._niceness = handle, niceness
        self._changed = threading.Condition()
        self._pending: Item | None = None
        self._stopping = False
        self._busy_since: float | None = None
        self._thread = threading.Thread(target=self._run, name="worker")
        self._thread.start()

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    @property
    def busy_s(self) -> float:
        """How long the item in hand has taken so far."""
        since = self._busy_since
        return 0 if since is None else time.monotonic() - since

    def offer(self, item: Item) -> bool:
        """Hand over an item at once. Returns whether it displaced one that was still waiting."""
        with self._changed:
            displaced, self._pending = self._pending is not None, item
            self._changed.notify()
        return displaced

    def stop(self) -> None:
        """Drop the waiting item, and wait for the one in hand."""
        with self._changed:
            self._stopping = True
            self._changed.notify()
        self._thread.join()

    def _run(self) -> None:
        with contextlib.suppress(OSError):
            os.nice(self._niceness)  # on Linux, this thread's alone
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._stopping or self._pending is not None)
                item, self._pending = self._pending, None
            if self._stopping or item is None:
                return
            self._busy_since = time.monotonic()
            self._handle(item)
            self._busy_since = None
