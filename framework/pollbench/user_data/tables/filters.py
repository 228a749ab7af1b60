"""Row filters such as `likely == 1 and region in ('North', 'East')`, parsed and never run."""

import ast
import operator
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

import pandas as pd

from pollbench.core.errors import InputError, unknown
from pollbench.user_data.files.dates import dates, day
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.spelling import heading, key, label
from pollbench.user_data.tables.recodes import Recodes

_ORDERS = {ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge}
_HOW_TO_WRITE = (
    "Write COLUMN == VALUE, or !=, <, <=, >, >=, in (A, B) or not in (A, B), joined by `and` or "
    "`or`. Put quotes around text, and backticks around a column's name that has spaces"
)
_TOKENS = re.compile(r"""('[^']*'|"[^"]*")|`([^`]*)`|(?<![=!<>])=(?!=)""")
_CODE = re.compile(r"-?[\d.]+")
# Text in quotes, which is passed over, or a column that is compared with one code or several.
_COMPARISONS = re.compile(
    r"""'[^']*'|"[^"]*"|(`[^`]*`|\w+)(\s*[=!]?=\s*|\s+(?:not )?in\s*)"""
    r"(-?[\d.]+|[(\[][-\d., ]+[)\]])"
)


def rows_meeting(
    sheet: Sheet, where: str, recodes: Recodes | None = None, area: str | None = None
) -> "pd.Series[bool]":
    """Whether each row meets the filter. A missing value meets no comparison.

    It may name the levels that the `recodes` make. `area` is the column that holds the areas.
    """
    recodes = recodes or Recodes(None)
    variables = {c: "area" if c == area else recodes.variable_in(c) for c in sheet.columns}
    python = _TOKENS.sub(lambda m: m[1] or (repr(m[2]) if m[2] else "=="), where.strip())
    try:
        rows, doubts = _evaluate(sheet, ast.parse(python, mode="eval").body, recodes, variables)
    except (SyntaxError, RecursionError, MemoryError):
        raise InputError(f"Cannot read the filter {where!r}. {_HOW_TO_WRITE}") from None
    if (doubtful := doubts != "").any():
        column = doubts[doubtful].iloc[0]
        code = label(sheet.cells[column][doubtful].iloc[0])
        raise sheet.error(
            column,
            (doubts == column) & (each(label, sheet.cells[column]) == code),
            f"which meets the filter {where!r} only if its code, {code}, is a number. If it is, "
            f"name it with == or `in`. If it is no answer, rule it out with != {code}",
        )
    if not rows.any():
        raise InputError(f"{sheet.name}: no row meets the filter {where!r}")
    return rows


def with_labels(sheet: Sheet, where: str) -> str:
    """The filter with a value label in place of each code that it names."""

    def labelled(comparison: re.Match[str]) -> str:
        column = comparison[1] and sheet.find(comparison[1].strip("`"))
        if not column:
            return comparison[0]
        labels = {code: f'"{text}"' for code, text in sheet.codes(column).items()}
        values = _CODE.sub(lambda code: labels.get(key(code[0]), code[0]), comparison[3])
        return comparison[1] + comparison[2] + values

    return _COMPARISONS.sub(labelled, where)


def may_name(where: str | None, columns: Iterable[str]) -> bool:
    """Whether a filter has any of these columns among its words outside quotes."""
    words = re.findall(r"""`([^`]*)`|'[^']*'|"[^"]*"|(\w+)""", where or "")
    return not {heading("".join(word)) for word in words}.isdisjoint(map(heading, columns))


