import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.table import Table

from people_bg_seg.cli.console import Failures, out, progress
from people_bg_seg.cli.options import Dataset, with_settings
from people_bg_seg.errors import InputError
from people_bg_seg.settings import Method, Settings


@with_settings
def evaluate(
    settings: Settings,
    dataset: Dataset,
    json_file: Annotated[Path | None, typer.Option("--json", help="Also write the figures to this file.")] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the plots.")] = Path("out/evaluation"),
    all_methods: Annotated[bool, typer.Option("--all-methods", help="Compare every method.")] = False,
) -> None:
    """Score masks and boxes against labelled images, and draw the curves and the worst frames."""
    from people_bg_seg.io.datasets import read_dataset
    from people_bg_seg.io.images import naming
    from people_bg_seg.io.outputs import finished_as, refuse_to_overwrite
    from people_bg_seg.offline.evaluate import Evaluation
    from people_bg_seg.offline.plots import plot_curves, plot_worst_frames

    samples, failures = read_dataset(dataset), Failures()
    curves, worst_frames = output / "curves.png", output / "worst_frames.png"
    inputs = {path for sample in samples for path in (sample.path, sample.label_file)}
    refuse_to_overwrite(filter(None, [curves, worst_frames, json_file]), inputs, overwrite=True)
    methods = list(Method) if all_methods else [settings.method]
    evaluations = [Evaluation(settings.model_copy(update={"method": method})) for method in methods]
    unreadable = []
    with progress("Evaluating", len(samples)) as advance:
        for sample in samples:
            try:
                scene = sample.load()
                with naming(sample.path):
                    for evaluation in evaluations:
                        evaluation.add(sample, scene)
            except InputError as error:
                unreadable.append(str(sample.path))
                failures(error)
            advance()

    with naming(dataset):
        summaries = [evaluation.summary() | {"unreadable": unreadable} for evaluation in evaluations]
    out.print(_table(summaries, f"{dataset}: {summaries[0]['images']} of {len(samples)} images"), soft_wrap=False)
    if json_file:
        with finished_as(json_file) as partial:
            partial.write_text(json.dumps(summaries if all_methods else summaries[0], indent=2) + "\n")
    plot_curves(evaluations, curves)
    plot_worst_frames(evaluations[methods.index(settings.method)], worst_frames)
    out.print(f"Plots: {curves}, {worst_frames}")
    failures.exit_if_any()


def _table(summaries: list[dict[str, Any]], title: str) -> Table:
    columns = [
        {f"AUC, penalty {penalty}": f"{auc:.3f}" for penalty, auc in summary["auc"].items()}
        | {
            "Kept@1%": f"{summary['kept_at_1_percent']:.3f}",
            "Threshold": f"{summary['threshold']:.3g}",
            "Leak": f"{summary['leak']:.2%}",
            "Background kept": f"{summary['background_kept']:.1%}",
            "Missed people": f"{summary['missed_people']}/{summary['people']}",
            "Blind images": str(summary["blind_images"]),
            "Box AP": f"{summary['box_ap']:.3f}",
            "Box AP50": f"{summary['box_ap50']:.3f}",
        }
        for summary in summaries
    ]
    table = Table("", *(summary["method"] for summary in summaries), title=title, box=None, min_width=len(title))
    for name in columns[0]:
        table.add_row(name, *(column[name] for column in columns))
    return table
