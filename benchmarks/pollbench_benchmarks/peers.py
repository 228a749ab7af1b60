"""Scores other people's tools, the worked examples of a clone, for the standings.

They take longer than all the built-ins, and do not change with our code. So each one's run on each
benchmark is kept for as long as its version, its program and the benchmark's cases stay the same.
That check does not see earlier results or regions, so delete the runs after changing those.
"""

import hashlib
import runpy
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import pollbench
from pollbench import InputError, Results

EXAMPLES = Path(__file__).parents[2] / "examples"
PLUGINS = EXAMPLES / "balance" / "meta_balance.py", EXAMPLES / "r-mrp" / "r_mrp.py"
# It runs beside each peer. Its figures move with a case's polls, population and truth.
WITNESS = "raking"
_ROW = ["benchmark", "case", "source", "covariates", "area", "option"]
_FIGURES = ["estimate", "truth"]


def peers() -> list[Any]:
    """The examples' estimators, each of which has a method `tool_version`."""
    modules = (runpy.run_path(str(file)) for file in PLUGINS)
    return [peer for module in modules for peer in module["pollbench_estimators"]()]


def scores(folder: Path, line_up: Results) -> Iterator[pd.DataFrame]:
    """Each peer's scores on the cases of the `line_up`, under a name such as `tool@1.2`."""
    for peer in peers():
        label = f"{peer.name}@{peer.tool_version()}"
        program = hashlib.sha256(b"".join(file.read_bytes() for file in peer.program_files))
        declared = line_up.leagues[line_up.leagues["league"].map(peer.enters)]
        for benchmark in declared["benchmark"].unique():
            out = folder / f"{label}-{program.hexdigest()[:8]}" / benchmark
            results = kept(out, peer.name, line_up)
            if results is None:
                results = _run(peer.name, benchmark, list(declared["league"].unique()), out)
            # A failure is the tool's own, and counts as a gap.
            for failure in results.failures:
                print(failure)
            # Whether a league has rows of past vote depends on all its benchmarks.
            rows = pollbench.election_scores(replace(results, leagues=declared))
            yield rows[rows["estimator"] == peer.name].assign(estimator=label)


def kept(out: Path, name: str, line_up: Results) -> Results | None:
    """The run in `out`, if the peer answered in it and its cases are those of the `line_up`."""
    try:
        results = Results.load(out)
    except InputError:
        return None
    then, now = _witnessed(results), _witnessed(line_up)
    now = now[now.index.isin(list(results.info["benchmarks"]), level="benchmark")]
    same = then.index.equals(now.index) and np.allclose(then, now, atol=1e-6, equal_nan=True)
    return results if same and _answered(results, name) else None


def _witnessed(results: Results) -> pd.DataFrame:
    rows = results.estimates[results.estimates["estimator"] == WITNESS]
    return rows.set_index(_ROW)[_FIGURES].sort_index()


def _answered(results: Results, name: str) -> bool:
    rows = results.estimates
    return bool(((rows["estimator"] == name) & (rows["status"] == "ok")).any())


def _run(name: str, benchmark: str, leagues: list[str], out: Path) -> Results:
    results = pollbench.run(
        benchmark,
        league=leagues,
        estimators=[name, WITNESS],
        plugins=PLUGINS,
        twins=False,
        out=out,
        report=False,
    )
    if not _answered(results, name):
        reasons = results.estimates.loc[results.estimates["estimator"] == name, "reason"]
        raise SystemExit(f"{name} answered nothing in {benchmark}: {reasons.iloc[0]}")
    return results
