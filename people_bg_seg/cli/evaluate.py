import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from people_bg_seg.cli.console import Failures, out, progress
from people_bg_seg.cli.options import Dataset, with_settings
from people_bg_seg.errors import InputError
from people_bg_seg.settings import Method, Settings

if TYPE_CHECKING:
    from people_bg_seg.evaluation.rgbd.recordings import RgbdRecording, TrackRecording
    from people_bg_seg.io.datasets import Sample
    from people_bg_seg.io.page import Page, Table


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
    """Score masks and boxes against labelled images, and draw the curves and the worst frames.

    A folder that also has depth/ and intrinsics.txt, or a folder of such folders, is scored by its people cloud too.
    A folder with images/ and truth.json is scored by its tracks.
    """
    from people_bg_seg.cli.tables import mask_figures, mask_tables, overlap_table, print_table
    from people_bg_seg.errors import naming
    from people_bg_seg.evaluation.evaluate import Evaluation
    from people_bg_seg.evaluation.overlap_table import OverlapTable
    from people_bg_seg.evaluation.plots import plot_curves, plot_worst_frames
    from people_bg_seg.evaluation.rgbd.recordings import TRUTH_NAME, RgbdRecording, TrackRecording, rgbd_folders
    from people_bg_seg.evaluation.views import VIEWS
    from people_bg_seg.io.datasets import has_only_boxes, read_dataset
    from people_bg_seg.io.outputs import atomic_output, refuse_to_overwrite
    from people_bg_seg.io.page import Chart, Page, data_uri

    rgbd, failures = [RgbdRecording(folder) for folder in rgbd_folders(dataset)], Failures()
    tracks = TrackRecording(dataset) if (dataset / TRUTH_NAME).is_file() else None
    samples = [] if tracks or (rgbd and rgbd[0].folder != dataset) else read_dataset(dataset)
    if not samples and (views or all_methods or overlap):
        raise InputError(f"{dataset}: --views, --all-methods and --overlap need one folder of labelled images")
    curves, worst_frames, report = output / "curves.png", output / "worst_frames.png", output / "report.html"
    page = Page(f"Evaluation of {dataset}", settings)
    inputs = {path for sample in samples for path in (sample.path, sample.label_file)} | settings.files
    inputs = inputs.union(*(recording.files for recording in rgbd), tracks.files if tracks else ())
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
                    _note(page, failures, error)
                advance()
        out.print(f"{dataset}: {len(samples) - len(unreadable)} of {len(samples)} images")
        return unreadable

    of_recordings: dict[str, Any] = {}
    recording_tables = []
    if rgbd:
        of_recordings, table_of_clouds = _score_clouds(rgbd, settings, partial(_note, page, failures))
        recording_tables.append(table_of_clouds)
        if of_recordings["clouds"]["frames_with_nobody"] == len(samples):
            samples = []  # masks have no score without people
    if tracks:
        of_recordings["tracks"], table_of_tracks = _score_tracks(tracks, settings)
        recording_tables.append(table_of_tracks)

    def save(figures: dict[str, Any] | list[dict[str, Any]]) -> None:
        figures = figures | of_recordings if isinstance(figures, dict) else figures
        if json_file:
            with atomic_output(json_file) as unfinished:
                unfinished.write_text(json.dumps(figures, indent=2) + "\n")

    if not samples:
        save({})
    elif overlap or has_only_boxes(samples):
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
    page.tables += recording_tables
    for scores in page.tables:
        print_table(scores)
    page.write(report)
    out.print(f"Report: {report}")
    failures.exit_if_any()


def _note(page: "Page", failures: Failures, error: InputError) -> None:
    if str(error) not in page.problems:
        page.problems.append(str(error))
    failures(error)


def _score_clouds(
    recordings: list["RgbdRecording"], settings: Settings, note: Callable[[InputError], None]
) -> tuple[dict[str, Any], "Table"]:
    from people_bg_seg.cli.tables import cloud_table
    from people_bg_seg.evaluation.rgbd.clouds import CloudScores, cloud_summary
    from people_bg_seg.segmenter import Segmenter

    segmenter, scores = Segmenter(settings), {}
    with progress("Placing people", sum(len(recording.samples) for recording in recordings)) as advance:
        for recording in recordings:
            scores[recording.folder.resolve().name] = own = CloudScores(recording, segmenter)
            for number, sample in enumerate(recording.samples):
                try:
                    own.add(number, sample)
                except InputError as error:
                    note(error)
                advance()
    each, pooled = {name: cloud_summary([own]) for name, own in scores.items()}, cloud_summary(list(scores.values()))
    return {"clouds": pooled | {"recordings": each}}, cloud_table(each | {"(all)": pooled} if len(each) > 1 else each)


def _score_tracks(recording: "TrackRecording", settings: Settings) -> tuple[dict[str, Any], "Table"]:
    from people_bg_seg.cli.tables import track_table
    from people_bg_seg.evaluation.rgbd.tracks import TrackScores
    from people_bg_seg.segmenter import Segmenter

    scores = TrackScores(recording, Segmenter(settings))
    with progress("Tracking", len(recording.images)) as advance:
        for number in range(len(recording.images)):
            scores.add(number)
            advance()
    return scores.summary(), track_table(scores.summary())
