from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit

import pollbench as pb
from pollbench_plugins.estimators import Mrp
from pollbench_plugins.multilevel import Design, sample_posterior
from support import answer, census, people, poll_of, rng, task_of

ARM = "stan-dev/example-models/2847a61097354785ceda9fba40c7f761d6664491/ARM/Ch.14"
CBS_1988 = [
    pb.DataFile(f"{ARM}/{name}.dta", sha256, "us-1988-cbs")
    for name, sha256 in {
        "polls": "8b475b1defe2cc14255ed26df43d7bb0e318870656dca3160d37823db57dbacb",
        "census88": "d6a9ab948f14fe829543c67127a2a970fa1d28a30a104461ff6bdb3995be9ad9",
        "presvote": "48a9cd13e9e12fc3af670485dc4890df2bbfc4e9b185ff98997faf41027bc379",
    }.items()
]


@pytest.mark.real_data(*CBS_1988)
def test_the_posterior_agrees_with_rstanarm_on_the_1988_polls():
    polls, frame, previous = (
        pd.read_stata(f.local(), convert_categoricals=False) for f in CBS_1988
    )
    cells = polls.groupby(["state", "age", "edu", "female", "black"], as_index=False)["bush"]
    cells = cells.agg(["sum", "count"]).query("count > 0")

    def design(rows):
        state, age, edu = (rows[name].to_numpy(int) - 1 for name in ("state", "age", "edu"))
        prev = previous["g76_84pr"].to_numpy(float)[state]
        female, black = rows["female"], rows["black"]
        fixed = np.column_stack([np.ones(len(rows)), female, black, female * black, prev])
        return Design(fixed, [age, edu, 4 * age + edu, state], [4, 4, 16, 51])

    counts = cells[["sum", "count"]].to_numpy(float).T
    draws = sample_posterior(design(cells), *counts, 4000, rng())
    votes = pd.DataFrame(expit(design(frame).matrix() @ draws)).mul(frame["N"], axis=0)
    states = votes.groupby(frame["state"]).sum().div(frame.groupby("state")["N"].sum(), axis=0)
    reference = pd.read_csv(Path(__file__).parents[1] / "reference" / "us-1988-cbs-mrp.csv")
    assert states.mean(axis=1).tolist() == pytest.approx(reference["mean"].tolist(), abs=0.006)
    assert states.std(axis=1).tolist() == pytest.approx(reference["sd"].tolist(), rel=0.1)


def test_the_posterior_agrees_with_quadrature_and_carries_the_doubt_about_the_sd():
    successes, trials = np.array([45.0, 60, 52, 38]), np.full(4, 100.0)
    mu, sd = np.meshgrid(np.linspace(-3, 3, 241), np.linspace(0.005, 4, 400))
    logits = np.linspace(-1.5, 1.5, 601)
    # Each level's likelihood, with its intercept integrated out over the bins of a grid.
    edges = np.append(logits - 0.0025, 1.5025)
    bins = np.diff(stats.norm.cdf(edges, mu[..., None], sd[..., None]))
    likelihood = (bins @ stats.binom.pmf(successes, trials, expit(logits)[:, None])).prod(axis=-1)
    weights = likelihood * stats.norm.pdf(mu, scale=2.5) * np.exp(-sd)
    mean = np.average(mu, weights=weights)
    unseen_sd = np.sqrt(np.average((mu - mean) ** 2 + sd**2, weights=weights))

    design = Design(np.ones((4, 1)), [np.arange(4)], [5])
    draws = np.hstack(
        [sample_posterior(design, successes, trials, 4000, rng(i)) for i in range(10)]
    )
    assert draws[0].mean() == pytest.approx(mean, abs=0.01)
    assert (draws[0] + draws[5]).std() == pytest.approx(unseen_sd, rel=0.05)


def test_areas_are_pooled_and_one_with_no_respondents_follows_its_predictor():
    leans = dict(zip("ABCDEFGHIJ", np.linspace(-0.8, 0.8, 10), strict=True))
    frame = pd.concat([people(300, i, area, lean) for i, (area, lean) in enumerate(leans.items())])
    areas = [*leans, "low", "high"]
    predictors = {"previous": leans | {"low": -0.8, "high": 0.8}}
    task = task_of(
        poll_of(frame, area="N"), population=census(areas), areas=areas, predictors=predictors
    )
    found = Mrp().answers(task, rng())
    sex, age = np.indices((2, 3)).reshape(2, -1)
    for area, lean in predictors["previous"].items():
        truth = stats.norm.cdf(lean + 0.7 * sex - 0.6 * age + 0.4) @ census()["count"] / 100
        assert found[area].shares[0] == pytest.approx(truth, abs=0.04)
    assert found["E"].se[0] < task.in_area("E").poll.se()[0]
    assert found["low"].se[0] > found["A"].se[0]


def test_with_plenty_of_data_it_is_post_stratification():
    frame = people(100_000)
    frame.loc[(frame.index % 5 == 0), "vote"] = "c"
    direct = pd.crosstab([frame["sex"], frame["age"]], frame["vote"], normalize="index")
    found = answer(Mrp(), task_of(poll_of(frame, options=("a", "b", "c")), population=census()))
    assert found.shares == pytest.approx(census()["count"].to_numpy() @ direct / 100, abs=0.003)


def test_a_level_that_nobody_in_the_poll_has_widens_the_interval():
    full, gap = (
        answer(Mrp(), task_of(poll_of(frame), population=census()))
        for frame in (people(), people(800).query("age != '60+'"))
    )
    assert gap.se[0] > 1.5 * full.se[0]
