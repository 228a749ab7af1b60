"""The area codes, variables and levels that British benchmarks and sources share."""

from __future__ import annotations

import math
from datetime import date

from pollbench import NOT_VOTING, PAST_VOTE, Variable
from pollbench.lazy import pd

COUNTRY = "GB"
ELECTIONS = {
    2010: date(2010, 5, 6),
    2015: date(2015, 5, 7),
    2017: date(2017, 6, 8),
    2019: date(2019, 12, 12),
}

# The SNP and Plaid Cymru never meet in a seat, so one option can stand for both.
NATIONALIST = "Nationalist"
OTHER = "Other"
PARTIES = ("Con", "Lab", "LD", NATIONALIST, OTHER)

SEX = Variable("sex", ("female", "male"))
AGE = Variable("age", ("18-24", "25-29", "30-44", "45-59", "60-64", "65-74", "75+"))
EDUCATION = Variable("education", ("no-qualifications", "below-degree", "degree"))
VOTE_2017 = Variable(PAST_VOTE, (*PARTIES, NOT_VOTING))


def age_bands(years: pd.Series[float]) -> pd.Series[str]:
    """Ages in the levels of `AGE`. Anything under 18, such as a code for a refusal, is missing."""
    return pd.cut(years, [17, 24, 29, 44, 59, 64, 74, math.inf], labels=AGE.levels)


def education(codes: pd.Series[float], *, none: int, degree: range) -> pd.Series[str]:
    """A survey's qualifications in the levels of `EDUCATION`, from its codes for the two ends."""
    lowest, middle, highest = EDUCATION.levels
    ends = {none: lowest} | dict.fromkeys(degree, highest)
    return codes.map(ends).fillna(middle).where(codes.notna())
