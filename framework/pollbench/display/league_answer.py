"""A league's answer in words: who leads, by how much, how surely, and whose intervals hold."""

from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from pollbench.core.leagues import DEMOGRAPHICS, NONE, POLITICS, WITH_PAST_VOTE, counted_units
from pollbench.display.choosing import folded
from pollbench.display.tables.glossary import held
from pollbench.display.tables.leagues import RIVALS, extent, weak_ranks
from pollbench.display.tables.shares import signed
from pollbench.display.wording import EntryRow, count, in_words
from pollbench.results.leagues import DIGITS, yardstick

Mark = Callable[[str], str]
_OPENINGS = {
    "surveys": "For a probability sample's vote",
    "opt-in": "For an opt-in sample's vote",
    "questions": "For an opt-in sample's other questions",
    "small-areas": "For the small areas of one national poll",
    "toplines": "For an average of published polls",
}
_WITH = {
    NONE: "",
    DEMOGRAPHICS: " with demographics",
    WITH_PAST_VOTE: " with past vote",
    POLITICS: " with politics",
}
_MOST_NAMED = 8


def league_answers(overall: pd.DataFrame, mark: Mark = str, short: bool = False) -> Iterator[str]:
    """A paragraph for each league, as ranked by error, or a `short` one. `mark` sets off a name."""
    for league, table in overall.groupby("league", sort=False):
        opening = f"{_OPENINGS[str(league)]}, over {extent(table)}"
        ranked = table[table["rank"].notna()]
        if ranked.empty:
            yield f"{opening}, no estimator answers enough areas for a rank."
            continue
        leader = folded(ranked).to_dict("records")[0]
        others = ranked[ranked["estimator"] != leader["estimator"]]
        tied = list(map(mark, others.loc[others["tied"], "estimator"].unique()))
        given = pd.notna(leader["coverage"])
        trust = f"Its 95% intervals{held(leader)}." if given else "It gives no interval."
        trust = " ".join([trust, *weak_ranks(table)])
        if short:
            yield f"{opening}, {_short_lead(leader, tied, mark)} {trust}"
            continue
        sentences = [f"{opening}, {_lead(leader, tied, len(others), mark)}", trust]
        if leader[f"{yardstick(league)}_elections"]:
            sentences.append(_gap(leader))
        if leader["tested"]:
            sentences += _adjustments(ranked, mark)
        yield " ".join(sentences)


def _name(row: EntryRow, mark: Mark) -> str:
    return mark(row["estimator"]) + _WITH[row["covariates"]]


def _points(value: float) -> str:
    return f"{100 * value:z.1f}"


def _range(values: "pd.Series[float]", spell: Callable[[float], str]) -> str:
    """From the least to the most, or one figure if they read the same."""
    return " to ".join(dict.fromkeys([spell(values.min()), spell(values.max())]))


def _lead(leader: EntryRow, tied: Sequence[str], others: int, mark: Mark) -> str:
    words = f"{_name(leader, mark)} has the smallest error, {100 * leader['mae']:.2f} points."
    if not leader["tested"]:
        return f"{words} Too few elections were run to test that."
    if tied:
        return f"{words} It cannot be told from {in_words(tied, 2)}."
    return f"{words} Every other estimator is clearly behind." if others else words


def _short_lead(leader: EntryRow, tied: Sequence[str], mark: Mark) -> str:
    words = f"{_name(leader, mark)} leads"
    if not leader["tested"]:
        return f"{words}, untested."
    return f"{words}, tied with {count(len(tied), 'other')}." if tied else f"{words} clearly."


def _gap(leader: EntryRow) -> str:
    """The leader against its league's yardstick, in the elections that have one."""
    rival = yardstick(leader["league"])
    gap, lower, upper = (leader[f"{rival}_gap{end}"] for end in ("", "_lower", "_upper"))
    elections = counted_units(leader["league"], leader[f"{rival}_elections"])
    opening = f"Against {RIVALS[leader['league']]}, in {elections}, its error is"
    if round(gap, DIGITS) == 0:
        return f"{opening} the same."
    words = f"{opening} {100 * abs(gap):.2f} points {'smaller' if gap < 0 else 'larger'}"
    if pd.isna(lower):
        return f"{words}, which could be chance."
    doubt = ", which could be chance" if lower <= 0 <= upper else ""
    span = f"{signed(lower, 2).text} to {signed(upper, 2).text}"
    return f"{words} (the gap's 95% interval is {span}){doubt}."


def _adjustments(ranked: pd.DataFrame, mark: Mark) -> Iterator[str]:
    """The estimators that use a source, against the league's yardstick and with past vote."""
    # A label with parameters is a variant, or an estimator wrapped round another.
    plain = ranked[(ranked["covariates"] != NONE) & ~ranked["estimator"].str.contains(":")]
    plain = plain.sort_values("estimator", kind="stable")
    league = ranked["league"].iloc[0]
    if not plain[f"{yardstick(league)}_gap_lower"].count():
        return
    yield f"{_against_yardstick(plain, league, mark)}."
    if len(given := plain.dropna(subset="coverage")):
        width = _range(given["width"], _points)
        cover = _range(given["coverage"], "{:.0%}".format)
        yield f"Their intervals, {width} points wide, held the truth {cover} of the time."
    if len(recalled := plain[plain["past_vote_gain"].notna()]):
        yield _past_vote(recalled, mark)


def _names(rows: pd.DataFrame, mark: Mark) -> str:
    return in_words([mark(name) for name in rows["estimator"].unique()], _MOST_NAMED)


def _against_yardstick(rows: pd.DataFrame, league: str, mark: Mark) -> str:
    gap = f"{yardstick(league)}_gap"
    better, worse = rows[f"{gap}_upper"].round(DIGITS) < 0, rows[f"{gap}_lower"].round(DIGITS) > 0
    clauses: list[str] = []
    for chosen, one, several in (
        (better, "beats", "beat"),
        (~better & ~worse, "cannot be told from", "cannot be told from"),
        (worse, "does worse than", "do worse than"),
    ):
        # An estimator whose verdict is the same at every level of information is named once.
        alike = chosen.groupby(rows["estimator"]).transform("all")
        records = zip(rows[chosen].to_dict("records"), alike[chosen], strict=True)
        named = [mark(row["estimator"]) if same else _name(row, mark) for row, same in records]
        if names := list(dict.fromkeys(named)):
            verb = one if len(names) == 1 else several
            clauses.append(f"{in_words(names, _MOST_NAMED)} {verb} {RIVALS[league]}")
    return f"Of the adjustments, {'; '.join(clauses)}"


def _past_vote(rows: pd.DataFrame, mark: Mark) -> str:
    size = _range(rows["past_vote_gain"], _points)
    clear = rows[(rows["past_vote_gain_lower"] > 0) | (rows["past_vote_gain_upper"] < 0)]
    sure = f"is beyond chance for {_names(clear, mark)}" if len(clear) else "could be chance"
    more = "Politics" if rows["covariates"].iloc[0] == POLITICS else "Past vote"
    return f"{more} cuts their error by {size} points, which {sure}."
