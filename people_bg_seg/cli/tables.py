"""The tables that `evaluate` prints, and puts in its report."""

from collections.abc import Callable, Iterator
from typing import Any

from rich.table import Table as PrintedTable

from people_bg_seg.cli.console import out
from people_bg_seg.evaluation.overlap_table import ZEROED
from people_bg_seg.evaluation.rgbd.clouds import MIN_POINTS, NEAR_M
from people_bg_seg.io.page import Table

_COLUMNS = 4  # of methods, which fit a narrow terminal


def print_table(table: Table) -> None:
    printed = PrintedTable(*table.headings, box=None)
    for row in table.rows:
        printed.add_row(*map(str, row))
    out.print(printed, soft_wrap=False)


def mask_tables(summaries: list[dict[str, Any]]) -> Iterator[Table]:
    if any(summary["view"] for summary in summaries):
        for method in dict.fromkeys(summary["method"] for summary in summaries):
            yield _mask_table(method, {s["view"] or "plain": s for s in summaries if s["method"] == method})
    else:
        for start in range(0, len(summaries), _COLUMNS):
            yield _mask_table("", {summary["method"]: summary for summary in summaries[start : start + _COLUMNS]})


def mask_figures(summary: dict[str, Any]) -> dict[str, str]:
    return {f"AUC, penalty {penalty}": f"{auc:.3f}" for penalty, auc in summary["auc"].items()} | {
        "Kept@1%": f"{summary['kept_at_1_percent']:.3f}",
        "  5th percentile": f"{summary['intervals']['kept_at_1_percent'][0]:.3f}",
        "Threshold": f"{summary['threshold']:.3g}",
        "Leak": f"{summary['leak']:.2%}",
        "  95th percentile": f"{summary['intervals']['leak'][1]:.2%}",
        "Background kept": f"{summary['background_kept']:.1%}",
        "Missed people": f"{summary['missed_people']}/{summary['people']}",
        "Blind images": str(summary["blind_images"]),
        "Box AP": f"{summary['box_ap']:.3f}",
        "Box AP50": f"{summary['box_ap50']:.3f}",
    }


def _mask_table(corner: str, summaries: dict[str, dict[str, Any]]) -> Table:
    columns = [mask_figures(summary) for summary in summaries.values()]
    return Table("Scores", [corner, *summaries], [[name, *(column[name] for column in columns)] for name in columns[0]])


def cloud_table(summaries: dict[str, dict[str, Any]]) -> Table:
    def share(part: str, whole: str) -> Callable[[dict[str, Any]], str]:
        return lambda s: f"{s[part]}/{s[whole]}" + (f" ({s[part] / s[whole]:.0%})" if s[whole] else "")

    figures: dict[str, Callable[[dict[str, Any]], object]] = {
        "Clouds withheld": share("withheld", "frames"),
        f"With nobody, {MIN_POINTS} points or more": share("false_clouds", "frames_with_nobody"),
        f"People within {NEAR_M:g} m in the cloud": share("near_people_in_cloud", "near_people"),
        "Most points": lambda s: s["most_points"],
        "Track ids": lambda s: s["ids"],
        "Cloud and 3D boxes": lambda s: _figure(s["median_ms"], "{:.1f} ms"),
    }
    rows = [[name, *map(figure, summaries.values())] for name, figure in figures.items()]
    for cause in sorted({cause for summary in summaries.values() for cause in summary["withheld_by_cause"]}):
        rows.append([f"Withheld for {cause}", *(s["withheld_by_cause"].get(cause, 0) for s in summaries.values())])
    return Table("The people cloud", ["", *summaries], rows)


def track_table(summary: dict[str, Any]) -> Table:
    rows: list[list[object]] = [
        ["IDF1", _figure(summary["idf1"], "{:.3f}")],
        ["People", summary["people"]],
        ["Track ids", summary["ids"]],
        ["Median error of position", _figure(summary["median_position_error_m"], "{:.2f} m")],
        ["Median error of velocity", _figure(summary["median_velocity_error_m_s"], "{:.2f} m/s")],
    ]
    return Table("Tracks", ["", "Without depth"], rows)


def _figure(value: float | None, form: str) -> str:
    return "none" if value is None else form.format(value)


def overlap_table(summary: dict[str, Any]) -> Table:
    means = summary["mean_overlap"]
    rows: list[list[object]] = [
        [
            name,
            f"{mean:.1%}",
            "{:.1%} to {:.1%}".format(*summary["intervals"][name]),
            f"{means[name + ZEROED]:.1%}" if name + ZEROED in means else "",
        ]
        for name, mean in means.items()
        if not name.endswith(ZEROED)
    ]
    return Table(
        "Overlap of the best box with a person's", ["", "Mean overlap", "90% interval", "Weights zeroed"], rows
    )
