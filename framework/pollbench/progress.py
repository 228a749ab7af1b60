"""The progress bar, on standard error."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console
from rich.progress import Progress, TimeElapsedColumn

T = TypeVar("T")


def tracked(items: Iterable[T], total: int, description: str, show: bool) -> Iterator[T]:
    """Yield the items, and advance a bar after each."""
    columns = (*Progress.get_default_columns()[:-1], TimeElapsedColumn())
    console = Console(stderr=True)
    with Progress(*columns, console=console, disable=not (show and total)) as bar:
        yield from bar.track(items, total, description=description)
