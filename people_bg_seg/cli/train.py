from pathlib import Path
from typing import Annotated

import typer

from people_bg_seg.cli.console import out, progress
from people_bg_seg.cli.options import Dataset, Overwrite
from people_bg_seg.errors import InputError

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
    from people_bg_seg.io.outputs import finished_as, refuse_to_overwrite
    from people_bg_seg.model_file import save_model
    from people_bg_seg.training.parts import Recipe, train_parts

    if output.suffix.lower() != ".npz":
        raise InputError(f"{output}: the model's name must end in .npz")
    refuse_to_overwrite([output], filter(None, [dataset, calibration, init]), overwrite=overwrite)
    recipe = Recipe(dataset, calibration, crops, init, rounds, tuning_steps, threads, seed)
    # Opened first, so that a path that cannot be written costs no training.
    with finished_as(output) as partial, partial.open("wb") as file, progress("Training", recipe.steps) as advance:

        def report(line: str) -> None:
            out.print(line)
            advance()

        save_model(file, *train_parts(recipe, report))
    out.print(f"Model: {output}")
