"""The questions that names such as `q*` stand for."""

from collections.abc import Collection, Sequence

from pollbench.core.errors import InputError
from pollbench.user_data.files.sheet import Sheet
from pollbench.user_data.spelling import heading, is_pattern, matches
from pollbench.user_data.tables.recodes import Recodes


def expanded(
    names: Sequence[str], sheet: Sheet, recodes: Recodes, reserved: Collection[str | None]
) -> list[str]:
    """The names, with each pattern's matches in its place, in the file's order.

    A tick box stands for its set. No pattern matches a column that is `reserved` for another use.
    """
    sets = {column: name for name in recodes.sets for column in recodes.boxes(name, sheet)}
    known = set(map(heading, [*sheet.columns, *recodes.sets]))
    patterns = [name for name in names if is_pattern(name) and heading(name) not in known]
    taken = {heading(name) for name in [*reserved, *names] if name}
    questions = []
    for name in names:
        if name not in patterns:
            questions.append(name)
            continue
        matched = [c for c in sheet.columns if matches(name, c) or matches(name, sets.get(c, c))]
        if not matched:
            raise InputError(f"{sheet.name}: no column matches {name!r}")
        for question in (sets.get(column, column) for column in matched):
            if heading(question) not in taken:
                taken.add(heading(question))
                questions.append(question)
    return questions
