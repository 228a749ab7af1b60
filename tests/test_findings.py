"""The README and the findings say what the standings say.

In a table whose first column is `League`, the first cells choose a row of the standings and the
rest are checked. Each claim in the prose has its test here.
"""

import re
from functools import cache
from itertools import product
from pathlib import Path

import pandas as pd
import pytest
from scipy.stats import ttest_1samp

import pollbench as pb
from pollbench.core.leagues import LEAGUES, counted_units
from pollbench.display.tables.advice import choosing_table
from pollbench.results.leagues import league_table, yardstick
from pollbench.results.standings import shipped_scores
from pollbench.user_data.advice import advice

ROOT = Path(__file__).parents[1]
README, FINDINGS = ROOT / "README.md", ROOT / "docs" / "findings.md"
PAGES = pytest.mark.parametrize("page", [README, FINDINGS], ids=lambda page: page.name)
SCORES = shipped_scores()
YEARS = SCORES["election"].str[-10:-6].astype(int)
CLASSIC = [(e, c) for e in ("raking", "mubp", "mrp") for c in ("demographics", "past-vote")]
BLEND, RECENT = ("blend:of=raking", "past-vote"), ("ema:half_life=2",)


def spanned(row, name):
    middle, low, high = (100 * row[name + end] for end in ("", "_lower", "_upper"))
    return f"{middle:+z.2f} ({low:z.2f} to {high:z.2f})".replace("-", "\N{MINUS SIGN}")


