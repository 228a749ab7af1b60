"""What `adjust` and `average` found, in sentences."""

from collections.abc import Iterator

import pandas as pd

from pollbench.display.wording import count
from pollbench.user_data.adjust.adjustment import Adjustment
from pollbench.user_data.averaging import Averages
from pollbench.user_data.findings import headline, margin_of_error


def chance(probability: float) -> str:
    """A probability, which is never rounded to a certainty."""
    if not 0.005 < probability < 0.995:
        return "over 99%" if probability > 0.5 else "under 1%"
    return f"{probability:.0%}"


def lead(found: Adjustment | Averages, area: str) -> Iterator[str]:
    """Who is ahead in an area by the quoted estimator, by how much, and how surely."""
    rows = headline(found.contrasts)
    for row in rows[(rows["area"] == area) & (rows["estimator"] == found.lead)].to_dict("records"):
        where = f"In {area}, " if rows["area"].nunique() > 1 else ""
        words = f"{where}{row['first']} leads {row['second']} by {100 * row['estimate']:.1f} points"
        if pd.notna(row["lower"]):
            words += f" ({100 * row['lower']:z.1f} to {100 * row['upper']:z.1f})."
            words += f" The chance that the lead is real is {chance(row['probability'])}"
        yield words + "."


def shift(found: Adjustment | Averages, area: str) -> Iterator[str]:
    """How far the quoted figure is from the weights' own, if a reader would notice."""
    if not isinstance(found, Adjustment) or not found.lead.endswith(f"={found.weighted_by}"):
        return
    rows = headline(found.estimates)
    shares = rows[rows["area"] == area].pivot(
        index="option", columns="estimator", values="estimate"
    )
    if found.weighted_by in shares and found.lead in shares:
        moves = shares[found.lead] - shares[found.weighted_by]
        if abs(moves[option := str(moves.abs().round(9).idxmax())]) >= 0.001:
            way = "higher" if moves[option] > 0 else "lower"
            yield (
                f"Under {found.weighted_by}'s weights alone, {option} has "
                f"{shares[found.weighted_by][option]:.1%}. The quoted figure is "
                f"{100 * abs(moves[option]):.1f} points {way}, since it trusts the previous "
                "result, past vote and any published weights as far as each has helped at other "
                "elections."
            )


def precision(found: Adjustment | Averages, area: str) -> Iterator[str]:
    """The base in an area, and the margin of error that a pollster would print."""
    if isinstance(found, Averages):
        polls = found.polls[found.polls["area"] == area].drop_duplicates("row")
        if len(polls):
            where = f" of {area}" if found.polls["area"].nunique() > 1 else ""
            n = polls[polls["end"] == polls["end"].max()]["n"].sum()
            yield (
                f"From {count(len(polls), 'poll')}{where}, {polls['start'].min():%Y-%m-%d} to "
                f"{polls['end'].max():%Y-%m-%d}. The last day's alone, with an n of {n:,.0f}, has "
                f"a conventional margin of error of ±{100 * margin_of_error(n):.1f} points."
            )
        return
    rows = headline(found.estimates)
    bases = found.bases[(found.bases["question"] == next(iter(found.about.questions)))]
    for row in bases[(bases["area"] == area) & (bases["by"] == "")].to_dict("records"):
        yield (
            f"n is {row['n']:,}. Under {found.weighted_by}'s weights the effective n is "
            f"{row['effective_n']:,.0f}, the design effect {row['design_effect']:.2f}, and the "
            f"conventional margin of error ±{100 * row['margin_of_error']:.1f} points."
        )
        return
    if len(rows := rows[rows["area"] == area]):
        yield f"n is {rows['n'].iloc[0]:,}. With no weights made here, there is no effective n."


def track_record(found: Adjustment | Averages) -> str:
    """The quoted estimator's record, and what it is a record of."""
    caution = "Total error is learnt on votes, so it is only a guide for another question."
    return f"{found.track_record} {caution}"
