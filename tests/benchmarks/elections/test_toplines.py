"""The benchmarks of published toplines, against figures worked out independently."""

from dataclasses import replace
from datetime import date
from functools import cache

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pollbench as pb
from pollbench_benchmarks.elections import pollbench_benchmarks, us_2016_toplines, us_2020_toplines
from pollbench_benchmarks.elections.toplines.base import Toplines
from pollbench_benchmarks.elections.toplines.gb import GbToplines
from pollbench_benchmarks.elections.us_2016_toplines import Us2016Toplines
from pollbench_benchmarks.elections.us_2020_toplines import Us2020Toplines
from pollbench_benchmarks.elections.us_toplines import POLLS, UsToplines
from pollbench_plugins.datasets.offline import rdataset
from support import benchmark_of, entry, run

races = pytest.mark.real_data(*UsToplines.files)
NINE = {b.country: b for b in pollbench_benchmarks() if isinstance(b, Toplines)}
countries = pytest.mark.parametrize(
    "country", [pytest.param(c, marks=pytest.mark.real_data(*b.files)) for c, b in NINE.items()]
)
# Where the reference has no previous result, and the task has a forerunner's or a doubtful one.
INHERITED = {
    ("CA", "2004", "CPC"),
    ("ES", "2015", "PP"),
    ("ES", "2016", "UP"),
    ("ES", "2019-04", "UP"),
    ("IE", "2016", "SPBP"),
    ("IE", "2020", "SPBP"),
}


@pytest.fixture(scope="module")
def years():
    return {int(case.name): case for case in UsToplines().cases()}


def area_of(case, label):
    return next(area for area, name in case.labels.items() if name == label)


@races
def test_the_errors_of_857_races_are_those_worked_out_from_the_file(years):
    # These estimators ignore the history, and copying it would take most of the time.
    cases = [replace(case, task=replace(case.task, history=())) for case in years.values()]
    board = run(benchmark_of(*cases), estimators=["mean", "ema"]).leaderboard
    assert (set(board["level"]), set(board["answered"])) == ({"area"}, {857})

    areas = [int(area) for case in cases for area in case.task.areas]
    rows = pd.read_csv(POLLS.local()).query("race_id in @areas", local_dict={"areas": areas})
    race, both = rows["race_id"], rows["cand1_actual"] + rows["cand2_actual"]
    first_round = both.groupby(race).idxmin()
    truth = (rows["cand1_actual"] / both)[first_round].to_numpy()
    share = rows["cand1_pct"] / (rows["cand1_pct"] + rows["cand2_pct"])
    age = (pd.to_datetime(rows["electiondate"]) - pd.to_datetime(rows["polldate"])).dt.days
    for name, weight in (("mean", 1.0**age), ("ema", 2 ** (-age / 7))):
        average = (share * weight).groupby(race).sum() / weight.groupby(race).sum()
        assert entry(board, name)["mae"] == pytest.approx((average - truth).abs().mean())


@races
def test_first_and_last_choose_the_cases_and_keep_the_history():
    later = list(UsToplines(first=2016).cases())
    assert sum(len(case.task.areas) for case in later) == 247
    assert sum(len(election.result) for election in later[0].task.history) == 857 - 247
    assert [case.name for case in UsToplines(first=2000, last=2001).cases()] == ["2000", "2001"]


@pytest.mark.parametrize("years", ["first=2016,last=2014", "first=2024", "last=1990"])
def test_years_with_no_races_are_refused(years):
    with pytest.raises(pb.InputError, match=r"first|last"):
        run(f"us-toplines:{years}")


@races
def test_a_task_holds_only_races_that_were_over_before_its_own(years):
    rows = pd.read_csv(POLLS.local(), dtype={"race_id": str}).drop_duplicates("race_id")
    days = dict(zip(rows["race_id"], pd.to_datetime(rows["electiondate"]), strict=True))
    for year, case in years.items():
        task = case.task
        assert [election.date.year for election in task.history] == list(range(1998, year))
        earlier = {area for election in task.history for area in election.result}
        first_vote = min(days[area] for area in task.areas)
        assert all(days[area] < first_vote for area in earlier)
        for known in (*task.predictors.values(), *task.nesting.values()):
            assert set(known) == earlier | set(task.areas)


