"""The tables that `evaluate` prints, and puts in its report."""

from collections.abc import Iterator
from typing import Any

from rich.table import Table as PrintedTable

from people_bg_seg.cli.console import out
from people_bg_seg.evaluation.overlap_table import ZEROED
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
