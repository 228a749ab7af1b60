"""Raking merges thin levels on request, and is then raking on the merged levels."""

import pandas as pd
import pytest

import pollbench as pb
from pollbench_plugins.estimators import Raking
from support import SEX, answer, census, people, poll_of, rng, task_of

BANDS = {"60+": 20, "18-29": 3, "45-59": 30, "30-44": 47}


def frames(counts):
    """A poll with these counts of a group, and a survey of the population."""
    poll = people(sum(counts.values())).assign(
        group=[level for level, count in counts.items() for _ in range(count)]
    )
    survey = people(500, 1).assign(group=rng().choice(list(counts), 500)).drop(columns="vote")
    return poll, survey


def raked(poll, survey, covariates=("sex", "group"), **parameters):
    task = task_of(poll_of(poll, covariates), population=pb.Records(survey, election=None))
    return answer(Raking(**parameters), task)


def assert_same(found, expected):
    for name in ("shares", "se", "lower", "weights"):
        assert getattr(found, name) == pytest.approx(getattr(expected, name))


@pytest.mark.parametrize(
    ("counts", "merged"),
    [
        (BANDS, "18-29 + 30-44"),
        ({"18-29": 40, "30-44": 0, "45-59": 35, "60+": 25}, "30-44 + 45-59"),
        ({"north": 47, "east": 3, "south": 30, "west": 20}, "east + west"),
        ({"north": 60, "east": 1, "south": 2, "west": 37}, "east + south + west"),
    ],
)
def test_a_band_joins_a_neighbour_and_any_other_level_the_smallest(counts, merged):
    poll, survey = frames(counts)
    found = raked(poll, survey, merge_below=5)
    assert found.diagnostics["merged"] == f"group={merged}"
    by_hand = {"group": dict.fromkeys(merged.split(" + "), "merged")}
    assert_same(found, raked(poll.replace(by_hand), survey.replace(by_hand)))


@pytest.mark.parametrize("parameters", [{}, {"merge_below": 3}])
def test_nothing_is_merged_unasked_or_at_the_limit(parameters):
    assert "merged" not in raked(*frames(BANDS), **parameters).diagnostics


def test_a_variable_left_with_one_level_is_dropped():
    poll, survey = frames({"own": 96, "rent": 4})
    found = raked(poll, survey, merge_below=5)
    assert found.diagnostics["merged"] == "group dropped"
    assert_same(found, raked(poll, survey, [SEX]))
    assert raked(poll, survey, ["group"], merge_below=5).weights == pytest.approx(1)


def test_overlapping_margins_are_merged_alike():
    poll, survey = frames(BANDS)
    tables = [survey.value_counts(["area", v, "group"]).reset_index() for v in ("sex", "age")]
    task = task_of(
        poll_of(poll, ["sex", "age", "group"]), population=pb.Margins(tables, election=None)
    )
    weights = answer(Raking(merge_below=5), task).weights
    young_men = [(f["sex"] == "m") & (f["group"] < "45") for f in (poll, survey)]
    assert weights @ young_men[0] / weights.sum() == pytest.approx(young_men[1].mean())


def test_in_adjust_each_area_is_merged_on_its_own_and_only_if_asked():
    poll = pd.concat([people(), people(area="Y").query("age != '60+'")])
    cells = census("XY").eval("count = 1000 * count")
    found = pb.adjust(poll, "vote", cells, estimators="raking:merge_below=5")
    merged = found.diagnostics.query("estimator == 'raking:merge_below=5'").set_index("area")
    expected = {"all": "age=35-59 + 60+ in Y", "Y": "age=35-59 + 60+"}
    assert merged["merged"].dropna().to_dict() == expected

    usual = pb.adjust(people().drop(columns="area"), "vote", census())
    listed = {*usual.estimates["estimator"], *usual.not_applicable["estimator"]}
    assert not listed & {"raking:merge_below=5", "ipw", "doubly-robust", "classifier"}
