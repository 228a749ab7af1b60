"""A stored folder of format 1, read and rerun by a pollbench that pretends to be a later one."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

import pollbench as pb
from pollbench.results import migrations, record
from pollbench.results.migrations import Migration, new_column, new_table
from pollbench.results.schemas import TABLES
from pollbench.results.standings import shipped_scores
from support import run

FORMAT_1 = Path(__file__).parents[1] / "format-1"
BOARD = pb.leaderboard(FORMAT_1)


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(FORMAT_1, tmp_path / "old")


@pytest.fixture
def declare(monkeypatch):
    """A function that adds migrations, and sets the current format."""

    def declare(*more, version=1):
        monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, *more])
        monkeypatch.setattr(record, "FORMAT_VERSION", version)

    return declare


@pytest.fixture
def later_columns(declare, monkeypatch):
    monkeypatch.setitem(TABLES, "estimates", {**TABLES["estimates"], "deff": float, "note": str})
    declare(new_column(1, "estimates.csv", "deff", "1"), new_column(1, "estimates.csv", "note"))


def edit_record(folder, change):
    path = folder / "run.json"
    path.write_text(json.dumps(change(json.loads(path.read_bytes()))))


def drop_column(path, column):
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    table.drop(columns=column).to_csv(path, index=False)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def rename(old, new):
    return lambda table: table.assign(estimator=table["estimator"].replace(old, new))


def test_a_later_column_has_its_default_and_no_file_changes(folder, later_columns, tmp_path):
    estimates = pb.Results.load(folder).estimates
    assert (set(estimates["deff"]), set(estimates["note"])) == ({1.0}, {""})
    pd.testing.assert_frame_equal(pb.leaderboard(folder), BOARD)
    pb.report(folder, tmp_path / "report.html")
    assert "made-up" in (tmp_path / "report.html").read_text("utf-8")
    assert contents(folder) == contents(FORMAT_1)


def test_a_later_column_that_is_stored_keeps_its_values(folder, later_columns, tmp_path):
    results = pb.Results.load(folder)
    results.estimates["deff"] = 2.0
    results.save(tmp_path / "new")
    assert set(pb.Results.load(tmp_path / "new").estimates["deff"]) == {2.0}


def test_a_later_table_is_empty(folder, declare, tmp_path):
    (folder / "seats.csv").unlink()
    edit_record(folder, lambda run: run["rows"].pop("seats.csv") and run)
    with pytest.raises(pb.InputError, match=r"'rows: seats\.csv' is missing"):
        pb.leaderboard(folder)
    declare(new_table(1, "seats.csv"))
    stored = pb.Results.load(FORMAT_1).seats
    assert len(stored) == 10
    pd.testing.assert_frame_equal(pb.Results.load(folder).seats, stored[:0])
    pd.testing.assert_frame_equal(pb.leaderboard(folder), BOARD)
    pb.report(folder, tmp_path / "report.html")


def test_a_column_that_the_folders_format_had_must_be_there(folder, later_columns, declare):
    declare(version=2)
    pb.Results.load(folder)
    pb.Results.load(folder).save(folder)
    drop_column(folder / "estimates.csv", "deff")
    with pytest.raises(pb.InputError, match=r"estimates\.csv has no column 'deff'"):
        pb.leaderboard(folder)
    edit_record(folder, lambda run: run | {"format_version": 1})
    drop_column(folder / "estimates.csv", "truth")
    with pytest.raises(pb.InputError, match=r"estimates\.csv has no column 'truth'"):
        pb.leaderboard(folder)


def test_migrations_are_chained_from_the_folders_format(folder, declare, tmp_path):
    declare(
        Migration(1, "estimates.csv", rename("drawn", "second")),
        Migration(1, "run.json", lambda run: run | {"seed": run["seed"] + 7}),
        version=2,
    )
    assert "second" in set(pb.leaderboard(folder)["estimator"])
    pb.report(folder, tmp_path / "report.html")
    assert "--seed 7" in (tmp_path / "report.html").read_text("utf-8")
    pb.Results.load(folder).save(tmp_path / "format-2")

    declare(Migration(2, "estimates.csv", rename("second", "third")), version=3)
    for path, version in ((folder, 1), (tmp_path / "format-2", 2)):
        info = pb.Results.load(path).info
        assert (info["format_version"], info["seed"]) == (version, 7)
        assert "third" in set(pb.leaderboard(path)["estimator"])


def test_damage_that_a_migration_meets_is_named(folder, declare):
    declare(
        Migration(1, "estimates.csv", rename("drawn", "second")),
        new_table(1, "seats.csv"),
        version=2,
    )
    drop_column(folder / "estimates.csv", "estimator")
    with pytest.raises(pb.InputError, match="has no column 'estimator'"):
        pb.leaderboard(folder)
    edit_record(folder, lambda run: run | {"rows": 3})
    with pytest.raises(pb.InputError, match=r"Cannot read .*run\.json"):
        pb.leaderboard(folder)
    edit_record(folder, lambda run: {"format_version": 1})
    with pytest.raises(pb.InputError, match="its key 'rows' is missing"):
        pb.leaderboard(folder)


def test_a_newer_format_is_neither_read_nor_replaced(folder):
    edit_record(folder, lambda run: run | {"format_version": 2})
    before = contents(folder)
    for use in (pb.leaderboard, pb.report, lambda out: run("urn-fair", out=out)):
        with pytest.raises(pb.InputError, match="its format version, 2, needs a later pollbench"):
            use(folder)
    assert contents(folder) == before


@pytest.mark.parametrize("version", [1, 2])
def test_a_run_on_an_old_folder_keeps_its_files_whole(folder, later_columns, declare, version):
    declare(version=version)
    new = run("urn-mar", estimators="unweighted", replicates=2, out=folder)
    loaded = pb.Results.load(folder)
    pd.testing.assert_frame_equal(loaded.estimates, new.estimates)
    assert loaded.info["format_version"] == version
    assert contents(folder / "earlier-1") == contents(FORMAT_1)
    pd.testing.assert_frame_equal(pb.leaderboard(folder / "earlier-1"), BOARD)


def test_a_folder_with_leagues_twins_and_a_sweep_opens_whole():
    folder = FORMAT_1.with_name("format-1-leagues")
    results = pb.Results.load(folder)
    for name in ("estimates", "twins", "swing", "leagues"):
        stored = pd.read_csv(folder / f"{name}.csv")
        assert len(getattr(results, name)) == len(stored) > 0
        assert set(stored) <= set(getattr(results, name))
    for name, table in (("leaderboard", pb.leaderboard), ("overall", pb.overall)):
        stored = pd.read_csv(folder / f"{name}.csv")
        assert sorted(table(folder)["mae"]) == pytest.approx(sorted(stored["mae"]))


def test_scores_from_before_extra_error_are_read_with_a_blank(tmp_path):
    path = shutil.copytree(FORMAT_1.with_name("format-1-leagues"), tmp_path / "old")
    old = pb.election_scores(path).drop(columns="extra_variance").assign(estimator="shipped")
    old = old.drop_duplicates(["league", "benchmark", "case", "covariates"])
    old.to_csv(path / "standings.csv", index=False)
    edit_record(path, lambda run: run | {"rows": run["rows"] | {"standings.csv": len(old)}})
    package = SimpleNamespace(standings=[path / "standings.csv"])
    for scores in (pb.Results.load(path).standings, shipped_scores(package)):
        assert scores["mae"].tolist() == pytest.approx(old["mae"].tolist())
        assert scores["extra_variance"].isna().all()
    blank = pb.overall(path).groupby("estimator")["extra_error"].count() == 0
    assert blank["shipped"]
    assert not blank.all()
