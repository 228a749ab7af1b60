import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench_plugins.estimators import (
    Bart,
    Ema,
    Kalman,
    Mean,
    Mrp,
    Mubp,
    Poststratification,
    Raking,
)
from support import AGE, SEX, answer, census, estimator_of, people, poll_of, rng, task_of, topline

SIZES = {"X": 1, "Y": 3}


def survey_of_two_areas():
    """Y is far younger than X, so a survey that ignored the strata would seem less precise."""
    frame = pd.concat([people(240, 1, "X"), people(160, 2, "Y")], ignore_index=True)
    frame.loc[(frame["area"] == "Y") & (frame.index % 8 > 0), "age"] = "18-34"
    frame.loc[::50, "sex"] = None
    return frame.drop(columns="vote").assign(weight=rng(3).lognormal(sigma=0.5, size=400))


def nation(population):
    poll = poll_of(people(3000, area="N"), area="N")
    return task_of(poll, population=population, areas=["N", *SIZES], nation="N", sizes=SIZES)


def reweighted(frame, replicates):
    """A Bayesian bootstrap, record by record, of the complete records' shares of the nation."""
    weights = frame["weight"].to_numpy() * rng(4).exponential(size=(replicates, len(frame)))
    for area, size in SIZES.items():
        in_area = (frame["area"] == area).to_numpy()
        weights[:, in_area] *= size / 4 / weights[:, in_area].sum(axis=1, keepdims=True)
    return weights


def test_the_moments_are_redrawn_as_by_a_bootstrap_of_each_record():
    frame = survey_of_two_areas()
    survey = pb.Reference.of(nation(pb.Records(frame, election=None)).population_of("N"))
    slopes, draw = np.array([0, 0.7, 0, -0.6, -1.2]), rng()
    runs = [survey.redrawn_moments(survey.cells.indicators(), draw) for _ in range(8)]
    means, covariances = (np.concatenate(part) for part in zip(*runs, strict=True))

    frame = frame.dropna()
    x, weights = (
        pd.get_dummies(frame[["sex", "age"]]).to_numpy(float) @ slopes,
        reweighted(frame, 4000),
    )
    expected = weights @ x, weights @ x**2 - (weights @ x) ** 2
    found = means @ slopes, covariances @ slopes @ slopes
    assert np.mean(found, axis=1) == pytest.approx(np.mean(expected, axis=1), abs=0.002)
    assert np.std(found, axis=1) == pytest.approx(np.std(expected, axis=1), rel=0.05)
    assert np.corrcoef(found)[0, 1] == pytest.approx(np.corrcoef(expected)[0, 1], abs=0.06)


@pytest.mark.parametrize("kind", [Raking, Poststratification])
def test_the_added_variance_is_that_of_weighting_to_each_bootstrap_replicate(kind):
    frame = survey_of_two_areas()
    task = nation(pb.Records(frame, election=None))
    carried, exact = (answer(kind(population_error=e), task, area="N") for e in (True, False))
    assert carried.shares.tolist() == exact.shares.tolist()

    frame, polled = frame.dropna(), people(3000)
    cell = frame["sex"] + frame["age"]
    targets = (reweighted(frame, 4000) @ pd.get_dummies(cell).to_numpy(float)).reshape(-1, 2, 3)
    cells = (polled["vote"] == "a").groupby([polled["sex"], polled["age"]]).agg(["size", "mean"])
    tables = targets
    if kind is Raking:
        tables = cells["size"].to_numpy(float).reshape(1, 2, 3)
        for axis in [1, 2] * 10:
            tables = tables * targets.sum(axis, keepdims=True) / tables.sum(axis, keepdims=True)
    replicates = tables.reshape(-1, 6) @ cells["mean"].to_numpy()
    added = np.sqrt(carried.se[0] ** 2 - exact.se[0] ** 2)
    assert added == pytest.approx(replicates.std(), rel=0.05)
    assert carried.source_se[0] == pytest.approx(added)


