"""The progress bar, on standard error."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import count

from rich.console import Console
from rich.markup import escape
from rich.progress import Progress, TextColumn, TimeElapsedColumn


@contextmanager
def bar(title: str, total: int, reused: int, show: bool) -> Iterator[Callable[[int], None]]:
    """Show a bar that starts at the work that is reused, and give the function that advances it."""
    more = [TextColumn(f"({100 * reused // total}% reused)")] if reused else []
    with _progress(show and total > 0, *more) as shown:
        yield partial(shown.advance, shown.add_task(title, total=total, completed=reused))


@contextmanager
def steps(total: int, show: bool) -> Iterator[Callable[[str], None]]:
    """Show a bar for about so many steps, and give the function that starts each by its name."""
    with _progress(show) as shown:
        task, started = shown.add_task("", total=total), count()

        def start(name: str) -> None:
            # A plugin's name is text, not markup.
            shown.update(task, description=escape(name), completed=min(next(started), total - 1))

        try:
            yield start
        except BaseException:
            # The error should be all that is left.
            shown.update(task, visible=False)
            raise
        shown.update(task, description="Done", completed=total)


def _progress(show: bool, *more: TextColumn) -> Progress:
    columns = [*Progress.get_default_columns()[:-1], TimeElapsedColumn(), *more]
    return Progress(*columns, console=Console(stderr=True), disable=not show, refresh_per_second=2)