@races
def test_every_race_and_poll_has_its_own_date(years):
    rows = pd.read_csv(POLLS.local(), dtype={"race_id": str})
    rows[["polldate", "electiondate"]] = rows[["polldate", "electiondate"]].apply(pd.to_datetime)
    by_race = rows.groupby("race_id")
    for case in years.values():
        for area in case.task.areas:
            race = by_race.get_group(area)
            assert set(race["electiondate"].dt.date) == {case.election}
            ends = [poll.end for poll in case.task.polls_by_area[area]]
            assert ends == sorted(race["polldate"].dt.date)
    assert "2020 GA Senate run-off" not in years[2020].labels.values()
    assert sum(len(case.task.polls) for case in years.values()) == 7954


@races
@pytest.mark.parametrize(
    ("label", "state", "share"),
    [
        ("2016 US President", "US", 0.520),
        ("2016 ME-2 President", "ME", 0.579),
        ("2017 VA Governor", "VA", 0.528),
    ],
)
def test_previous_is_the_last_presidential_election_before_the_year(years, label, state, share):
    case = years[int(label[:4])]
    area = area_of(case, label)
    assert case.task.nesting["state"][area] == state
    assert expit(case.task.predictors["previous"][area]) == pytest.approx(share, abs=0.001)


def error(case, estimator, polls=None):
    task = case.task if polls is None else replace(case.task, polls=polls)
    board = run(benchmark_of(replace(case, task=task)), estimators=estimator).leaderboard
    return round(100 * entry(board, estimator, level="area")["mae"], 2)


def test_the_polls_of_2016_as_published_and_counted_once():
    (case,) = Us2016Toplines().cases()
    published, _ = us_2016_toplines.published_polls()
    assert error(case, "mean:window=14", published) == 2.78
    assert error(case, "mean:window=14") == 2.89


def test_2016_counts_the_polls_that_average_would():
    rows = rdataset("dslabs", "polls_us_election_2016").query("state == 'U.S.'")
    columns = {
        "pollster": "pollster",
        "startdate": "start",
        "enddate": "end",
        "samplesize": "n",
        "population": "population",
        "rawpoll_clinton": "Clinton",
        "rawpoll_trump": "Trump",
    }
    (case,) = Us2016Toplines().cases()
    table = rows[list(columns)].rename(columns=columns)
    found = pb.average(table, as_of=case.election, window=400, estimators="mean").estimates
    shares = np.mean([poll.shares() for poll in case.task.polls_by_area["US"]], axis=0)
    found = found[found["estimator"] == "mean"]
    assert found["estimate"].tolist() == pytest.approx(shares.tolist(), abs=1e-9)


@pytest.mark.real_data(*Us2020Toplines.files)
def test_the_state_polls_of_2020():
    (case,) = Us2020Toplines().cases()
    task, (previous,) = case.task, case.task.history
    published = us_2020_toplines.published_polls()
    assert (len(published), len(task.areas), sum(task.seats.values())) == (2445, 51, 538)
    assert error(case, "mean:window=21", published) == 3.05
    assert error(case, "mean:window=21") == 2.81
    assert error(case, "last-result") == 1.97
    assert {poll.options for poll in previous.polls} == {("Clinton", "Trump")}
    assert previous.result["DC"][0] > 0.9


@pytest.fixture
def reference(shared_reference, country):
    """The country's rows by party, for each nation and day."""
    rows = pd.read_csv(shared_reference / "toplines.csv")
    rows = rows[rows["dataset"].str[:2] == country.lower()]
    kinds = rows["kind"].replace({"president": "presidential", "parliament": "legislative"})
    suffixes = kinds if country == "FR" else rows["area"].str.upper()
    nations = (f"{country}-" + suffixes).fillna(country)
    rows = rows.assign(party=rows["party"].replace(dict(NINE[country].names))).set_index("party")
    days = [date.fromisoformat(day) for day in rows["election_date"]]
    return dict(list(rows.groupby([nations.tolist(), days])))


@cache
def cases_of(country):
    return list(NINE[country].cases())


@countries
def test_the_elections_parties_and_results_are_the_references(country, reference):
    cases = cases_of(country)
    assert sorted((case.task.nation, case.election) for case in cases) == sorted(reference)
    for case in cases:
        rows = reference[case.task.nation, case.election]
        assert sorted(case.task.options) == sorted(rows.index), case.name
        result = rows["result"][list(case.task.options)]
        assert case.truth[case.task.nation] == pytest.approx(list(result / result.sum()), abs=0.001)


