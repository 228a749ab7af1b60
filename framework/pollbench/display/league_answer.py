"""A league's answer in words: who leads, by how much, how surely, and whose intervals hold."""

from collections.abc import Callable, Iterator, Sequence

import pandas as pd

from pollbench.core.leagues import DEMOGRAPHICS, NONE, URN_LEAGUES, WITH_PAST_VOTE
from pollbench.display.tables.glossary import SOUND, sound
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


def league_answers(overall: pd.DataFrame, mark: Mark = str) -> Iterator[str]:
    """One or two paragraphs for each league of `overall`. `mark` sets off a name."""
    for league, table in overall.groupby("league", sort=False):
        unit = "urn" if league in URN_LEAGUES else "election"
        opening = f"{_OPENINGS[str(league)]}, over {count(table['elections'].iloc[0], unit)}"
        ranked = table[table["rank"].notna()].to_dict("records")
        if not ranked:
            yield f"{opening}, no estimator has a rank by score."
            continue
        yield f"{opening}, {_lead(ranked, mark)} {_trust(ranked, mark)} {_smallest(table, mark)}"
        if table["tested"].any() and (adjustments := " ".join(_adjustments(table, mark))):
            yield adjustments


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
    if tied := [_name(row, mark) for row in rest if row["tied"]]:
        return f"{words} It cannot be told from {in_words(tied, 2)}."
    return f"{words} Every other row is clearly behind." if rest else words


def _trust(ranked: Sequence[EntryRow], mark: Mark) -> str:
    first, *rest = ranked
    words = f"Its 95% intervals, {_points(first['width'])} points wide, held the truth "
    words += f"{'' if sound(first['coverage']) else 'only '}{first['coverage']:.0%} of the time"
    if trusted := [_name(row, mark) for row in rest if sound(row["coverage"])]:
        also = " also" if sound(first["coverage"]) else ""
        return f"{words}; those of {in_words(trusted, 2)}{also} reached {SOUND:.0%} or more."
    return f"{words}; no other row's reached {SOUND:.0%}." if rest else f"{words}."


def _smallest(table: pd.DataFrame, mark: Mark) -> str:
    best = table.nsmallest(1, "error_rank").iloc[0].to_dict()
    words = f"The smallest error is that of {_name(best, mark)}, {100 * best['mae']:.2f} points"
    if not best["pollster_elections"]:
        return f"{words}."
    published = f"{100 * (best['mae'] - best['pollster_gap']):.2f}"
    theirs = "the latest poll" if "toplines" in best["league"] else "the pollsters' own weights"
    if best["pollster_gap"] > -1e-6:
        return f"No row has a smaller error than that of {theirs}, {published} points."
    return f"{words}, against {published} for {theirs}."


def _adjustments(table: pd.DataFrame, mark: Mark) -> Iterator[str]:
    """The estimators that use a source, against the pollsters' own weights and with past vote."""
    # A label with parameters is a variant, or an estimator wrapped round another.
    every = table[(table["covariates"] != NONE) & ~table["estimator"].str.contains(":")]
    every = every.sort_values("estimator", kind="stable")
    plain = every[every["error_rank"].notna()]
    if table["pollster_elections"].any():
        for information, rows in plain.groupby("covariates"):
            yield f"W{_WITH[str(information)][2:]}, {_against_pollster(rows, mark)}."
    if len(recalled := plain[plain["past_vote_gain"].notna()]):
        gains = in_words([_gain(row, mark) for row in recalled.to_dict("records")], _MOST_NAMED)
        yield f"In points, with 95% intervals, past vote cuts the error by {gains}."
    if len(held := plain["coverage"].dropna()):
        yield f"Their intervals held the truth {held.min():.0%} to {held.max():.0%} of the time."
    if len(rest := every[~every["estimator"].isin(plain["estimator"])]):
        best = rest.groupby("estimator")["answered"].max()
        shares = [f"{share:.0%} by {mark(str(name))}" for name, share in best.items()]
        yield f"Too few areas are answered for a rank: {in_words(shares, _MOST_NAMED)}."


def _against_pollster(rows: pd.DataFrame, mark: Mark) -> str:
    better, worse = rows["pollster_gap_upper"] < 0, rows["pollster_gap_lower"] > 0
    verdicts = (
        (better, "beats", "beat"),
        (~better & ~worse, "cannot be told from", "cannot be told from"),
        (worse, "does worse than", "do worse than"),
    )
    clauses: list[str] = []
    for chosen, one, several in verdicts:
        named = rows[chosen].to_dict("records")
        if names := [f"{mark(row['estimator'])} ({_points(row['mae'])})" for row in named]:
            verb = one if len(names) == 1 else several
            whom = "them" if clauses else "the pollsters' weights"
            clauses.append(f"{in_words(names, _MOST_NAMED)} {verb} {whom}")
    return "; ".join(clauses)


def _gain(row: EntryRow, mark: Mark) -> str:
    ends = f"{_points(row['past_vote_gain_lower'])} to {_points(row['past_vote_gain_upper'])}"
    return f"{_points(row['past_vote_gain'])} ({ends}) for {mark(row['estimator'])}"
