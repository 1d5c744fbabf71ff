import json
import re
import sys

import cv2

from people_bg_seg.settings import Method

from support import cli, write_mask_dataset


def test_evaluate_scores_every_method_and_draws_its_plots(tmp_path):
    write_mask_dataset(tmp_path / "set", 3)
    run = cli("evaluate", "set", "--all-methods", "--json", "scores.json", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    scores = {score["method"]: score for score in json.loads((tmp_path / "scores.json").read_text())}
    assert list(scores) == list(Method)
    best = scores["debp-p"]
    assert best["auc"]["1"] > best["auc"]["10"] > scores["original"]["auc"]["10"]
    assert (best["people"], best["missed_people"], best["box_ap50"]) == (3, 0, 1)
    for name in "curves", "worst_frames":
        assert cv2.imread(str(tmp_path / f"out/evaluation/{name}.png")).std() > 10
    assert (tmp_path / "out/evaluation/report.html").read_text().count("data:image/png") == 2


def test_evaluate_scores_each_robot_view_with_intervals(tmp_path):
    write_mask_dataset(tmp_path / "set", 4)
    run = cli("evaluate", "set", "--views", "--json", "scores.json", cwd=tmp_path)
    assert run.returncode == 0, run.stderr
    scores = json.loads((tmp_path / "scores.json").read_text())
    assert [score["view"] for score in scores] == [None, "lying", "low", "dark", "blur", "grey"]
    for score in scores:
        low, high = score["intervals"]["background_kept"]
        assert low <= score["background_kept"] <= high


def test_evaluate_names_a_bad_image_and_scores_the_rest(tmp_path):
    write_mask_dataset(tmp_path, 2)
    (tmp_path / "images/0.png").write_text("broken")
    run = cli("evaluate", ".", "--json", "scores.json", cwd=tmp_path)
    assert run.returncode == 1
    assert "images/0.png: not a readable image" in run.stderr
    assert json.loads((tmp_path / "scores.json").read_text())["images"] == 1


def test_evaluate_does_not_write_over_its_labels(tmp_path):
    write_mask_dataset(tmp_path, 1)
    assert "where an output would go" in cli("evaluate", ".", "--json", "masks/0.png", cwd=tmp_path).stderr


def test_evaluate_refuses_a_data_set_without_people(tmp_path):
    write_mask_dataset(tmp_path, 1)
    cv2.imwrite(str(tmp_path / "masks/0.png"), cv2.imread(str(tmp_path / "masks/0.png")) * 0)
    assert "no person pixels" in cli("evaluate", ".", cwd=tmp_path).stderr


def test_bench_hands_its_frames_to_the_peer_and_reports_the_ratio():
    run = cli("bench", "--frames", "2", "--peer", f"{sys.executable} -c 'import sys; print(len(sys.argv) - 1)'")
    assert run.returncode == 0, run.stderr
    ours, ratio = re.search(r"net +1 +[\d.]+ +([\d.]+) .* 2000.0 ms .*? is ([\d.]+) times", run.stdout, re.S).groups()
    assert abs(float(ours) * float(ratio) - 2000) < 20
