import csv
import errno
import json
import shutil
from datetime import date
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock

import pollbench as pb
from pollbench.results.folder import claimed, default_folder
from pollbench.results.schemas import TABLES
from support import benchmark_of, case_of, cli, estimator_of, run, task_of, topline

NAMES = ["NA", "None", "007", "=1+1", "'quoted", "-2", "@home", 'Ynys Môn, "x"']


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    polls = (topline(0.4 + i / 30, area=name) for i, name in enumerate(NAMES))
    numbers = {name: i + 1 for i, name in enumerate(NAMES)}
    past = pb.Election(date(2016, 1, 1), {a: (i / 9, 1 - i / 9) for a, i in numbers.items()})
    case = case_of(
        task_of(*polls, areas=NAMES, seats=numbers, history=[past]),
        dict.fromkeys(NAMES, 0.5),
        name="=case",
        labels=dict(zip(NAMES, NAMES[::-1], strict=True)),
        traits=dict.fromkeys(NAMES, numbers),
    )
    drawn = estimator_of(
        "=drawn", lambda t, rng: pb.Estimate.from_draws(rng.dirichlet([1, 1], 9), t)
    )
    benchmarks = [benchmark_of(case), "urn-mar", "urn-fair"]
    estimators = ["unweighted", "raking", "mubp:fit=two-step", drawn]
    return folder, run(benchmarks, estimators=estimators, twins=True, replicates=3, out=folder)


def test_a_folder_reads_back_exactly(saved):
    folder, results = saved
    loaded = pb.Results.load(folder)
    for name in TABLES:
        assert len(getattr(loaded, name)) or name in ("leagues", "standings")
        pd.testing.assert_frame_equal(
            getattr(loaded, name), getattr(results, name), check_exact=True
        )
    pd.testing.assert_frame_equal(pb.leaderboard(folder), results.leaderboard, check_exact=True)
    assert loaded.info == results.info


def test_the_files_have_the_promised_columns(saved):
    promised = {
        "estimates.csv": "benchmark case area option estimator source covariates status reason "
        "estimate lower upper se truth unweighted pbr pseudo_rmse covered",
        "leaderboard.csv": "benchmark level estimator source covariates hindsight rank answered "
        "failed mae pbr pseudo_rmse coverage urn_coverage width score",
    }
    for name, columns in promised.items():
        assert set(columns.split()) <= set(pd.read_csv(saved[0] / name))


def test_no_label_is_a_formula_to_a_spreadsheet(saved):
    with (saved[0] / "estimates.csv").open(encoding="utf-8") as file:
        areas = {row["area"] for row in csv.DictReader(file)}
    assert {"'=1+1", "'-2", "'@home", "NA"} <= areas
    for path in saved[0].glob("*.csv"):
        with path.open(encoding="utf-8") as file:
            assert not [cell for row in csv.reader(file) for cell in row if cell[:1] in ("=", "@")]


def test_what_is_not_a_results_folder_is_refused(saved, tmp_path):
    (tmp_path / "run.json").write_text('{"someone": "else"}')
    for write in (saved[1].save, lambda out: run("urn-fair", out=out)):
        for target in (tmp_path, tmp_path / "run.json"):
            with pytest.raises(pb.InputError, match="already exists"):
                write(target)
    assert [path.name for path in tmp_path.iterdir()] == ["run.json"]


def test_earlier_results_are_set_aside_unless_the_new_ones_hold_them(tmp_path, capsys):
    run("urn-fair", estimators="unweighted", replicates=2, out=tmp_path)
    more = run("urn-fair", estimators=["mean", "unweighted"], replicates=3, out=tmp_path)
    assert not list(tmp_path.glob("earlier-*"))
    other = run("urn-fair", estimators="mean", replicates=3, seed=1, out=tmp_path)
    assert "earlier-1" in capsys.readouterr().err
    more.save(tmp_path)
    for name, results in {"earlier-1": more, "earlier-2": other, "": more}.items():
        pd.testing.assert_frame_equal(pb.Results.load(tmp_path / name).estimates, results.estimates)


@pytest.mark.parametrize("moved", [0, 2])
def test_a_save_that_is_cut_short_is_never_read_and_loses_nothing(tmp_path, monkeypatch, moved):
    run("urn-fair", estimators="unweighted", replicates=2, out=tmp_path)
    more = run("urn-fair", estimators="unweighted", replicates=3)
    replace, left = Path.replace, iter(range(moved, -1, -1))
    with monkeypatch.context() as patch:
        patch.setattr(Path, "replace", lambda *paths: replace(*paths) if next(left) else 1 / 0)
        with pytest.raises(ZeroDivisionError):
            more.save(tmp_path)
    with pytest.raises(pb.InputError, match="not a results folder"):
        pb.Results.load(tmp_path)
    with claimed(tmp_path):
        pd.testing.assert_frame_equal(pb.Results.load(tmp_path).estimates, more.estimates)


