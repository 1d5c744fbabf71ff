import struct

import cv2
import numpy as np
import pytest
from PIL import Image

from people_bg_seg.io.sources import find_sources

from support import photograph

PICTURE = cv2.resize(photograph(), (160, 96), interpolation=cv2.INTER_AREA)


def write_clip(path):
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), 25, (160, 96))
    for _ in range(5):
        writer.write(PICTURE)
    writer.release()
    return path


def names_in(folder, **options):
    return [source.name.as_posix() for source in find_sources([folder], pytest.fail, **options)]


@pytest.mark.parametrize(("turns", "matrix"), [(-1, (0, 1, -1, 0)), (2, (-1, 0, 0, -1)), (1, (0, -1, 1, 0))])
def test_a_phones_video_is_turned_as_players_show_it(tmp_path, turns, matrix):
    data = bytearray(write_clip(tmp_path / "a.mp4").read_bytes())
    struct.pack_into(">2i4x2i", data, data.index(b"tkhd") + 44, *(value << 16 for value in matrix))
    (tmp_path / "a.mp4").write_bytes(data)
    (source,) = find_sources([tmp_path], pytest.fail)
    assert cv2.absdiff(next(source.frames()), np.rot90(PICTURE, turns).copy()).mean() < 10


def test_transport_streams_and_animations_in_a_folder_give_every_frame(tmp_path):
    write_clip(tmp_path / "a.ts")
    write_clip(tmp_path / "b.m2ts").rename(tmp_path / "b.MTS")
    first, *others = (Image.fromarray(PICTURE // number) for number in range(1, 6))
    for name in "c.TIF", "d.webp", "e.png":
        first.save(tmp_path / name, save_all=True, append_images=others)
    sources = find_sources([tmp_path], pytest.fail)
    assert [(source.is_video, len(list(source.frames()))) for source in sources] == [(True, 5)] * 5


def test_linked_folders_are_followed_once(tmp_path):
    for name in "in/real/1.png", "elsewhere/2.png", "outside.png":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        cv2.imwrite(str(tmp_path / name), PICTURE)
    links = {"in/linked": "elsewhere", "in/alias": "in/real", "elsewhere/loop": "in", "in/up": "."}
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert names_in(tmp_path / "in") == ["linked/2.png", "real/1.png"]


def test_what_is_left_out_is_named(tmp_path):
    for name in "a.png", "b.DNG", "c.dng", "notes.txt", ".DS_Store":
        (tmp_path / name).touch()
    lines = []
    assert names_in(tmp_path, on_left_out=lines.append) == ["a.png"]
    assert [line.rpartition(": ")[2] for line in lines] == [".dng (2), .txt (1)"]
