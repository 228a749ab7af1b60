"""The role of each column in a table of toplines, and which names cannot be options."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

import pandas as pd

from pollbench.core.errors import InputError, require_known, unknown
from pollbench.user_data.files.dates import FOOTNOTE
from pollbench.user_data.files.sheet import Sheet, each
from pollbench.user_data.spelling import (
    FORMULA_ERROR,
    heading,
    is_number,
    key,
    label,
    largest_number,
)

# The names that each role goes by, best first.
ROLES = {
    "date": (
        *("end", "end date", "date end", "fieldwork end", "date", "dates", "fieldwork"),
        *("fieldwork date", "fieldwork dates", "field dates", "dates conducted"),
        *("date(s) conducted", "date(s) administered", "poll date"),
    ),
    "start": ("start", "start date", "date start", "fieldwork start"),
    "n": ("n", "sample size", "sample"),
    "pollster": ("pollster", "polling firm", "poll source", "house", "firm", "institute", "poll"),
    "area": ("area",),
    "base": ("population", "base", "sample type", "voter type", "voters", "sample"),
    "poll": ("poll id",),
    "question": ("question id",),
    "answer": ("answer", "candidate name", "candidate", "party", "option"),
    "share": ("pct", "share", "percent"),
}
_RACE = re.compile(
    "(area|state|race|district|constituency|seat|region|location|land|country|province|county|city"
    "|riding|geography|office|contest|cycle|stage|politician|subpopulation|subgroup|scope"
    "|ballot|chamber|parliament)(id|name|number|type)?"
    "|election(id|name|type|date|year)?|question(text|wording)?"
)
# A column that has two of these values tells elections apart, whatever its name.
_ELECTION = re.compile(
    "(national|european|federal|state|regional|provincial|local|municipal|general|primary|run-?off"
    "|presidential|parliamentary|legislative|senate|constituency|list|first|second|1st|2nd)"
    "( election| vote| ballot| round)?s?"
)
# What tables of toplines have in place of a figure that was not published.
_NO_FIGURE = re.compile(r"not available|n\.a\.?|unknown|\?|-+")
# Names for the undecided, or for those who are not, that no party has.
_UNDECIDED = re.compile(r"undecided|unsure|not sure|do ?n[o']?t knows?|participation")
_NO_OPTION = re.compile(
    r"±|\+ ?/? ?-|^#$|\b(?:"
    r"undecided|undec|unsure|uncertain|not (?:sure|decided|to say)|have ?n[o']?t decided|refused"
    r"|do ?n[o']?t know|ca ?n[o']?t say|no ?(?:answer|opinion|party|response)|abstention|abstain"
    r"|wnv|(?:not|wo ?n'?t|would ?n'?t) vot(?:e|ing)|non[ -]?voter"
    r"|moe|margin|marginoferror|error|err|interval|design effect|deff|lead|spread|diff|difference"
    r"|rating|grade|pollscore|transparency|total|id|pollid|index|unnamed|year|days|wave|weight"
    r"|sample|date|note|comment|url|sponsor|method|methodology"
    r")s?\d*\b"
)
# These are also parts of names, as in Oh Se-hoon, Five Stars and Change UK. So a name is no option
# only if it has no words but these, their qualifiers, and the names of other columns.
_BOOKKEEPING = frozenset(
    {"und", "dk", "dks", "abs", "se", "ci", "net", "minus", "advantage", "swing", "change", "gap"}
    | {"score", "stars", "rank", "source", "mode", "day", "week", "month", "poll", "version"}
    | {"question", "round", "client", "tracking", "partisan", "internal", "hypothetical", "n"}
    | {"precision", "participation"}
)
_QUALIFIERS = frozenset(
    {"low", "lower", "high", "upper", "pollster", "quality", "approval", "ref", "na", "lv", "rv"}
    | {"a", "eff", "effective", "voters", "adults", "likely", "registered", "unweighted"}
)


def find_roles(sheet: Sheet, named: Mapping[str, str]) -> dict[str, str]:
    """The column of each role that has one: the column `named` for it, or one of a usual name."""
    require_known("role of a column", ROLES, *named)
    roles = {role: sheet.column(name) for role, name in named.items()}
    unmarked = {heading(FOOTNOTE.sub("", name)): name for name in sheet.columns}

    def find(role: str, *names: str) -> None:
        small = []
        for name in names:
            if role in roles:
                return
            column = sheet.find(name, unmarked.get(heading(name), name))
            if column and column not in roles.values():
                if _can_hold(sheet, column, role):
                    roles[role] = column
                elif role == "n" and key(column) == name:
                    small.append(column)
        # With no better column, these are very small polls.
        if small:
            roles.setdefault(role, small[0])

    for role, names in ROLES.items():
        find(role, *names)
    long = bool({"answer", "share"} & named.keys()) or {"answer", "share"} <= roles.keys()
    required = ("date", "answer", "share") if long else ("date",)
    for role in required:
        if role not in roles:
            if taken := [r for r, name in roles.items() if heading(name) == role]:
                raise InputError(
                    f"{sheet.name}: {role!r} is named as the {taken[0]}, so the {role} needs a "
                    "column of its own",
                    remedy=f"Give --column {role}=NAME",
                )
            raise InputError(
                f"{sheet.name}: {unknown('column', role, sheet.columns)}",
                remedy=f"If it has another name, give --column {role}=NAME",
            )
    if not long:
        return {role: name for role, name in roles.items() if role not in ("answer", "share")}
    find("area", "state")
    return roles


def _can_hold(sheet: Sheet, column: str, role: str) -> bool:
    """A column with a role's name may hold a party's shares, or as `poll` serial numbers."""
    if heading(column) == "poll":
        return not sheet.numbers(column, strict=False).notna().all()
    return role not in ("date", "start", "n") or not _is_like_shares(sheet, column)


def _is_like_shares(sheet: Sheet, column: str) -> bool:
    """Whether a column has numbers and none over 100, as that of a party called START has."""
    return bool(each(largest_number, sheet.cells[column]).astype(float).max() <= 100)


def is_party_n(sheet: Sheet, column: str) -> bool:
    """Whether a column called N holds a party's shares, and not sample sizes."""
    return heading(column) == "n" and _is_like_shares(sheet, column)


