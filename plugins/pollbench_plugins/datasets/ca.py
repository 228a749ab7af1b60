"""The variables and levels that Canadian benchmarks and sources share."""

from __future__ import annotations

import math

from pollbench import Variable
from pollbench.lazy import pd

COUNTRY = "CA"

SEX = Variable("sex", ("female", "male"))
AGE = Variable("age", ("18-29", "30-44", "45-64", "65+"))
EDUCATION = Variable("education", ("no-hs", "hs", "tertiary"))


def age_bands(years: pd.Series[float]) -> pd.Series[str]:
    """Ages in the levels of `AGE`. Anything under 18 is missing."""
    return pd.cut(years, [17, 29, 44, 64, math.inf], labels=AGE.levels)
