"""A league's answer in words: who leads, by how much, how surely, and whose intervals hold."""

from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from pollbench.core.leagues import DEMOGRAPHICS, NONE, WITH_PAST_VOTE
from pollbench.display.choosing import folded
from pollbench.display.tables.glossary import held
from pollbench.display.tables.leagues import extent
from pollbench.display.wording import EntryRow, count, in_words

Mark = Callable[[str], str]
_OPENINGS = {
    "surveys": "For one poll",
    "small-areas": "For the small areas of one national poll",
    "toplines": "For an average of published polls",
    "urn-respondents": "With simulated respondents",
    "urn-toplines": "With simulated toplines",
}
_WITH = {NONE: "", DEMOGRAPHICS: " with demographics", WITH_PAST_VOTE: " with past vote"}
_MOST_NAMED = 8


def league_answers(overall: pd.DataFrame, mark: Mark = str, short: bool = False) -> Iterator[str]:
    """A paragraph for each league of `overall`, or a `short` one. `mark` sets off a name."""
    for league, table in overall.groupby("league", sort=False):
        opening = f"{_OPENINGS[str(league)]}, over {extent(table)}"
        ranked = folded(table[table["rank"].notna()]).to_dict("records")
        if not ranked:
            yield f"{opening}, no estimator has a rank by score."
            continue
        trust = f"Its 95% intervals{held(ranked[0])}."
        if short:
            yield f"{opening}, {_short_lead(ranked, mark)} {trust}"
            continue
        sentences = [f"{opening}, {_lead(ranked, mark)}", trust]
        sentences.append(_smallest(table, ranked[0], mark))
        if table["tested"].any() and table["pollster_elections"].any():
            sentences += _adjustments(table, mark)
        yield " ".join(sentences)


def _name(row: EntryRow, mark: Mark) -> str:
    return mark(row["estimator"]) + _WITH[row["covariates"]]


def _points(value: float) -> str:
    return f"{100 * value:z.1f}"


def _lead(ranked: Sequence[EntryRow], mark: Mark) -> str:
    first, *rest = ranked
    words = f"{_name(first, mark)} has the best interval score: {first['relative_score']:.2f} "
    words += "times the unweighted poll's"
    if not first["tested"]:
        return f"{words}. Too few elections were run to test that."
    words += f" (95% interval {first['relative_lower']:.2f} to {first['relative_upper']:.2f})."
    if names := list(map(mark, _rivals(ranked))):
        return f"{words} It cannot be told from {in_words(names, 2)}."
    return f"{words} Every other estimator is clearly behind." if rest else words


def _short_lead(ranked: Sequence[EntryRow], mark: Mark) -> str:
    words = f"{_name(ranked[0], mark)} leads"
    if not ranked[0]["tested"]:
        return f"{words}, untested."
    rivals = _rivals(ranked)
    return f"{words}, tied with {count(len(rivals), 'other')}." if rivals else f"{words} clearly."


def _rivals(ranked: Sequence[EntryRow]) -> list[str]:
    """The other estimators that cannot be told from the leader."""
    return list(dict.fromkeys(row["estimator"] for row in ranked if row["tied"]))[1:]


def _smallest(table: pd.DataFrame, leader: EntryRow, mark: Mark) -> str:
    best = table.nsmallest(1, "error_rank").iloc[0].to_dict()
    who = "It also" if _name(best, mark) == _name(leader, mark) else _name(best, mark)
    words = f"{who} has the smallest error, {100 * best['mae']:.2f} points"
    if not best["pollster_elections"]:
        return f"{words}."
    published = f"{100 * (best['mae'] - best['pollster_gap']):.2f}"
    theirs = "the latest poll" if "toplines" in best["league"] else "the pollsters' own weights"
    if best["pollster_gap"] > -1e-6:
        return f"No row has a smaller error than that of {theirs}, {published} points."
    doubt = "" if best["pollster_gap_upper"] < 0 else ", a gap that could be chance"
    return f"{words}, against {published} for {theirs}{doubt}."


def _adjustments(table: pd.DataFrame, mark: Mark) -> Iterator[str]:
    """The estimators that use a source, against the pollsters' own weights and with past vote."""
    # A label with parameters is a variant, or an estimator wrapped round another.
    every = table[(table["covariates"] != NONE) & ~table["estimator"].str.contains(":")]
    every = every.sort_values("estimator", kind="stable")
    if len(plain := every[every["error_rank"].notna()]):
        yield f"{_against_pollster(plain, mark)}."
    if len(given := plain.dropna(subset="coverage")):
        cover, width = given["coverage"], given["width"]
        yield (
            f"Their intervals, {_points(width.min())} to {_points(width.max())} points wide, held "
            f"the truth {cover.min():.0%} to {cover.max():.0%} of the time."
        )
    if len(recalled := plain[plain["past_vote_gain"].notna()]):
        yield _past_vote(recalled, mark)
    if unranked := _names(every[~every["estimator"].isin(plain["estimator"])], mark):
        yield f"Too few areas are answered for a rank by {unranked}."


def _names(rows: pd.DataFrame, mark: Mark) -> str:
    return in_words([mark(name) for name in rows["estimator"].unique()], _MOST_NAMED)


def _against_pollster(rows: pd.DataFrame, mark: Mark) -> str:
    better, worse = rows["pollster_gap_upper"] < 0, rows["pollster_gap_lower"] > 0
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
            whom = "them" if clauses else "the pollsters' weights"
            verb = one if len(names) == 1 else several
            clauses.append(f"{in_words(names, _MOST_NAMED)} {verb} {whom}")
    return f"Of the adjustments, {'; '.join(clauses)}"


def _past_vote(rows: pd.DataFrame, mark: Mark) -> str:
    gains = rows["past_vote_gain"]
    size = " to ".join(dict.fromkeys(map(_points, (gains.min(), gains.max()))))
    clear = rows[(rows["past_vote_gain_lower"] > 0) | (rows["past_vote_gain_upper"] < 0)]
    sure = f"is beyond chance for {_names(clear, mark)}" if len(clear) else "could be chance"
    return f"Past vote cuts their error by {size} points, which {sure}."
