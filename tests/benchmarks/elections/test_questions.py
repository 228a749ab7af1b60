"""The questions other than the vote, against figures that were worked out independently."""

from datetime import date

import pandas as pd
import pytest

from pollbench.core.leagues import declared_pairings, jobs_of
from pollbench.core.record import COUNTING
from support_opt_in import EXACT, RAKED, benchmark, cases, paired, percents, received, scrambled

ANES = "us-2018-anes", "us-2020-anes"
COVARIATES = {
    "us-2020-anes": "sex age education race party ideology past_vote religion",
    "us-2018-anes": "sex age education race party ideology past_vote",
    "gb-2019-bes": "sex age education race region past_vote referendum",
}
TIME_SERIES = "V200010a V201600 V201507x V201511x V201549x V201231x V201200 V201101 V201102 V201103"
# What the question `married` may depend on, in the sample's file and then in the reference's.
COLUMNS = {
    "us-2020-anes": (
        "marital1 surv_comp sex age educ race7 pid7 lcself vote16 relig1",
        f"{TIME_SERIES} V201435",
    ),
    "us-2018-anes": ("marital weight gender birthyr educ race pid7x lcself vote16", TIME_SERIES),
    "gb-2019-bes": (
        "profile_marital_stat profile_gender age profile_education_level ethnicity_new govreg "
        "pastvote_2017 voted2017 pastvote_EURef",
        "wt_demog y09 Age edlevel y11 region u05 p01",
    ),
}

pytestmark = pytest.mark.real_data(*(file for name in COLUMNS for file in benchmark(name).files))


@pytest.fixture(scope="module")
def reference(shared_reference):
    rows = pd.read_csv(shared_reference / "questions.csv")
    return rows.set_index(["study", rows["sample"] + " " + rows["question"]])


@pytest.mark.parametrize("name", COLUMNS)
def test_every_question_matches_the_reference(name, reference):
    assert set(cases(name)) == set(reference.loc[name].index)
    for case in cases(name).values():
        (poll,), expected = case.task.polls, reference.loc[name].loc[case.name]
        assert (poll.options, poll.n) == (("Yes", "No"), expected["n"])
        found = {
            "truth": 100 * case.truth[poll.area][0],
            "truth_se": 100 * case.truth_se[poll.area][0],
            "unweighted": percents("unweighted", case.task)[0],
        }
        if pd.notna(expected["published"]):
            found["published"] = percents("pollster", case.task)[0]
        for covariates in ("demographics", "politics"):
            found[f"raked_{covariates}"] = percents("raking", paired(name, case, covariates))[0]
        for column, figure in found.items():
            close = RAKED if column.startswith("raked") else EXACT
            assert figure == pytest.approx(expected[column], abs=close), (case.name, column)


@pytest.mark.parametrize("name", COLUMNS)
def test_estimators_get_the_covariates_alone(name):
    covariates = set(COVARIATES[name].split())
    published = {"weight"} if name == "us-2018-anes" else set()
    for case in cases(name).values():
        interviews = case.task.polls[0].interviews
        assert set(interviews.variables) == {"area", "vote", *covariates, *published}
        (population,) = case.populations.values()
        assert set(population.records().variables) == {"area", "count", *covariates}
        assert not case.task.history
        assert not case.task.predictors
        assert list(jobs_of(case)) == ["questions"]
        assert list(declared_pairings(case)) == ["demographics", "politics"]


@pytest.mark.parametrize("name", COLUMNS)
def test_other_questions_and_the_reference_answers_reach_no_estimator(name, reference):
    married = next(case for case in cases(name).values() if case.name.endswith("married"))
    sample, survey = benchmark(name).files
    kept = {sample: set(COLUMNS[name][0].split()), survey: set(COLUMNS[name][1].split())}
    case, read = scrambled(name, married.name, kept)
    assert case.truth != married.truth
    assert received(name, case) == received(name, married)

    questions = reference.loc[name]
    assert read[sample] - kept[sample] <= set(questions["sample_column"])
    assert read[survey] - kept[survey] <= {*questions["reference_column"], "V200010b"}
    assert kept[survey].isdisjoint(questions["reference_column"])


def test_studies_that_share_a_reference_survey_never_teach_each_other():
    both = [case for name in ANES for case in cases(name).values()]
    assert {case.election for case in both} == {date(2021, 1, 4)}
    for case in both:
        # This holds whether or not the shipped record has them.
        assert case.task.date == case.task.polls[0].end < case.election + COUNTING
        assert not [fact for fact in case.task.record if fact.place in ANES]
