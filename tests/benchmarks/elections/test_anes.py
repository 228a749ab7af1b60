"""The ANES surveys and their frames, against figures that were worked out independently."""

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench_benchmarks.elections.us_1988_cbs import Us1988Cbs
from pollbench_benchmarks.elections.us_anes import UsAnes
from pollbench_plugins.estimators import Pollster, UniformSwing, Unweighted
from pollbench_plugins.sources import PastVote, UsCensus
from support import answer

pytestmark = pytest.mark.real_data(*UsAnes.files)
YEARS = range(1968, 2021, 4)


@pytest.fixture(scope="module")
def cases():
    return {int(case.name): case for case in UsAnes().cases()}


def paired(case, source, covariates):
    task = case.task.with_covariates(case.covariate_sets[covariates])
    return task.with_population(source.population(pb.Request.of(task, "US")))


def shares(task, area, name):
    return task.population_of(area).cells().to_frame().groupby(name)["count"].sum().pipe(of_total)


def of_total(counts):
    return 100 * counts / counts.sum()


@pytest.mark.parametrize("year", YEARS)
def test_a_survey_matches_the_reference(cases, shared_reference, year):
    table = pd.read_csv(shared_reference / "surveys.csv", index_col=["survey", "party"])
    expected = table.loc[f"us-{year}-anes"].loc[["Dem", "Rep"]]
    case = cases[year]
    (poll,) = case.task.polls
    people = poll.respondents
    assert poll.options == ("Democrat", "Republican")
    assert [poll.n, poll.n] == expected["n"].tolist()
    found = {"result_pct": np.array(case.truth["US"]), "unweighted_pct": poll.counts()}
    if "weight" in people:
        found["weighted_pct"] = np.bincount(people["vote"], people["weight"])
    assert set(found) == set(expected.drop(columns="n").dropna(axis=1))
    for column, counts in found.items():
        assert of_total(counts) == pytest.approx(expected[column].to_numpy(), abs=0.1)


def test_each_year_has_its_areas_sets_and_dates(cases):
    assert [len(case.task.local_areas) for case in cases.values()] == [0, 0, *[51] * 9, 50, 50, 0]
    for year, case in cases.items():
        (poll,) = case.task.polls
        sets = {"demographics"} if year in (1984, 1988) else {"demographics", "past-vote"}
        assert set(case.covariate_sets) == set(case.league_sources) == sets
        assert ("date" in poll.interviews) == (year not in (1968, 2020))
        assert 0 <= (case.election - poll.end).days <= 1
        assert ("previous" in case.task.predictors) == (1980 <= year <= 2016)


def test_the_history_has_every_earlier_result_and_survey(cases):
    history = cases[2020].task.history
    assert [election.date.year for election in history] == list(range(1960, 2020, 4))
    assert [len(election.polls) for election in history] == [0, 0, *[1] * 13]
    assert [len(election.result) for election in history] == [*[1] * 4, *[52] * 11]
    assert history[1].result["US"][0] == pytest.approx(0.613, abs=0.001)


def test_a_shorter_span_keeps_its_whole_history():
    (case,) = UsAnes(first=1970, last=1975).cases()
    assert (case.name, len(case.task.history)) == ("1972", 3)
    with pytest.raises(ValueError, match="no election from 1969 to 1971"):
        UsAnes(first=1969, last=1971)


def test_nothing_is_known_of_those_who_were_reached_only_after_the_vote(cases):
    people = cases[1980].task.polls[0].interviews.to_frame()
    unknown = people[["sex", "age", "education", "race", "past_vote"]].isna().all(axis=1)
    assert people.loc[unknown, "vote"].tolist() == [pb.UNDECIDED] * 44


@pytest.mark.parametrize("year", YEARS)
def test_a_survey_resembles_its_frame(cases, year):
    """A code that is misread on either side would part them."""
    task = paired(cases[year], UsCensus(), "demographics")
    assert not task.notes
    people = task.polls[0].interviews.to_frame()
    weights = people.get("weight", pd.Series(1.0, people.index))
    for variable in task.covariates:
        assert people[variable.name].isna().mean() < 0.05
        polled = of_total(weights.groupby(people[variable.name]).sum())
        assert (polled - shares(task, "US", variable.name)).abs().max() < 9


# Percent of all votes: Democrat, Republican and the rest.
@pytest.mark.parametrize(
    ("year", "area", "official"),
    [
        (1968, "US", [61.1, 38.5, 0.5]),
        (1972, "US", [42.7, 43.4, 13.9]),
        (1976, "MA", [54.2, 44.0, 1.8]),  # Nixon had 45.2: only the Democrat's share is exact.
        (1996, "ME", [38.8, 30.4, 30.8]),
        (2020, "US", [48.1, 46.0, 5.8]),
    ],
)
def test_the_past_vote_frame_has_the_previous_result(cases, year, area, official):
    task = paired(cases[year], PastVote(of=UsCensus()), "past-vote")
    assert set(task.population.areas) == set(task.local_areas or task.areas)
    found = shares(task, area, pb.PAST_VOTE)
    assert 20 < found[pb.NOT_VOTING] < 45
    voters = of_total(found[["Democrat", "Republican", "other"]])
    assert voters.tolist() == pytest.approx(official, abs=0.2)


@pytest.mark.parametrize(("year", "rest"), [(1968, 13.9), (1980, 8.2), (1992, 19.5), (1996, 10.1)])
def test_third_parties_keep_their_share_of_the_electorate(cases, year, rest):
    electorate = cases[year + 4].task.history[-1].electorate["US"]
    assert of_total(pd.Series(electorate))["other"] == pytest.approx(rest, abs=0.2)


@pytest.mark.real_data(*Us1988Cbs.files)
def test_the_frame_serves_another_benchmark():
    (case,) = Us1988Cbs().cases()
    assert len(paired(case, UsCensus(), "demographics").population.areas) == 51


def test_the_published_weights_are_base_weights_and_unweighted_stays_raw(cases):
    case = cases[2008]
    (poll,) = case.task.polls
    assert poll.interviews["base_weight"].tolist() == poll.interviews["weight"].tolist()
    found = {e.name: answer(e, case.task, area="US").shares[0] for e in (Unweighted(), Pollster())}
    assert found["unweighted"] == pytest.approx(np.mean(poll.respondents["vote"] == 0))
    # Minorities were oversampled.
    assert found["unweighted"] > found["pollster"] + 0.08
    assert answer(UniformSwing(), case.task, area="US").shares[0] == pytest.approx(
        found["pollster"]
    )