@pytest.mark.parametrize("estimator", [Mrp(), Mrp(apart="half"), Mubp(phi=0), Bart(trees=10)])
@pytest.mark.slow
def test_a_model_carries_the_error_of_the_surveys_mean_vote(estimator):
    if estimator.name == "bart":
        pytest.importorskip("stochtree")
    frame, polled = survey_of_two_areas(), {a: people(6000, area=a) for a in SIZES}
    whole = pd.concat(polled.values())
    task = task_of(
        poll_of(whole, area="N"),
        population=pb.Records(frame, election=None),
        areas=["N", *SIZES],
        nation="N",
        sizes=SIZES,
        nesting={"half": {"X": "west", "Y": "east"}},
    )
    frame = frame.dropna()
    rates = (whole["vote"] == "a").groupby(whole["sex"] + whole["age"]).mean()
    expected = np.std(reweighted(frame, 4000) @ rates[frame["sex"] + frame["age"]].to_numpy())
    carried = answer(estimator, task, area="N")
    exact = answer(estimator.model_copy(update={"population_error": False}), task, area="N")
    assert exact.source_se is None
    assert carried.source_se == pytest.approx([expected] * 2, rel=0.12)
    assert carried.se == pytest.approx(np.hypot(exact.se, expected), rel=0.12)


def stating(se, source_se):
    def estimate(task, rng):
        return pb.Estimate.from_shares([0.5, 0.5], task, se=[se] * 2, source_se=[source_se] * 2)

    return estimator_of("stating", estimate)


@pytest.mark.parametrize("kind", [Mean, Ema, Kalman])
def test_an_average_shrinks_only_the_polls_own_part_of_any_plugins_se(kind):
    found = answer(kind(of=stating(0.05, 0.03)), task_of(*[topline(0.5)] * 4))
    assert found.source_se == pytest.approx([0.03] * 2)
    assert found.se == pytest.approx([np.hypot(0.04 / 2, 0.03)] * 2)


def test_the_areas_parts_add_up_as_independent():
    task = task_of(areas=["N", *SIZES], nation="N", sizes=SIZES)
    surveyed = pb.Answer([0.5, 0.5], se=[0.05] * 2, source_se=[0.04] * 2)
    for other, part in ((surveyed, 0.04), (pb.Answer([0.5, 0.5], se=[0.05] * 2), 0)):
        found = pb.add_up_areas(task, {"X": surveyed, "Y": other})
        assert found.source_se == pytest.approx([np.hypot(0.04 / 4, 3 * part / 4)] * 2)


@pytest.mark.parametrize(("se", "part"), [(None, 0.01), ([0.01] * 2, 0.02), ([0.01] * 2, -0.01)])
def test_the_sources_part_must_be_a_part(se, part):
    with pytest.raises(ValueError, match="source_se"):
        pb.Answer([0.5, 0.5], se=se, source_se=[part] * 2)


def test_a_source_that_is_no_survey_is_exact():
    task = task_of(poll_of(people()), population=census())
    for kind in (Raking, Poststratification, Mubp, Mrp):
        carried, exact = (answer(kind(population_error=e), task) for e in (True, False))
        assert carried.upper.tolist() == exact.upper.tolist()
        assert carried.source_se is None


def test_areas_of_one_record_each_are_one_stratum():
    frame = people(60).drop(columns="vote")
    apart = pb.Records(frame.assign(area=np.arange(60)), election=None)
    added = apart.added_up(dict.fromkeys(apart.areas, 1), "X")
    first, second = (
        answer(Raking(), task_of(poll_of(people()), population=population))
        for population in (added, pb.Records(frame, election=None))
    )
    assert first.se == pytest.approx(second.se)


@pytest.mark.parametrize(
    ("kind", "parameters"), [(Raking, {}), (Mubp, {"phi": 0, "draws": 400})], ids=["raking", "mubp"]
)
@pytest.mark.slow
def test_intervals_cover_with_a_small_survey_as_the_source(kind, parameters):
    cells, draw, covered = pb.Table.from_frame(census(), [SEX, AGE]), rng(), []
    shares, chances = cells["count"] / 100, np.array([0.65, 0.42, 0.21, 0.86, 0.69, 0.46])
    cells, response = cells.select(["area", "sex", "age"]), shares * [2, 3, 5, 1, 2, 3]
    for seed in range(150):
        polled = draw.choice(6, 2000, p=response / response.sum())
        votes = 1 * (draw.random(2000) > chances[polled])
        table = cells.take(polled).assign(pb.Variable("vote", ("a", "b")), votes)
        poll = pb.Poll.from_table(table, area="X", end=task_of().date)
        source = pb.Records(cells.take(draw.choice(6, 80, p=shares)), election=None)
        task = task_of(poll, population=source)
        found = [answer(kind(population_error=e, **parameters), task, seed) for e in (True, False)]
        covered.append([each.lower[0] <= shares @ chances <= each.upper[0] for each in found])
    carried, exact = np.mean(covered, axis=0)
    # Two Monte Carlo errors.
    assert carried == pytest.approx(0.95, abs=0.036)
    assert exact < 0.75
