"""The opt-in polls before a vote, against figures that were worked out independently."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.harness.leagues import league_rows
from pollbench_benchmarks.elections.opt_in import frames
from pollbench_plugins.datasets import ca
from pollbench_plugins.datasets.offline import rdataset
from pollbench_plugins.sources import PastVote, UsCensus, us_census
from support_opt_in import EXACT, RAKED, benchmark, cases, paired, percents, received, scrambled

CALIFORNIA, CCES, YOUGOV = "us-2020-california", "us-2016-cces", "gb-2019-yougov"
US = "sex age education race past_vote"
MIDTERM = "senate.topline gender age education race hispanic presvote2020"
# For each poll: what its interviews hold besides `area` and `vote`, and the columns of its file
# that its first contest may depend on.
COLUMNS = {
    CALIFORNIA: (
        f"{US} turnout weight",
        "vote_trump_biden gender age education race vote2016 lv_likely lv_already_voted lv_weight",
    ),
    "us-2022-arizona": (US, MIDTERM),
    "us-2022-pennsylvania": (US, MIDTERM),
    "us-2024-yougov": (
        f"{US} turnout",
        "vote2024 sex age_grp educ_grp race_grp vote2020 votelikely",
    ),
    "gb-2016-bes": ("age education", "vote age education"),
    "ca-2019-web": (
        "sex age education",
        "cps19_votechoice cps19_gender cps19_age cps19_education cps19_province",
    ),
    "ca-2022-quebec": ("sex age education", "vote_choice gender age education qes_code"),
}

pytestmark = pytest.mark.real_data(
    *UsCensus.files, *(file for name in (*COLUMNS, CCES, YOUGOV) for file in benchmark(name).files)
)


@pytest.fixture(scope="module")
def reference(shared_reference):
    return pd.read_csv(shared_reference / "opt-in.csv", index_col=["poll", "contest", "option"])


def plain_figures(case):
    """Those that need no population."""
    (poll,), task = case.task.polls, case.task
    found = {"result": 100 * np.array(case.truth[poll.area])}
    found["unweighted"] = percents("unweighted", task)
    if task.is_vote and task.history:
        found["previous_result"] = percents("last-result", task)
    if "weight" in poll.interviews:
        found["published"] = percents("pollster", task)
    return found


def assert_matches(case, found, expected):
    assert set(expected["n"]) == {case.task.polls[0].n}
    for column, figures in found.items():
        close = RAKED if column.startswith("raked") else EXACT
        assert figures == pytest.approx(expected[column].to_numpy(), abs=close), (case.name, column)


@pytest.mark.parametrize("name", COLUMNS)
def test_every_contest_matches_the_reference(name, reference):
    contests = reference.loc[name]
    assert set(cases(name)) == set(contests.index.unique("contest"))
    for case in cases(name).values():
        expected = contests.loc[case.name]
        assert set(case.task.options) == set(expected.index)
        found = plain_figures(case)
        found["raked"] = percents("raking", paired(name, case, "demographics"))
        if "past-vote" in case.covariate_sets:
            found["raked_past_vote"] = percents("raking", paired(name, case, "past-vote"))
        assert set(found) == set(expected.dropna(axis=1)) - {"election", "n", "recalled"}
        assert set(expected["election"]) == {str(case.election)}
        assert_matches(case, found, expected.loc[list(case.task.options)])


def national(case, poll):
    """A task of many areas, as one of the nation alone."""
    nation, table = case.task.nation, poll.interviews
    table = table.assign(pb.Variable("area", (nation,)), np.zeros(len(table), np.intp))
    polls = [poll.with_interviews(table)]
    return pb.Task(date=case.task.date, areas=[nation], options=poll.options, polls=polls)


def test_the_cces_matches_the_reference_on_its_frame(reference):
    (case,) = cases(CCES).values()
    (poll,) = case.task.polls
    # The reference's frame cuts age in other places than the benchmark's.
    bands = ca.age_bands(rdataset("stevedata", "TV16")["age"]).cat.codes.to_numpy(np.intp)
    task = national(case, poll.with_interviews(poll.interviews.assign(ca.AGE, bands)))
    frame = pb.Cells(us_census.cells(2012).assign(area="US"), election=None)
    found = plain_figures(case) | {"raked": percents("raking", task.with_population(frame))}
    assert_matches(case, found, reference.loc[CCES])


def test_the_british_panel_matches_the_reference_on_its_frame(reference):
    class Britain(pb.Source):
        name = "britain"

        def population(self, request):
            return frames.britain(2017)

    (case,) = cases(YOUGOV).values()
    (last,), voters = case.task.history, Counter()
    for seat in last.electorate.values():
        voters.update({party: seat[party] for party in case.task.options})
    task = national(case, case.task.polls[0])
    task = replace(task, history=[replace(last, electorate={"GB": voters})])
    found = plain_figures(case)
    for column, covariates, source in (
        ("raked", "demographics", Britain()),
        ("raked_past_vote", "past-vote", PastVote(of=Britain(), recall="raked")),
    ):
        seen = task.with_covariates(case.covariate_sets[covariates])
        seen = seen.with_population(source.population(pb.Request.of(seen, "GB")))
        found[column] = percents("raking", seen)
    assert_matches(case, found, reference.loc[YOUGOV])


@pytest.mark.parametrize("name", COLUMNS)
def test_estimators_get_only_the_listed_columns(name):
    held = set(COLUMNS[name][0].split())
    for case in cases(name).values():
        assert set(case.task.polls[0].interviews.variables) == {"area", "vote", *held}
        cells = paired(name, case, list(case.covariate_sets)[-1]).population.cells()
        assert set(cells.variables) == {"area", "count", *held} - {"turnout", "weight"}


@pytest.mark.parametrize("name", COLUMNS)
def test_withheld_columns_are_never_read_and_other_contests_change_nothing(name):
    first, file = next(iter(cases(name).values())), benchmark(name).files[0]
    kept = set(COLUMNS[name][1].split())
    case, read = scrambled(name, first.name, {file: kept})
    assert received(name, case) == received(name, first)
    assert all(c.startswith(("vote_measure_ca_prop", "governor.")) for c in read[file] - kept)


def test_scrambling_a_column_that_is_used_does_show():
    name = "us-2022-arizona"
    kept = set(MIDTERM.split()) - {"hispanic"}
    case, _ = scrambled(name, "senate", {benchmark(name).files[0]: kept})
    assert received(name, case) != received(name, cases(name)["senate"])


def test_each_case_enters_one_league_and_two_states_share_an_election():
    rows = pd.DataFrame(
        row
        for name in COLUMNS
        for case in cases(name).values()
        for row in league_rows(name, benchmark(name), case)
    )
    assert list(rows["league"] == "questions") == list(rows["case"].str.startswith("prop-"))
    assert set(rows["league"]) == {"opt-in", "questions"}
    assert set(rows.loc[rows["benchmark"].str.startswith("us-2022"), "election"]) == {
        "US 2022-11-08"
    }


def test_a_proposition_has_past_vote_but_no_last_result():
    case = cases(CALIFORNIA)["prop-22"]
    assert [dict(election.result) for election in case.task.history] == [{}]
    task = paired(CALIFORNIA, case, "past-vote")
    assert percents("past-vote-weighting", task).sum() == pytest.approx(100)
    assert percents("shrink:of=raking", task) == pytest.approx(percents("raking", task))
