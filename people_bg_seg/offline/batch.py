"""`segment`: files in; masks, boxes and overlays out."""

import json
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TextIO

from people_bg_seg.errors import InputError
from people_bg_seg.io.images import naming
from people_bg_seg.io.outputs import VideoWriter, finished_as, refuse_to_overwrite, write_image
from people_bg_seg.io.overlay import draw_overlay
from people_bg_seg.io.sources import OnError, Source
from people_bg_seg.results import Result
from people_bg_seg.segmenter import Segmenter


def output_names(sources: list[Source]) -> list[str]:
    """A name for each source that no other shares, whatever the letter case.

    It is the file's name without the suffix; with it where that would clash; and numbered if it still would.
    """
    stems = [source.name.with_suffix("").as_posix() for source in sources]
    folders = {parent.as_posix().casefold() for source in sources for parent in source.name.parents}
    uses = Counter(stem.casefold() for stem in stems)
    names, taken, numbers = [], set(), Counter[str]()
    for source, stem in zip(sources, stems, strict=True):
        name = wanted = stem if uses[stem.casefold()] == 1 else source.name.as_posix()
        # A video's masks fill a folder of its name.
        while name.casefold() in taken or (source.is_video and name.casefold() in folders):
            numbers[wanted] += 1
            name = f"{wanted}-{numbers[wanted] + 1}"
        taken.add(name.casefold())
        names.append(name)
    return names


class Batch:
    """One run into one folder."""

    def __init__(
        self, segmenter: Segmenter, output: Path, *, overlay: bool, on_frame: Callable[[Result], None]
    ) -> None:
        self._segmenter, self._output, self._overlay, self._on_frame = segmenter, output, overlay, on_frame

    def run(self, sources: list[Source], on_error: OnError, *, overwrite: bool) -> None:
        """A source that fails goes to `on_error`, and the others go on."""
        targets = [self._output / name for name in ("detections.jsonl", "masks", "overlays")]
        refuse_to_overwrite(targets, (source.path for source in sources), overwrite=overwrite)
        targets[0].unlink(missing_ok=True)  # it marks a finished run
        with finished_as(targets[0]) as partial, partial.open("w", encoding="utf-8") as records:
            for source, name in zip(sources, output_names(sources), strict=True):
                try:
                    self._segment(source, name, records)
                except InputError as error:
                    on_error(error)

    def _segment(self, source: Source, name: str, records: TextIO) -> None:
        with ExitStack() as stack:
            video = None
            if self._overlay and source.is_video:
                partial = stack.enter_context(finished_as(self._output / "overlays" / f"{name}.mp4"))
                video = stack.enter_context(closing(VideoWriter(partial, source.count_and_rate()[1])))
            for index, frame in enumerate(source.frames()):
                with naming(source.path):
                    result = self._segmenter.process(frame)
                mask = f"masks/{name}/{index:06d}.png" if source.is_video else f"masks/{name}.png"
                write_image(self._output / mask, result.background)
                if video:
                    video.write(draw_overlay(frame, result))
                elif self._overlay:
                    write_image(self._output / "overlays" / f"{name}.jpg", draw_overlay(frame, result))
                boxes = [{"box": [round(v, 1) for v in d.box], "score": round(d.score, 4)} for d in result.detections]
                record = {"source": str(source.path), "frame": index, "mask": mask, "blind": result.blind}
                records.write(json.dumps(record | {"detections": None if result.blind else boxes}) + "\n")
                self._on_frame(result)
