import errno
import resource
from contextlib import contextmanager

import numpy as np
import pytest
from rosbags.rosbag2 import Reader

from people_bg_seg.io.bags.reader import Bag
from people_bg_seg.io.bags.recording import recording_bag
from people_bg_seg.io.bags.writer import writing_bag
from people_bg_seg.io.outputs import VideoWriter
from people_bg_seg.messages import fields
from people_bg_seg.messages.topics import IMAGE, TF

from recordings import read_bag

FRAMES = np.random.default_rng(0).integers(256, size=(30, 240, 320, 3), dtype=np.uint8)


@contextmanager
def full_disk(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def record(folder):
    with recording_bag(folder) as bag:
        for number, frame in enumerate(FRAMES):
            bag.write(f"/camera_{number % 2}", IMAGE, number + 1, fields.image({}, frame))


@pytest.mark.parametrize(("missing_bytes", "kept"), [(4_000_000, 10), (2_000_000, 20), (100, 30)])
def test_a_full_disk_leaves_a_recording_that_opens(tmp_path, missing_bytes, kept):
    record(tmp_path / "run")
    with (
        pytest.raises(OSError, match=f"the first {kept} messages are kept") as raised,
        full_disk((tmp_path / "run/run.mcap").stat().st_size - missing_bytes),
    ):
        record(tmp_path / "run")
    assert raised.value.errno == errno.EFBIG
    assert sorted(path.name for path in (tmp_path / "run").iterdir()) == ["metadata.yaml", "run.mcap"]
    with Reader(tmp_path / "run") as reader:
        assert (reader.message_count, reader.start_time, reader.end_time) == (kept, 1, kept + 1)
    assert len(read_bag(tmp_path / "run")["camera_0"]) == kept // 2
    with Bag(tmp_path / "run") as bag:
        assert np.array_equal([entry.message.data for entry in bag.entries(bag.kinds)], FRAMES[:kept].reshape(kept, -1))
    assert not bag.losses


def test_static_transforms_are_latched(tmp_path):
    with writing_bag(tmp_path / "run") as bag:
        for topic in "/tf", "/robot/tf_static":
            bag.write(topic, TF, 1, fields.transforms(1, [("odom", "lens", np.eye(4))]))
    with Reader(tmp_path / "run") as reader:
        offered = {c.topic: [qos.durability.name for qos in c.ext.offered_qos_profiles] for c in reader.connections}
    assert offered == {"/tf": [], "/robot/tf_static": ["TRANSIENT_LOCAL"]}


@pytest.mark.parametrize("missing_bytes", [300_000, 300])
def test_a_video_that_was_not_written_whole_is_an_error(tmp_path, missing_bytes):
    def write():
        video = VideoWriter(tmp_path / "a.mp4", 10)
        for frame in FRAMES:
            video.write(frame)
        video.close()

    write()
    size = (tmp_path / "a.mp4").stat().st_size
    with pytest.raises(OSError, match="could not be written whole"), full_disk(size - missing_bytes):
        write()
