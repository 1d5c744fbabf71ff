"""The detectors' thread pool."""

import threading
from concurrent.futures import ThreadPoolExecutor


def started_pool(threads: int) -> ThreadPoolExecutor:
    """With all its threads running. Ctrl-C while a pool starts one on demand leaves a process that cannot exit."""
    pool, everyone = ThreadPoolExecutor(threads, "segmenter"), threading.Barrier(threads + 1)
    try:
        for _ in range(threads):
            pool.submit(everyone.wait)
        everyone.wait()
    except BaseException:
        everyone.abort()
        pool.shutdown(wait=False)  # this wakes even a thread that the pool had no time to note
        raise
    return pool
