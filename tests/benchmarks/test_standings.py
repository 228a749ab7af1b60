"""The shipped standings are those of today's code, and serve with no download."""

import io
import re
from itertools import product

import pandas as pd
import pytest

import pollbench as pb
from pollbench.core.leagues import LEAGUES
from pollbench.plugin.registry import Registry
from pollbench.results.standings import shipped_scores
from pollbench_benchmarks import peers
from pollbench_benchmarks.standings import CHART, SLOW
from support import benchmark_of, cli, entry, estimator_of, run

REGISTRY = Registry()
SHIPPED = shipped_scores(REGISTRY)
PEERS = {label for label in SHIPPED["estimator"] if "@" in label}
KEY = ["league", "benchmark", "case", "estimator", "covariates"]
FIGURES = ["areas", "answered", "intervals", "score", "mae", "unweighted_score", "pollster_mae"]
SAMPLERS = "mubp|mrp|bart|classifier|area-regression"


def sample(name, case):
    """A test of one case, which needs its benchmark's files and those of its sources."""
    benchmark = REGISTRY.get(pb.Benchmark, name)
    sources = [
        s for s in REGISTRY.sources().values() if s.covers(benchmark.country, benchmark.years)
    ]
    files = [*benchmark.files, *(file for source in sources for file in source.all_files)]
    return pytest.param(name, case, marks=pytest.mark.real_data(*files))


def only(name, case):
    """One case under its benchmark's name, which seeds the run."""
    whole = REGISTRY.get(pb.Benchmark, name)
    part = benchmark_of(*(found for found in whole.cases() if found.name == case), name=name)
    type(part).country, type(part).leagues = whole.country, whole.leagues
    return part


@pytest.mark.parametrize(
    ("name", "case"),
    [
        sample("us-anes", "1996"),
        sample("ca-ces", "2006"),
        sample("us-2022-arizona", "senate"),
        sample("gb-2019-bes", "yougov married"),
        sample("ie-toplines", "2020"),
        sample("us-toplines", "2006"),
    ],
)
def test_a_sample_of_them_comes_out_the_same_again(name, case):
    fresh = pb.election_scores(run(only(name, case), league="all")).query("answered > 0")
    shipped = SHIPPED.query("benchmark == @name and case == @case and answered > 0")
    shipped = shipped[~shipped["estimator"].isin([*SLOW, *PEERS])]
    fresh, shipped = (table.set_index(KEY).sort_index()[FIGURES] for table in (fresh, shipped))
    assert list(fresh.index) == list(shipped.index)
    # Another processor's rounding moves a sampler's draws.
    drawn = fresh.index.get_level_values("estimator").str.contains(SAMPLERS)
    pd.testing.assert_frame_equal(fresh[~drawn], shipped[~drawn], rtol=1e-4, atol=1e-6)
    pd.testing.assert_frame_equal(fresh[drawn], shipped[drawn], rtol=0, atol=0.003)


def test_they_have_every_built_in_and_every_benchmark_of_a_league():
    entered = {(league, n) for n, b in REGISTRY.all(pb.Benchmark).items() for league in b.leagues}
    assert set(zip(SHIPPED["league"], SHIPPED["benchmark"], strict=True)) == entered
    assert set(REGISTRY.all(pb.Estimator)) == {
        label.split(":")[0] for label in set(SHIPPED["estimator"]) - PEERS
    }


@pytest.mark.parametrize("label", sorted(PEERS))
def test_a_peer_is_ranked_with_its_version_in_each_league_that_it_enters(label):
    (peer,) = (peer for peer in peers.peers() if re.fullmatch(rf"{peer.name}@[\d.]+", label))
    # Only a script pins its version.
    assert not peer.script or label.endswith(f"@{peer.tool_version()}")
    ranked = pb.overall().dropna(subset="rank")
    assert set(ranked.loc[ranked["estimator"] == label, "league"]) == set(
        filter(peer.enters, LEAGUES)
    )
    assert label in cli("leaderboard", "--league", "opt-in").stdout


