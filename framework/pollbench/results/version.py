"""A league's version. Figures from two tables compare only if the tables have the same one."""

import hashlib

import pandas as pd

from pollbench.results.schemas import LEAGUE_CASE

# Raise this when the leagues score or rank differently, or their cases give entries other inputs.
# tests/benchmarks/test_edition.py fails until you do.
EDITION = 1
# These follow from a case's polls and truth, whichever estimators ran on it.
_FACTS = ["areas", "unweighted_mae", "unweighted_width", "pollster_mae"]


def league_version(scores: pd.DataFrame) -> str:
    """The edition, and a digest of the cases in one league's `election_scores`, as in 1-3fa9c2."""
    cases = scores.drop_duplicates(LEAGUE_CASE).set_index(LEAGUE_CASE).sort_index()
    text = cases[_FACTS].map(_rounded).to_csv(lineterminator="\n")
    return f"{EDITION}-{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def _rounded(figure: float) -> str:
    """Rounded first as the shipped scores are, so that a fresh run has the same digits."""
    as_shipped = float(f"{figure:.6g}")
    return f"{as_shipped:.5f}"