def is_party_dk(name: str, beside: Iterable[str]) -> bool:
    """Whether this is a party called DK, since its polls have the undecided `beside` it."""
    names = (key(other).replace("_", " ") for other in beside)
    return key(name) == "dk" and any(map(_UNDECIDED.fullmatch, names))


def race_columns(sheet: Sheet) -> list[str]:
    """The columns whose names or values say that they tell places or races apart."""
    return [
        sheet.column(str(name))
        for name, cells in sheet.cells.items()
        if _RACE.fullmatch(heading(name)) or (heading(name) and _names_elections(cells))
    ]


def _names_elections(cells: pd.Series) -> bool:
    values = cells.unique()[:100]
    # More rounds than two are those of a survey.
    if heading(cells.name) == "round" and set(map(key, values)) == {"1", "2"}:
        return True
    return len({key(value) for value in values if _ELECTION.fullmatch(key(value))}) > 1


def is_option(name: str, others: Iterable[str] = ()) -> bool:
    """Whether a name could be a candidate or party, unlike `Lead` or `Undecided`.

    `others` are the table's other columns, which a name such as `Biden net` may be built on.
    """
    text = key(re.sub(r"(?<=[a-z]{2})(?=[A-Z])|[_.]", " ", name))
    if any(map(_NO_OPTION.search, (text, heading(name)))):
        return False
    words = set(re.findall(r"[^\W\d]+", text))
    names = {word for other in others if other != name for word in key(other).split()}
    return not (words & _BOOKKEEPING and words <= _BOOKKEEPING | _QUALIFIERS | names)


def is_other(name: str) -> bool:
    """Whether it is the sum of the parties that are not listed."""
    return bool(
        re.fullmatch(r"(all )?oth(ers?)?\b.*|some(one|body) else", key(name).replace("_", " "))
    )


def holds_shares(name: str, cells: pd.Series) -> bool:
    """Whether any cell looks like a share. One is enough, so a typo or `<1` drops no option."""
    for text in filter(None, map(label, cells.dropna().unique())):
        bare = re.sub(r"^[<>~≈]|[(\[*†].*", "", key(text))
        if is_number(bare) or FORMULA_ERROR.fullmatch(text) or is_other(name):
            return True
    return False


def with_blanks(sheet: Sheet) -> Sheet:
    """The sheet with an empty cell for each mark such as `Not Available` or a dash."""
    cells = sheet.cells.copy()
    for place, (_, column) in enumerate(sheet.cells.items()):
        short = (v for v in column.unique() if isinstance(v, str) and len(v) < 20)
        if marks := [text for text in short if _NO_FIGURE.fullmatch(key(text))]:
            cells.isetitem(place, column.astype(object).mask(column.isin(marks), "").to_numpy())
    return replace(sheet, cells=cells)


def strip_marks(sheet: Sheet, marks: re.Pattern[str], *columns: str) -> Sheet:
    """The sheet with these marks taken out of the text of these columns."""
    cleaned = {
        name: each(lambda v: marks.sub("", v) if isinstance(v, str) else v, sheet.cells[name])
        for name in columns
        if sheet.cells[name].dtype.kind == "O"
    }
    return replace(sheet, cells=sheet.cells.assign(**cleaned))
