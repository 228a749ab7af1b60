"""What is printed and put on the page can be published as it stands."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from support import cli, people, rng
from support_adjust import TARGETS, raked

EXAMPLE = Path(__file__).parents[3] / "examples" / "archive"


@pytest.fixture(scope="module")
def standings():
    return pb.overall().set_index(["league", "estimator", "covariates"])


@pytest.mark.parametrize(
    ("estimator", "row"),
    [
        ("blend:of=raking", ("surveys", "blend:of=raking", "demographics")),
        ("blend:of=raking", ("opt-in", "blend:of=raking", "demographics")),
        ("raking", ("surveys", "total-error:of=raking", "demographics")),
        ("raking", ("opt-in", "total-error:of=raking", "demographics")),
        ("raking", ("questions", "total-error:of=raking", "demographics")),
        ("unweighted", ("surveys", "unweighted", "none")),
        (None, ("toplines", "blend", "none")),
    ],
)
def test_the_track_record_is_the_standings(standings, estimator, row):
    if estimator:
        kind = {"outcome" if row[0] == "questions" else "vote": "vote"}
        kind["sampling"] = "probability" if row[0] == "surveys" else None
        poll = people().drop(columns="area")
        found = pb.adjust(poll, population=TARGETS, estimators=estimator, **kind)
    else:
        found = pb.average(EXAMPLE / "toplines.csv")
    mae, coverage, elections = standings.loc[row][["mae", "coverage", "elections"]]
    unit = "studies" if row[0] == "questions" else "elections"
    words = f"league {row[0]}, over {elections} {unit}: typical miss {100 * mae:.1f} points"
    assert found.track_record.startswith(f"Track record of {row[1]}")
    width = standings.loc[row]["width"]
    # The standings have no row for the interval that is shown around `unweighted`.
    if estimator != "unweighted":
        words += f", coverage {coverage:.0%} at {100 * width:.0f} points wide"
    assert f"{words}." in found.track_record


def test_a_newcomer_has_no_track_record():
    class Mine(pb.AreaEstimator):
        name = "mine"

        def estimate_area(self, task, rng):
            return pb.Estimate.from_shares(task.poll.shares(), task)

    found = raked(people().drop(columns="area"), estimators=Mine())
    assert found.track_record == "total-error:of=mine has no track record in the league questions."


@pytest.mark.slow
def test_hundreds_of_areas_and_many_reasons_print_briefly(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    draw, areas = rng(), [f"Seat {i}" for i in range(300)]
    others = [f"unsure {i}" for i in range(30)]
    votes = draw.choice([*"abcde" * 30, *others], 3000)
    pd.DataFrame({"area": draw.choice(areas, 3000), "vote": votes}).to_csv("poll.csv")
    pd.DataFrame({"area": areas, "size": 1000}).to_csv("sizes.csv", index=False)
    command = ["adjust", "poll.csv", "--vote", "vote", "--population", "sizes.csv"]
    command += ["--seats", "plurality"]
    command += ["-e", "mrp:draws=100", *(word for o in "abcde" for word in ("--option", o))]
    result = cli(*command)
    assert result.exit_code == 0
    assert result.stdout.count("\n") < 50
    assert result.stderr.count("\n") < 8
    seats = cli(*command, "--table", "seats").stdout.splitlines()[2].split()
    assert int(seats[4]) <= float(seats[3]) <= int(seats[5]) <= 300
    assert cli(*command, "--table", "winners").stdout.count("\n") == 2 + 300
    assert (
        cli(*command, "--table", "left-out").stdout.count("\n") == 2 + np.isin(votes, others).sum()
    )


def text_of(found, folder):
    page = pb.report(found, folder / "page.html").read_text("utf-8")
    page = re.sub(r"<(script|style).*?</\1>", "", page, flags=re.S)
    return " ".join(re.sub(r"<[^>]*>", " ", page).replace("&#39;", "'").split())


def test_the_page_of_a_poll_discloses_it(tmp_path):
    import pyreadstat

    poll = people().drop(columns="area").assign(date="2024-05-02", town="<b>x")
    poll.loc[:9, ["vote", "date"]] = "dk", "2024-05-01"
    pyreadstat.write_sav(poll, tmp_path / "poll.sav", column_labels={"vote": "Who will you back?"})
    TARGETS.to_csv(tmp_path / "targets.csv", index=False)
    found = raked(tmp_path / "poll.sav", tmp_path / "targets.csv", leave_out="dk", by="town")
    text, weights = text_of(found, tmp_path), found.weights["raking"][10:]
    for fact in [
        "Who will you back?",
        "From 400 interviews, 1 May 2024 to 2 May 2024.",
        f"Conventional margin of error: ±{98 * (weights**2).sum() ** 0.5 / weights.sum():.1f}",
        "Weighted to the population by age and sex.",
        "Base: 390 people. The shares exclude 10 (answered dk)",
        f"sex f {100 * (poll['sex'] == 'f').mean():.1f} 50.0 50.0 {(poll['sex'] == 'f').sum()}",
        "town &lt;b&gt;x",
    ]:
        assert fact in text


def test_the_page_of_an_average_has_its_numbers_and_names(tmp_path):
    found = pb.average(EXAMPLE / "toplines.csv")
    text, effect = text_of(found, tmp_path), found.house_effects.iloc[0]
    assert f"Acme {100 * effect['effect']:+.1f}" in text
    assert f"noise {found.latest_move['earlier'][0]:%Y-%m-%d} 2024-05-03" in text
    lead, shares = found.contrasts.iloc[0], found.estimates.iloc[:2]
    assert lead["se"] == pytest.approx(shares["se"].sum())
    assert f"lead is real is {lead['probability']:.0%}" in text
