"""The name, rounding and meaning of each figure of a leaderboard."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import pandas as pd

from pollbench.display.grid import Cell, Grid, words
from pollbench.display.wording import EntryRow, sentence

# Coverage below this is a failing that a reader would notice.
SOUND = 0.9
# Intervals wider than this say too little of a vote for their coverage to be a merit.
USELESS = 0.3
# With fewer intervals, a true 95% shows as anything from 90% to 100%.
_FIRM = 100
ROUGH = f"~ is rough: under {_FIRM} intervals, or fewer than the twin asked for."
HINDSIGHT = "the source draws on the election itself, so it is ranked apart"
BY_ERROR = "with no interval there is no score, so the number is its place among all by error"
UNTESTED = "No gap could be tested, so nothing shows that this order would recur."
KEY = "= marks entries that cannot be told from the leader. Errors are in points."


@dataclass(frozen=True)
class Measure:
    """A figure's heading on a page and in a terminal, and its decimals."""

    heading: str
    short: str
    digits: int


# In the order of the page's columns.
MEASURES = {
    "mae": Measure("Mean error", "MAE", 2),
    "score": Measure("Interval score", "score", 2),
    "coverage": Measure("Coverage %", "cov%", 0),
    "width": Measure("Width", "width", 2),
    "urn_coverage": Measure("Urn coverage %", "urn%", 0),
    "extra_error": Measure("Extra error", "extra", 2),
    "debiased_coverage": Measure("Debiased coverage %", "debiased%", 0),
    "pbr": Measure("PBR %", "PBR%", 0),
    "pseudo_rmse": Measure("Pseudo-RMSE", "pRMSE", 2),
    "crps": Measure("CRPS", "CRPS", 2),
    "brier": Measure("Brier × 100", "Brier", 1),
    "called": Measure("Winners called %", "call%", 0),
    "bias": Measure("Bias", "bias", 2),
    "empirical_sd": Measure("SD", "SD", 2),
    "mean_se": Measure("Reported se", "se", 2),
}
# By heading or term. A terminal prints only the first sentence, and only of its columns.
_MEANINGS = {
    "Entry": "an estimator, then any source of its population and the covariates that it uses",
    "Mean error": "the mean absolute error. It is the distance from the truth in percentage "
    "points, and real elections are ranked by it",
    "Interval score": "a penalty for a wide interval or a miss, so lower is better. Urns are "
    "ranked by it. It charges for the error, for the width of the 95% interval and, heavily, for a "
    "truth outside it. An entry with no interval has none",
    "Relative score": "the interval score as a multiple of the unweighted poll's",
    "Coverage %": "how often the 95% interval held the truth",
    "Urn coverage %": "coverage in the entry's twin urn, where selection is ignorable. In other "
    "respects a twin copies the real election",
    "Extra error": "the SD of the error that the interval leaves out. It is in points at a share "
    "of 50%, and is 0 for an interval that is wide enough",
    "Debiased coverage %": "coverage once the entry's bias is taken out",
    "Width": "the mean width of the 95% interval. Any interval covers if it is wide enough, so "
    f"one over {100 * USELESS:.0f} points gets no credit for that",
    "PBR %": "the share of the unweighted poll's bias that was removed. The letters stand for "
    "proportion of bias removed. 100% is perfect, and below 0 the entry made matters worse",
    "Pseudo-RMSE": "the error and the reported se, added in quadrature",
    "CRPS": "the error of the whole distribution, in points. It is only for entries with draws",
    "Brier × 100": "the squared error of the chances of winning, from 0 to 100. An even call "
    "between two options scores 25",
    "Winners called %": "areas whose winner was called",
    "Bias": "the mean error, with its sign, in an urn's first option",
    "SD": "the standard deviation of that error across an urn's replicates",
    "Reported se": "the standard error that the entry claimed. It should be near the SD",
    "±": "a Monte Carlo error",
    "Urn": "a simulated election, where the truth and the way that people respond are known",
    "Hindsight": HINDSIGHT,
    "Tied": "the 95% interval of the gap to the leader reaches zero. In one election, it allows "
    "for the miss that all the areas share",
    "League": "a kind of job, ranked across elections or studies",
}


def sound(coverage: float) -> bool:
    """Whether a coverage is high enough as printed, so that no page says "only 90%"."""
    return round(coverage, 2) >= SOUND


def held(entry: EntryRow) -> str:
    """Words to follow "intervals", which never give a coverage without its width."""
    only = "" if sound(entry["coverage"]) else "only "
    words = f", {100 * entry['width']:.1f} points wide, held the truth {only}"
    useless = ", but are too wide to be of use" if not only and entry["width"] > USELESS else ""
    return f"{words}{entry['coverage']:.0%} of the time{useless}"


def is_rough(entry: EntryRow) -> bool:
    """Whether the entry has an urn coverage that rests on too few intervals."""
    if pd.isna(entry["urn_coverage"]):
        return False
    return bool(entry["urn_intervals"] < max(_FIRM, entry.get("urn_asked", 0)))


def gists(grids: Iterable[Grid]) -> list[str]:
    """A sentence on each short heading of these tables."""
    short = {c.heading: c.short for grid in grids for c in grid.narrow if c.numeric}
    shown = {short[term]: meaning for term, meaning in _MEANINGS.items() if term in short}
    return [f"{heading}: {meaning.partition('. ')[0]}." for heading, meaning in shown.items()]


def glossary() -> Grid:
    """The terms of a run's page, with their meanings."""
    return meanings("Term", {term: sentence(meaning) for term, meaning in _MEANINGS.items()})


def meanings(heading: str, lines: Mapping[str, str]) -> Grid:
    """A table of terms, each with its line. What a docstring has in backticks is in quotes."""
    terms = words(heading, [Cell(term, style="best") for term in lines])
    quoted = (re.sub("`(.*?)`", r"“\1”", line) for line in lines.values())
    return Grid("", [terms, words("Meaning", quoted)], shown=len(lines))
