"""python peer_svy.py FOLDER BUDGET: time svy's raking, and print its answer as JSON."""

import json
import sys
from pathlib import Path

import polars as pl  # type: ignore[import-not-found]
import svy  # type: ignore[import-not-found]
from measuring import peak_bytes, timed


def main(folder: Path, budget: float) -> None:
    poll = pl.read_csv(folder / "poll.csv")
    poll = poll.with_columns(y=(pl.col("vote") == 0).cast(float), weight=pl.lit(1.0))
    shares: dict[str, dict[int, float]] = {}
    for variable, level, share in pl.read_csv(folder / "margins.csv").iter_rows():
        shares.setdefault(variable, {})[level] = share
    sample = svy.Sample(poll, svy.Design(wgt="weight"))
    seconds, mean = timed(lambda: sample.weighting.rake(shares=shares).estimation.mean("y"), budget)
    found = {"name": f"svy {svy.__version__}", "seconds": seconds, "peak": peak_bytes()}
    print(json.dumps(found | {"share": mean.estimates[0].est, "se": mean.estimates[0].se}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
