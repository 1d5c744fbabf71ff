import contextlib
import shutil
import sqlite3
import tempfile

import numpy as np
import psutil
import pytest

from people_bg_seg import InputError
from people_bg_seg.io.bags.camera import CameraTopics
from people_bg_seg.io.bags.reader import Bag
from people_bg_seg.io.bags.types import build, typestore
from people_bg_seg.io.sources import find_sources
from people_bg_seg.messages.encodings import decode_raw
from people_bg_seg.messages.topics import INFO

from recordings import camera_messages, views, write_bag
from support import shared

FORMS = [
    *(("MCAP", mode) for mode in ("NONE", "STORAGE", "FILE", "MESSAGE")),
    *(("SQLITE3", mode) for mode in ("NONE", "FILE", "MESSAGE")),
    *(("ROS1", mode) for mode in ("NONE", "LZ4")),
]


def written(folder, storage, compression, count=6):
    """The bag, and its storage file."""
    name = "Été 50% #1.bag" if storage == "ROS1" else "Été 50% #1"
    path = write_bag(
        folder / "plain.bag" if storage == "ROS1" else folder / "plain", camera_messages(count), storage, compression
    )
    path = path.rename(folder / name)
    return path, path if storage == "ROS1" else next(path.glob("plain*"))


def read(path):
    with Bag(path) as bag:
        images = [decode_raw(entry.message) for entry in bag.entries([CameraTopics().found_in(bag).image])]
    assert np.array_equal(images, [view.image for view in views()[: len(images)]])
    return len(images), " ".join(bag.losses)


@pytest.mark.parametrize(("storage", "compression"), FORMS)
def test_every_form_is_read_whole_and_when_cut_as_far_as_it_goes(tmp_path, storage, compression):
    path, file = written(tmp_path, storage, compression, 12)
    assert read(path) == read(file) == (12, "")
    file.write_bytes(file.read_bytes()[: int(0.8 * file.stat().st_size)])
    count, losses = read(path)
    # A database's rows go with the page that lists them, which lies a few frames further on.
    assert count == 9 or (storage == "SQLITE3" and count >= 3)
    assert "cut short or damaged" in losses or "are lost" in losses


def test_a_damaged_chunk_costs_only_its_own_frames(tmp_path):
    path, file = written(tmp_path, "MCAP", "STORAGE")
    content = file.read_bytes()
    second = content.index(b"\x28\xb5\x2f\xfd", len(content) // 4)
    file.write_bytes(content[:second] + b"oops" + content[second + 4 :])
    with Bag(path) as bag:
        assert len(list(bag.entries(bag.kinds))) == 4
    assert "2 of 6 messages are lost" in bag.losses[0]


def test_a_database_without_definitions_is_read(tmp_path):
    path, file = written(tmp_path, "SQLITE3", "NONE")
    with contextlib.closing(sqlite3.connect(file)) as base:
        base.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    assert read(path) == (6, "")


def test_a_split_bag_without_metadata_is_read_in_order_and_says_so(tmp_path):
    messages = list(camera_messages())
    (tmp_path / "run").mkdir()
    for number, part in (2, messages[:3]), (10, messages[3:]):
        shutil.copy(write_bag(tmp_path / f".{number}", part) / f".{number}.mcap", tmp_path / f"run/run_{number}.mcap")
    (source,) = find_sources([tmp_path], pytest.fail)
    count, losses = read(source.path)
    assert (count, "metadata.yaml is missing" in losses) == (6, True)
    listed = "rosbag2_bagfile_information: {relative_file_paths: [run_2.mcap, run_5.mcap, run_10.mcap]}"
    (tmp_path / "run/metadata.yaml").write_text(listed)
    assert read(source.path) == (6, "run_5.mcap is missing, with all its messages")


@pytest.mark.parametrize("name", ["a.mcap", "a.db3", "a.bag", "a.db3.zstd"])
@pytest.mark.parametrize("content", [b"", b"rubbish" * 99])
def test_rubbish_is_refused(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match="none of it can be read"):
        Bag(tmp_path / name)


def test_the_camera_is_found_beside_depth_and_several_are_listed(tmp_path):
    with Bag(write_bag(tmp_path / "one", camera_messages(1, depth=True))) as bag:
        assert CameraTopics().found_in(bag) == CameraTopics(
            "/camera/image_raw", "/camera/depth", "/camera/camera_info", "/camera/camera_info"
        )
        with pytest.raises(InputError, match=r"no Image topic is named /eye; it has /camera/depth \(1 Image\)"):
            CameraTopics("/eye").found_in(bag)
    both = [*camera_messages(1, camera="/left"), *camera_messages(1, camera="/right")]
    with Bag(write_bag(tmp_path / "two", both)) as bag:
        assert CameraTopics("right/image_raw").found_in(bag).image == "/right/image_raw"
        with pytest.raises(InputError, match=r"several cameras.*/left/image_raw.*/right/image_raw"):
            CameraTopics().found_in(bag)


@pytest.mark.parametrize("name", ["db3_no_images", "mcap_no_images", "ros1_compressed_depth.bag"])
def test_real_bags_without_a_camera_list_their_topics(name):
    with (
        Bag(shared(f"bags/{name}")) as bag,
        pytest.raises(InputError, match="no colour or grey camera; its topics are /"),
    ):
        CameraTopics().found_in(bag)


@pytest.mark.parametrize(
    ("storage", "compression", "count"), [("MCAP", "NONE", 1100), ("MCAP", "FILE", 20), ("SQLITE3", "FILE", 20)]
)
def test_a_split_bag_has_one_file_open_and_unpacked_at_a_time(tmp_path, monkeypatch, storage, compression, count):
    info = bytes(typestore().serialize_cdr(build(INFO, {}), INFO))
    one = next(write_bag(tmp_path / "one", [("/info", INFO, 1, info)], storage, compression).glob("one*"))
    for name in "run", "scratch":
        (tmp_path / name).mkdir()
    for number in range(count):
        shutil.copy(one, tmp_path / "run" / one.name.replace("one", f"run_{number}"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    process = psutil.Process()
    before, entries = process.num_fds(), 0
    with Bag(tmp_path / "run") as bag:
        assert next(bag.entries(["/info"])).data == info
        for _ in bag.entries(["/info"]):
            entries += 1
            assert process.num_fds() <= before + 3
            assert sum(not file.is_symlink() for file in tmp_path.glob("scratch/*/*")) <= 1
    assert entries == bag.counts["/info"] == count
    assert not list(tmp_path.glob("scratch/*"))


def test_two_passes_may_overlap(tmp_path):
    with Bag(write_bag(tmp_path / "run", camera_messages(3, depth=True), "MCAP", "FILE")) as bag:
        pairs = list(zip(bag.entries(["/camera/image_raw"]), bag.entries(["/camera/depth"]), strict=True))
    assert [(image.message.encoding, depth.message.encoding) for image, depth in pairs] == [("bgr8", "16UC1")] * 3
