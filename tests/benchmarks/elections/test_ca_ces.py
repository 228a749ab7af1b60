"""The Canadian surveys, against figures that were worked out independently."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.plugin.registry import Registry
from pollbench_benchmarks.elections.ca_ces import CaCes
from pollbench_plugins.sources import CaCensus

pytestmark = pytest.mark.real_data(*CaCes.files, *CaCensus.files)


@pytest.fixture(scope="module")
def cases():
    return {case.name: case for case in CaCes().cases()}


def interviews(case):
    return case.task.polls[0].interviews.to_frame()


def test_every_survey_matches_the_reference(cases, shared_reference):
    reference = pd.read_csv(shared_reference / "surveys.csv").query("survey.str.startswith('ca-')")
    renamed = {"ca-2015-phone": "2015-phone", "ca-2015-web": "2015-online"}
    surveys = {renamed.get(name, name[3:7]): rows for name, rows in reference.groupby("survey")}
    assert set(surveys) == set(cases)
    for name, case in cases.items():
        (poll,), expected = case.task.polls, surveys[name].set_index("party")
        assert set(poll.options) == set(expected.index), name
        assert set(expected["n"]) == {poll.n}, name
        weighted = np.bincount(poll.respondents["vote"], poll.respondents["weight"])
        found = {
            "result_pct": np.array(case.truth["CA"]),
            "unweighted_pct": poll.shares(),
            "weighted_pct": weighted / weighted.sum(),
        }
        for column, shares in found.items():
            percents = expected.loc[list(poll.options), column].tolist()
            assert 100 * shares == pytest.approx(percents, abs=0.1), (name, column)


def test_the_history_holds_every_earlier_election_and_survey(cases):
    for name, case in cases.items():
        earlier = [other for other in cases.values() if other.election < case.election]
        polls = [poll for election in case.task.history for poll in election.polls]
        assert [poll.n for poll in polls] == [other.task.polls[0].n for other in earlier], name
        assert len(case.task.history) == 6 + len({other.election for other in earlier})
        assert all(set(e.result) == set(case.task.areas) for e in case.task.history)
    assert cases["2015-phone"].election == cases["2015-online"].election


def test_the_merged_party_inherits_both_parties_votes(cases):
    before = dict(zip(cases["2000"].task.options, cases["2000"].truth["CA"], strict=True))
    previous = cases["2004"].task.history[-1]
    assert previous.result["CA"][0] == pytest.approx(before["Con"] + before["Reform"])
    voters = previous.electorate["CA"]
    assert voters["Con"] / sum(voters.values()) == pytest.approx(previous.result["CA"][0])


def test_odd_respondents_are_kept_as_they_answered(cases):
    assert cases["1993"].task.absent["QC"] == ("Reform",)
    assert len(interviews(cases["1993"]).query("area == 'QC' and vote == 'Reform'"))
    online = cases["2015-online"].task.polls[0].respondents.to_frame()
    assert (online["area"] == "CA").sum() == 5


def test_base_weights_give_each_province_its_size(cases):
    for case in cases.values():
        sizes = pd.Series(case.task.sizes)
        weights = interviews(case).groupby("area")["base_weight"].sum()[sizes.index]
        assert (weights / sizes).tolist() == pytest.approx([weights.sum() / sizes.sum()] * 10)


def test_the_census_is_the_latest_that_is_not_after_the_request(cases):
    request = pb.Request.of(cases["2008"].task, "CA")
    adults = [
        CaCensus().population(replace(request, date=date(year, 6, 1))).cells()["count"].sum()
        for year in (2005, 2009, 2010, 2019)
    ]
    assert adults[0] == adults[1] < adults[2] == adults[3] == pytest.approx(27e6, rel=0.02)


@pytest.mark.parametrize("name", ["1993", "2004", "2006", "2015-online"])
def test_the_league_frames_have_every_province_and_its_past_result(cases, name):
    case, sources = cases[name], Registry().sources()
    for covariates, label in case.league_sources.items():
        assert sources[label].label == label
        assert not sources[label].covers("GB", [2019])
        task = case.task.with_covariates(case.covariate_sets[covariates])
        task = task.with_population(sources[label].population(pb.Request.of(task, "CA")))
        cells = task.population.cells().to_frame()
        assert dict(cells.groupby("area")["count"].sum()) == pytest.approx(case.task.sizes)
    for area in case.task.areas:
        found = task.population_of(area).cells().to_frame().groupby(pb.PAST_VOTE)["count"].sum()
        official = pd.Series(task.history[-1].electorate[area])
        found = found.reindex(official.index, fill_value=0)
        # The nation's past voters are its provinces', whose polled non-voters differ.
        close = 0.01 if area == "CA" else 1e-6
        assert list(found / found.sum()) == pytest.approx(
            list(official / official.sum()), abs=close
        )
