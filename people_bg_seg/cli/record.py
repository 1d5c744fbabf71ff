from pathlib import Path
from typing import Annotated

import typer

from people_bg_seg.cli.console import out
from people_bg_seg.cli.options import Overwrite
from people_bg_seg.errors import InputError


def record(
    output: Annotated[Path, typer.Option("--output", "-o", help="The bag's folder.")],
    node: Annotated[str, typer.Option(help="The node whose topics to record.")] = "/people_bg_seg",
    depth: Annotated[bool, typer.Option("--depth", help="Also record the topics that need depth.")] = False,
    sim_time: Annotated[bool, typer.Option("--sim-time", help="Take the time from /clock.")] = False,
    overwrite: Overwrite = False,
) -> None:
    """Record a running node's topics in an MCAP bag, until Ctrl-C."""
    from people_bg_seg.ros.runtime import running_ros

    with running_ros([]) as stop:
        from people_bg_seg.io.folders import bags_among
        from people_bg_seg.io.outputs import refuse_to_overwrite
        from people_bg_seg.ros.tools import recorder

        refuse_to_overwrite([output], [], overwrite=overwrite)
        if output.exists() and not (output.is_dir() and bags_among(output.iterdir()) == [output]):
            raise InputError(f"{output}: this is no bag, so it is not replaced; choose another output")
        count = recorder.record(node, output, stop, depth=depth, sim_time=sim_time)
    out.print(f"{count} messages recorded in {output}")
