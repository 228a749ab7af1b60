"""What `adjust` and `average` found, in sentences."""

from collections.abc import Iterator

import pandas as pd

from pollbench.display.wording import count, in_words
from pollbench.user_data.adjust.adjustment import Adjustment, Headline
from pollbench.user_data.averaging import Averages
from pollbench.user_data.findings import margin_of_error, whole_sample


def chance(probability: float) -> str:
    """A probability, which is never rounded to a certainty."""
    if not 0.005 < probability < 0.995:
        return "over 99%" if probability > 0.5 else "under 1%"
    return f"{probability:.0%}"


def subject(adjustment: Adjustment, headline: Headline) -> str:
    """What a headline is of: its question, and any wave and group."""
    wave = f" in {adjustment.about.columns['wave']} {headline.wave}" if headline.wave else ""
    among = f" among {adjustment.among}" if adjustment.among else ""
    return f"{headline.question}{wave}{among}"


def lead(analysis: Adjustment | Averages, estimator: str, area: str) -> Iterator[str]:
    """Who is ahead in the vote in an area, by how much, and how surely."""
    rows = whole_sample(analysis.contrasts)
    for row in rows[(rows["area"] == area) & (rows["estimator"] == estimator)].to_dict("records"):
        where = f"In {area}, " if rows["area"].nunique() > 1 else ""
        words = f"{where}{row['first']} leads {row['second']} by {100 * row['estimate']:.1f} points"
        if pd.notna(row["lower"]):
            words += f" ({100 * row['lower']:z.1f} to {100 * row['upper']:z.1f} with total error)."
            words += f" The chance that the lead is real is {chance(row['probability'])}"
        yield words + "."


def seats(adjustment: Adjustment) -> Iterator[str]:
    """Who has the most seats, if they were asked for."""
    rows = adjustment.quoted_seats
    for row in rows.sort_values(["seats", "mean"]).tail(1).to_dict("records"):
        level = list(rows.loc[rows["seats"] == row["seats"], "option"])
        words = f"{in_words(level)} each win" if level[1:] else f"{row['option']} wins"
        words += f" {row['seats']:,.0f} of {count(rows['seats'].sum(), 'seat')}"
        if pd.notna(row["mean"]) and not level[1:]:
            words += f", and its chance of a majority is {chance(row['majority_probability'])}"
        yield f"{'Forecast' if adjustment.forecasts else 'On these figures'}: {words}."


def margins_of_error(headline: Headline, rows: pd.DataFrame) -> str:
    """Both margins of a headline, from the `rows` of its area."""
    sized = rows[rows["estimator"] == headline.weighted_by]
    size = (sized if len(sized) else rows)[["effective_n", "n"]].iloc[0].dropna().iloc[0]
    conventional = margin_of_error(size)
    words = f"Conventional margin of error: ±{100 * conventional:.1f} points."
    widened = rows[rows["estimator"] == headline.with_total_error]
    total = (widened["upper"] - widened["lower"]).max() / 2
    if pd.notna(total):
        words += f" With total error: up to ±{100 * total:.1f}."
    if total < conventional:
        words += " The first is for a share of 50%, and the second for these shares."
    return words


def base(adjustment: Adjustment, headline: Headline, area: str) -> Iterator[str]:
    """A headline's n in an area and, if it has weights, the margin that a pollster would print."""
    rows = whole_sample(adjustment.estimates, headline.question)
    where = f"In {area}, " if rows["area"].nunique() > 1 else ""
    rows = rows[(rows["area"] == area) & (rows["estimator"] == headline.estimator)]
    for n, effective in rows[["n", "effective_n"]].head(1).itertuples(index=False):
        if headline.estimator != headline.weighted_by:
            yield f"{where}n is {n:,}."
            continue
        effective = n if pd.isna(effective) else effective
        yield (
            f"{where}n is {n:,}. The effective n is {effective:,.0f}, the design effect "
            f"{n / effective:.2f}, and the conventional margin of error "
            f"±{100 * margin_of_error(effective):.1f} points."
        )


def excluded(adjustment: Adjustment, question: str, most: int = 5) -> str:
    """Who of the sample is not in a question's headline."""
    reasons = list(adjustment.about.excluded[question].items())
    parts = [f"{number:,} ({reason})" for reason, number in reasons[:most]]
    if rest := sum(number for _, number in reasons[most:]):
        parts.append(f"{rest:,} for {count(len(reasons) - most, 'other reason')}")
    return ", ".join(parts)


def kind_assumed(adjustment: Adjustment) -> str:
    """The kind of sample and question whose misses make total error, and how to change it."""
    named = adjustment.about.sampling
    sample = "a probability sample" if named == "probability" else "an opt-in sample"
    remedy = "--sampling opt-in" if named == "probability" else "--sampling probability"
    if not adjustment.vote:
        return f"Total error assumes {sample} and no vote. If not, give {remedy} or --vote."
    return f"Total error assumes {sample}. If it is not one, give {remedy}."


def track_records(analysis: Adjustment | Averages) -> list[str]:
    """The record of each method that is quoted, if it has one that applies."""
    if isinstance(analysis, Averages):
        guide = "Total error is learnt on votes, so it is only a guide for another question."
        return list(filter(None, [analysis.track_record, guide]))
    headlines = analysis.headlines.values()
    records = (text for h in headlines for text in (h.track_record, h.forecast_record))
    return list(dict.fromkeys(filter(None, records)))
