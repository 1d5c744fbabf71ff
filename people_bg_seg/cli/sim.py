"""The commands for Gazebo."""

import json
import math
import os
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Table

from people_bg_seg.cli.console import out, print_error, progress
from people_bg_seg.cli.options import with_settings
from people_bg_seg.errors import SetupError
from people_bg_seg.faults import Severity
from people_bg_seg.ros.simulation.gazebo import installation
from people_bg_seg.settings import Settings

if TYPE_CHECKING:
    from people_bg_seg.ros.simulation.gazebo.referee import JudgedFrame

Figures = dict[str, float | None]

_DOMAIN = "87"
_ROWS = {
    "people_met": ("People met", "{}"),
    "driven_m": ("Distance driven", "{:.1f} m"),
    "frames_too_close": ("Frames moving towards a person in view within 0.6 m", "{}"),
    "closest_m": ("Nearest person in view while moving", "{:.2f} m"),
    "needless_stops": ("Stops with nobody within 3 m", "{}"),
    "leak": ("Leak", "{:.2%}"),
    "background_kept": ("Background kept", "{:.1%}"),
    "tracked": ("People in view who have a track", "{:.0%}"),
    "position_error_m": ("Median error of a track's position", "{:.2f} m"),
    "velocity_error_m_s": ("Median error of a track's velocity", "{:.2f} m/s"),
    "outage_stop_s": ("Longest time to stand still, lens covered or camera silent", "{:.1f} s"),
    "outage_restart_s": ("Longest time to go on afterwards", "{:.1f} s"),
}
_COLUMNS = {"frames_too_close": "Frames too close", "closest_m": "Nearest while moving", "leak": "Leak"}


def install_gazebo() -> None:
    """Install Gazebo from conda-forge into your cache folder, for `sim`. It takes 3 GB, and needs micromamba."""
    if not installation.is_installed():
        out.print(f"Installing Gazebo in {installation.folder()}, which takes a minute or two")
        installation.install()
    out.print(f"Gazebo is in {installation.folder()}")


@with_settings
def sim(
    settings: Settings,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for sim.mp4, sim.json and sim.log.")
    ] = Path("out"),
    depth: Annotated[bool, typer.Option(help="Without it, the node has colour alone.")] = True,
    encounters: Annotated[int, typer.Option(min=1, max=200, help="Every kind comes once in the first seven.")] = 10,
    seed: Annotated[int, typer.Option(min=0, max=2**31, help="Chooses the people's paths and speeds.")] = 0,
) -> None:
    """Drive a robot among people in Gazebo, by the node's scan; write a video and the score."""
    from people_bg_seg.io.outputs import VideoWriter, atomic_output
    from people_bg_seg.ros.processes import keep_dds_on_loopback
    from people_bg_seg.ros.runtime import running_ros

    if obstacle := installation.obstacle():
        raise SetupError(obstacle)
    keep_dds_on_loopback()
    os.environ.setdefault("ROS_DOMAIN_ID", _DOMAIN)
    video, figures, log = (output / f"sim.{suffix}" for suffix in ("mp4", "json", "log"))
    with ExitStack() as stack:
        stop = stack.enter_context(running_ros([]))
        from people_bg_seg.ros.simulation.gazebo.encounters import FRAME_S, plan
        from people_bg_seg.ros.simulation.gazebo.lock_step import run
        from people_bg_seg.ros.simulation.gazebo.video import draw_frame

        writer = stack.enter_context(closing(VideoWriter(stack.enter_context(atomic_output(video)), 1 / FRAME_S)))
        frames = round(sum(one.end_s - one.start_s for one in plan(encounters, seed)) / FRAME_S)
        advance = stack.enter_context(progress("Frames", frames))

        def watch(frame: "JudgedFrame") -> None:
            writer.write(draw_frame(frame))
            advance()

        log.write_bytes(b"")
        score, by_kind = run(settings, encounters, seed, stop, watch, depth=depth, log=log)
        if stop.requested:
            raise typer.Exit(130)  # the last whole run's video and score stay

    whole, kinds = _finite(score.figures()), {kind.value: _finite(one.figures()) for kind, one in by_kind.items()}
    with atomic_output(figures) as partial:
        given = {"encounters": encounters, "seed": seed, "depth": depth}
        partial.write_text(json.dumps({**given, **whole, "by_kind": kinds}, indent=2) + "\n")
    _print_score(f"{encounters} encounters, {'with depth' if depth else 'colour alone'}", whole, kinds)
    out.print(f"Video: {video}\nScore: {figures}")
    if (status := score.status()).level is Severity.ERROR:
        print_error(status.message)
        raise typer.Exit(1)


def _finite(figures: dict[str, float]) -> Figures:
    """JSON has no infinity."""
    return {name: value if math.isfinite(value) else None for name, value in figures.items()}


def _print_score(title: str, whole: Figures, kinds: dict[str, Figures]) -> None:
    def shown(figures: Figures, name: str) -> str:
        return "never" if figures[name] is None else _ROWS[name][1].format(figures[name])

    table = Table(title, "", box=None)
    for name in filter(whole.__contains__, _ROWS):
        table.add_row(_ROWS[name][0], shown(whole, name))
    by_kind = Table("Kind of encounter", *_COLUMNS.values(), box=None)
    for kind, figures in kinds.items():
        if figures["people_met"]:
            by_kind.add_row(kind, *(shown(figures, name) for name in _COLUMNS))
    out.print(table, "", by_kind, "")
