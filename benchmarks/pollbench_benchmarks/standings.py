"""Remakes the record of earlier elections, then the standings, and then their chart.

python -m pollbench_benchmarks.standings FOLDER

The runs are kept in FOLDER, so the same command resumes them. The peers' are in FOLDER/peers.
"""

import sys
from pathlib import Path

import pandas as pd

import pollbench
from pollbench_benchmarks import peers, record
from pollbench_benchmarks.elections import STANDINGS, pollbench_benchmarks

# These need an extra, and are too slow to draw twins for.
SLOW = ("bart", "classifier")
CHART = Path(__file__).parents[2] / "docs" / "standings.svg"


def remake(folder: Path) -> pd.DataFrame:
    """Run the line-up, the slow estimators and the peers in the leagues, and give their scores."""
    runs = [
        pollbench.run(league="all", out=folder / "line-up", report=False),
        pollbench.run(
            league="all", estimators=SLOW, twins=False, out=folder / "slow", report=False
        ),
    ]
    if failures := [line for results in runs for line in results.failures]:
        raise SystemExit("\n".join(failures))
    leagues = list(runs[0].leagues["league"].unique())
    tables = [*map(pollbench.election_scores, runs), *peers.scores(folder / "peers", leagues)]
    scores = pd.concat(tables, ignore_index=True)
    row = ["league", "estimator", "covariates"]
    scores = scores[scores.groupby(row)["answered"].transform("sum") > 0]
    return scores.drop_duplicates([*row, "benchmark", "case"]).sort_values([*row, "election"])


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    record.remake(benchmark for benchmark in pollbench_benchmarks() if benchmark.leagues)
    remake(Path(sys.argv[1])).to_csv(
        STANDINGS, index=False, float_format="%.6g", lineterminator="\n"
    )
    pollbench.charts.standings().save(CHART)