def test_a_disk_that_fills_during_a_save_leaves_the_old_results(saved, tmp_path, monkeypatch):
    def full(table, path):
        path.write_text("benchmark,ca")
        raise OSError(errno.ENOSPC, "No space left on device")

    old = run("urn-fair", estimators="unweighted", replicates=2, out=tmp_path)
    monkeypatch.setattr("pollbench.results.results.write_table", full)
    with pytest.raises(pb.InputError, match="No space left"):
        saved[1].save(tmp_path)
    pd.testing.assert_frame_equal(pb.Results.load(tmp_path).estimates, old.estimates)


def test_a_refused_run_leaves_no_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rmtree = shutil.rmtree

    def as_on_windows(path, **options):
        """A file that is held cannot be deleted. Asking for a held lock raises an OSError."""
        if (path / "lock").exists():
            with FileLock(path / "lock", blocking=False):
                pass
        rmtree(path, **options)

    monkeypatch.setattr(shutil, "rmtree", as_on_windows)
    with pytest.raises(pb.InputError, match="no-such-benchmark"):
        run("no-such-benchmark", out=tmp_path / "out")
    with default_folder("run") as folder:
        assert folder.is_dir()
    assert [path.name for path in tmp_path.rglob("*")] == ["results"]


def test_a_folder_that_is_in_use_keeps_its_lock(tmp_path):
    with claimed(tmp_path):
        for _ in range(2):
            with pytest.raises(pb.InputError, match="Another run"), claimed(tmp_path):
                pass


@pytest.mark.parametrize(
    ("name", "edit", "message"),
    [
        (
            "run.json",
            lambda s: json.dumps(json.loads(s) | {"format_version": 99}),
            "later pollbench",
        ),
        ("swing.csv", lambda s: s.replace("2020-11-03", "3/11/2020"), "not a date such as"),
        ("areas.csv", lambda s: s.replace(",1.0", ",one", 1), "'value' has 'one' in row 2"),
        ("areas.csv", lambda s: s[:-2], "cut short"),
        ("estimates.csv", lambda s: s.replace(",None,", ",NA,"), "same entry, case, area and"),
        ("run.json", lambda s: s[:20], r"Cannot read .*run\.json"),
        ("estimates.csv", lambda s: s.replace(",", ";"), r"estimates\.csv has no column"),
        ("estimates.csv", lambda s: "\n".join(s.splitlines()[:5]), "has 4 rows, but the run wrote"),
        (
            "estimates.csv",
            lambda s: s.replace(",0.4,", ",40%,", 1),
            "'estimate' has '40%' in row 2",
        ),
    ],
)
def test_a_damaged_folder_is_refused_by_name(saved, tmp_path, name, edit, message):
    folder = shutil.copytree(saved[0], tmp_path / "copy")
    (folder / name).write_text(edit((folder / name).read_text("utf-8")), "utf-8")
    with pytest.raises(pb.InputError, match=message):
        pb.leaderboard(folder)


def test_a_folder_of_format_1_still_opens_whole():
    folder = Path(__file__).parents[1] / "format-1"
    stored = pd.read_csv(folder / "leaderboard.csv")
    board = pb.leaderboard(folder, rank_by="score")
    assert board["estimator"].tolist() == stored["estimator"].tolist()
    for column in ("rank", "score", "urn_coverage"):
        assert board[column].astype(float).tolist() == pytest.approx(
            stored[column].tolist(), nan_ok=True
        )
    assert pb.seat_totals(folder, estimators="unweighted")["truth"].tolist() == [42, 0]
    assert pb.swing_slopes(folder)["true_slope"].tolist() == pytest.approx([0, 0])
    assert set(pb.validate(folder, benchmarks="made-up").misses["label"]) == {"Ex", "Why", "Zed"}


@pytest.mark.parametrize(
    "damage",
    [
        b"",
        b'{"format_ver',
        b"[]",
        b"null",
        b"\xff\xfe\xfd",
        b"{}",
        {"rows": {}},
        {"rows": 3},
        {"failed_benchmarks": []},
        {"versions": {"python": 3}},
        {"named": {}},
        {"seed": None},
    ],
)
def test_a_damaged_record_gives_one_message_from_every_command(saved, tmp_path, damage):
    folder = shutil.copytree(saved[0], tmp_path / "copy")
    record = folder / "run.json"
    if isinstance(damage, dict):
        damage = json.dumps(json.loads(record.read_bytes()) | damage).encode()
    record.write_bytes(damage)
    for command in ("leaderboard", "seats", "swing", "validate", "report", "run --out"):
        result = cli(*command.split(), folder)
        assert (result.exit_code, result.stderr.count("\n")) == (2, 1)
        assert f"Cannot read {record}" in result.stderr
    assert record.read_bytes() == damage
