"""The part of an adjustment that may be published."""

import re
from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from pollbench.core.election import PAST_VOTE
from pollbench.core.errors import InputError
from pollbench.user_data import defaults
from pollbench.user_data.adjust.adjustment import Adjustment
from pollbench.user_data.findings import CELL, whole_sample
from pollbench.user_data.tables.populations.targets import WHOLE_AREA

# With fewer people than this, a share comes close to telling what one of them said.
FEWEST = 10


def publishable(adjustment: Adjustment) -> Adjustment:
    """The quoted estimates, winners, seats, changes and margins, less those of too few people."""
    _require_headlines(adjustment)
    estimates = _quoted(adjustment)
    smallest = estimates.groupby(["area", *CELL])["n"].transform("min")
    estimates = estimates[(smallest >= FEWEST) | _modelled(adjustment, estimates)]
    in_vote = estimates[(estimates["question"] == adjustment.vote) & (estimates["by"] == "")]
    winners_kept = in_vote[["area", "estimator"]].drop_duplicates()
    excluded = {name: _pooled(reasons) for name, reasons in adjustment.about.excluded.items()}
    return replace(
        adjustment,
        about=replace(adjustment.about, excluded=excluded),
        estimates=estimates,
        means=adjustment.means[adjustment.means["n"] >= FEWEST],
        winners=adjustment.winners.merge(winners_kept).sort_values("lead"),
        seats=adjustment.seats.head(0)
        if _seats_betray(adjustment, winners_kept)
        else adjustment.seats,
        changes=_changes(adjustment, estimates),
        margins=_margins(adjustment),
    )


def _quoted(adjustment: Adjustment) -> pd.DataFrame:
    """Weights that are not the headline's serve only groups and bases."""
    quoted = [
        (name, label)
        for name, h in adjustment.headlines.items()
        for label in (h.estimator, h.with_total_error, h.forecast, h.weighted_by, h.in_each_wave)
    ]
    pairs = pd.MultiIndex.from_frame(adjustment.estimates[["question", "estimator"]])
    return adjustment.estimates[pairs.isin(quoted)]


def _modelled(adjustment: Adjustment, estimates: pd.DataFrame) -> "pd.Series[bool]":
    """Which rows are an area's figure from a model of many areas, and so nobody's own answer."""
    pooling = {defaults.MODEL, defaults.FORECAST}
    labels = [n for n in estimates["estimator"].unique() if pooling & set(re.split("[:=(]", n))]
    whole = estimates["by"] == ""
    most = estimates["n"].where(whole).groupby(estimates["question"]).transform("max")
    many_areas = adjustment.estimates["area"].nunique() >= FEWEST
    return estimates["estimator"].isin(labels) & whole & (most >= FEWEST) & many_areas


def _seats_betray(adjustment: Adjustment, kept: pd.DataFrame) -> bool:
    """Whether the seats, less those of the areas that are `kept`, would be of too few people."""
    rows = whole_sample(adjustment.estimates, adjustment.vote)
    label = adjustment.forecast or adjustment.lead
    voters = rows[rows["estimator"] == label].groupby("area")["n"].first()
    hidden = voters.drop(kept.loc[kept["estimator"] == label, "area"], errors="ignore")
    # The whole's row repeats its areas' people, so it counts only where it is hidden itself.
    return bool(0 < hidden.get(WHOLE_AREA, hidden.sum()) < FEWEST)


def _require_headlines(adjustment: Adjustment) -> None:
    failed = adjustment.not_applicable[adjustment.not_applicable["status"] == "failed"]
    for headline in adjustment.headlines.values() if len(failed) else ():
        answering = whole_sample(adjustment.estimates, headline.question)["estimator"]
        if headline.estimator in set(failed["estimator"]).difference(answering):
            raise InputError(f"{headline.estimator} failed, so there is nothing to publish")


def _pooled(reasons: Mapping[str, int]) -> dict[str, int]:
    """A rare reason may quote one person's own words."""
    common = {reason: number for reason, number in reasons.items() if number >= FEWEST}
    rest = sum(reasons.values()) - sum(common.values())
    return common | ({"other reasons" if common else "various reasons": rest} if rest else {})


def _changes(adjustment: Adjustment, estimates: pd.DataFrame) -> pd.DataFrame:
    """Those between waves that are both kept, since a change and one wave give the other."""
    changes = adjustment.changes
    keys = [key for key in ("area", "question") if key in changes]
    waves = estimates[estimates["by"] == adjustment.about.columns.get("wave")]
    kept = waves[[*keys, "group"]].drop_duplicates()
    for end in ("earlier", "later") if len(changes) else ():
        changes = changes.merge(kept.rename(columns={"group": end}))
    return changes


def _margins(adjustment: Adjustment) -> pd.DataFrame:
    """Those that were used. A small level keeps its target, which is the population's figure."""
    used = any(headline.uses_targets for headline in adjustment.headlines.values())
    margins = adjustment.margins[(adjustment.margins["variable"] != "area") & used]
    small = margins["respondents"] < FEWEST
    of_poll = ("respondents", "before", "after")
    margins = margins.assign(variable=margins["variable"].replace(PAST_VOTE, "past vote"))
    return margins.assign(**{name: margins[name].mask(small) for name in of_poll})
