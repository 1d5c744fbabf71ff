import queue
import threading

from people_bg_seg.ros.worker import Worker


def test_the_newest_item_wins_and_offering_never_waits():
    handled, release = queue.Queue(), threading.Event()

    def handle(item):
        handled.put(item)
        release.wait(30)

    worker = Worker(handle)
    try:
        worker.offer(1)
        assert handled.get(timeout=30) == 1
        assert [worker.offer(item) for item in (2, 3, 4)] == [False, True, True]
        release.set()
        assert handled.get(timeout=30) == 4
    finally:
        release.set()
        worker.stop()
    assert handled.empty()
    assert not worker.alive
