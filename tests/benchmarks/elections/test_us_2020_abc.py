"""The benchmark, against R's survey, the authors of MUBP, and the table in their paper."""

import json
from pathlib import Path

import pandas as pd
import pytest

from pollbench_benchmarks.elections.us_2020_abc import Us2020Abc
from pollbench_plugins.sources import Acs, VoteCast
from support import entry, run

FILES = (*Us2020Abc.files, *VoteCast.files, *Acs.files)
pytestmark = pytest.mark.real_data(*FILES)
FOLDER = Path(__file__).parents[2] / "reference"
KEY = ["area", "source", "covariates"]
REFERENCE = pd.read_csv(FOLDER / "us-2020-abc.csv").rename(columns={"state": "area"}).set_index(KEY)
BY_STATE = REFERENCE.groupby("area").first()
PAPER = pd.read_csv(FOLDER / "west-andridge-table2.csv", index_col="state")
SOURCES = ["acs", "votecast", "votecast-registered"]
# The references use complete rows, and treat every source as exact.
CARRIED = "raking:missing=drop"
RAKING = "raking:missing=drop,population_error=false"
# With the default draws, the ends' Monte Carlo error can pass the tolerance by itself.
PAPERS_MUBP = "mubp:interval=paper,draws=40000,population_error=false"


@pytest.fixture(scope="module")
def results():
    estimators = ["unweighted", "pollster", CARRIED, RAKING, PAPERS_MUBP]
    return run("us-2020-abc", estimators=estimators, sources=SOURCES)


def trump(results, estimator):
    rows = results.estimates.query(
        "option == 'Trump' and estimator == @estimator and status == 'ok'"
    )
    rows = rows.join(pd.DataFrame(map(json.loads, rows["diagnostics"]), rows.index))
    if (rows["source"] == "none").all():
        return rows.set_index("area").loc[BY_STATE.index]
    return rows.set_index(KEY).loc[REFERENCE.index]


def assert_close(found, expected, tolerance):
    assert found.to_dict() == pytest.approx(expected.to_dict(), abs=tolerance)


def test_unweighted_and_pollster_agree_with_survey(results):
    unweighted, pollster = trump(results, "unweighted"), trump(results, "pollster")
    assert_close(unweighted["n"], BY_STATE["n_answered"], 0)
    assert_close(unweighted["truth"], BY_STATE["truth"], 1e-6)
    assert_close(unweighted["estimate"], BY_STATE["unweighted"], 1e-6)
    assert_close(pollster["estimate"], BY_STATE["pollster"], 1e-6)
    assert_close(pollster["se"], BY_STATE["pollster_se"], 1e-6)


def test_raking_agrees_with_survey(results):
    raking = trump(results, RAKING)
    assert_close(raking["respondents"], REFERENCE["n_complete"], 0)
    assert_close(raking["estimate"], REFERENCE["raking"], 1e-6)
    assert_close(raking["se"], REFERENCE["raking_se"], 1e-6)


def test_the_sources_error_widens_raking_only_where_the_source_is_a_survey(results):
    carried, exact = trump(results, CARRIED), trump(results, RAKING)
    assert_close(carried["estimate"], exact["estimate"], 0)
    surveyed = carried.index.get_level_values("source") != "acs"
    assert (carried["se"] > exact["se"]).tolist() == surveyed.tolist()


@pytest.mark.parametrize(
    ("phi", "column"), [(0, "mubp_phi0"), (0.5, "mubp_phi05"), (1, "mubp_phi1")]
)
def test_the_two_step_fit_agrees_with_its_authors(phi, column):
    label = f"mubp:fit=two-step,phi={phi}"
    found = trump(run("us-2020-abc", estimators=label, sources=SOURCES), label)
    assert_close(found["estimate"], REFERENCE[column], 2e-4)
    assert_close(found["biserial"], REFERENCE["biserial"], 2e-4)
    assert_close(found["band_lower"], REFERENCE[["mubp_phi0", "mubp_phi1"]].min(axis=1), 2e-4)
    assert_close(found["band_upper"], REFERENCE[["mubp_phi0", "mubp_phi1"]].max(axis=1), 2e-4)


def test_the_sampler_agrees_with_its_authors(results):
    found = trump(results, PAPERS_MUBP)
    assert_close(found["estimate"], REFERENCE["mubp_median"], 0.002)
    for covariates, tolerance in (("all", 0.003), ("demographics", 0.02)):
        ours, theirs = (table.xs(covariates, level="covariates") for table in (found, REFERENCE))
        assert_close(ours["lower"], theirs["mubp_lower"], tolerance)
        assert_close(ours["upper"], theirs["mubp_upper"], tolerance)


def test_the_papers_direct_columns_agree_to_the_printed_digits(results):
    unweighted, pollster = trump(results, "unweighted"), trump(results, "pollster")
    bias = 100 * (unweighted["estimate"] - unweighted["truth"])
    assert_close(bias.round(2), PAPER["unweighted_bias_pct"], 1e-9)
    assert_close((100 * pollster["pbr"]).round(1), PAPER["pbr_pct_pollster"], 1e-9)
    assert_close(unweighted["pseudo_rmse"].round(3), PAPER["pseudo_rmse_unweighted"], 1e-9)
    assert_close(pollster["pseudo_rmse"].round(3), PAPER["pseudo_rmse_pollster"], 1e-9)
    assert pollster.loc["FL", "pbr_unstable"]
    assert not pollster.loc["WI", "pbr_unstable"]


@pytest.mark.parametrize("covariates", ["demographics", "all"])
def test_the_papers_mubp_columns_agree(results, covariates):
    found = trump(results, PAPERS_MUBP).xs(("votecast-registered", covariates), level=KEY[1:])
    removed = PAPER[f"pbr_pct_mubp_{covariates}"] / 100
    assert_close(
        found["estimate"],
        found["unweighted"] + removed * (found["truth"] - found["unweighted"]),
        0.006,
    )
    assert_close(found["pseudo_rmse"], PAPER[f"pseudo_rmse_mubp_{covariates}"], 0.005)


def test_the_check_figures(results):
    def mae(estimator, **where):
        return 100 * entry(results.leaderboard, estimator, **where)["mae"]

    assert (mae("unweighted"), mae("pollster")) == pytest.approx((3.62, 3.72), abs=0.005)
    for source, raking, mubp in (("votecast", 1.17, 1.71), ("votecast-registered", 2.25, 2.62)):
        assert mae(CARRIED, source=source, covariates="all") == pytest.approx(raking, abs=0.005)
        assert mae(PAPERS_MUBP, source=source, covariates="all") == pytest.approx(mubp, abs=0.1)


def test_votecast_is_hindsight_and_the_census_is_banded(results):
    board = results.leaderboard
    assert set(board.loc[board["hindsight"], "source"]) == {"votecast", "votecast-registered"}
    assert set(board["source"]) == {"none", "acs", "votecast", "votecast-registered"}
    assert set(board["level"]) == {"area"}
    notes = results.estimates.query("source == 'acs' and covariates == 'demographics'")["notes"]
    assert notes.str.contains("age banded as 18-29, 30-39, 40-49, 50+", regex=False).all()
    assert results.info["data"] == {file.path: file.sha256 for file in FILES}
    assert not results.failures
