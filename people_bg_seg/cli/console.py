"""Printing, progress bars and errors."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

# File names are users' text, so nothing is read as markup.
out = Console(markup=False, emoji=False, highlight=False, soft_wrap=True)
err = Console(markup=False, emoji=False, highlight=False, soft_wrap=True, stderr=True)


def print_error(error: object) -> None:
    text = f"{error.filename}: {error.strerror}" if isinstance(error, OSError) and error.filename else str(error)
    err.print(f"error: {text}", style="red")


class Failures:
    """Prints each distinct error as it comes, so that the other files can go on, and exits with 1 at the end."""

    def __init__(self) -> None:
        self._seen: set[str] = set()

    def __call__(self, error: Exception) -> None:
        if str(error) not in self._seen:
            self._seen.add(str(error))
            print_error(error)

    def exit_if_any(self) -> None:
        if self._seen:
            raise typer.Exit(1)


@contextmanager
def progress(title: str, total: int | None, *, quiet: bool = False) -> Iterator[Callable[[], None]]:
    """Yield a function that advances a bar by one. The bar shows only on a terminal."""
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(*columns, console=err, transient=True, disable=quiet or not err.is_terminal) as bar:
        task = bar.add_task(title, total=total)
        yield lambda: bar.advance(task)
