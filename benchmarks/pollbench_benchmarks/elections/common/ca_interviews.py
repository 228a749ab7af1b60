"""A survey of the Canadian Election Study as a poll."""

from __future__ import annotations

import re
from collections.abc import Mapping

from pollbench import NOT_VOTING, PAST_VOTE, UNDECIDED, Poll, Variable
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common.ca_results import (
    ELECTIONS,
    OTHER,
    counted_as,
    parties,
    year_before,
)
from pollbench_benchmarks.elections.common.ca_surveys import Survey
from pollbench_plugins.datasets import ca

_OUTSIDE = (NOT_VOTING, UNDECIDED)
_TERRITORY = "territory"
# What each value label means: the first pattern that it holds.
_ANSWERS = {
    "Con": "conservative|^pc$",
    "Lib": "liberal",
    "NDP": r"n\.?d\.?p|new democrat",
    "BQ": "bloc",
    "Reform": "reform|alliance",
    "Green": "green",
    OTHER: "other|marijuana|people's",
    NOT_VOTING: "not vote|none|spoil",
    UNDECIDED: r"know|d\.?k|refuse|not answered",
}
_PLACES = {
    "NL": "nfld|newfoundland",
    "PE": r"p\.?e\.?i|prince",
    "NS": r"^n\.?s|nova",
    "NB": r"^n\.?b|brunswick",
    "QC": r"p\.q|quebec",
    "ON": "ontario",
    "MB": "manitoba",
    "SK": "sask",
    "AB": "alberta",
    "BC": r"^b\.?c|british",
    _TERRITORY: "yukon|nwt|northwest|nunavut",
}
_SEXES = {"female": "female", "male": "male"}
_NO = {NOT_VOTING: r"\bno$|not eligible|unlikely|not (to )?vote"}


def survey_poll(survey: Survey, sizes: pd.Series[float]) -> Poll:
    """The interviews from before election day. `sizes` are the provinces' weights in the nation."""
    year, before, rows = survey.year, year_before(survey.year), survey.answers()
    sat_out = _meaning(rows["voted"], _NO)
    past_vote = _votes(rows["past_vote"], before, year).replace(UNDECIDED, None)
    # Those who did not expect to vote were not asked for a party.
    unasked = _meaning(rows["will_vote"], _NO).fillna(UNDECIDED)
    born = rows["born"].where(rows["born"].between(year - 120, year))
    table = pd.DataFrame(
        {
            "area": _meaning(rows["province"], _PLACES),
            "vote": _votes(rows["vote"], year, year).fillna(unasked),
            "date": _dates(rows["date"], survey.online),
            "weight": rows["weight"].fillna(0),
            "sex": _meaning(rows["sex"], _SEXES),
            "age": ca.age_bands(year - born),
            "education": pd.cut(rows["education"], [0, 4, 5, 11], labels=ca.EDUCATION.levels),
            PAST_VOTE: past_vote.fillna(sat_out),
        }
    )
    table = table[table["date"] < pd.Timestamp(ELECTIONS[year])]
    if not survey.online:
        # One year's design adds a sample of the North. Online, its few people came by chance.
        table = table[table["area"] != _TERRITORY]
    area = table["area"].where(table["area"].isin(sizes.index))
    # Small provinces are oversampled by design.
    design = sizes / sizes.sum() / area.value_counts(normalize=True)
    table = table.assign(area=area.fillna(ca.COUNTRY), base_weight=area.map(design).fillna(1))
    recalled = dict.fromkeys(counted_as(party, before, asked=year) for party in parties(before))
    return Poll.from_frame(
        table,
        parties(year),
        (ca.SEX, ca.AGE, ca.EDUCATION, Variable(PAST_VOTE, (*recalled, NOT_VOTING))),
        area=ca.COUNTRY,
        end=table["date"].max().date(),
        pollster="CES online" if survey.online else "CES",
        outside=_OUTSIDE,
        sampling="opt-in" if survey.online else "probability",
    )


def _votes(labels: pd.Series[str], year: int, asked: int) -> pd.Series[str]:
    """Answers about the election of `year`, as its options or as answers outside them."""
    answers = _meaning(labels, _ANSWERS)
    unread = labels[labels.notna() & answers.isna()]
    if len(unread):
        raise ValueError(f"The answer {unread.iloc[0]!r} of {asked} is not a known one")
    options = {a: a if a in _OUTSIDE else counted_as(a, year, asked=asked) for a in _ANSWERS}
    return answers.map(options)


def _meaning(labels: pd.Series[str], patterns: Mapping[str, str]) -> pd.Series[str]:
    def first(label: str) -> str | None:
        return next(
            (k for k, pattern in patterns.items() if re.search(pattern, label.lower())), None
        )

    return labels.map({label: first(label) for label in labels.dropna().unique()})


def _dates(values: pd.Series[float], online: bool) -> pd.Series[pd.Timestamp]:
    """From R's days since 1970, ISO text, or numbers written as MDDYY or MDDYYYY."""
    if online:
        return pd.to_datetime(values, unit="D")
    if not pd.api.types.is_numeric_dtype(values):
        return pd.to_datetime(values.astype(str).str[:10])
    digits, year = (6, "%y") if values.max() < 1e6 else (8, "%Y")
    text = values.astype("Int64").astype("string").str.zfill(digits)
    return pd.to_datetime(text, format=f"%m%d{year}")