@pytest.mark.slow
@pytest.mark.parametrize("peer", ["balance-cbps", "glmmtmb-mrp"])
@pytest.mark.parametrize(("name", "case"), [sample("us-2024-yougov", "president")])
def test_a_peers_sample_comes_out_the_same_again(name, case, peer, installed_peer):
    estimator = installed_peer(peer)
    label = f"{peer}@{estimator.tool_version()}"
    if label not in PEERS:
        pytest.skip(f"the standings have another version than {label}")
    fresh = pb.election_scores(run(name, league="opt-in", estimators=estimator))
    shipped = SHIPPED.query("benchmark == @name and estimator == @label")
    assert fresh["mae"].tolist() == pytest.approx(shipped["mae"].tolist(), abs=1e-3)


def test_a_league_has_one_row_for_each_method_and_level_of_information():
    ranked = pb.overall().dropna(subset="rank").query("estimator not in @PEERS")
    widened = ranked["estimator"].str.startswith("total-error")
    assert set(ranked.loc[widened, "estimator"].str.removeprefix("total-error:of=")) == {
        "raking",
        "shrink",
        "ema:half_life=2",
    }
    surveys = ranked[~widened & (ranked["league"] == "surveys")]
    methods = surveys.assign(estimator=surveys["estimator"].str.split(":").str[0])
    assert not methods.duplicated(["estimator", "covariates"]).any()
    assert not surveys["estimator"].str.contains("swing|ema").any()
    assert ranked.groupby("league").size().max() <= 25


def test_a_new_user_can_read_them_with_no_download(no_downloads):
    table = pd.read_csv(io.StringIO(cli("leaderboard", "--format", "csv").stdout))
    elections = table.groupby("league")["elections"].first()
    assert (elections[["surveys", "small-areas", "toplines"]] >= [24, 20, 190]).all()
    assert elections[["opt-in", "questions"]].tolist() == [9, 4]
    fullest = {"surveys": "past-vote", "opt-in": "past-vote", "questions": "politics"}
    for (league, full), estimator in product(fullest.items(), ("raking", "mubp", "mrp")):
        for covariates in ("demographics", full):
            row = entry(table, estimator, league=league, covariates=covariates)
            assert row[["rank", "relative_lower", "unweighted_gap", "urn_coverage"]].notna().all()
    printed = cli("leaderboard").stdout
    assert max(map(len, printed.splitlines())) <= 100
    assert printed.startswith("Which method to choose")
    assert printed.count("\n") <= 66
    assert "With only 4 studies, the ranks are weak" in " ".join(printed.split())


def test_a_league_without_its_data_names_the_command_that_fetches_it(no_downloads, tmp_path):
    result = cli("run", "--league", "surveys", "--out", tmp_path / "out")
    assert (result.exit_code, "pollbench fetch --league surveys" in result.stderr) == (2, True)


@pytest.mark.parametrize(("name", "case"), [sample("se-toplines", "")])
def test_a_newcomer_runs_alone_and_is_shown_among_the_built_ins(name, case, tmp_path):
    def copy(task, rng):
        return pb.Estimate.from_shares(task.poll.shares(), task, se=2 * task.poll.se())

    run(name, league="toplines", estimators=estimator_of("mine", copy), out=tmp_path)
    results = pb.Results.load(tmp_path)
    assert set(results.estimates["estimator"]) == {"mine"}
    table = pb.overall(tmp_path)
    blend = SHIPPED.query("benchmark == @name and estimator == 'blend'")
    assert entry(table, "blend")["mae"] == pytest.approx(blend["mae"].mean())
    assert entry(table, "mine")["mae"] == pytest.approx(entry(table, "unweighted")["mae"], rel=1e-4)
    assert (entry(table, "mine")["elections"], table["rank"].notna().sum() > 5) == (7, True)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "--league toplines" in page
    assert "In toplines, over 7 elections, <b>mine</b> is number" in page
    assert "over 24 elections" not in page


def test_the_readmes_chart_is_of_them(tmp_path):
    def marks(path):
        return re.findall(r'aria-label="([^"]*Mean error[^"]*)"', path.read_text("utf-8"))

    pb.charts.standings().save(tmp_path / "chart.svg")
    assert marks(CHART) == marks(tmp_path / "chart.svg") != []
    assert CHART.stat().st_size < 100_000
