"""The leagues' rules and cases cannot change while their version stays the same.

The folder `edition-N` holds what edition N gives, and is never edited. After a change that you
mean, raise `EDITION` and delete the old folder. These tests then write the new one.
"""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.core.leagues import declared_pairings
from pollbench.harness.leagues import entered
from pollbench.plugin.registry import Registry
from pollbench.results.leagues import league_table, yardstick
from pollbench.results.standings import shipped_scores
from pollbench.results.version import EDITION, league_version
from support import DAY, benchmark_of, case_of, cli, estimator_of, run, task_of, topline

STORED = Path(__file__).with_name(f"edition-{EDITION}")
BENCHMARKS = [b for b in Registry().all(pb.Benchmark).values() if b.leagues]
SURVEYS = shipped_scores().query("league == 'surveys'")


def require_as_stored(table, name):
    """A column that is new changes no figure, so only the stored ones are compared."""
    text = table.to_csv(index=False, float_format="%.8g", lineterminator="\n")
    path = STORED / name
    if not path.exists():
        STORED.mkdir(exist_ok=True)
        path.write_text(text, "utf-8")
        pytest.fail(f"Wrote {path} for the new edition. Commit it")
    stored, fresh = pd.read_csv(path), pd.read_csv(io.StringIO(text))
    what = f"{name} (if you mean this change, raise EDITION in results/version.py)"
    pd.testing.assert_frame_equal(fresh[stored.columns], stored, rtol=1e-6, atol=1e-9, obj=what)


def made_up_election(number):
    areas = [str(area) for area in range(20)]
    shares = [0.5 + 0.04 * np.sin(number) + 0.03 * np.cos(area * number) for area in range(20)]
    polls = [topline(share, area=area) for share, area in zip(shares, areas, strict=True)]
    election = DAY.replace(year=2021 + number)
    truth = dict.fromkeys(areas, 0.5)
    return case_of(task_of(*polls, areas=areas), truth, str(election.year), election)


def shrinking(name, kept, se=0.01, answers=20):
    """It keeps a part of the poll's lead, in the first so many areas."""

    def estimate(task, rng):
        if int(task.area) >= answers:
            raise pb.NotApplicable("too hard")
        shares = 0.5 + kept * (task.poll.shares() - 0.5)
        return pb.Estimate.from_shares(shares, task, se=se and [se, se])

    return estimator_of(name, estimate)


def test_the_rules_are_those_of_this_edition():
    benchmark = benchmark_of(*map(made_up_election, range(6)))
    type(benchmark).leagues = ("toplines",)
    estimators = [
        shrinking("last-result", 0.5),
        shrinking("wide", 0.6, se=0.05),
        shrinking("bare", 0.7, se=None),
        *(shrinking(f"answers-{areas}", 0.3, answers=areas) for areas in (10, 11, 15, 16)),
    ]
    scores = pb.election_scores(run(benchmark, estimators=estimators))
    leagues = ["surveys", "opt-in", "questions", "small-areas", "toplines"]
    scores = pd.concat(scores.assign(league=league) for league in leagues)
    by_score = league_table(scores[scores["league"] == "toplines"], "score")
    table = pd.concat([league_table(scores), by_score])
    table["yardstick"] = table["league"].map(yardstick)
    require_as_stored(table.drop(columns="version"), "rules.csv")


def inputs_of(case):
    """Sums that move when a poll, a covariate's coding or a result does."""
    polls = case.task.polls
    variables = {variable.name: variable for variable in case.task.covariates}
    pairings = []
    for source, name in declared_pairings(case).values():
        covariates = [variables[covariate] for covariate in case.covariate_sets[name]]
        pairings.append(" ".join([source, *(f"{v.name}/{len(v.levels)}" for v in covariates)]))
    return {
        "pairings": "; ".join(pairings),
        "cases": 1,
        "areas": len(case.task.areas),
        "earlier_elections": len(case.task.history),
        "polls": len(polls),
        "respondents": sum(poll.n for poll in polls),
        "first_shares": np.nansum([poll.shares()[0] for poll in polls]),
        "first_truths": sum(case.truth[area][0] for area in case.task.areas),
    }


@pytest.mark.real_data(*(file for benchmark in BENCHMARKS for file in benchmark.files))
@pytest.mark.slow
def test_the_cases_are_those_of_this_edition():
    rows = [
        {"benchmark": benchmark.name, "leagues": " ".join(entered(benchmark, case))}
        | inputs_of(case)
        for benchmark in BENCHMARKS
        for case in benchmark.cases()
        if entered(benchmark, case)
    ]
    sums = pd.DataFrame(rows).groupby(["benchmark", "leagues", "pairings"]).sum()
    require_as_stored(sums.reset_index(), "cases.csv")


def test_a_version_changes_with_the_cases_and_not_with_the_entries():
    version = league_version(SURVEYS)
    newcomer = SURVEYS.query("estimator == 'raking'").assign(estimator="new", mae=0.0)
    assert league_version(pd.concat([newcomer, SURVEYS[::-1]])) == version
    first = SURVEYS["election"] == SURVEYS["election"].iloc[0]
    assert league_version(SURVEYS[~first]) != version
    for fact in ("areas", "unweighted_mae", "pollster_mae"):
        changed = SURVEYS.assign(**{fact: SURVEYS[fact].mask(first, 0.123)})
        assert league_version(changed) != version


def test_a_fresh_run_has_the_version_of_its_rounded_scores():
    benchmark = benchmark_of(*map(made_up_election, range(3)))
    type(benchmark).leagues = ("toplines",)
    scores = pb.election_scores(run(benchmark, estimators="unweighted"))
    shipped = pd.read_csv(io.StringIO(scores.to_csv(float_format="%.6g")), dtype={"case": str})
    assert league_version(shipped) == league_version(scores)


@pytest.mark.parametrize("output", ["table", "csv", "markdown", "latex"])
def test_every_form_of_the_table_gives_the_version(output):
    printed = cli("leaderboard", "--league", "surveys", "--format", output).stdout
    assert league_version(SURVEYS) in printed
