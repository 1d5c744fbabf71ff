"""The page that `segment` writes."""

import heapq
from collections import Counter
from typing import Any

import numpy as np

from people_bg_seg.batch.job import Job
from people_bg_seg.batch.statistics import PICTURES
from people_bg_seg.imaging.image_files import read_image
from people_bg_seg.io.page import Chart, Page, Table, masked_picture
from people_bg_seg.settings import Settings

_MAX_LISTED = 200

Finished = list[tuple[Job, dict[str, Any]]]


def run_page(finished: Finished, failures: list[str], settings: Settings) -> Page:
    page = Page("Segmentation report", settings, problems=failures + [p for _, t in finished for p in t["problems"]])
    page.problems += [f"{job.shown_as}: {note}" for job, summary in finished for note in summary["notes"]]
    if not finished:
        return page
    people, background, blind, ms = (
        np.concatenate([summary["series"][name] for _, summary in finished])
        for name in ("people", "background", "blind", "ms")
    )
    page.facts = {
        "Inputs": f"{len(finished):,}",
        "Frames": f"{len(people):,}",
        "With a person's box": f"{(people > 0).mean():.0%}",
        "Background": f"{background.mean():.1%}",
        "Blind frames": f"{int(blind.sum()):,}",
        "Time for a frame, median": f"{np.median(ms):.1f} ms",
        "99th percentile": f"{np.percentile(ms, 99):.1f} ms",
    }
    page.charts = [
        Chart.of("People", people),
        Chart.of("Background", 100 * background, "%", 100),
        Chart.of("Blind", blind),
        Chart.of_times("Time, with reading and writing", ms),
    ]
    page.pictures_title, page.pictures = "The busiest frames; violet is not background", _busiest(finished)
    reasons = sum((Counter(summary["blind"]) for _, summary in finished), Counter[str]())
    inputs: list[list[object]] = [
        [
            job.shown_as,
            len(s["people"]),
            max(s["people"]),
            f"{np.mean(s['background']):.1%}",
            sum(s["blind"]),
            job.target,
        ]
        for job, s in ((job, summary["series"]) for job, summary in finished[:_MAX_LISTED])
    ]
    title = "Inputs" if len(finished) <= _MAX_LISTED else f"The first {_MAX_LISTED} inputs"
    page.tables = [
        Table("Blind frames", ["Reason", "Frames"], [list(pair) for pair in reasons.most_common(_MAX_LISTED)]),
        Table(title, ["Input", "Frames", "Most people", "Background", "Blind", "Output"], inputs),
    ]
    _add_clouds(page, [summary for _, summary in finished])
    return page


def _add_clouds(page: Page, summaries: list[dict[str, Any]]) -> None:
    points, boxes, withheld = (
        np.concatenate([summary["clouds"][name] for summary in summaries]) for name in ("points", "boxes", "withheld")
    )
    if not len(points):
        return
    page.facts |= {
        "Clouds with points": f"{np.count_nonzero(points):,} of {len(points):,}",
        "Clouds withheld": f"{int(withheld.sum()):,} of {len(points):,}",
        "Most 3D boxes": f"{int(boxes.max()):,}",
    }
    page.charts += [Chart.of("Points", points), Chart.of("3D boxes", boxes), Chart.of("Cloud withheld", withheld)]
    causes = sum((Counter(summary["withheld"]) for summary in summaries), Counter[str]())
    rows: list[list[object]] = [list(pair) for pair in causes.most_common(_MAX_LISTED)]
    page.tables.insert(0, Table("Withheld clouds", ["Cause", "Frames"], rows))


def _busiest(finished: Finished) -> list[tuple[str, str]]:
    candidates = [
        (summary["series"]["people"][frame], -summary["series"]["background"][frame], job, frame, picture)
        for job, summary in finished
        for frame, picture in summary["pictures"] or ([] if summary["blind"] else [(0, None)])
    ]
    return [
        (
            f"{job.shown_as}{f', frame {frame}' if picture else ''}: {people} found, {-background:.0%} background",
            # A still is read again, which is cheaper than a picture of each.
            picture or masked_picture(read_image(job.source.path), read_image(job.output / job.target)),
        )
        for people, background, job, frame, picture in heapq.nlargest(PICTURES, candidates, key=lambda row: row[:2])
    ]
