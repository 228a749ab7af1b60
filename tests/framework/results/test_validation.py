from datetime import date

import numpy as np
import pytest
from scipy import stats

import pollbench as pb
from support import DAY, benchmark_of, rng, run
from support_areas import saying, seat_case, shares

TRUTH = shares(22)
SAID = 0.7 * TRUTH + 0.3 * shares(22, 1)
ERROR = SAID - TRUTH
SIZES = np.array([0, 0, *range(10, 210, 10)])
URBAN = rng(2).normal(size=22) + 20 * ERROR[:, 0]
ENDS = ["intercept_lower", "intercept_upper", "slope_lower", "slope_upper"]


def intervals(x, y):
    """The ends of the intercept's 95% interval, then of the slope's."""
    fit = stats.linregress(x, y)
    pairs = (fit.intercept, fit.intercept_stderr), (fit.slope, fit.stderr)
    return [end for pair in pairs for end in stats.t.interval(0.95, len(x) - 2, *pair)]


def clustered_intervals(x, y, clusters):
    """The same by the sandwich formula with Stata's correction, for clusters of equal size."""
    n, design = len(x), np.column_stack([np.ones(len(x)), x])
    bread = np.linalg.inv(design.T @ design)
    line = bread @ design.T @ y
    sums = (design * (y - design @ line)[:, None]).reshape(clusters, -1, 2).sum(axis=1)
    covariance = bread @ sums.T @ sums @ bread * clusters / (clusters - 1) * (n - 1) / (n - 2)
    ends = stats.t.interval(0.95, clusters - 1, line, np.sqrt(covariance.diagonal()))
    return np.column_stack(ends).ravel()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    traits = {"urban": {f"A{i}": v for i, v in enumerate(URBAN)}, "rare": {"A0": 1, "A1": np.nan}}
    labels = {f"A{i}": f"Seat {i}" for i in range(22)}
    case = seat_case(TRUTH, sizes=SIZES, traits=traits, labels=labels)
    folder = tmp_path_factory.mktemp("run")
    run(benchmark_of(case), estimators=["unweighted", saying(SAID, se=0.05)], out=folder)
    return folder


@pytest.fixture(scope="module")
def found(folder):
    return pb.validate(folder)


def test_the_regression_agrees_with_scipy(found):
    assert found.regression["option"].tolist() == ["a", "b", "c"]
    for k, row in found.regression.iterrows():
        x, y = SAID[:, k], TRUTH[:, k]
        fit = stats.linregress(x, y)
        expected = [fit.intercept, fit.slope, fit.rvalue**2, *intervals(x, y)]
        assert row[["intercept", "slope", "r_squared", *ENDS]].tolist() == pytest.approx(expected)


def test_the_misses_are_the_ten_worst_areas_by_name(found, folder):
    worst = np.argsort(-np.abs(ERROR).max(axis=1))[:10]
    assert found.misses["label"].tolist() == [f"Seat {i}" for i in worst]
    assert found.misses["n"].tolist() == pytest.approx(SIZES[worst])
    assert found.misses["error"].tolist() == pytest.approx([max(ERROR[i], key=abs) for i in worst])
    line = np.polyfit(SAID[:, 1], TRUTH[:, 1], 1)
    residuals = sorted(TRUTH[:, 1] - np.polyval(line, SAID[:, 1]), key=abs, reverse=True)
    misses = pb.validate(folder, options="b", misses_by="residual").misses
    assert misses["residual"].tolist() == pytest.approx(residuals[:10])


def test_errors_are_set_against_each_trait_and_sample_size(found):
    table = found.traits.query("option == 'a'").set_index(["trait", "measure"])
    for key, x, y in [
        (("urban", "error"), URBAN, ERROR[:, 0]),
        (("sample size", "error"), SIZES, ERROR[:, 0]),
        (("sample size", "absolute error"), SIZES, np.abs(ERROR[:, 0])),
    ]:
        fit = stats.linregress(x, y)
        expected = [fit.rvalue, fit.slope, *intervals(x, y)[2:]]
        row = table.loc[key, ["correlation", "slope", "lower", "upper"]]
        assert row.tolist() == pytest.approx(expected)
    assert table.loc[("rare", "error"), "areas"] == 1
    assert np.isnan(table.loc[("rare", "error"), "slope"])


@pytest.mark.parametrize("scale", [1e-18, 1e18])
def test_a_trait_may_be_on_any_scale(scale):
    case = seat_case(TRUTH, traits={"urban": {f"A{i}": v * scale for i, v in enumerate(URBAN)}})
    row = pb.validate(run(benchmark_of(case), estimators=saying(SAID))).traits.loc[0]
    found = [row["lower"] * scale, row["upper"] * scale]
    assert found == pytest.approx(intervals(URBAN, ERROR[:, 0])[2:])


def test_unpolled_areas_are_a_band_of_their_own(found):
    assert found.sizes["n_to"].tolist() == pytest.approx([0, 50, 100, 150, 200])
    expected = [np.abs(part).mean() for part in np.split(ERROR, [2, 7, 12, 17])]
    assert found.sizes["mae"].tolist() == pytest.approx(expected)


def test_an_estimate_that_never_varies_has_no_line(folder):
    found = pb.validate(folder, estimators="unweighted")
    assert found.regression["slope"].isna().all()
    assert len(found.misses) == 10


def test_the_nation_and_options_that_do_not_stand_are_left_out():
    case = seat_case(TRUTH, nation="A21", absent={"A0": ["c"]})
    found = pb.validate(run(benchmark_of(case), estimators=saying(SAID)))
    assert found.regression["areas"].tolist() == [21, 21, 20]


def test_the_last_cases_of_several_elections_are_pooled_and_clustered():
    truths = [(TRUTH + shares(22, seed)) / 2 for seed in range(3)]
    days = [date(2012, 1, 1), date(2016, 1, 1), DAY]
    cases = [seat_case(t, name=str(d.year), election=d) for t, d in zip(truths, days, strict=True)]
    results = run(
        benchmark_of(*cases, seat_case(TRUTH, name="early", early=9)), estimators=saying(SAID)
    )
    expected = clustered_intervals(np.tile(SAID[:, 0], 3), np.vstack(truths)[:, 0], 3)
    assert pb.validate(results).regression.loc[0, ENDS].tolist() == pytest.approx(expected)
    assert pb.validate(results, cases="early").regression["areas"].tolist() == [22] * 3


def test_entries_are_chosen_by_name_or_glob_and_come_in_rank_order(folder):
    for wanted, expected in [
        ((), ["fixed"]),
        ("un*", ["unweighted"]),
        (["unweighted", "fixed"], ["fixed", "unweighted"]),
    ]:
        assert (
            pb.validate(folder, estimators=wanted).misses["estimator"].unique().tolist() == expected
        )
    for wrong, message in [
        ({"estimators": "fixd"}, "Did you mean 'fixed'"),
        ({"sources": "acs"}, "Unknown source"),
        ({"options": "z"}, "Unknown option"),
        ({"benchmarks": None}, "benchmarks takes names"),
        ({"misses_by": "size"}, "error, residual"),
    ]:
        with pytest.raises(pb.InputError, match=message):
            pb.validate(folder, **wrong)
