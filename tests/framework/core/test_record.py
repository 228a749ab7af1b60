"""The record of earlier elections, which every task carries."""

import io
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.core.record import RECORD
from pollbench.plugin.external.writing import write_task
from pollbench_benchmarks.elections.toplines.gb import GbToplines
from pollbench_benchmarks.elections.us_anes import UsAnes
from pollbench_benchmarks.record import table
from pollbench_plugins.sources import UsCensus
from support import DAY, benchmark_of, case_of, estimator_of, run, task_of, topline

SIX_WEEKS = timedelta(42)


def on(day):
    return replace(task_of(topline(0.5)), date=day)


def test_a_fact_enters_six_weeks_after_its_vote():
    eve, counted = on(DAY + SIX_WEEKS - timedelta(1)).record, on(DAY + SIX_WEEKS).record
    assert max(fact.date for fact in eve) < DAY
    assert counted[: len(eve)] == eve
    entered = {(fact.place, fact.date) for fact in counted[len(eve) :]}
    assert entered == {("US", DAY), ("us-2020-california", DAY)}
    assert on(date(1950, 1, 1)).record == ()


def test_a_poll_taken_long_after_the_vote_learns_nothing_of_it_or_of_later_ones():
    seen = []

    def look(task, rng):
        seen.extend([*task.record, *replace(task, date=date(2030, 1, 1)).record])
        return pb.Estimate.from_shares([0.5, 0.5], task)

    late = case_of(on(DAY + timedelta(900)), {"X": 0.5}, election=DAY)
    run(benchmark_of(late), estimators=estimator_of("look", look))
    assert DAY - timedelta(365) < max(fact.date for fact in seen) < DAY


def test_a_fact_has_what_was_polled_and_what_happened():
    (fact,) = (f for f in on(DAY).record if (f.place, f.date) == ("GB", date(1992, 4, 9)))
    con, lab = fact.options.index("Con"), fact.options.index("Lab")
    assert (fact.kind, fact.areas, fact.nation) == ("average", ("GB",), "GB")
    # The polls had Labour ahead, and the Conservatives won by more than seven points.
    assert fact.shares("mean")[0, lab] > fact.shares("mean")[0, con]
    assert fact.result[0, con] - fact.result[0, lab] == pytest.approx(0.076, abs=0.005)
    assert fact.previous[0, con] - fact.previous[0, lab] == pytest.approx(0.118, abs=0.005)
    assert np.isnan(fact.shares("raked")).all()
    with pytest.raises(pb.InputError, match="blend"):
        fact.shares("blend")


def test_no_estimator_can_edit_it_for_the_next():
    fact = on(DAY).record[0]
    for values in (fact.n, fact.result, fact.previous, fact.shares("raw"), fact.se("raw")):
        with pytest.raises(ValueError, match="read-only"):
            values[0] = 0


def test_a_program_in_another_language_gets_the_same_facts(tmp_path):
    task = on(DAY)
    write_task(tmp_path, task, {}, seed=0)
    rows = pd.read_csv(tmp_path / "record.csv")
    assert rows["result"].tolist() == [share for f in task.record for share in f.result.flat]
    assert rows["date"].max() == str(task.record[-1].date)


@pytest.mark.real_data(*UsAnes.files, *GbToplines.files, *UsCensus.files)
def test_the_shipped_record_is_what_its_command_makes():
    made = table([UsAnes(last=1976), GbToplines()]).to_csv(index=False)
    made = pd.read_csv(io.StringIO(made))
    shipped = pd.read_csv(RECORD)
    shipped = shipped[shipped["case"].isin(made["case"])].reset_index(drop=True)
    assert set(made["kind"]) == {"probability-vote", "average"}
    pd.testing.assert_frame_equal(made, shipped, rtol=0, atol=1.1e-4, check_dtype=False)
