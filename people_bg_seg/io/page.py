"""A self-contained HTML page of tables, charts and pictures. Every text is escaped, and there is no script."""

import base64
from dataclasses import dataclass, field
from pathlib import Path

import cv2
import jinja2
import numpy as np
from numpy.typing import ArrayLike

from people_bg_seg.imaging.arrays import Pixels
from people_bg_seg.imaging.drawing import bgr_copy, letterbox, tint
from people_bg_seg.imaging.overlay import PERSON_BGR
from people_bg_seg.io.outputs import atomic_output
from people_bg_seg.settings import Settings

_PICTURE_SIZE = 480, 360
_CHART_COLUMNS = 500


@dataclass(frozen=True)
class Table:
    title: str
    headings: list[str]
    rows: list[list[object]]


@dataclass(frozen=True)
class Chart:
    title: str
    top: str
    outline: str  # an SVG path in a unit square
    frames: int

    @classmethod
    def of(cls, title: str, values: ArrayLike, unit: str = "", top: float | None = None) -> "Chart":
        """Where there are more values than columns, a column shows its highest."""
        series = np.asarray(values, float)
        columns = [part.max() for part in np.array_split(series, min(len(series), _CHART_COLUMNS))]
        top = top or max(float(np.ceil(series.max())), 1)
        steps = (f"V{1 - min(value / top, 1):.3f}H{n / len(columns):.4f}" for n, value in enumerate(columns, 1))
        return cls(title, f"{top:g}{unit}", f"M0 1{''.join(steps)}V1Z", len(series))

    @classmethod
    def of_times(cls, title: str, milliseconds: ArrayLike) -> "Chart":
        """The first frame's, with its loading, would dwarf the rest."""
        return cls.of(title, milliseconds, " ms", np.ceil(2 * np.percentile(np.asarray(milliseconds), 90)))


@dataclass
class Page:
    title: str
    settings: Settings
    facts: dict[str, str] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    pictures_title: str = ""
    pictures: list[tuple[str, str]] = field(default_factory=list)  # caption, and data URI
    figures: list[tuple[str, str]] = field(default_factory=list)  # the same, at full width
    tables: list[Table] = field(default_factory=list)

    def write(self, path: Path) -> None:
        environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
        template = environment.from_string(Path(__file__).with_name("page.html").read_text(encoding="utf-8"))
        settings = [[name, "unset" if value is None else value] for name, value in self.settings]
        text = template.render(vars(self) | {"tables": [*self.tables, Table("Settings", ["Name", "Value"], settings)]})
        with atomic_output(path) as partial:
            partial.write_text(text, encoding="utf-8", errors="replace")


def data_uri(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def masked_picture(image: Pixels, background: Pixels) -> str:
    picture = bgr_copy(image)
    tint(picture, ~background, PERSON_BGR)
    return data_uri(
        "jpeg", cv2.imencode(".jpg", letterbox(picture, _PICTURE_SIZE), [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
    )
