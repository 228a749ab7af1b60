"""A grid as LaTeX that fits the page of an article, and needs only the package booktabs.

TeX neither wraps nor divides a table by itself, so widths are reckoned here, in ems.
"""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pollbench.display.grid import MISSING, Cell, Column, Grid, side_by_side
from pollbench.display.wording import printable

# An article's line and page in \footnotesize, at 10, 11 or 12 points; and the least column gap.
_LINE, _PAGE_LINES, _GAP = 38.5, 45, 0.7
# Names wrap to the first of these to keep a table whole, or else to the second, in several parts.
_TIGHT, _ROOMY = 9.6, 16.0
_HEADING, _FEWEST_LINES = 7.0, 12
# No character of Computer Modern is wider than its class here. Any other counts as _WIDEST.
_CLASSES = {
    0.28: "il.,:;'![]|",
    0.34: " fjI",
    0.4: "rst()",
    0.5: "0123456789acegoz/$*",
    0.56: "bdhknpquvxyJS",
    0.79: "ABCDEFGHKLNOPQRTUVXYZw=+-±<>&_~",
    0.84: "m%#",
}
_WIDEST = 1.05
_EMS = {character: ems for ems, characters in _CLASSES.items() for character in characters}
_GREEK = "alpha beta gamma delta epsilon theta lambda mu pi rho sigma tau phi omega"
_SPELT = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"},
    # At the start of a row, these would be read as arguments of the line break before it.
    **{"[": "{[}", "*": "{*}"},
    **{"±": r"$\pm$", "×": r"$\times$", "≥": r"$\geq$", "≤": r"$\leq$"},
    # pdfLaTeX has these only as mathematics.
    **{
        letter: f"$\\{name}$" for letter, name in zip("αβγδεθλμπρστφω", _GREEK.split(), strict=True)
    },
}


def latex(grid: Grid) -> str:
    """One table, continued in further floats if it is too wide or too long for one."""
    grid = replace(grid, columns=_with_names_joined(grid.columns))
    keys = grid.keys or next(i for i, column in enumerate(grid.columns) if column.numeric)
    parts = [grid.columns]
    if _total([_least(column, _TIGHT) for column in grid.columns]) > _LINE:
        parts = [*side_by_side(grid.columns, keys, lambda c: _least(c, _ROOMY) + _GAP, _LINE)]
    notes = " ".join(grid.notes)
    room, left = _PAGE_LINES - 2 * _lines(grid.title, _LINE), 0
    floats: list[list[str]] = []
    for part in parts:
        kept = _lines(notes, _LINE) if part is parts[-1] else 0
        for tabular, lines in _tabulars(grid, part, max(room - kept, _FEWEST_LINES)):
            if lines + kept > left:
                floats.append([])
                left = room
            if floats[-1]:
                floats[-1].append(r"\par\medskip")
            floats[-1] += tabular
            left -= lines
    if notes:
        floats[-1].append(rf"\par\smallskip\raggedright {_wrapping(notes)}")
    text = []
    for place, body in enumerate(floats):
        text.append(r"\begin{table}")
        caption = _wrapping(grid.title)
        if place:
            text.append(r"\addtocounter{table}{-1}")
            caption += " (continued)"
        text.append(rf"\caption{{{caption}.}}")
        text.append(rf"\centering\footnotesize\setlength{{\tabcolsep}}{{{_GAP / 2}em}}")
        text += [*body, r"\end{table}", ""]
    return "\n".join(text)


def _with_names_joined(columns: Sequence[Column]) -> list[Column]:
    """The columns, with those that qualify a name run into it, so that they wrap as one."""
    joined: list[Column] = []
    for column in columns:
        if column.minor and not column.numeric:
            name = joined.pop()
            cells = [
                cell if more == MISSING else Cell(f"{cell.text}, {more.text}")
                for cell, more in zip(name.cells, column.cells, strict=True)
            ]
            column = replace(name, heading=f"{name.heading}, {column.heading}", cells=cells)
        joined.append(column)
    return joined


