"""Other people's tools: their worked examples, and the runs that are kept of them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import pollbench as pb
from pollbench_benchmarks import peers
from support import DAY, answer, benchmark_of, case_of, census, people, poll_of, task_of

PLUGIN = """
from pollbench import ExternalEstimator, hookimpl

class Tool(ExternalEstimator):
    name = "tool"
    command = ("sh", "tool.sh")
    uses_population = True

    def tool_version(self):
        return "1.2"

@hookimpl
def pollbench_estimators():
    return [Tool()]
"""
PROGRAM = """
echo >> "$POLLBENCH_PLUGIN_DIR/calls"
printf 'area,option,estimate\\nX,a,%s\\nX,b,%s\\n' > estimates.csv {}
"""


@pytest.fixture
def scored(tmp_path, monkeypatch):
    """Scores a stand-in tool on one poll, and gives its rows and how often it has been called."""
    (tmp_path / "tool.py").write_text(PLUGIN)
    monkeypatch.setattr(peers, "PLUGINS", [tmp_path / "tool.py"])
    run_by_name = pb.run

    def score(shares="0.6 0.4", seed=0):
        (tmp_path / "tool.sh").write_text(PROGRAM.format(shares))
        case = replace(
            case_of(task_of(poll_of(people(300, seed))), {"X": 0.5}, "one", DAY),
            covariate_sets={"demographics": ["sex", "age"]},
            populations={"census": pb.Cells(census(), election=None)},
        )
        benchmark = benchmark_of(case)
        type(benchmark).leagues = ("surveys",)

        def run_on_it(_name, estimators, **options):
            return run_by_name(benchmark, estimators=estimators, in_process=True, **options)

        line_up = run_by_name(benchmark, estimators="raking", twins=False, in_process=True)
        with monkeypatch.context() as patch:
            patch.setattr(pb, "run", run_on_it)
            (rows,) = peers.scores(tmp_path / "kept", line_up)
        return rows, len((tmp_path / "calls").read_text())

    return score


@pytest.mark.slow
def test_a_run_is_kept_until_the_poll_or_the_program_changes(scored):
    rows, calls = scored()
    assert (rows["estimator"].tolist(), calls) == (["tool@1.2"], 1)
    assert rows["mae"].item() == pytest.approx(0.1)
    assert scored()[1] == 1
    assert scored(seed=1)[1] == 2
    rows, calls = scored("0.7 0.3", seed=1)
    assert (rows["mae"].item(), calls) == (pytest.approx(0.2), 3)


@pytest.mark.slow
def test_a_tool_that_answers_nothing_stops_the_standings(scored):
    with pytest.raises(SystemExit, match=r"tool answered nothing.*sum to 1"):
        scored("2 2")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["balance-cbps", "glmmtmb-mrp"])
def test_an_example_undoes_a_skew_whose_effects_add_up(name, installed_peer):
    cells = census()
    male, young = cells["sex"] == "m", cells["age"] == "18-34"
    rates = expit(1.0 * male + 1.2 * young - 0.8)
    sizes = (cells["count"] / cells["count"].sum() * 16_000 / 2**male / 3**young).round()
    sides = {"a": (sizes * rates).round(), "b": sizes - (sizes * rates).round()}
    frame = pd.concat(cells.loc[cells.index.repeat(n)].assign(vote=v) for v, n in sides.items())
    task = task_of(poll_of(frame.drop(columns="count")), population=cells)
    truth = np.average(rates, weights=cells["count"])
    assert task.polls[0].shares()[0] < truth - 0.05
    assert answer(installed_peer(name), task).shares[0] == pytest.approx(truth, abs=0.005)
