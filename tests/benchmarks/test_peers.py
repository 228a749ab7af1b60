"""Other people's tools: their worked examples, and their scores for the standings."""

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
printf 'area,option,estimate\\nX,a,%s\\nX,b,%s\\n' > estimates.csv {}
"""


@pytest.fixture
def scored(tmp_path, monkeypatch):
    """Scores a stand-in tool on one poll, and gives its rows."""
    (tmp_path / "tool.py").write_text(PLUGIN)
    monkeypatch.setattr(peers, "PLUGINS", [tmp_path / "tool.py"])
    run_by_name = pb.run

    def score(shares):
        (tmp_path / "tool.sh").write_text(PROGRAM.format(shares))
        case = replace(
            case_of(task_of(poll_of(people(300, 0))), {"X": 0.5}, "one", DAY),
            covariate_sets={"demographics": ["sex", "age"]},
            populations={"census": pb.Cells(census(), election=None)},
        )
        benchmark = benchmark_of(case)
        type(benchmark).leagues = ("surveys",)

        def run_on_it(**options):
            return run_by_name(benchmark, in_process=True, **options)

        with monkeypatch.context() as patch:
            patch.setattr(pb, "run", run_on_it)
            (rows,) = peers.scores(tmp_path / "runs", ["surveys"])
        return rows

    return score


@pytest.mark.slow
def test_a_tool_is_scored_as_it_is_now_under_its_version(scored):
    rows = scored("0.6 0.4")
    assert rows["estimator"].tolist() == ["tool@1.2"]
    assert rows["mae"].item() == pytest.approx(0.1)
    assert scored("0.7 0.3")["mae"].item() == pytest.approx(0.2)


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
