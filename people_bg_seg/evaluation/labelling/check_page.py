"""The page on which a person checks the labels. Every text is escaped, and there is no script."""

import os
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

import cv2
import jinja2
import numpy as np

from people_bg_seg.evaluation.labelling.origin import read_origin
from people_bg_seg.evaluation.scene_groups import SceneGroups
from people_bg_seg.io.datasets import Person, Sample
from people_bg_seg.io.outputs import atomic_output


@dataclass(frozen=True)
class _Figure:
    name: str
    address: str
    shell_word: str
    width: int
    height: int
    outlines: list[str]  # an SVG path for each person
    scene: int | None


def write_check_page(path: Path, samples: Sequence[Sample], problems: Sequence[str]) -> dict[str, int]:
    """Returns the counts that head the page."""
    groups, figures = SceneGroups(), []
    for sample in samples:
        scene = sample.load()
        person, relative = scene.classes()[0], os.path.relpath(sample.path, path.parent)
        number = 1 + groups.scene_of(scene.image, person, read_origin(sample.path)) if person.any() else None
        outlines = list(map(_outline, scene.people))
        height, width = person.shape
        address = quote(os.fsencode(relative))
        figures.append(_Figure(sample.path.name, address, shlex.quote(relative), width, height, outlines, number))
    counts = {
        "Frames": len(figures),
        "People": sum(len(figure.outlines) for figure in figures),
        "Scenes with people": len({figure.scene for figure in figures} - {None}),
    }
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    template = environment.from_string(Path(__file__).with_suffix(".html").read_text(encoding="utf-8"))
    with atomic_output(path) as partial:
        text = template.render(counts=counts, figures=figures, problems=problems)
        partial.write_text(text, encoding="utf-8", errors="replace")
    return counts


def _outline(person: Person) -> str:
    corner = person.region[1].start, person.region[0].start
    contours, _ = cv2.findContours(
        person.patch.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1, offset=corner
    )
    return "".join(f"M{' '.join(map(str, contour.ravel()))}Z" for contour in contours)
