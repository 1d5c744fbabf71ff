import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from people_bg_seg.cli.console import Failures, err, out, progress
from people_bg_seg.cli.options import Overwrite
from people_bg_seg.errors import InputError, SetupError

if TYPE_CHECKING:
    from people_bg_seg.evaluation.labelling.labelled_set import Labeller

MAX_FRAMES = 1000


def label(
    inputs: Annotated[list[Path], typer.Argument(metavar="INPUT...", help="Bags, videos, images or folders.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="Folder for the data set and its check page.")],
    frames: Annotated[int, typer.Option(min=1, max=MAX_FRAMES, help="The most frames to label.")] = 50,
    topic: Annotated[str | None, typer.Option(help="A bag's camera. Default: its only one.")] = None,
    box_model: Annotated[
        str, typer.Option(help="A DETR model: its name on the Hugging Face hub, or a folder.")
    ] = "facebook/detr-resnet-50",
    mask_model: Annotated[str, typer.Option(help="A SAM 2 model, likewise.")] = "facebook/sam2.1-hiera-tiny",
    threads: Annotated[int, typer.Option(min=1, max=64, help="Threads for the models.")] = 2,
    overwrite: Overwrite = False,
) -> None:
    """Make a model-labelled data set for `calibrate` from your recordings. Repeat a stopped command to resume it."""
    from people_bg_seg.evaluation.labelling.check_page import write_check_page
    from people_bg_seg.evaluation.labelling.labelled_set import LabelledSet, LabelRequest
    from people_bg_seg.evaluation.labelling.picking import pick_frames
    from people_bg_seg.io.datasets import read_dataset
    from people_bg_seg.io.digests import input_digest
    from people_bg_seg.io.sources import count_frames, find_sources

    failures, dataset, labeller = Failures(), LabelledSet(output), None
    sources = dataset.without_own_frames(find_sources(inputs, failures, on_left_out=out.print))
    failures.exit_if_any()  # a mistyped name must not cost minutes of labelling
    digests = [input_digest(source.path) for source in sources]
    request = LabelRequest(inputs=digests, topic=topic, frames=frames, box_model=box_model, mask_model=mask_model)

    if not dataset.can_resume(request, [*inputs, *(source.path for source in sources)], overwrite=overwrite):
        problems: list[InputError] = []
        labeller = _load_models(box_model, mask_model, threads)  # a bad model must not cost an earlier data set
        with progress("Looking through the frames", count_frames(sources)) as advance:
            places = pick_frames(sources, topic, frames, problems.append, advance)
        for problem in problems:
            failures(problem)
        if not places:
            failures.exit_if_any()
            raise InputError("no frame of the inputs shows anything")
        with progress("Saving the chosen frames", len(places)) as advance:
            dataset.extract(request, sources, places, list(map(str, problems)), failures, advance)
    for text in dataset.problems:
        failures(InputError(text))

    pending, total = dataset.unlabelled(), len(dataset.frames())
    if done := total - len(pending):
        out.print(f"Frames skipped, since they are labelled already: {done}; --overwrite redoes them")
    with progress("Labelling", len(pending)) as advance:
        for number, frame in enumerate(pending, done + 1):
            labeller = labeller or _load_models(box_model, mask_model, threads)
            dataset.label(frame, labeller)
            advance()
            if not err.is_terminal:  # a log has no bar, and this takes minutes
                err.print(f"Labelled {number}/{total}: {frame.name}")
    dataset.finish()

    for name, count in write_check_page(dataset.page, read_dataset(dataset.coco_file), dataset.problems).items():
        out.print(f"{name}: {count}")
    out.print(f"Model-labelled data set: {dataset.coco_file}")
    out.print(f"Check the labels before you calibrate: {dataset.page}")
    failures.exit_if_any()


def _load_models(box_model: str, mask_model: str, threads: int) -> "Labeller":
    # OpenMP's threads spin while they wait, which is ruinous on a busy machine.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    # We check the loaded weights ourselves, and name a bad model in one line.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    if not err.is_terminal:
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        from people_bg_seg.evaluation.labelling.large_models import LargeModels, use_threads
    except ModuleNotFoundError as error:
        raise SetupError(f"label needs {error.name}; run `pip install '.[label]'` in the checkout") from None
    use_threads(threads)
    return LargeModels(box_model, mask_model)
