from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from people_bg_seg.cli.console import out, progress
from people_bg_seg.cli.options import Dataset, Overwrite, with_settings
from people_bg_seg.errors import InputError
from people_bg_seg.settings import Settings

if TYPE_CHECKING:
    from people_bg_seg.evaluation.calibrate import Calibration


@with_settings
def calibrate(
    settings: Settings,
    dataset: Dataset,
    output: Annotated[Path, typer.Option("--output", "-o", help="The JSON file to write.")],
    all_methods: Annotated[
        bool, typer.Option("--all-methods", help="Make tables for every method and every net_input_px.")
    ] = False,
    overwrite: Overwrite = False,
) -> None:
    """Find the thresholds that keep the leak on your own labelled images within a budget."""
    from people_bg_seg.detectors.calibration import check_support, tables_as_json
    from people_bg_seg.errors import naming
    from people_bg_seg.evaluation.calibrate import Calibration, add_samples, small_sample_margin, variants
    from people_bg_seg.imaging.levels import first_level_reaching
    from people_bg_seg.io.datasets import read_dataset
    from people_bg_seg.io.outputs import atomic_output, refuse_to_overwrite

    if settings.threshold:
        raise InputError("calibrate finds the threshold; give it --leak-budget, not --threshold")
    samples = read_dataset(dataset)
    inputs = {path for sample in samples for path in (sample.path, sample.label_file)}
    refuse_to_overwrite([output], inputs | settings.files, overwrite=overwrite)
    calibrations = [Calibration(variant) for variant in variants(settings, everything=all_methods)]
    with progress("Calibrating", len(samples)) as advance:
        add_samples(calibrations, samples, advance)
    fewest = min(calibrations, key=lambda calibration: calibration.scenes_with_people)
    with naming(f"{dataset}: found {_support(fewest)}"):
        check_support(fewest.scenes_with_people, settings.leak_budget)
    tables = [calibration.table() for calibration in calibrations]
    with atomic_output(output) as partial:
        partial.write_text(tables_as_json(tables))

    threshold = tables[0].threshold(settings.leak_budget)
    leak, kept = calibrations[0].leak_and_kept(first_level_reaching(threshold))
    out.print(f"{settings.method} at a budget of {settings.leak_budget:g}, from {_support(calibrations[0])}:")
    out.print(f"threshold {threshold:.3g}, which leaks {leak:.2%} here and keeps {kept:.1%} of the background.")
    if small_sample_margin(tables[0].images) > 1:
        out.print("The scenes are few, so the table keeps a wider margin.")
    if (allowance := calibrations[0].allowance) > 1:
        out.print(f"The frames are model-labelled, so the table adds {allowance - 1:.0%} for what the labels miss.")
    out.print("This is an estimate for scenes like these, and no safety certificate.")
    out.print(f"Calibration: {output}")


def _support(calibration: "Calibration") -> str:
    scenes, images = calibration.scenes_with_people, calibration.images_with_people
    return f"{scenes} scene{'s' * (scenes != 1)} in {images} image{'s' * (images != 1)} with people"
