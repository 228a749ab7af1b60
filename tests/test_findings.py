"""The README and the findings say what the standings say.

In a table whose first column is `League`, the first cells choose a row of the standings and the
rest are checked. Each claim in the prose has its test here.
"""

import re
from functools import cache
from pathlib import Path

import pytest

import pollbench as pb
from pollbench.results.leagues import league_table
from pollbench.results.standings import shipped_scores

ROOT = Path(__file__).parents[1]
README, FINDINGS = ROOT / "README.md", ROOT / "docs" / "findings.md"
PAGES = pytest.mark.parametrize("page", [README, FINDINGS], ids=lambda page: page.name)
SCORES = shipped_scores()
YEARS = SCORES["election"].str[-10:-6].astype(int)
CLASSIC = [(e, c) for e in ("raking", "mubp", "mrp") for c in ("demographics", "past-vote")]


def spanned(row, name):
    middle, low, high = (100 * row[name + end] for end in ("", "_lower", "_upper"))
    return f"{middle:+z.2f} ({low:z.2f} to {high:z.2f})".replace("-", "\N{MINUS SIGN}")


FIGURES = {
    "Elections": lambda row: str(row["elections"]),
    "Error": lambda row: f"{100 * row['mae']:.2f}",
    "Against the pollsters": lambda row: spanned(row, "pollster_gap"),
    "Gain from past vote": lambda row: spanned(row, "past_vote_gain"),
    "Relative score": lambda row: f"{row['relative_score']:.2f}",
    "Coverage %": lambda row: f"{100 * row['coverage']:.0f}",
    "Urn coverage %": lambda row: f"{100 * row['urn_coverage']:.0f}",
    "Width": lambda row: f"{100 * row['width']:.1f}",
}


@cache
def standings(years=""):
    """The leagues' tables, for all years or for those such as `to 2000` or `from 2001`."""
    side, _, year = years.partition(" ")
    chosen = int(year) <= YEARS if side == "from" else int(year or 9999) >= YEARS
    return league_table(SCORES[chosen]).set_index(["league", "estimator", "covariates"])


def row_of(league, estimator, covariates="none"):
    return standings().loc[league, estimator, covariates]


def tabled(page):
    """Each row of the page's tables of standings, by heading. An empty key repeats the last."""
    for table in re.findall(r"^\| League \|.*\n(?:\|.*\n)+", page.read_text("utf-8"), re.MULTILINE):
        header, _, *rows = (
            [cell.strip(" `") for cell in line.split("|")[1:-1]] for line in table.splitlines()
        )
        above = {}
        for cells in (dict(zip(header, row, strict=True)) for row in rows):
            above |= {key: cells[key] for key in ("League", "Years") if cells.get(key)}
            yield cells | above


def prose(page):
    return " ".join(page.read_text("utf-8").split())


@PAGES
def test_the_tables_are_the_standings(page):
    rows = list(tabled(page))
    assert len(rows) > 8
    for cells in rows:
        key = cells.pop("League"), cells.pop("Estimator"), cells.pop("Covariates") or "none"
        row = standings(cells.pop("Years", "")).loc[key]
        shown = {name: cell for name, cell in cells.items() if cell}
        assert shown == {name: FIGURES[name](row) for name in shown}, key


@PAGES
def test_the_prose_has_the_standings_figures(page):
    counts = pb.overall().groupby("league")["elections"].first()
    blend, pollster = (
        row_of("surveys", "blend:of=raking", "past-vote"),
        row_of("surveys", "pollster"),
    )
    held = [100 * row_of("surveys", *key)["coverage"] for key in CLASSIC]
    most = max(100 * row_of("surveys", e, c)["past_vote_gain"] for e, c in CLASSIC[1::2])
    small = row_of("small-areas", "mrp", "demographics")["pbr"]
    phrases = [
        *(f"over {count} elections" for count in counts),
        f"{1 - blend['mae'] / pollster['mae']:.0%} less error",
        f"{min(held):.0f}% to {max(held):.0f}% of the time",
        f"{most:.1f} points at most",
        f"removes {small:.0%} of the raw poll's error",
        f"holds the result {row_of('toplines', 'ema')['coverage']:.0%} of the time",
    ]
    assert [phrase for phrase in phrases if phrase not in prose(page)] == []


def test_no_classic_method_beats_the_pollsters_and_past_vote_is_not_shown_to_help():
    for estimator, covariates in CLASSIC:
        row = row_of("surveys", estimator, covariates)
        assert row["pollster_gap_upper"] > 0
        assert (row["pollster_gap_lower"] > 0) == ((estimator, covariates) == CLASSIC[2])
        assert not row["past_vote_gain_lower"] > 0


def test_blend_leads_each_league_as_surely_as_the_pages_say():
    leaders = pb.overall().query("rank == 1")
    assert leaders["estimator"].tolist() == ["blend:of=raking", "blend:of=raking", "blend"]
    assert -0.001 < row_of("surveys", "blend:of=raking", "past-vote")["pollster_gap_upper"] < 0
    assert row_of("surveys", "blend:of=raking", "demographics")["pollster_gap_upper"] > 0
    assert row_of("small-areas", "mrp", "demographics")["tied"]
    assert row_of("small-areas", "mrp", "demographics")["pollster_gap_upper"] < 0
    assert pb.overall(league="toplines")["tied"].sum() == 1
    for average in ("mean", "ema", "kalman", "blend"):
        assert row_of("toplines", average)["pollster_gap_upper"] > 0
