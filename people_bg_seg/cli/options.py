"""Options that several commands share, the settings' flags among them."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

from people_bg_seg.settings import Settings, options

Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace existing output.")]
Dataset = Annotated[Path, typer.Argument(help="A COCO JSON file or its folder, or a folder with images/ and masks/.")]
DepthTopic = Annotated[str | None, typer.Option(help="A bag's depth, or `none`. Default: its only one.")]
InfoTopic = Annotated[str | None, typer.Option(help="A bag's camera_info. Default: the one beside its camera.")]
OptionalInputs = Annotated[
    list[Path] | None,
    typer.Argument(
        metavar="[INPUT]...", help="Images, folders, videos, bags or a webcam number. Default: sample photographs."
    ),
]


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Replace a command's `settings` parameter with a flag for each setting."""
    flags = [
        inspect.Parameter(
            option.name,
            inspect.Parameter.KEYWORD_ONLY,
            default=option.default,
            annotation=Annotated[option.kind | None, typer.Option(help=option.help, rich_help_panel="Settings")],
        )
        for option in options(Settings)
    ]
    own = [parameter for parameter in inspect.signature(command).parameters.values() if parameter.name != "settings"]

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        settings = Settings(**{flag.name: arguments.pop(flag.name) for flag in flags})
        from people_bg_seg.imaging.process_wide import configure_process  # only now, so that help is quick

        configure_process()
        command(settings=settings, **arguments)

    run.__signature__ = inspect.Signature(own + flags)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + flags}
    return run
