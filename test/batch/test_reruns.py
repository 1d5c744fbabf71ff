import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import cv2
import pytest

from people_bg_seg import InputError, Settings
from people_bg_seg.batch.run import BatchRun, plan_jobs
from people_bg_seg.errors import SetupError
from people_bg_seg.io import digests
from people_bg_seg.io.sources import find_sources

from support import street, write_video

IMAGE = street([(160, 130, 150)], (320, 240))[0]


@pytest.fixture
def folder(tmp_path):
    cv2.imwrite(str(tmp_path / "a.bmp"), IMAGE)
    return tmp_path


def plan(folder, overwrite=False, **values):
    """Of `segment FOLDER -o FOLDER/out`."""
    settings, sources = Settings(bow=False, threads=1, **values), find_sources([folder], pytest.fail)
    jobs = plan_jobs(sources, folder / "out", settings, digests.models_digest(settings), True, (None, None, None))
    return BatchRun(jobs, overwrite=overwrite)


def run(batch, executor=None):
    errors = []
    batch.run(executor, errors.append, lambda: None)
    return errors


def replace_keeping_size_and_date(path, image):
    before = path.stat()
    cv2.imwrite(str(path), image)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert path.stat().st_size == before.st_size


def test_an_output_inside_the_input_is_not_taken_for_input(folder):
    assert not run(plan(folder))
    assert not plan(folder).pending
    assert [job.name for job in plan(folder, overwrite=True).pending] == ["a"]


def test_an_input_goes_by_its_content(folder):
    run(plan(folder))
    cv2.imwrite(str(folder / "a.bmp"), IMAGE)
    assert not plan(folder).pending
    replace_keeping_size_and_date(folder / "a.bmp", IMAGE[:, ::-1] // 2)
    with pytest.raises(InputError, match="--overwrite"):
        plan(folder)


def test_a_lasting_worker_notices_a_file_replaced_at_the_same_path(folder):
    ignored, nothing = folder / ".ignored.bmp", IMAGE[..., 0] * 0
    cv2.imwrite(str(ignored), nothing)
    with ThreadPoolExecutor(1) as worker:
        run(plan(folder, ignore_mask=ignored), worker)
        assert cv2.imread(str(folder / "out/masks/a.png"))[:30].any()
        nothing[:30] = 255
        replace_keeping_size_and_date(ignored, nothing)
        with pytest.raises(InputError, match="--overwrite"):
            plan(folder, ignore_mask=ignored)
        run(plan(folder, overwrite=True, ignore_mask=ignored), worker)
    assert not cv2.imread(str(folder / "out/masks/a.png"))[:30].any()


def test_any_packaged_model_counts(folder, monkeypatch):
    packaged = shutil.copytree(digests.PACKAGED_NET.parent, folder / ".models")
    monkeypatch.setattr(digests, "PACKAGED_NET", packaged / "net.onnx")
    run(plan(folder))
    started = plan(folder, overwrite=True, leak_budget=0.0123)
    (packaged / "another.onnx").write_text("weights")
    with pytest.raises(SetupError, match="other models"):
        run(started)
    run(plan(folder, overwrite=True))
    (packaged / "another.onnx").write_text("Weights")
    with pytest.raises(InputError, match="--overwrite"):
        plan(folder)


def test_overwriting_leaves_no_old_output_for_an_input_that_is_now_unreadable(folder):
    write_video(folder / "b.avi", [IMAGE] * 2)
    run(plan(folder))
    assert len(list(folder.glob("out/[mo]*/*"))) == 4
    (folder / "a.bmp").write_text("broken")
    (folder / "b.avi").unlink()
    (folder / "b.avi").symlink_to("gone")
    assert len(run(plan(folder, overwrite=True))) == 2
    assert not list(folder.glob("out/[mo]*/*"))


def test_a_job_that_cannot_be_cancelled_ends_with_its_run(folder):
    write_video(folder / "b.avi", [IMAGE] * 200)

    def interrupt():
        raise KeyboardInterrupt

    with ThreadPoolExecutor(1) as worker, pytest.raises(KeyboardInterrupt):
        plan(folder).run(worker, pytest.fail, interrupt)
    assert [path.name for path in folder.glob("out/masks/*")] == ["a.png"]
