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
_MOST_NAMED = 5


def league_answers(overall: pd.DataFrame, mark: Mark = str) -> Iterator[str]:
    """A paragraph for each league of `overall`, ranked by score. `mark` sets off a name."""
    for league, table in overall.groupby("league", sort=False):
        unit = "urn" if league in URN_LEAGUES else "election"
        opening = f"{_OPENINGS[str(league)]}, over {count(table['elections'].iloc[0], unit)}"
        ranked = table[table["rank"].notna()].to_dict("records")
        if not ranked:
            yield f"{opening}, no estimator has a rank by score."
            continue
        sentences = [f"{opening}, {_lead(ranked, mark)}", _trust(ranked, mark)]
        sentences += _errors(table[table["error_rank"].notna()], mark)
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
    if tied := [_name(row, mark) for row in rest if row["tied"]]:
        return f"{words} It cannot be told from {in_words(tied, 2)}."
    return f"{words} Every other row is clearly behind." if rest else words


def _trust(ranked: Sequence[EntryRow], mark: Mark) -> str:
    first, *rest = ranked
    words = f"Its 95% intervals, {_points(first['width'])} points wide, held the truth "
    words += f"{'' if sound(first['coverage']) else 'only '}{first['coverage']:.0%} of the time"
    if trusted := [_name(row, mark) for row in rest if sound(row["coverage"])]:
        return f"{words}; those of {in_words(trusted, 2)} reached {SOUND:.0%}."
    return f"{words}; no other row's reached {SOUND:.0%}." if rest else f"{words}."


def _errors(table: pd.DataFrame, mark: Mark) -> Iterator[str]:
    """The smallest error, and then the plain adjustments against the pollsters' own weights."""
    best = table.nsmallest(1, "error_rank").iloc[0].to_dict()
    words = f"The smallest error is that of {_name(best, mark)}, {_points(best['mae'])} points"
    if not best["pollster_elections"]:
        yield f"{words}."
        return
    published = _points(best["mae"] - best["pollster_gap"])
    yield f"{words}, against {published} for the latest poll under its pollster's own weights."
    # A label with parameters is a variant, or an estimator wrapped round another.
    plain = table[(table["covariates"] != NONE) & ~table["estimator"].str.contains(":")]
    plain = plain[plain["estimator"].isin(plain["estimator"].unique()[:_MOST_NAMED])]
    plain = plain.sort_values("estimator")
    if plain.empty or not table["tested"].any():
        return
    for information, rows in plain.groupby("covariates"):
        yield f"W{_WITH[str(information)][2:]}, {_against_pollster(rows, mark)}."
    if gains := [
        _gain(row, mark) for row in plain[plain["past_vote_gain"].notna()].to_dict("records")
    ]:
        yield f"Past vote cuts the error by {in_words(gains, _MOST_NAMED)}."
    held = plain[plain["coverage"].notna()].groupby("estimator")["coverage"].max()
    if len(held):
        shares = [f"{share:.0%} for {mark(str(name))}" for name, share in held.items()]
        yield f"At best, their own intervals cover {in_words(shares, _MOST_NAMED)}."


def _against_pollster(rows: pd.DataFrame, mark: Mark) -> str:
    better, worse = rows["pollster_gap_upper"] < 0, rows["pollster_gap_lower"] > 0
    verdicts = (
        (better, "beats those weights", "beat those weights"),
        (~better & ~worse, *["cannot be told from those weights"] * 2),
        (worse, "does worse than those weights", "do worse than those weights"),
    )
    clauses = []
    for chosen, one, several in verdicts:
        named = rows[chosen].to_dict("records")
        if names := [f"{mark(row['estimator'])} ({_points(row['mae'])})" for row in named]:
            clauses.append(f"{in_words(names, _MOST_NAMED)} {one if len(names) == 1 else several}")
    return "; ".join(clauses)


def _gain(row: EntryRow, mark: Mark) -> str:
    ends = f"{_points(row['past_vote_gain_lower'])} to {_points(row['past_vote_gain_upper'])}"
    return f"{_points(row['past_vote_gain'])} ({ends}) for {mark(row['estimator'])}"
