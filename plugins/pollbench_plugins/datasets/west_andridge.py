"""The coding that West and Andridge gave both the ABC polls and VoteCast."""

from __future__ import annotations

from pollbench import Variable
from pollbench.lazy import pd
from pollbench_plugins.datasets.us import RACE, SEX

FOLDER = "bradytwest/IndicesOfNISB/673b57271d5af8ea40eb4d0a69d1dafee65f2365/polling/data"

_AGE = Variable("age", ("18-24", "25-29", "30-39", "40-49", "50-64", "65+"))
_EDUCATION = Variable("education", ("no-hs|hs", "some-college", "bachelor", "postgraduate"))
# The dummy columns of each variable, in the order of its levels.
_DUMMIES = {
    SEX: "female male",
    _AGE: "age1 age2 age3 age4 age5 age6",
    _EDUCATION: "hsless somecoll coll postcoll",
    RACE: "white black hisp other",
    Variable("party", ("democrat", "republican", "other")): "demparty repparty otherparty",
    Variable("ideology", ("liberal", "neither", "conservative")): "lib neither con",
}
VARIABLES = tuple(_DUMMIES)


def decode(rows: pd.DataFrame) -> pd.DataFrame:
    """The area, the weight and a column for each set of dummies."""
    rows = rows.assign(neither=rows["mod"] + rows["noideo"], female=1 - rows["male"])
    decoded = pd.DataFrame({"area": rows["state"], "weight": rows["weight"]})
    for variable, columns in _DUMMIES.items():
        marked = rows[columns.split()].to_numpy() == 1
        codes = pd.Series(marked.argmax(axis=1)).where(marked.any(axis=1), -1).to_numpy()
        decoded[variable.name] = pd.Categorical.from_codes(codes, pd.Index(variable.levels))
    return decoded
