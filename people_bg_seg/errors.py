"""The errors that this package raises for bad input. Each message is one line that names the cause."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from people_bg_seg.faults import Fault


class PeopleBgSegError(Exception):
    """Base of every error below."""


class InputError(PeopleBgSegError, ValueError):
    """An image, message, video, data set or setting that cannot be used."""

    def __init__(self, text: str, fault: Fault | None = None) -> None:
        """`fault` is for a camera's input, where the cause is more specific than a malformed message."""
        super().__init__(text)
        self.fault = fault


class ModelError(PeopleBgSegError, ValueError):
    """A model file that cannot be used."""


class SetupError(PeopleBgSegError, RuntimeError):
    """Something that the command needs is not installed, or did not start."""


@contextmanager
def naming(path: Path | str) -> Iterator[None]:
    """Put the file's name before any InputError."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{path}: {error}", error.fault) from None
