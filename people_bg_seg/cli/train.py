import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from people_bg_seg.cli.console import out, progress
from people_bg_seg.cli.options import Dataset, Overwrite
from people_bg_seg.errors import InputError, SetupError
from people_bg_seg.settings import Choice

app = typer.Typer(help="Train a model.", no_args_is_help=True)


@app.command()
def parts(
    dataset: Dataset,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .npz file to write.")],
    calibration: Annotated[
        Path | None, typer.Option(help="A data set to set thresholds on. Default: every fifth image, held out.")
    ] = None,
    crops: Annotated[Path | None, typer.Option(help="More people: crops with one in the centre, 60% as tall.")] = None,
    init: Annotated[Path | None, typer.Option(help="Keep this model's filters, and learn only its mask.")] = None,
    rounds: Annotated[int, typer.Option(min=1, help="Rounds of mining and refitting with parts.")] = 7,
    tuning_steps: Annotated[int, typer.Option(min=1, help="Trials of silhouettes and logistics.")] = 500,
    threads: Annotated[int, typer.Option(min=1, max=64, help="Threads to train on.")] = 2,
    seed: Annotated[int, typer.Option(min=0, help="The same seed and data give the same model.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train a part model by latent SVM, then its silhouettes and thresholds."""
    from people_bg_seg.detectors.debp.model_file import save_model
    from people_bg_seg.io.outputs import atomic_output, refuse_to_overwrite
    from people_bg_seg.training.parts.recipe import PartsRecipe, train_parts

    _check_suffix(output, ".npz")
    refuse_to_overwrite([output], filter(None, [dataset, calibration, init]), overwrite=overwrite)
    recipe = PartsRecipe(dataset, calibration, crops, init, rounds, tuning_steps, threads, seed)
    # Opened first, so that a path that cannot be written costs no training.
    with atomic_output(output) as partial, partial.open("wb") as file, progress("Training", recipe.steps) as advance:

        def report(line: str) -> None:
            out.print(line)
            advance()

        save_model(file, *train_parts(recipe, report))
    out.print(f"Model: {output}")


@app.command()
def bow(
    dataset: Dataset,
    output: Annotated[Path, typer.Option("--output", "-o", help="The .npz file to write.")],
    calibration: Annotated[
        Path | None, typer.Option(help="A data set to fit the scores on. Default: every fifth image, held out.")
    ] = None,
    init: Annotated[
        Path | None, typer.Option(help="Keep this model's words and SVMs, and learn only its work within the mask.")
    ] = None,
    paper: Annotated[
        bool, typer.Option("--paper", help="The paper's own recipe: GrabCut positives against random crops.")
    ] = False,
    threads: Annotated[int, typer.Option(min=1, max=64, help="Threads to train on.")] = 2,
    seed: Annotated[int, typer.Option(min=0, help="The same seed and data give the same model.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train the bag-of-words detector. Boxes are enough as labels."""
    from people_bg_seg.detectors.bow.model import save_bow_model
    from people_bg_seg.io.outputs import atomic_output, refuse_to_overwrite

    with _training_extra():
        from people_bg_seg.training.bow.recipe import BowRecipe, train_bow

    _check_suffix(output, ".npz")
    refuse_to_overwrite([output], filter(None, [dataset, calibration, init]), overwrite=overwrite)
    with atomic_output(output) as partial, partial.open("wb") as file:
        save_bow_model(file, train_bow(BowRecipe(dataset, calibration, init, paper, threads, seed), out.print))
    out.print(f"Model: {output}")


class Device(Choice):
    CPU = "cpu"
    CUDA = "cuda"


@app.command()
def net(
    datasets: Annotated[list[Path], typer.Argument(metavar="DATASET...", help="One or more labelled data sets.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .onnx file to write.")],
    calibration: Annotated[
        Path | None,
        typer.Option(help="A data set to fit the constants on. Default: every fifth image of the first, held out."),
    ] = None,
    init: Annotated[
        list[Path] | None,
        typer.Option(help="A .safetensors checkpoint, or `packaged`. Several are averaged. Default: ImageNet's."),
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="Training steps.")] = 2000,
    batch_size: Annotated[int, typer.Option(min=2, max=1024, help="Pictures in each step.")] = 32,
    learning_rate: Annotated[
        float | None, typer.Option(min=1e-7, max=0.1, help="The peak. Default: 0.0003, or 0.00005 with --init.")
    ] = None,
    int8: Annotated[bool, typer.Option("--int8/--float", help="int8 is faster on CPUs. Either runs on GPUs.")] = True,
    device: Annotated[Device | None, typer.Option(help="Default: CUDA if torch finds it.")] = None,
    threads: Annotated[int, typer.Option(min=1, max=64, help="Threads to train on, or to feed a GPU.")] = 2,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the new layers and the augmentation.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train the person network, and export it. Repeat an interrupted command to resume it."""
    from people_bg_seg.io.outputs import refuse_to_overwrite
    from people_bg_seg.models.files import PACKAGED_NET_WEIGHTS

    with _training_extra():
        from people_bg_seg.training.net.fit import Schedule
        from people_bg_seg.training.net.recipe import NetRecipe, train_net

    _check_suffix(output, ".onnx")
    init = [PACKAGED_NET_WEIGHTS if path == Path("packaged") else path for path in init or []]
    refuse_to_overwrite(
        [output, output.with_suffix(".safetensors")], filter(None, [*datasets, calibration, *init]), overwrite=overwrite
    )
    schedule = Schedule(steps, batch_size, learning_rate or (5e-5 if init else 3e-4), seed)
    train_net(
        NetRecipe(datasets, calibration, init, schedule, device and str(device), threads, int8), output, out.print
    )
    out.print(f"Model: {output}")


@app.command()
def cover(
    folders: Annotated[list[Path], typer.Argument(metavar="FOLDER...", help="Photographs through a clean lens.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The .onnx file to write.")],
    calibration: Annotated[
        Path | None, typer.Option(help="Clean photographs to set the threshold on. Default: every fifth, held out.")
    ] = None,
    init: Annotated[Path | None, typer.Option(help="A cover network to start from, or `packaged`.")] = None,
    steps: Annotated[int, typer.Option(min=1, max=10**6, help="Training steps.")] = 5000,
    threads: Annotated[int, typer.Option(min=1, max=64, help="Threads to train on.")] = 2,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the weights and the painted obstructions.")] = 0,
    overwrite: Overwrite = False,
) -> None:
    """Train the network that finds covers, dirt, glare, fog and defocus. It needs no labels."""
    from people_bg_seg.io.outputs import atomic_output, refuse_to_overwrite
    from people_bg_seg.models.files import PACKAGED_COVER

    with _training_extra():
        from people_bg_seg.training.cover.recipe import CoverRecipe, train_cover

    _check_suffix(output, ".onnx")
    init = PACKAGED_COVER if init == Path("packaged") else init
    refuse_to_overwrite([output], filter(None, [*folders, calibration, init]), overwrite=overwrite)
    with atomic_output(output) as partial, partial.open("wb") as file:
        file.write(train_cover(CoverRecipe(folders, calibration, init, steps, threads, seed), out.print))
    out.print(f"Model: {output}")


@contextmanager
def _training_extra() -> Iterator[None]:
    # OpenMP's threads spin while they wait, which on a busy machine makes training ten times as slow.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    try:
        yield
    except ModuleNotFoundError as error:
        raise SetupError(f"this training needs {error.name}; run `pip install '.[train]'` in the checkout") from None


def _check_suffix(output: Path, suffix: str) -> None:
    if output.suffix.lower() != suffix:
        raise InputError(f"{output}: the model's name must end in {suffix}")
