import json
import re
from pathlib import Path

import cv2
import numpy as np

from people_bg_seg.batch.run import output_names
from people_bg_seg.io.sources import Source

from support import cli, street, write_video

IMAGE = street([(160, 130, 150)], (320, 240))[0]


def write(path, image=IMAGE):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(cv2.imencode(path.suffix, image)[1].tobytes())
    return path


def records(folder):
    return [json.loads(line) for line in (folder / "detections.jsonl").read_text().splitlines()]


def test_images_folders_and_videos_give_masks_boxes_and_overlays(tmp_path, segmenter):
    write(tmp_path / "in/[red]Été 1.PNG")
    write(tmp_path / "in/deep/black.png", IMAGE * 0)
    (tmp_path / "in/._junk.png").write_text("left by macOS")
    write_video(tmp_path / "walk.avi", [IMAGE] * 3)
    run = cli("segment", "in", "walk.avi", "--output", "out", cwd=tmp_path)
    assert (run.returncode, run.stderr) == (0, "")

    found = {record["mask"]: record for record in records(tmp_path / "out")}
    assert set(found) == {
        "masks/[red]Été 1.png",
        "masks/deep/black.png",
        *(f"masks/walk/00000{i}.png" for i in range(3)),
    }
    masks = {name: cv2.imread(str(tmp_path / "out" / name), cv2.IMREAD_UNCHANGED) for name in found}
    assert np.array_equal(masks["masks/[red]Été 1.png"], segmenter.process(IMAGE).background)
    assert len(found["masks/[red]Été 1.png"]["detections"]) == 1
    assert not masks["masks/deep/black.png"].any()
    assert found["masks/deep/black.png"]["detections"] is None
    assert cv2.VideoCapture(str(tmp_path / "out/overlays/walk.mp4")).get(cv2.CAP_PROP_FRAME_COUNT) == 3
    assert cv2.imread(str(tmp_path / "out/overlays/[red]Été 1.jpg")).shape == IMAGE.shape


def test_each_bad_file_gets_one_line_and_the_rest_go_on(tmp_path):
    write(tmp_path / "in/good.png")
    (tmp_path / "in/[bold]bad.jpg").write_text("no image")
    (tmp_path / "in/bad.mp4").write_text("no video")
    video = write_video(tmp_path / "in/cut.avi", [IMAGE] * 20)
    video.write_bytes(video.read_bytes()[: video.stat().st_size // 2])
    run = cli("segment", "in", "gone.png", "--output", "out", cwd=tmp_path)
    assert run.returncode == 1
    named = sorted(line.split(": ")[1] for line in run.stderr.splitlines())
    assert named == ["gone.png", "in/[bold]bad.jpg", "in/bad.mp4", "in/cut.avi"]
    assert (tmp_path / "out/masks/good.png").exists()
    assert (tmp_path / "out/masks/cut/000005.png").exists()


def test_no_two_sources_share_an_output():
    names = ["a.jpg", "a.png", "A.JPG", "a.jpg.png", "b.png", "c.mp4", "c/000000.png", "b.png", "d.png"]
    outputs = output_names([Source(Path(name), Path(name)) for name in names])
    assert len({name.casefold() for name in outputs}) == len(names)
    assert (outputs[0], outputs[1], outputs[5], outputs[8]) == ("a.jpg", "a.png", "c-2", "d")


def test_inputs_are_never_overwritten(tmp_path):
    before = write(tmp_path / "masks/a.png").read_bytes()
    run = cli("segment", tmp_path / "masks", "--output", tmp_path, "--overwrite")
    assert run.returncode == 1
    assert "a.png: this input is where an output would go" in run.stderr
    assert (tmp_path / "masks/a.png").read_bytes() == before


def test_earlier_output_is_replaced_only_on_request(tmp_path):
    command = "segment", write(tmp_path / "a.png"), "--output", tmp_path / "out"
    assert cli(*command).returncode == 0
    assert "skipped" in cli(*command).stdout
    assert "--overwrite" in cli(*command, "--threshold", "1e-9").stderr
    assert "--overwrite" in cli("segment", write(tmp_path / "other/a.png"), "--output", tmp_path / "out").stderr
    assert cli(*command, "--overwrite", "--threshold", "1e-9").returncode == 0
    assert not cv2.imread(str(tmp_path / "out/masks/a.png")).any()


def test_the_report_stands_alone_and_keeps_names_as_text(tmp_path):
    write(tmp_path / "in/<img src=x onerror=alert(1)>.png")
    (tmp_path / "in/<b>.png").write_text("broken")
    cli("segment", "in", "--output", "out", cwd=tmp_path)
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;img src=x onerror=alert(1)&gt;.png: 1 found" in page
    assert "&lt;b&gt;.png: not a readable image" in page
    assert {source[:15] for source in re.findall(r'<img src="?([^ "]*)', page)} == {"data:image/jpeg"}
    assert all(word in page for word in ("<svg", "leak_budget", "Blind"))


def test_a_bad_setting_or_model_is_one_line(tmp_path):
    for flags, cause in (["--threads", "0"], "threads=0"), (["--part-model", "gone.npz"], "gone.npz: No such file"):
        run = cli("segment", write(tmp_path / "a.png"), "--output", tmp_path / "out", *flags)
        assert (run.returncode, len(run.stderr.splitlines())) == (1, 1)
        assert cause in run.stderr