def _evaluate(
    sheet: Sheet, node: ast.expr, recodes: Recodes, variables: Mapping[str, str]
) -> tuple["pd.Series[bool]", "pd.Series[str]"]:
    """Whether each row passes, and its doubtful column or else "".

    A column is doubtful if the row passes only when a labelled code there is taken as a number.
    """
    sure = pd.Series("", sheet.cells.index, dtype=object)
    match node:
        case ast.BoolOp(op, parts):
            join = operator.and_ if isinstance(op, ast.And) else operator.or_
            clauses = [_evaluate(sheet, part, recodes, variables) for part in parts]
            rows = reduce(join, (met for met, _ in clauses))
            certain = reduce(join, (met & (doubts == "") for met, doubts in clauses))
            doubts = reduce(lambda a, b: a.where(a != "", b), (doubts for _, doubts in clauses))
            return rows, doubts.where(rows & ~certain, "")
        case ast.Compare(left, [ast.Eq() | ast.NotEq() | ast.In() | ast.NotIn() as op], [right]):
            values = right.elts if isinstance(right, ast.Tuple | ast.List) else [right]
            column = sheet.column(str(_value(left)))
            among = _among(sheet, column, list(map(_value, values)), recodes, variables[column])
            sheet = recodes.with_missing(variables[column], sheet, column)
            return among if isinstance(op, ast.Eq | ast.In) else ~among & ~sheet.blank(column), sure
        case ast.Compare(left, [op], [right]) if type(op) in _ORDERS:
            column = sheet.column(str(_value(left)))
            sheet = recodes.with_missing(variables[column], sheet, column)
            rows = _ordered(sheet, column, type(op), str(_value(right)))
            return rows, sure.mask(rows & sheet.worded(column), column)
    raise SyntaxError


def _among(
    sheet: Sheet, column: str, values: Sequence[object], recodes: Recodes, variable: str
) -> "pd.Series[bool]":
    made = recodes.new_levels(variable)
    known = sheet.all_levels(column) | made
    raw = [value for value in values if key(value) not in made]
    levels = {key(level) for value in raw for level in _levels(sheet, column, value, known)}
    met = each(key, sheet.as_answers(column, raw).labels(column)).isin(levels)
    if new := made.keys() & map(key, values):
        met |= each(key, recodes.levels(variable, sheet, column)).isin(new)
    return met


def _ordered(sheet: Sheet, column: str, op: type[ast.cmpop], word: str) -> "pd.Series[bool]":
    compare = _ORDERS[op]
    if re.fullmatch(r"\d{4}-\d\d-\d\d", word) and (limit := day(word, False)):
        (days,) = dates(sheet.take(~sheet.blank(column)), column)
        met = each(lambda when: when is not None and compare(when, limit), days)
        return met.reindex(sheet.cells.index, fill_value=False).astype(bool)
    try:
        bound = float(word)
    except ValueError:
        raise SyntaxError from None
    return pd.Series(compare(sheet.face_values(column), bound))


def _value(node: ast.expr) -> object:
    match node:
        case ast.Name(name):
            return name
        case ast.Constant(value):
            return value if isinstance(value, int | float) else str(value)
        case ast.UnaryOp(ast.USub(), ast.Constant(int() | float() as value)):
            return -value
    raise SyntaxError


def level_named(sheet: Sheet, column: str, value: object) -> str:
    """The label in a column that the user means, by any spelling or by its code."""
    known = sheet.all_levels(column)
    levels = _levels(sheet, column, value, known)
    if len(levels) > 1 and key(value) not in known:
        raise InputError(
            f"{sheet.name}, column {column!r}: {label(value)!r} is the label of several codes: "
            f"{', '.join(map(repr, levels))}. Name one, or merge them in the recodes"
        )
    level = known.get(key(value), levels[0])
    return next((text for text in sheet.labels(column).unique() if key(text) == key(level)), level)


def _levels(sheet: Sheet, column: str, value: object, known: Mapping[str, str]) -> list[str]:
    if levels := sorted(known[level] for level in sheet.keys_named(column, value) & known.keys()):
        return levels
    choices = list(filter(None, known.values()))[:100]
    raise InputError(f"{sheet.name}, column {column!r}: {unknown('value', label(value), choices)}")
