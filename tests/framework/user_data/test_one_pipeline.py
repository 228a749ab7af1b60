"""An archive of one poll back-tests what `adjust` publishes, and older archives keep theirs."""

import shutil
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from support import run

EXAMPLE = Path(__file__).parents[3] / "examples" / "archive"
# `adjust` estimates as of today, and so with the whole record of misses.
TODAY = date.today()
COLUMNS = {"turnout": "likely", "past_vote": "past", "cluster": "point", "base_weight": "base"}
KEYS = "".join(f'{key} = "{column}"\n' for key, column in COLUMNS.items())
ARCHIVE = f"""
options = ["Red", "Blue", "Green"]
nation = "all"
results = "now.csv"
previous = "then.csv"
[[polls]]
file = "poll.csv"
outcome = "vote"
end = {TODAY}
area_column = "seat"
where = "point != 0"
{KEYS}
[[populations]]
name = "census"
file = "census.csv"
[recodes.age]
bands = [18, 35, 60]
"""


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    """Four areas of ten seats each. One is oversampled, and Green does not stand in another."""
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE / "bands.toml", ".")
    poll, census, last = (
        pd.read_csv(EXAMPLE / f"seat-{name}.csv") for name in ("poll", "census", "results")
    )
    for table, column in ((poll, "seat"), (census, "area"), (last, "area")):
        table[column] = "R" + table[column].str[-2].replace("4", "0")
    poll.assign(point=poll.index % 35, base=1 + poll.index % 3).to_csv("poll.csv", index=False)
    census = census.groupby(["area", "age", "education"], as_index=False)["count"].sum()
    census["count"] //= np.where(census["area"] == "R1", 5, 1)
    census.to_csv("census.csv", index=False)
    last = last.groupby("area", as_index=False)[["Red", "Blue", "Green"]].sum()
    last.assign(election="2020-05-07").to_csv("then.csv", index=False)
    now = pd.concat([last, last[:1].assign(area="all")]).assign(election=TODAY)
    now.assign(Green=now["Green"].mask(now["area"] == "R2")).to_csv("now.csv", index=False)


def figures(rows):
    return rows.set_index(["estimator", "area", "option"])[["estimate", "lower", "upper", "se"]]


def back_tested(estimators, top):
    Path("archive.toml").write_text(top + ARCHIVE)
    rows = run("archive.toml", estimators=estimators).estimates
    return figures(rows[rows["covariates"] != "all"]).sort_index()


def test_the_same_settings_give_the_same_figures():
    found = pb.adjust(
        "poll.csv",
        vote="vote",
        population="census.csv",
        previous="then.csv",
        absent=pd.DataFrame({"area": ["R2"], "option": "Green"}),
        options=["Red", "Blue", "Green"],
        area="seat",
        sample="point != 0",
        recodes="bands.toml",
        estimators=["raking", "unweighted", "mrp"],
        **COLUMNS,
    )
    ours = figures(found.estimates).sort_index()
    theirs = back_tested(list(ours.index.unique("estimator")), "format_version = 3")
    assert len(ours) == 5 * 5 * 3
    pd.testing.assert_frame_equal(ours.drop("mrp"), theirs.drop("mrp"), atol=1e-9, rtol=0)
    # The two draw from different streams.
    pd.testing.assert_frame_equal(ours.loc["mrp"], theirs.loc["mrp"], atol=0.006, rtol=0)


def test_format_2_keeps_its_figures_and_format_3_can_say_the_same():
    pd.read_csv("now.csv").assign(size=[5, 1, 4, 3, 0]).to_csv("now.csv", index=False)
    stored = back_tested(["raking", "mrp:draws=100"], "format_version = 2")
    spelt_out = "format_version = 3\nstratified = false\nundecided = true"
    assert stored.equals(back_tested(["raking", "mrp:draws=100"], spelt_out))
    # As the release that had format 2 gave them.
    released = [0.503435, 0.481924, 0.524946, 0.010975]
    assert stored.loc["raking", "all", "Red"].tolist() == pytest.approx(released, abs=1e-6)
