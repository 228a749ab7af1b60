"""Where each ANES survey keeps its answers, and how it codes them."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from pollbench_plugins.datasets import us

Codes = Collection[int]


class Vote(NamedTuple):
    """The columns that name a candidate, each party's codes, and each column's for not voting."""

    columns: str
    democrat: Codes
    republican: Codes
    other: Codes
    not_voting: Mapping[str, Codes]


class Columns(NamedTuple):
    """The columns of a survey that need no more than a name. A blank is one that it lacks."""

    weight: str
    state: str
    sex: str
    age: str
    education: str
    race: str


# From 2012, those who had already voted are in a second column.
INTENTION = {
    1968: Vote("V680133", [1, 2], [4, 5], [6, 7], {"V680132": [5, 6, 7], "V680133": [8]}),
    1972: Vote("V720170", [1, 2], [4, 5], [6, 7], {"V720169": [5], "V720170": [8]}),
    1976: Vote("V763044", [1, 2], [5], [6, 7], {"V763043": [5], "V763044": [8]}),
    1980: Vote("V800137", [1], [5], [6, 7], {"V800136": [5]}),
    1984: Vote("V840425", [1], [5], [7], {"V840424": [5]}),
    1988: Vote("V880397", [1], [5], [2, 7], {"V880396": [5]}),
    1992: Vote("V923805", [2], [1], [5, 7], {"V923804": [5]}),
    1996: Vote("V960548", [1], [2], [3, 7], {"V960547": [5], "V960548": [5]}),
    2000: Vote("V000793", [1], [2], [3, 4, 7], {"V000792": [5], "V000793": [5]}),
    2004: Vote("V043203", [1], [2], [3, 7], {"V043202": [5], "V043203": [5]}),
    2008: Vote("V083169a", [1], [2], [7], {"V083169": [5], "V083169a": [5]}),
    2012: Vote(
        "prevote_intpreswho prevote_presvtwho", [1], [2], [5],
        {"prevote_regint": [2], "prevote_intpres": [2], "prevote_presvt": [2]},
    ),
    2016: Vote(
        "V161031 V161027", [1], [2], [3, 4, 5],
        {"V161024x": [1], "V161030": [2], "V161026": [2], "V161031": [8]},
    ),
    2020: Vote("V201033 V201029", [1], [2], [3, 4, 5], {"V201032": [2], "V201028": [2]}),
}  # fmt: skip
# 1984 did not ask, and 1988 asked only after the election. To 1980, those who had never voted or
# were too young were not asked.
RECALL = {
    1968: Vote("V680129", [1], [2], [3], {"V680129": [0, 5, 6]}),
    1972: Vote("V720160", [1], [2], [3, 5], {"V720156": [0, 5], "V720159": [5]}),
    1976: Vote("V763183", [2], [1], [5], {"V763179": [0, 5], "V763182": [5]}),
    1980: Vote("V800354", [2], [1], [5], {"V800350": [0, 5], "V800353": [5]}),
    1992: Vote("V923108", [2], [1], [5], {"V923107": [5]}),
    1996: Vote("V960204", [2], [1], [3, 7], {"V960203": [5]}),
    2000: Vote("V000304", [1], [3], [5, 7], {"V000303": [5]}),
    2004: Vote("V043003", [1], [3], [5, 6, 7], {"V043002": [5]}),
    2008: Vote("V083007a", [1], [3], [7], {"V083007": [5]}),
    2012: Vote("interest_whovote2008", [1], [2], [5], {"interest_voted2008": [2]}),
    2016: Vote("V161006", [1], [2], [5], {"V161005": [2], "V161006": [6]}),
    2020: Vote("V201103", [1], [2], [5], {"V201101": [2], "V201102": [2]}),
}
COLUMNS = {
    1968: Columns("V680003", "V680014", "V680263", "V680533", "V680156", "V680264"),
    1972: Columns("", "V720004", "V720424", "V720294", "V720300", "V720425"),
    1976: Columns("V763003", "V763005", "V763512", "V763369", "V763389", "V763513"),
    1980: Columns("", "V800008", "V800720", "V800408", "V800436", "V800721"),
    1984: Columns("", "V840010", "V840707", "V840429", "V840438", "V840708"),
    1988: Columns("", "V880010", "V880413", "V880417", "V880422", "V880412"),
    1992: Columns("V923008", "V923017", "V924201", "V923903", "V923908", "V924202"),
    1996: Columns("V960005A", "V960109", "V960066", "V960605", "V960610", "V960067"),
    2000: Columns("V000002", "V000079", "V001029", "V000908", "V000913", "V001006a"),
    2004: Columns("V040101", "V041202", "V041109a", "V043250", "V043254", "V043299"),
    2008: Columns("V080101", "V081201b", "V081101", "V083215x", "V083218x", "V081102"),
    2012: Columns(
        "weight_full", "sample_stfips", "gender_respondent_x", "dem_age_r_x", "dem_edugroup_x",
        "dem_raceeth_x",
    ),
    2016: Columns("V160101", "V161010d", "V161342", "V161267", "V161270", "V161310x"),
    2020: Columns("V200010a", "", "V201600", "V201507x", "V201511x", "V201549x"),
}  # fmt: skip
# Each column with what its number is multiplied by, so that they add up to a number ending MMDD.
DATES: Mapping[int, Mapping[str, float]] = {
    1972: {"V720022": 1},
    1976: {"V763023": 1},
    1980: {"V800025": 0.01},
    1984: {"V840030": 100, "V840031": 1},
    1988: {"V880043": 100, "V880044": 1},
    1992: {"V923026": 100, "V923027": 1},
    1996: {"V960012": 100, "V960011": 1},
    2000: {"V000006": 100, "V000007": 1},
    2004: {"V042008": 1},
    2008: {"V082002c": 1},
    2012: {"admin_pre_ftf_iwdatefin": 1, "admin_pre_web2_iwdatefin": 1},
    2016: {"V164004": 1},
}

_ICPSR = {
    1: "CT", 2: "ME", 3: "MA", 4: "NH", 5: "RI", 6: "VT", 11: "DE", 12: "NJ", 13: "NY", 14: "PA",
    21: "IL", 22: "IN", 23: "MI", 24: "OH", 25: "WI", 31: "IA", 32: "KS", 33: "MN", 34: "MO",
    35: "NE", 36: "ND", 37: "SD", 40: "VA", 41: "AL", 42: "AR", 43: "FL", 44: "GA", 45: "LA",
    46: "MS", 47: "NC", 48: "SC", 49: "TX", 51: "KY", 52: "MD", 53: "OK", 54: "TN", 55: "DC",
    56: "WV", 61: "AZ", 62: "CO", 63: "ID", 64: "MT", 65: "NV", 66: "NM", 67: "UT", 68: "WY",
    71: "CA", 72: "OR", 73: "WA", 81: "AK", 82: "HI",
}  # fmt: skip

# From here on, an entry holds from its year until that of the next.
STATE = {1968: _ICPSR, 1988: us.FIPS, 1992: _ICPSR, 2004: us.FIPS}
# Higher numbers stand for a missing age.
OLDEST = {1968: 98, 1972: 99, 1996: 97}
# The codes of each level of the frame's variable, in its order.
SEX: Mapping[int, tuple[Codes, ...]] = {1968: ([2], [1])}
EDUCATION: Mapping[int, tuple[Codes, ...]] = {
    1968: (range(44), [50, 51, 61], [71], [81], range(82, 88)),
    1976: ([1, 2, 3, 4], [5, 6], [7, 8], [9], [10]),
    1988: ([1, 2], [3], [4, 5], [6], [7]),
    2012: ([1], [2], [3], [4], [5]),
    2016: (range(1, 9), [9, 90], [10, 11, 12], [13], [14, 15, 16]),
    2020: ([1], [2], [3], [4], [5]),
}
RACE: Mapping[int, tuple[Codes, ...]] = {
    1968: ([1, 3, 4], [2], [5, 6, 7]),
    1980: ([1], [2], [3, 4, 7]),
    2000: ([40, 45, 50], [10, 14, 15], [20, 23, 25, 30, 35, *range(60, 81), 90]),
    2008: ([1], [2, 6, 7], [4, 5]),
    2012: ([1], [2], [5], [3, 4, 6]),
    2020: ([1], [2], [3], [4, 5, 6]),
}
