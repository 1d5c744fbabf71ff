import subprocess
import sys

SCRIPT = """
import threading
from people_bg_seg.detectors.pool import started_pool

pool = started_pool(3)
print(threading.active_count())
start = threading.Thread.start

def interrupted(thread):
    start(thread)
    raise KeyboardInterrupt

threading.Thread.start = interrupted
print(list(pool.map(abs, range(-9, 0)))[0])
try:
    started_pool(2)
except KeyboardInterrupt as error:
    kept = error  # and with it the pool
"""


def test_work_starts_no_thread_and_an_interrupted_start_lets_the_process_end():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True, timeout=60).split() == ["4", "9"]
