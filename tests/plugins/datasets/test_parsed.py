"""Slow files are parsed once, into the user's cache."""

import gc
import hashlib

import pandas as pd
import platformdirs
import pytest
import rdata

import pollbench as pb
from pollbench_plugins.datasets.parsed import parsed_once
from pollbench_plugins.datasets.r_columns import r_columns

TEXT = b"a,b\n1,2\n"
FILE = pb.DataFile("owner/repo/commit/table.csv", hashlib.sha256(TEXT).hexdigest(), "nothing")


@pytest.fixture
def cache(no_downloads, tmp_path, monkeypatch):
    (no_downloads / FILE.path).parent.mkdir(parents=True)
    (no_downloads / FILE.path).write_bytes(TEXT)
    monkeypatch.setattr(platformdirs, "user_cache_path", lambda name: tmp_path / "cache" / name)
    return tmp_path / "cache"


@pytest.fixture
def parse():
    def column(path, name):
        column.calls.append(name)
        return pd.read_csv(path)[[name]]

    column.calls = []
    return column


def test_a_file_is_parsed_once_for_each_set_of_arguments(cache, parse):
    found = [parsed_once(FILE, parse, name).to_dict("list") for name in "aaba"]
    assert found == [{"a": [1]}, {"a": [1]}, {"b": [2]}, {"a": [1]}]
    assert parse.calls == ["a", "b"]


def test_nothing_is_written_in_the_data_folder(cache, parse, no_downloads):
    before = set(no_downloads.rglob("*"))
    parsed_once(FILE, parse, "a")
    assert set(no_downloads.rglob("*")) == before
    assert len(list(cache.rglob("*.gz"))) == 1


def test_a_cache_that_cannot_be_written_costs_only_time(cache, parse):
    # Permissions would not stop root.
    cache.write_text("a file, where a folder should be")
    assert [parsed_once(FILE, parse, "a")["a"].item() for _ in range(2)] == [1, 1]
    assert parse.calls == ["a", "a"]


@pytest.mark.parametrize("rest", [b"", bytes(512)])
def test_a_truncated_or_damaged_copy_is_replaced(cache, parse, rest):
    parsed_once(FILE, parse, "a")
    (kept,) = cache.rglob("*.gz")
    kept.write_bytes(kept.read_bytes()[:-30] + rest)
    assert [parsed_once(FILE, parse, "a")["a"].item() for _ in range(2)] == [1, 1]
    assert parse.calls == ["a", "a"]


@pytest.mark.parametrize("name", ["table.rda", "table.RDS"])
def test_only_the_named_columns_of_an_r_table_are_read(tmp_path, name):
    table, path = pd.DataFrame({"a": [1.5, 2.5], "b": [0.0, 1.0], "c": [3, 4]}), tmp_path / name
    table.columns = table.columns.astype(object)
    if path.suffix == ".rda":
        rdata.write_rda(path, {"table": table})
    else:
        rdata.write_rds(path, table)
    assert r_columns(path, ["c", "a"]).to_dict("list") == {"c": [3, 4], "a": [1.5, 2.5]}
    assert gc.isenabled()
