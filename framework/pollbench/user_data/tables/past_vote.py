"""Respondents' recalled vote, matched to the parties of the previous result."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace

import pandas as pd

from pollbench.core.election import PAST_VOTE
from pollbench.core.errors import InputError
from pollbench.core.poll import NOT_VOTING
from pollbench.user_data.files.sheet import Sheet, listing
from pollbench.user_data.spelling import BLANKS, heading, key
from pollbench.user_data.tables.matching import require_no_likeness, respelt
from pollbench.user_data.tables.recodes import Recodes
from pollbench.user_data.tables.results import RESULT_COLUMNS

_NO_PARTY = re.compile(r".*(vote|total|turnout|elector|major|size|popul|code|name).*|year|id|fips")
_NON_VOTERS = re.compile(
    r"(didnot|didn't|not)vot(e|ed|ing)|non-?vot(er|ers|ing)|dnv|absten\w+|abstain\w*"
)


def could_be_party(column: str) -> bool:
    """Whether a column of a result is not named like a total, a count or a label."""
    return not _NO_PARTY.fullmatch(heading(column))


def recoded_as(column: str | None, recodes: Recodes) -> str:
    """The name under which past vote has its recodes: its own, or else its column's."""
    variable = recodes.variable_in(column or PAST_VOTE)
    return variable if recodes.named(variable) else PAST_VOTE


def party_columns(
    results: Sheet, variable: str, recodes: Recodes, area: str | None = None
) -> dict[str, list[str]]:
    """The columns of a result that could be parties', under the names that the recodes give."""
    columns = [column for column in results.columns if heading(column) not in RESULT_COLUMNS]
    columns = [column for column in columns if column != results.find("area", area or "area")]
    names = replace(results, cells=pd.DataFrame({"party": columns}, dtype=object))
    by_party: dict[str, list[str]] = {}
    for column, party in zip(columns, recodes.levels(variable, names, "party"), strict=True):
        if party:
            party = NOT_VOTING if _NON_VOTERS.fullmatch(heading(party)) else party
            by_party.setdefault(party, []).append(column)
    if (
        len(by_party) < 3
        and sum(bool(results.numbers(c, strict=False).count()) for c in columns) < 2
    ):
        raise InputError(
            f"{results.name} needs a column of numbers for each party, or else the columns "
            "'party' and 'votes'"
        )
    return by_party


@dataclass(frozen=True)
class Recalled:
    """Each row's `party`, which is `NOT_VOTING` where its `answer` is none of the parties."""

    party: "pd.Series[str]"
    answer: "pd.Series[str]"

    @classmethod
    def read(
        cls, sheet: Sheet, name: str, recodes: Recodes, parties: Collection[str]
    ) -> "Recalled":
        column = sheet.column(recodes.of(name).column or name)
        variable = recoded_as(name, recodes)
        sheet = sheet.as_answers(column, parties)
        answers = recodes.levels(variable, sheet, column)
        parties = [party for party in parties if key(party) != NOT_VOTING]
        party = respelt(sheet, column, answers, parties)
        recalled = set(party.dropna())
        unrecalled = [p for p in parties if p not in recalled and could_be_party(p)]
        others = [answer for answer in answers[party.isna()].unique() if key(answer) not in BLANKS]
        if len(recalled) < 2:
            raise InputError(
                f"{sheet.name}: column {column!r} must have two or more of the previous result's "
                f"{listing('column', map(repr, parties))}, but has the "
                f"{listing('answer', map(repr, [*recalled, *others]))}. Match them in the recodes, "
                f"under [{variable}] with merge"
            )
        for answer in others:
            require_no_likeness(sheet.name, variable, answer, unrecalled)
        return cls(party.fillna(NOT_VOTING), answers)

    def notes(self) -> Iterator[str]:
        """Who is taken not to have voted."""
        counts = self.answer[self.party == NOT_VOTING].value_counts()
        if len(counts):
            said = (f"{repr(a) if a else 'no answer'} ({n:,})" for a, n in counts.items())
            yield f"Taken as past non-voters, naming no party of the result: {', '.join(said)}"
