"""python peer_pymc.py FOLDER BUDGET: time PyMC's MRP with nutpie, and print its answer as JSON."""

import json
import sys
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import nutpie  # type: ignore[import-not-found]
import pandas as pd
import pymc as pm  # type: ignore[import-not-found]
from measuring import timed
from scipy.special import expit

GROUPS = ("age", "education", "age_education", "area")


def main(folder: Path, budget: float) -> None:
    poll, frame = (pd.read_csv(folder / f"{name}.csv") for name in ("poll", "frame"))
    covariates = list(poll.columns.drop("vote"))
    cells = poll.groupby(covariates)["vote"].agg(no="sum", asked="size").reset_index()

    def design(rows: pd.DataFrame) -> np.ndarray:
        rows["age_education"] = rows["age"] * (frame["education"].max() + 1) + rows["education"]
        sex, race, prev = rows["sex"] - 0.5, rows["race"] - 0.5, rows["prev"] - cells["prev"].mean()
        return np.column_stack([np.ones(len(rows)), sex, race, sex * race, prev])

    fitted, predicted = design(cells), design(frame)
    start = time.perf_counter()
    with pm.Model() as model:
        logits = fitted @ pm.Normal("fixed", 0, 2.5, shape=fitted.shape[1])
        for group in GROUPS:
            # Non-centred, since the data say little about most levels.
            unit = pm.Normal(f"{group}_unit", shape=int(frame[group].max()) + 1)
            effects = pm.Deterministic(group, pm.Exponential(f"{group}_sd", 1) * unit)
            logits += effects[cells[group].to_numpy()]
        pm.Binomial("no", cells["asked"].to_numpy(), logit_p=-logits, observed=cells["no"])
    compiled = nutpie.compile_pymc_model(model)
    compilation = time.perf_counter() - start

    def fit() -> np.ndarray:
        trace = nutpie.sample(compiled, draws=1000, chains=4, cores=1, seed=0, progress_bar=False)
        draws = {name: np.vstack(trace.posterior[name].values) for name in ("fixed", *GROUPS)}
        logits = draws["fixed"] @ predicted.T + sum(draws[g][:, frame[g]] for g in GROUPS)
        counts = pd.get_dummies(frame["area"]).to_numpy() * frame[["count"]].to_numpy()
        return np.asarray(expit(logits) @ (counts / counts.sum(axis=0)))

    seconds, shares = timed(fit, budget)
    name = f"PyMC {version('pymc')}, nutpie {version('nutpie')}"
    found = {"name": name, "seconds": seconds, "compilation": compilation}
    print(json.dumps(found | {"means": [*shares.mean(axis=0)], "sds": [*shares.std(axis=0)]}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
