"""What the benchmarks share."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from rich.table import Table

from people_bg_seg.cli.console import Failures, out
from people_bg_seg.evaluation.bench import read_frames

Row = tuple[str, ...]


def frames_from(arguments: list[str], count: int) -> list[np.ndarray]:
    if frames := read_frames([Path(word) for word in arguments if word != "--"], count, Failures()):
        return frames
    raise SystemExit(1)


def show(headings: list[str], rows: Iterable[Row]) -> None:
    table = Table(*headings, box=None)
    for row in rows:
        table.add_row(*row)
    out.print(table, "", soft_wrap=False)
