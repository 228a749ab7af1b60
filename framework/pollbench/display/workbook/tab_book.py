"""A poll's tab book: its contents, a sheet for each question, and its method."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pollbench.core.errors import InputError
from pollbench.display.grid import Cell, Column, Grid, whole_number, words
from pollbench.display.tables.banner_tables import KEY, banner_tables
from pollbench.display.tables.shares import facts
from pollbench.display.tables.user_polls import sample_and_targets
from pollbench.display.workbook.rendering import Worksheet, render, sheet_name
from pollbench.results.storage import write_whole
from pollbench.user_data.adjust.adjustment import Adjustment
from pollbench.user_data.adjust.suppression import publishable
from pollbench.user_data.disclosure import of_poll, sample_of
from pollbench.user_data.files.writing import require_new


def tab_book(adjustment: Adjustment, out: str | Path) -> Path:
    """Write an Excel workbook with a table of each question by every banner.

    - `adjustment`: what `adjust` returned.
    - `out`: the `.xlsx` file to write, which must be new.

    Returns the path of the file.
    """
    if not isinstance(adjustment, Adjustment):
        raise InputError(f"A tab book is of what adjust gave, not of a {type(adjustment).__name__}")
    if not isinstance(out, str | Path):
        raise InputError(f"out must be the path of a file, not {out!r}")
    check_tab_book_path(Path(out))
    public = publishable(adjustment)
    questions = [
        Worksheet(sheet_name(f"{number} {name}"), grids)
        for number, (name, grids) in enumerate(banner_tables(adjustment, public), 1)
    ]
    title = adjustment.about.title or "Poll results"
    contents = Worksheet("Contents", [_contents(public, title, questions)])
    content = render([contents, *questions, Worksheet("Method", list(_method(public)))], title)
    check_tab_book_path(Path(out))
    write_whole(Path(out), content)
    return Path(out)


def check_tab_book_path(path: Path) -> None:
    require_new(path, "A tab book is written for Excel", [".xlsx"])


def _contents(public: Adjustment, title: str, questions: list[Worksheet]) -> Grid:
    about = public.about
    sheets = [*(sheet.name for sheet in questions), "Method"]
    wordings = [wording or name for name, wording in about.questions.items()]
    bases = [about.interviews - sum(about.excluded[name].values()) for name in about.questions]
    columns = [
        words("Sheet", [Cell(name, style="link", link=name) for name in sheets]),
        words("Question", [*wordings, "How the poll was made, and how to read the tables"]),
        Column("Base", [*map(whole_number, bases), Cell("")]),
    ]
    return Grid(title, columns, [sample_of(public)])


def _method(public: Adjustment) -> Iterator[Grid]:
    items = of_poll(public)
    # A tab book has no intervals of total error, so it says what its own leave out.
    items["Margins of error"] = (
        "The letters and the intervals allow only for sampling error. Real polls also miss for "
        "other reasons, and often by more."
    )
    yield replace(facts(items | KEY), title="How the poll was made")
    yield from sample_and_targets(public)
