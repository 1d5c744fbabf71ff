import json
import resource
import signal
import subprocess
import sys
import time

import numpy as np
import psutil
import pytest

from people_bg_seg import Segmenter
from people_bg_seg.io.bags.reader import Bag
from people_bg_seg.messages.encodings import decode_raw
from people_bg_seg.messages.fields import seconds_of
from people_bg_seg.ros.simulation.world import INTRINSICS

from recordings import PERIOD_NS, START_NS, camera_messages, read_bag, views, write_bag
from support import cli, shared


def test_a_bag_gives_a_bag_of_the_librarys_results_under_the_original_stamps(tmp_path):
    write_bag(tmp_path / "run", camera_messages(depth=True))
    run = cli("segment", "run", "--depth-topic", "/camera/depth", "--output", "out", cwd=tmp_path)
    assert (run.returncode, run.stderr) == (0, "")
    topics, segmenter = read_bag(tmp_path / "out/bag"), Segmenter()
    assert len(topics.pop("label_info")) == 1
    assert (len(topics), {len(messages) for messages in topics.values()}) == (11, {6})
    for number, view in enumerate(views()[:6]):
        stamp = (START_NS + number * PERIOD_NS) / 1e9
        expected = segmenter.process(view.image, stamp, view.depth_mm * np.float32(0.001), INTRINSICS)
        mask, cloud = topics["background_mask"][number], topics["people_points"][number]
        assert (seconds_of(mask.header), mask.header.frame_id) == (pytest.approx(stamp, abs=1e-6), "lens")
        assert np.array_equal(decode_raw(mask), expected.background)
        assert np.array_equal(cloud.data.view(np.float32).reshape(-1, 3), expected.people_points)
        assert [d.id for d in topics["detections"][number].detections] == [str(d.track_id) for d in expected.detections]
    assert len((tmp_path / "out/detections.jsonl").read_text().splitlines()) == 6
    assert (tmp_path / "out/overlays/run.mp4").stat().st_size > 1000


def test_a_corrupt_frame_is_unknown_and_the_run_goes_on(tmp_path):
    messages = list(camera_messages(4))
    messages[1] = (*messages[1][:3], messages[1][3][:1000])
    run = cli("segment", write_bag(tmp_path / "run", messages), "--output", tmp_path / "out")
    assert (run.returncode, len(run.stderr.splitlines())) == (1, 1)
    topics = read_bag(tmp_path / "out/bag")
    assert [(mask.height, mask.data.any()) for mask in topics["background_mask"]] == [(480, n != 1) for n in range(4)]
    assert len(topics["detections"]) == 3


def test_each_camera_of_a_real_ros1_bag_gives_a_mask(tmp_path):
    path = shared("bags/ros1_raw.bag")
    assert "several cameras" in cli("segment", path, "--output", tmp_path / "none").stderr
    with Bag(path) as bag:
        cameras = {
            e.topic: e.message for e in bag.entries(bag.kinds) if getattr(e.message, "encoding", "").endswith("8")
        }
    assert len(cameras) == 3
    for topic, image in cameras.items():
        assert cli("segment", path, "--topic", topic, "--output", tmp_path / "out", "--overwrite").returncode == 0
        (mask,) = read_bag(tmp_path / "out/bag")["background_mask"]
        assert (mask.header.frame_id, mask.width, mask.data.any()) == (image.header.frame_id, image.width, True)
        assert seconds_of(mask.header) == seconds_of(image.header)


@pytest.fixture
def fleet(tmp_path):
    for name, count in ("a", 3), ("b", 4):
        write_bag(tmp_path / "fleet" / name, camera_messages(count))
    return tmp_path


def masks_of(folder):
    return {
        bag.name: [m.data.tobytes() for m in read_bag(bag)["background_mask"]] for bag in (folder / "bags").iterdir()
    }


def test_local_workers_and_a_dask_cluster_give_the_same_masks_as_one(fleet):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        ways = {"one": [], "local": ["--jobs", 2], "dask": ["--scheduler", cluster.scheduler_address]}
        for name, flags in ways.items():
            run = cli("segment", "fleet", "--output", name, *flags, cwd=fleet)
            assert run.returncode == 0, run.stderr
    assert masks_of(fleet / "one") == masks_of(fleet / "local") == masks_of(fleet / "dask")
    assert len({(fleet / name / "detections.jsonl").read_text() for name in ways}) == 1


def test_a_rerun_does_only_what_is_new(fleet):
    command = "segment", "fleet", "--output", "out", "--no-overlay"
    assert cli(*command, cwd=fleet).returncode == 0
    written = (fleet / "out/bags/a/metadata.yaml").stat().st_mtime_ns
    write_bag(fleet / "fleet/c", camera_messages(2))
    assert "finished with these settings: 2" in cli(*command, cwd=fleet).stdout
    assert (fleet / "out/bags/a/metadata.yaml").stat().st_mtime_ns == written
    lines = (fleet / "out/detections.jsonl").read_text().splitlines()
    assert "".join(json.loads(line)["source"][-1] for line in lines) == "aaabbbbcc"
    assert "--overwrite" in cli(*command, "--leak-budget", 0.02, cwd=fleet).stderr


@pytest.mark.parametrize("end", ["Ctrl-C", "SIGTERM", "SIGKILL", "killed worker", "full disk"])
def test_a_broken_run_leaves_nothing_that_looks_finished(tmp_path, end):
    for name in "ab":
        write_bag(tmp_path / name, camera_messages(60))

    def prepare():
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job inherits it as ignored
        if end == "full disk":
            resource.setrlimit(resource.RLIMIT_FSIZE, (300_000, 300_000))

    command = [sys.executable, "-m", "people_bg_seg", "segment", "a", "b", "-o", "out", "--no-overlay"]
    command += ["--jobs", "2"] * (end in ("SIGTERM", "SIGKILL", "killed worker"))
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=prepare) as process:
        while end != "full disk" and not list(tmp_path.glob("out/bags/.partial*")) and process.poll() is None:
            time.sleep(0.01)
        if end in ("Ctrl-C", "SIGTERM", "SIGKILL"):
            process.send_signal(getattr(signal, end, signal.SIGINT))
        elif end == "killed worker":
            next(c for c in psutil.Process(process.pid).children() if "spawn_main" in " ".join(c.cmdline())).kill()
        try:
            errors = process.communicate(timeout=120)[1]  # workers hold the pipe open until they end
        finally:
            process.kill()
    assert process.returncode != 0
    assert "Traceback" not in errors
    visible = [path.name for path in (tmp_path / "out").glob("[!.]*")] + [
        p.name for p in tmp_path.glob("out/bags/[!.]*")
    ]
    assert visible == ["bags"]
    if end == "killed worker":
        assert cli(*command[3:], cwd=tmp_path).returncode == 0
        assert sorted(path.name for path in (tmp_path / "out/bags").iterdir()) == ["a", "b"]