FIGURES = {
    "Elections": lambda row: str(row["elections"]),
    "Error": lambda row: f"{100 * row['mae']:.2f}",
    "Gap": lambda row: spanned(row, f"{yardstick(row.name[0])}_gap"),
    "Gain from past vote": lambda row: spanned(row, "past_vote_gain"),
    "Extra error": lambda row: f"{100 * row['extra_error']:.1f}",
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
def test_they_open_with_the_table_for_choosing(page):
    first = re.search(r"(?:^\|.*\n)+", page.read_text("utf-8"), re.MULTILINE)[0]
    header, _, *rows = (re.sub("[`*]", "", line)[2:-2].split(" | ") for line in first.splitlines())
    columns = choosing_table(advice(pb.overall())).columns
    assert header == [column.heading for column in columns]
    assert list(zip(*rows, strict=True)) == [tuple(c.text for c in col.cells) for col in columns]


def test_the_readme_has_no_other_table_of_figures():
    assert list(tabled(README)) == []


def test_the_table_for_choosing_is_what_paired_tests_and_adjust_give():
    by_league = {one.league: one for one in advice(pb.overall())}
    for league, one in by_league.items():
        best = standings().loc[league].index[0]
        assert one.raw_is_tied == (judged(league, best, ["unweighted"])[0] == "tied")
        assert one.raw_is_tied == (league != "small-areas")
        tied = standings().loc[league].query("tied").index
        for label in one.methods:
            plain = {(label, "none"), (label, "demographics")}.intersection(tied)
            assert label in tied.get_level_values(0)
            assert (label in one.need_past_vote) == (not plain)
        rows = best, ["unweighted"]
        least, raw = (errors(league, *row).groupby("election").mean().mean() for row in rows)
        assert one.removed[0] == pytest.approx(1 - least / raw, abs=1e-4)
    poll = pd.DataFrame({"answer": ["yes", "no"] * 500, "w": 1})
    for league, kind in {
        "surveys": {"vote": "answer", "sampling": "probability"},
        "opt-in": {"vote": "answer"},
        "questions": {"outcome": "answer"},
    }.items():
        row = pb.adjust(poll, published_weight="w", **kind).estimates.iloc[0]
        assert by_league[league].margin == pytest.approx(row["upper"] - 0.5, abs=1e-4)


def test_the_tables_are_the_standings():
    rows = list(tabled(FINDINGS))
    assert len(rows) > 8
    for cells in rows:
        key = cells.pop("League"), cells.pop("Estimator"), cells.pop("Covariates") or "none"
        row = standings(cells.pop("Years", "")).loc[key]
        shown = {name: cell for name, cell in cells.items() if cell}
        assert shown == {name: FIGURES[name](row) for name in shown}, key


def errors(league, estimator, covariates="none"):
    """A row's error in each case, where it counts as a baseline. `published` is the pollsters'."""
    scores = SCORES[SCORES["league"] == league].set_index(["election", "benchmark", "case"])
    cases = scores[~scores.index.duplicated()]
    if estimator == "published":
        return cases["pollster_mae"]
    rows = scores[(scores["estimator"] == estimator) & (scores["covariates"] == covariates)]
    if estimator == "last-result":
        return rows["mae"][rows["answered"] == rows["areas"]]
    return rows["mae"].reindex(cases.index).fillna(cases["unweighted_mae"])


def gaps(league, first, second):
    return (errors(league, *first) - errors(league, *second)).dropna().groupby("election").mean()


def verdict(gaps):
    low, high = ttest_1samp(gaps, 0).confidence_interval()
    return "better" if high < 0 else "worse" if low > 0 else "tied"


def judged(league, first, second, since="0"):
    """The first row's verdict by a paired t-test, and how many elections it hangs on."""
    every = gaps(league, first, second)
    every = every[every.index.str[-10:] >= since]
    return verdict(every), sum(verdict(every.drop(one)) != verdict(every) for one in every.index)


def test_the_prose_has_the_standings_figures():
    counts = pb.overall().groupby("league")["elections"].first()
    held = [100 * row_of("surveys", *key)["coverage"] for key in CLASSIC]
    removed = row_of("small-areas", "mrp", "demographics")["pbr"]
    phrases = [
        *(f"over {counted_units(*pair)}" for pair in counts.items()),
        f"{row_of('surveys', 'pollster')['pollster_elections']} with published weights",
        f"{min(held):.0f}% to {max(held):.0f}% of the time",
        f"removes {removed:.0%} of the raw poll's error",
        f"holds the result {row_of('toplines', *RECENT)['coverage']:.0%} of the time",
        "`blend` was shaped with these elections in view",
    ]
    assert [phrase for phrase in phrases if phrase not in prose(FINDINGS)] == []


def test_the_pollsters_are_compared_only_where_they_published():
    paired = gaps("surveys", BLEND, ["published"])
    row = row_of("surveys", *BLEND)
    assert row["pollster_elections"] == len(paired) == 21 < row["elections"]
    expected = [paired.mean(), *ttest_1samp(paired, 0).confidence_interval()]
    found = row[["pollster_gap", "pollster_gap_lower", "pollster_gap_upper"]].tolist()
    assert found == pytest.approx(expected)


def test_the_claims_for_one_poll():
    for row in CLASSIC:
        expected = "worse" if row[0] == "mubp" else "tied"
        assert judged("surveys", row, ["published"]) == (expected, 0)
    for plain, recalled in zip(CLASSIC[::2], CLASSIC[1::2], strict=True):
        assert judged("surveys", recalled, plain) == ("tied", 0)
    assert row_of("surveys", *BLEND)["rank"] == 1
    assert judged("surveys", BLEND, ["shrink"]) == ("tied", 1)
    assert judged("surveys", ["shrink"], ["published"]) == ("tied", 0)
    assert judged("surveys", BLEND, ["published"]) == ("tied", 1)


def test_the_claims_for_opt_in_votes():
    rival, raw = ("shrink:of=raking", "past-vote"), ["unweighted"]
    near_misses = [("mrp", "past-vote"), ("shrink",), rival]
    for row in [*CLASSIC, BLEND, *near_misses]:
        found, hangs_on = judged("opt-in", row, raw)
        assert (found, hangs_on > 0) == ("tied", row in near_misses)
    assert row_of("opt-in", *rival)["rank"] == 1
    assert judged("opt-in", BLEND, rival) == ("tied", 0)
    for forecast in (BLEND, rival):
        assert judged("opt-in", forecast, ["last-result"]) == ("tied", 0)
        assert row_of("opt-in", "last-result")["mae"] <= row_of("opt-in", *forecast)["mae"]
    assert row_of("opt-in", "raking", "past-vote")["pbr"] == pytest.approx(0.25, abs=0.03)


def test_the_claims_for_other_questions():
    table = standings().loc["questions"]
    for row in table.index.drop(("unweighted", "none")):
        assert judged("questions", row, ["unweighted"]) == ("tied", 0)
    assert table.index[0][0] == "mubp"
    rest = SCORES.query("league == 'questions' and benchmark != 'us-2020-california'")
    removed = league_table(rest).set_index("estimator")["pbr"]
    assert removed["mubp"].max() < 0 < removed.max() < 0.06
    assert len(SCORES.query("league == 'questions'").groupby(["benchmark", "case"])) == 78


def test_the_claims_for_small_areas():
    for covariates in ("demographics", "past-vote"):
        assert judged("small-areas", ["mrp", covariates], ["unweighted"]) == ("better", 0)
        assert judged("small-areas", ["mrp", covariates], ["last-result"]) == ("tied", 0)
        assert judged("small-areas", ["bart", covariates], ["mrp", covariates])[0] != "better"
    for baseline in ("last-result", "uniform-swing", "proportional-swing", "area-regression"):
        assert judged("small-areas", BLEND, [baseline]) == ("better", 0)
    assert judged("small-areas", BLEND, ["mrp", "past-vote"]) == ("tied", 0)
    without = ["blend:of=raking", "demographics"]
    assert judged("small-areas", without, ["last-result"]) == ("tied", 3)


def test_the_later_years_gaps_hang_on_single_elections():
    for league, rival in (("surveys", "published"), ("small-areas", "last-result")):
        found, undone_by = judged(league, BLEND, [rival], since="2001")
        assert (found, undone_by > 0) == ("better", True)


def test_the_claims_for_averages():
    assert row_of("toplines", "blend")["rank"] == 1
    assert judged("toplines", ["blend"], RECENT) == ("tied", 0)
    assert judged("toplines", ["blend"], ["unweighted"]) == ("tied", 24)
    for average in (RECENT, ["ema"], ["kalman"]):
        assert judged("toplines", average, ["unweighted"]) == ("tied", 0)
    for worse in ("mean", "shrink"):
        assert judged("toplines", [worse], ["unweighted"]) == ("worse", 0)


def peer_gaps(league, peer, covariates):
    """Its error less that of our nearest method, by election, in the cases that it answered."""
    rows = SCORES.query("league == @league and estimator == @peer and covariates == @covariates")
    theirs = rows[rows["answered"] > 0].set_index(["election", "benchmark", "case"])["mae"]
    ours = errors(league, nearest_to(peer), covariates)
    return (theirs - ours).dropna().groupby("election").mean()


def nearest_to(peer):
    return "mrp" if "mrp" in peer else "ipw"


def peer_pairs():
    """Each peer and league, with its gaps at both levels of information."""
    for peer in sorted({label for label in SCORES["estimator"] if "@" in label}):
        entered = set(SCORES.loc[SCORES["estimator"] == peer, "league"])
        for league in (league for league in LEAGUES if league in entered):
            levels = "demographics", "politics" if league == "questions" else "past-vote"
            yield peer, league, [peer_gaps(league, peer, level) for level in levels]


def peer_rows():
    for peer, league, both in peer_pairs():
        cells = [f"`{peer}`", f"`{nearest_to(peer)}`", f"`{league}`", str(len(both[0]))]
        for paired in both:
            lower, upper = ttest_1samp(paired, 0).confidence_interval()
            cells.append(
                spanned({"gap": paired.mean(), "gap_lower": lower, "gap_upper": upper}, "gap")
            )
        yield f"| {' | '.join(cells)} |"


def test_the_peers_table_is_the_standings():
    table = re.search(
        r"^\| Tool \| Ours \|.*\n.*\n((?:\|.*\n)+)", FINDINGS.read_text("utf-8"), re.M
    )
    assert table[1].splitlines() == list(peer_rows())


def test_the_claims_for_other_peoples_tools():
    for peer, league, both in peer_pairs():
        demographics, fullest = both
        assert verdict(demographics) == "tied", (peer, league)
        if peer.startswith("glmmtmb") and league == "opt-in":
            assert verdict(fullest) == "worse"
            assert any(verdict(fullest.drop(one)) == "tied" for one in fullest.index)
        else:
            assert verdict(fullest) == "tied", (peer, league)
    theirs = SCORES[SCORES["estimator"].str.contains("@")]
    assert (theirs["answered"] == theirs["areas"]).all()
    balance = {label for label in theirs["estimator"] if label.startswith("balance")}
    assert len(balance) == 2
    for peer, level in product(balance, ("demographics", "past-vote")):
        assert row_of("opt-in", peer, level)["mae"] < row_of("opt-in", "raking", level)["mae"]
        assert judged("opt-in", (peer, level), ("raking", level)) == ("tied", 0)