@countries
def test_the_figures_as_published_are_the_references(country, reference):
    for name, _, campaign in NINE[country].campaigns():
        rows = reference[campaign.area, campaign.date].loc[campaign.listed]
        fortnight = campaign.rows.loc[campaign.within(14), campaign.listed]
        assert fortnight.count().tolist() == rows["polls_14d"].fillna(0).tolist(), name
        result = [campaign.result[party] for party in campaign.listed]
        for found, column in ((fortnight.mean(), "mean_14d"), (result, "result")):
            np.testing.assert_allclose(found, rows[column], atol=0.05, err_msg=name)


@countries
def test_the_last_result_is_the_references(country, reference):
    for case in cases_of(country):
        task = case.task
        previous = reference[task.nation, task.date]["previous_result"][list(task.options)]
        earlier = [past.result[task.nation] for past in task.history if task.nation in past.result]
        assert bool(earlier) == previous.notna().any(), case.name
        if earlier:
            inherited = [
                party for party in task.options if (country, case.name, party) in INHERITED
            ]
            last = pd.Series(earlier[-1], task.options)
            assert (last[inherited] > 0).all()
            last, previous = last.drop(inherited), previous.drop(inherited).fillna(0)
            np.testing.assert_allclose(
                last / last.sum(), previous / previous.sum(), atol=0.001, err_msg=case.name
            )


@countries
def test_the_history_has_every_earlier_case_and_nothing_later(country):
    cases = cases_of(country)
    assert {case.election.year for case in cases} <= set(NINE[country].years)
    for case in cases:
        task = case.task
        assert all(past.date < case.election for past in task.history)
        assert all(1 <= (case.election - poll.end).days <= 21 for poll in task.polls)
        polled = [(e.date, e.polls[0].options, len(e.polls)) for e in task.history if e.polls]
        earlier = [c.task for c in cases if c.election < case.election]
        assert sorted(polled) == sorted((t.date, t.options, len(t.polls)) for t in earlier)


@pytest.mark.real_data(*GbToplines.files)
def test_the_last_week_of_2015_in_britain():
    (campaign,) = (found for name, _, found in GbToplines().campaigns() if name == "2015")
    week = campaign.rows.loc[campaign.within(7), ["Con", "Lab"]]
    assert week.mean().round(1).tolist() == [33.6, 33.3]


class MadeUp(Toplines):
    name, country, labels = "xx-toplines", "XX", {"XX": "Nowhere"}
    pollsters = {"Acme": "acme"}  # noqa: RUF012

    def polls(self):
        rows = [
            ("Before the term", "2016-05-01", 500, 50, 40, 9),
            ("Early", "2019-01-01", 500, 50, 40, None),
            ("Acme", "2020-05-20", 500, 50, 40, 5),
            ("ACME Ltd", "2020-05-20", 600, 50, 40, 5),
            ("Blank", "2020-05-21", 99, 50, 40, 0),
            ("Mostly blank", "2020-05-22", 500, None, 40, 7),
            ("Late", "2020-05-31", None, 50, 40, 10),
            ("Exit", "2020-06-01", 500, 50, 40, 10),
        ]
        return pd.DataFrame(rows, columns=["pollster", "end", "n", "a", "b", "c"])

    def results(self):
        rows = [("2016-05-01", 60, 30, None, 10), ("2020-06-01", 40, 30, 10, 20)]
        return pd.DataFrame(rows, columns=["date", "a", "b", "c", "unpolled"])


def test_the_rules_that_the_countries_share():
    (case,) = MadeUp().cases()
    assert case.truth == {"XX": pytest.approx((0.5, 0.375, 0.125))}
    assert case.task.history[0].result == {"XX": pytest.approx((2 / 3, 1 / 3, 0))}
    assert {poll.pollster: poll.counts().round().tolist() for poll in case.task.polls} == {
        "Acme": [250, 200, 25],
        "Blank": [500, 400, 50],
        "Late": [500, 400, 100],
    }


def test_a_window_reaches_back_to_the_previous_election_at_most():
    (case,) = MadeUp(window=9999).cases()
    first = case.task.polls[0]
    assert (first.pollster, first.counts().tolist()) == ("Early", [250, 200, 0])
    (case,) = MadeUp(window=1).cases()
    assert [poll.pollster for poll in case.task.polls] == ["Late"]
