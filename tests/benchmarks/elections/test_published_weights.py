"""No poll's published weights know the result. docs/benchmarks.md explains the check."""

import numpy as np
import pandas as pd
import pytest
import rdata
from scipy.special import logit

from pollbench_benchmarks import elections
from pollbench_benchmarks.elections import us_2016_cces

BENCHMARKS = {benchmark.name: benchmark for benchmark in elections.pollbench_benchmarks()}
# Each weighted benchmark's slope and its standard error, as in the docs.
SLOPES = {"us-1988-cbs": (0.11, 0.07), "us-2018-siena": (0.03, 0.05), "us-2020-abc": (-0.08, 0.06)}
# One pair for each survey.
SLOPES["ca-ces"] = (
    *(0.22, 0.2, -0.01, 0.05, 0.04, 0.06, -0.4, 0.29, 0.03, 0.11, 0.09, 0.07),
    *(-0.3, 0.09, -0.02, 0.1, 0.08, 0.11, 0, 0, 0.03, 0.05),
)
# Those of 1976 and of 1992-2016, in turn.
SLOPES["us-anes"] = (
    0.046, 0.025, 0.016, 0.047, 0.027, 0.072, 0.088, 0.075,
    0.085, 0.076, 0.153, 0.090, -0.012, 0.097, -0.155, 0.130,
)  # fmt: skip


def respondents(case, interviews):
    """Those who named an option in a scored area, with the result and the correction needed."""
    rows = interviews[interviews["vote"].isin(case.task.options)]
    rows = rows[rows["area"].isin(case.task.local_areas)].astype({"area": str})
    rows["chose"] = (rows["vote"] == case.task.options[0]).astype(float)
    rows["truth"] = [case.truth[area][0] for area in rows["area"]]
    rows["needed"] = logit(rows["truth"]) - logit(rows.groupby("area")["chose"].transform("mean"))
    return rows


def slope(case, rows):
    """Of the weights' tilt on the correction needed, across areas, with its standard error."""
    demographics, areas = list(case.covariate_sets["demographics"]), []
    for _, area in rows.groupby("area"):
        if area["chose"].nunique() == 2:
            dummies = pd.get_dummies(area[demographics], dummy_na=True, dtype=float)
            terms = np.column_stack([area["chose"], dummies])
            tilt = np.linalg.lstsq(terms, np.log(area["weight"]), rcond=None)[0][0]
            areas.append((area["needed"].iloc[0], tilt, len(area)))
    needed, tilts, sizes = np.transpose(areas)
    line, covariance = np.polyfit(needed, tilts, 1, w=np.sqrt(sizes), cov=True)
    return line[0], np.sqrt(covariance[0, 0])


def follows_the_result(estimate, se):
    return estimate > 2 * se


def with_data(name):
    return pytest.param(name, marks=pytest.mark.real_data(*BENCHMARKS[name].files))


@pytest.mark.parametrize("name", [with_data(name) for name in BENCHMARKS])
def test_the_weights_that_estimators_see_do_not_follow_the_result(name):
    found = []
    for case in BENCHMARKS[name].cases():
        surveys = [poll.interviews for poll in case.task.polls if poll.has_respondents]
        weighted = [table.to_frame() for table in surveys if "weight" in table]
        # The slope is taken across areas, so a nation alone has none.
        if weighted and len(case.task.local_areas) > 1:
            rows = respondents(case, pd.concat(weighted, ignore_index=True).query("weight > 0"))
            found.extend(slope(case, rows))
            assert not follows_the_result(*found[-2:])
            # The check has the power to see these same weights, once fitted to the result.
            targets = rows["truth"].where(rows["chose"] == 1, 1 - rows["truth"])
            totals = rows.groupby(["area", "chose"])["weight"].transform("sum")
            fitted = rows.assign(weight=rows["weight"] * targets / totals)
            assert follows_the_result(*slope(case, fitted))
    assert found == pytest.approx(SLOPES.get(name, ()), abs=0.005)


@pytest.mark.real_data(*us_2016_cces.Us2016Cces.files)
@pytest.mark.filterwarnings("ignore:Missing constructor")
def test_the_weight_that_the_2016_cces_leaves_out_follows_the_result():
    (case,) = BENCHMARKS["us-2016-cces"].cases()
    extract = rdata.read_rds(us_2016_cces.EXTRACT.local())
    interviews = case.task.polls[0].interviews.to_frame()
    interviews[["weight", "later_wave"]] = extract[["commonweight", "tookpost"]].to_numpy(float)
    rows = respondents(case, interviews)
    groups = (rows, rows.query("later_wave == 1"), rows.query("later_wave == 0"))
    slopes = [slope(case, group) for group in groups]
    assert [follows_the_result(*found) for found in slopes] == [True, True, False]
    assert np.round(slopes, 2).tolist() == [[0.94, 0.09], [1.12, 0.11], [-0.04, 0.2]]


@pytest.mark.real_data(*BENCHMARKS["gb-2015-seats"].files)
def test_the_reweighted_counts_of_2015_miss_the_result_as_a_real_poll_would():
    (case,) = BENCHMARKS["gb-2015-seats"].cases()
    *seats, nation = case.task.polls
    leads = [100 * (shares[0] - shares[1]) for shares in (nation.shares(), case.truth["GB"])]
    assert leads == pytest.approx([1.0, 6.5], abs=0.05)
    truth = np.array([case.truth[poll.area] for poll in seats])
    errors = np.array([poll.shares() for poll in seats]) - truth
    sampling = truth * (1 - truth) / np.array([[poll.n] for poll in seats])
    assert (errors.var(axis=0) > sampling.mean(axis=0)).all()