def _tabulars(grid: Grid, columns: Sequence[Column], room: int) -> Iterator[tuple[list[str], int]]:
    """These columns as tabulars of up to `room` lines, each with how many it takes."""
    widths = _widths(columns)

    def row(texts: Sequence[str], place: str) -> tuple[str, int]:
        cells = []
        for text, width, column in zip(texts, widths, columns, strict=True):
            side = "left" if column.numeric else "right"
            box = rf"\parbox[{place}]{{{width:.1f}em}}{{\ragged{side} {_wrapping(text)}\strut}}"
            cells.append(box if _ems(text) > width else _escaped(text))
        return " & ".join(cells) + r" \\", max(map(_lines, texts, widths))

    heading, height = row([column.heading for column in columns], "b")
    layout = "".join("r" if column.numeric else "l" for column in columns)
    top = [rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}", r"\toprule", heading, r"\midrule"]
    bottom = [r"\bottomrule", r"\end{tabular}"]
    titles = {group.start: group.title for group in grid.groups}
    body: list[str] = []
    used, title = height + 2, ""
    for place in range(len(grid)):
        text, lines = row([column.cells[place].text for column in columns], "t")
        if body and used + lines > room:
            yield [*top, *body, *bottom], used
            body, used = [], height + 2
        # A group is named again where it runs over.
        title = titles.get(place, title)
        if title and (place in titles or not body):
            if body:
                body.append(r"\midrule")
            body.append(rf"\multicolumn{{{len(columns)}}}{{@{{}}l}}{{\emph{{{title}}}}} \\")
            used += 2
        body.append(text)
        used += lines
    yield [*top, *body, *bottom], used


def _widths(columns: Sequence[Column]) -> list[float]:
    """Each column's width, with the widest names and headings wrapped no more than they must be."""
    for most in range(int(_LINE), int(_TIGHT), -1):
        widths = [_least(column, most, most) for column in columns]
        if _total(widths) <= _LINE:
            return widths
    return [_least(column, _TIGHT) for column in columns]


def _least(column: Column, name: float, heading: float = _HEADING) -> float:
    """A column's width if names and headings wrap at these widths. Figures never wrap."""
    cells, top = max(_ems(cell.text) for cell in column.cells), _ems(column.heading)
    return max(cells, min(top, heading)) if column.numeric else min(max(cells, top), name)


def _total(widths: Sequence[float]) -> float:
    return sum(widths) + _GAP * (len(widths) - 1)


def _ems(text: str) -> float:
    # Only a hyphen that is set as a minus is wide.
    return sum(_EMS.get(c, _WIDEST) for c in re.sub(r"(?<=\S)-", " ", text))


def _lines(text: str, width: float) -> int:
    """How many lines the text may take, allowing for ragged ends."""
    ems = _ems(text)
    return 1 if ems <= width else math.ceil(1.15 * ems / width)


def _escaped(text: str) -> str:
    text = "".join(_SPELT.get(character, character) for character in printable(text))
    # A hyphen before a number is a minus, and two together are no dash.
    return re.sub(r"(?<!\S)-(?=\d)", "$-$", text).replace("--", "-{}-")


def _wrapping(text: str) -> str:
    """Escaped text, in which a long word can break after punctuation or, at a cost, anywhere."""

    def word(text: str) -> str:
        if _ems(text) <= _HEADING:
            return _escaped(text)
        pieces = re.findall(r"[^:=,/]*[:=,/]|[^:=,/]+", text)
        return r"\allowbreak{}".join(map(piece, pieces))

    def piece(text: str) -> str:
        if all(_ems(part) <= _HEADING for part in text.split("-")):
            return _escaped(text)
        return r"\penalty5000{}".join(map(_escaped, text))

    return " ".join(map(word, text.split(" ")))
