"""The `people-bg-seg` executable. Commands import the pipeline only when they run, so that help is quick."""

import os
import signal
import sys

import typer

from people_bg_seg.cli import bench, calibrate, evaluate, label, live, record, segment, sim, train, warm_up
from people_bg_seg.cli.console import print_error
from people_bg_seg.errors import PeopleBgSegError

app = typer.Typer(
    help="Tell which pixels are safe background: examined, and no person.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    segment.segment,
    evaluate.evaluate,
    label.label,
    calibrate.calibrate,
    live.play,
    record.record,
    live.demo,
    sim.sim,
    live.doctor,
    bench.bench,
    warm_up.warm_up,
    live.install_vision_msgs,
    sim.install_gazebo,
):
    app.command()(command)
app.add_typer(train.app, name="train")


def main() -> None:
    # We name a bad file in one line; the decoders would add many of their own.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "OFF")
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # training loads ONNX Runtime by itself
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    # Unwind as for Ctrl-C, so that workers end and half-written files are removed.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(prog_name="people-bg-seg")
    except (PeopleBgSegError, OSError) as error:
        print_error(error)
        sys.exit(1)
