import json
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from people_bg_seg.cli.console import Failures, out, progress
from people_bg_seg.cli.options import Dataset, with_settings
from people_bg_seg.errors import InputError
from people_bg_seg.settings import Method, Settings

if TYPE_CHECKING:
    from people_bg_seg.io.datasets import Sample


@with_settings
def evaluate(
    settings: Settings,
    dataset: Dataset,
    json_file: Annotated[Path | None, typer.Option("--json", help="Also write the figures to this file.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the report and plots.")] = Path(
        "out/evaluation"
    ),
    all_methods: Annotated[bool, typer.Option("--all-methods", help="Compare every method.")] = False,
    views: Annotated[
        bool, typer.Option("--views", help="Also score the robot views: lying, low, dark, blur and grey.")
    ] = False,
    overlap: Annotated[
        bool, typer.Option("--overlap", help="Score the bag-of-words detector, as for labels that are only boxes.")
    ] = False,
) -> None:
    """Score masks and boxes against labelled images, and draw the curves and the worst frames."""
    from people_bg_seg.cli.tables import mask_figures, mask_tables, overlap_table, print_table
    from people_bg_seg.errors import naming
    from people_bg_seg.evaluation.evaluate import Evaluation
    from people_bg_seg.evaluation.overlap_table import OverlapTable
    from people_bg_seg.evaluation.plots import plot_curves, plot_worst_frames
    from people_bg_seg.evaluation.views import VIEWS
    from people_bg_seg.io.datasets import has_only_boxes, read_dataset
    from people_bg_seg.io.outputs import atomic_output, refuse_to_overwrite
    from people_bg_seg.io.page import Chart, Page, data_uri

    samples, failures = read_dataset(dataset), Failures()
    curves, worst_frames, report = output / "curves.png", output / "worst_frames.png", output / "report.html"
    page = Page(f"Evaluation of {dataset}", settings)
    inputs = {path for sample in samples for path in (sample.path, sample.label_file)} | settings.files
    refuse_to_overwrite(filter(None, [curves, worst_frames, report, json_file]), inputs, overwrite=True)

    def for_each(load: Callable[["Sample"], Any], add: Callable[["Sample", Any], None]) -> list[str]:
        """Returns the images that could not be scored."""
        unreadable = []
        with progress("Evaluating", len(samples)) as advance:
            for sample in samples:
                try:
                    loaded = load(sample)
                    with naming(sample.path):
                        add(sample, loaded)
                except InputError as error:
                    unreadable.append(str(sample.path))
                    page.problems.append(str(error))
                    failures(error)
                advance()
        out.print(f"{dataset}: {len(samples) - len(unreadable)} of {len(samples)} images")
        return unreadable

    def save(figures: object) -> None:
        if json_file:
            with atomic_output(json_file) as partial:
                partial.write_text(json.dumps(figures, indent=2) + "\n")

    if overlap or has_only_boxes(samples):
        if views or all_methods:
            raise InputError(f"{dataset}: --views and --all-methods score masks, and here only boxes are scored")
        table = OverlapTable(settings)
        unreadable = for_each(lambda sample: (sample.image(), sample.boxes()), lambda _, loaded: table.add(*loaded))
        with naming(dataset):
            summary = table.summary() | {"unreadable": unreadable}
        page.facts, page.tables = {"Images": str(summary["images"])}, [overlap_table(summary)]
        save(summary)
    else:
        methods = list(Method) if all_methods else [settings.method]
        evaluations = [
            Evaluation(settings.model_copy(update={"method": method}), view)
            for view in [None, *(VIEWS if views else [])]
            for method in methods
        ]

        def add(sample: "Sample", scene: Any) -> None:
            for evaluation in evaluations:
                evaluation.add(sample, scene)

        unreadable = for_each(lambda sample: sample.load(), add)
        with naming(dataset):
            summaries = [evaluation.summary() | {"unreadable": unreadable} for evaluation in evaluations]
        save(summaries if len(summaries) > 1 else summaries[0])
        chosen = methods.index(settings.method)
        plot_curves(evaluations, curves)
        plot_worst_frames(evaluations[chosen], worst_frames)
        figures, frames = mask_figures(summaries[chosen]), evaluations[chosen].frames
        page.facts = {
            name: figures[name] for name in ("Leak", "Background kept", "Missed people", "Kept@1%", "Blind images")
        }
        page.charts = [
            Chart.of("People", [frame.people for frame in frames]),
            Chart.of("Leaked person pixels", [frame.leaked for frame in frames]),
            Chart.of("Background pixels kept", [frame.kept for frame in frames]),
            Chart.of("Blind", [frame.blind for frame in frames]),
            Chart.of_times("Time", [1000 * frame.seconds for frame in frames]),
        ]
        plots = {"Every threshold": curves, "The worst frames": worst_frames}
        page.figures = [(title, data_uri("png", path.read_bytes())) for title, path in plots.items()]
        page.tables = list(mask_tables(summaries))
    for scores in page.tables:
        print_table(scores)
    page.write(report)
    out.print(f"Report: {report}")
    failures.exit_if_any()
