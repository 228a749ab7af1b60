"""Scores other people's tools, the worked examples of a clone, for the standings."""

import runpy
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

import pollbench

EXAMPLES = Path(__file__).parents[2] / "examples"
PLUGINS = EXAMPLES / "balance" / "meta_balance.py", EXAMPLES / "r-mrp" / "r_mrp.py"


def peers() -> list[Any]:
    """The examples' estimators, each of which has a method `tool_version`."""
    modules = (runpy.run_path(str(file)) for file in PLUGINS)
    return [peer for module in modules for peer in module["pollbench_estimators"]()]


def scores(folder: Path, leagues: Sequence[str]) -> Iterator[pd.DataFrame]:
    """Each peer's scores in those `leagues` that it enters, under a name such as `tool@1.2`."""
    for peer in peers():
        label = f"{peer.name}@{peer.tool_version()}"
        results = pollbench.run(
            league=[league for league in leagues if peer.enters(league)],
            estimators=peer.name,
            plugins=PLUGINS,
            twins=False,
            out=folder / label,
            report=False,
        )
        answers = results.estimates[results.estimates["estimator"] == peer.name]
        if not (answers["status"] == "ok").any():
            raise SystemExit(f"{peer.name} answered nothing: {answers['reason'].iloc[0]}")
        # A failure is the tool's own, and counts as a gap.
        for failure in results.failures:
            print(failure)
        rows = pollbench.election_scores(results)
        yield rows[rows["estimator"] == peer.name].assign(estimator=label)
