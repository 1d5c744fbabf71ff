"""Where jobs run: on the local cores, or on a Dask cluster."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Executor, ProcessPoolExecutor
from contextlib import contextmanager

from people_bg_seg.errors import SetupError


@contextmanager
def open_executor(jobs: int, scheduler: str | None) -> Iterator[Executor | None]:
    """None for one job at a time, in this process."""
    if scheduler:
        with _cluster(scheduler) as executor:
            yield executor
    elif jobs > 1:
        pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("spawn"), _end_with_parent)
        try:
            yield pool
        except BaseException:
            # Otherwise leaving would wait for every job that has begun.
            for child in multiprocessing.active_children():
                child.kill()
            raise
        finally:
            pool.shutdown(cancel_futures=True)
    else:
        yield None


def _end_with_parent() -> None:
    """In a worker, which would otherwise go on writing after its parent was killed."""

    def wait() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the parent too, which ends its workers
    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client
    except ModuleNotFoundError:
        raise SetupError("--scheduler needs Dask; run `pip install '.[dask]'` in the checkout") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise SetupError(f"{address}: no Dask scheduler answers there ({error})") from None
    with client:
        yield client.get_executor(pure=False)
