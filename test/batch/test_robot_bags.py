"""Bags with depth and transforms."""

import json

import pytest

from people_bg_seg.io.bags.types import typestore
from people_bg_seg.messages.locating.mount import BODY_FROM_OPTICAL

from cameras import image, info, portrait, pose, tf
from recordings import read_bag, write_bag
from support import cli


def segmented(folder, frames, depths, delay_s=0.0):
    picture, depth = portrait()
    messages = [(0, "/tf_static", tf(0, ("base_footprint", "lens", pose(z=1.3) @ BODY_FROM_OPTICAL)))]
    messages += [(0, "/camera/camera_info", info()), (0, "/tf", tf(9.9, ("odom", "base_footprint", pose(5))))]
    for stamp in (10 + n / 10 for n in range(frames)):
        messages += [(stamp, "/camera/image", image(stamp, picture))]
        messages += [(stamp + 0.01, "/tf", tf(stamp, ("odom", "base_footprint", pose(5))))]
    messages += [
        (stamp + delay_s, "/camera/depth", image(stamp, depth)) for stamp in (10 + n / 10 for n in range(depths))
    ]
    rows = [
        (topic, one.__msgtype__, round(max(at, 10) * 1e9), bytes(typestore().serialize_cdr(one, one.__msgtype__)))
        for at, topic, one in sorted(messages, key=lambda row: row[0])
    ]
    run = cli("segment", write_bag(folder / "bag", rows), "-o", folder / "out", "--no-detect-frozen", "--no-bow")
    lines = [json.loads(line) for line in (folder / "out/detections.jsonl").read_text().splitlines()]
    return run, lines, read_bag(folder / "out/bag")


def test_late_depth_and_tf_are_found_used_kept_and_reported(tmp_path):
    run, lines, topics = segmented(tmp_path, 12, 12, delay_s=1)
    assert (run.returncode, run.stderr) == (0, "")
    counts = {"people_points": 12, "people_scan": 12, "tracks": 12, "tf": 13, "tf_static": 1}
    assert {name: len(topics[name]) for name in counts} == counts
    assert [line["points"] for line in lines] == [cloud.width for cloud in topics["people_points"]]
    assert lines[-1]["detections_3d"][0]["centre"][2] == pytest.approx(1.2, abs=0.2)
    assert lines[-1]["tracks"][0]["position"][0] == pytest.approx(6.2, abs=0.25)
    assert "12 of 12" in (tmp_path / "out/report.html").read_text()


def test_depth_that_stops_early_is_an_error_and_each_frame_says_so(tmp_path):
    run, lines, topics = segmented(tmp_path, 15, 3)
    assert (run.returncode, "depth on /camera/depth has stopped" in run.stderr) == (1, True)
    assert (len(lines), len(topics["background_mask"]), len(topics["people_scan"])) == (15, 15, 3)
    assert (lines[-1]["points"], lines[-1]["fault"]) == (None, "DEPTH_STOPPED")
    assert "Withheld clouds" in (tmp_path / "out/report.html").read_text()
