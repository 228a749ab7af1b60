"""The area codes, variables and levels that US benchmarks and sources share."""

from __future__ import annotations

import math
from datetime import date

from pollbench import Variable
from pollbench.lazy import pd

COUNTRY = "US"
ELECTIONS = {
    1960: date(1960, 11, 8),
    1964: date(1964, 11, 3),
    1968: date(1968, 11, 5),
    1972: date(1972, 11, 7),
    1976: date(1976, 11, 2),
    1980: date(1980, 11, 4),
    1984: date(1984, 11, 6),
    1988: date(1988, 11, 8),
    1992: date(1992, 11, 3),
    1996: date(1996, 11, 5),
    2000: date(2000, 11, 7),
    2004: date(2004, 11, 2),
    2008: date(2008, 11, 4),
    2012: date(2012, 11, 6),
    2016: date(2016, 11, 8),
    2018: date(2018, 11, 6),
    2020: date(2020, 11, 3),
}

SEX = Variable("sex", ("female", "male"))
AGE = Variable("age", ("18-29", "30-39", "40-49", "50-59", "60-69", "70+"))
EDUCATION = Variable("education", ("no-hs", "hs", "some-college", "bachelor", "postgraduate"))
RACE = Variable("race", ("white", "black", "hispanic", "other"))
DEGREE = Variable("education", ("no-hs|hs|some-college", "bachelor|postgraduate"))
WHITE = Variable("race_white", ("white", "non-white"))
DEMOGRAPHICS = (SEX.name, AGE.name, EDUCATION.name, RACE.name)

STATES = {
    "Alabama": "AL", "Alaska": "AK", "Arizona": "AZ", "Arkansas": "AR", "California": "CA",
    "Colorado": "CO", "Connecticut": "CT", "Delaware": "DE", "District of Columbia": "DC",
    "Florida": "FL", "Georgia": "GA", "Hawaii": "HI", "Idaho": "ID", "Illinois": "IL",
    "Indiana": "IN", "Iowa": "IA", "Kansas": "KS", "Kentucky": "KY", "Louisiana": "LA",
    "Maine": "ME", "Maryland": "MD", "Massachusetts": "MA", "Michigan": "MI", "Minnesota": "MN",
    "Mississippi": "MS", "Missouri": "MO", "Montana": "MT", "Nebraska": "NE", "Nevada": "NV",
    "New Hampshire": "NH", "New Jersey": "NJ", "New Mexico": "NM", "New York": "NY",
    "North Carolina": "NC", "North Dakota": "ND", "Ohio": "OH", "Oklahoma": "OK", "Oregon": "OR",
    "Pennsylvania": "PA", "Rhode Island": "RI", "South Carolina": "SC", "South Dakota": "SD",
    "Tennessee": "TN", "Texas": "TX", "Utah": "UT", "Vermont": "VT", "Virginia": "VA",
    "Washington": "WA", "West Virginia": "WV", "Wisconsin": "WI", "Wyoming": "WY",
}  # fmt: skip
LABELS = {code: name for name, code in STATES.items()} | {COUNTRY: "United States"}
# FIPS codes number the states by name, and skip five that were kept for territories.
_FIPS = [code for code in range(1, 57) if code not in (3, 7, 14, 43, 52)]
FIPS = dict(zip(_FIPS, STATES.values(), strict=True))


def area_codes(names: pd.Series[str]) -> pd.Series[str]:
    """Postal codes for the names of states, and `US` for the nation."""
    return names.map(STATES | {"DC": "DC", "U.S.": COUNTRY})


def race_code(state: str, seat: int | str) -> str:
    """A race's area: `az02` for a district's number, or `azsen` and `azgov` for `sen` and `gov`."""
    return f"{state.lower()}{seat:0>2}"


def age_bands(years: pd.Series[int]) -> pd.Series[str]:
    """Ages in the levels of `AGE`."""
    return pd.cut(years, [17, 29, 39, 49, 59, 69, math.inf], labels=AGE.levels)
