import hashlib
import os
import sys
import threading
import time
from email.utils import formatdate
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import pollbench as pb
from pollbench.plugin import retrieval
from support import cli

FILES = {"owner/repo/abc/polls.csv": b"polls", "owner/repo/abc/census.csv": b"census"}
POLLS, CENSUS = FILES
PLUGIN = f"""
from pollbench import *
class Local(Benchmark):
    name, country, years = "local", "XX", (2020,)
    files = (DataFile({POLLS!r}, {hashlib.sha256(b"polls").hexdigest()!r}, "local"),)
    def cases(self): ...
class Census(Source):
    name, country = "census", "XX"
    files = (DataFile({CENSUS!r}, {hashlib.sha256(b"census").hexdigest()!r}, "census"),)
    def population(self, request): ...
class Derived(Source):
    name = "derived"
    of: Source = Census()
    def population(self, request): ...
@hookimpl
def pollbench_benchmarks(): return [Local()]
@hookimpl
def pollbench_sources(): return [Census(), Derived()]
"""


@pytest.fixture
def faults():
    """What the mirror does to the next requests: a status with its Retry-After, or a cut."""
    return []


@pytest.fixture
def pauses(monkeypatch):
    monkeypatch.setattr(retrieval, "sleep", (seconds := []).append)
    return seconds


@pytest.fixture
def served(tmp_path, monkeypatch, no_downloads, faults, pauses):
    """A loopback mirror: its folder, the paths asked of it, and a plugin whose files it has."""
    root, asked = tmp_path / "mirror", []
    for path, content in FILES.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content)
    (tmp_path / "local.py").write_text(PLUGIN)

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *args):
            pass

        def do_GET(self):
            asked.append(self.path[1:])
            match faults.pop(0) if faults else None:
                case None:
                    super().do_GET()
                case "cut short" | "cut with no length" as cut:
                    self.send_response(200)
                    if cut == "cut short":
                        self.send_header("Content-Length", "6")
                    self.end_headers()
                    self.wfile.write(b"cen")
                case (status, wait):
                    self.send_response(status)
                    if wait:
                        self.send_header("Retry-After", wait)
                    self.end_headers()

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("POLLBENCH_MIRROR", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield root, asked, tmp_path / "local.py"
        server.shutdown()


def test_fetch_gets_a_benchmarks_files_and_its_sources_once(served, no_downloads):
    _, asked, plugin = served
    assert pb.fetch("local", plugins=[plugin])["downloaded"].tolist() == [True, True]
    assert pb.fetch("local", plugins=[plugin])["downloaded"].tolist() == [False, False]
    assert asked == [POLLS, CENSUS]
    assert (no_downloads / CENSUS).read_bytes() == b"census"


@pytest.mark.parametrize("name", ["derived", "derived:of=derived"])
def test_a_derived_source_needs_the_files_of_its_own_source(served, name):
    _, asked, plugin = served

    def status():
        return pb.list_plugins(plugins=plugin).set_index("name").loc["derived", "status"]

    assert status() == "needs fetch"
    pb.fetch(name, plugins=plugin)
    assert (asked, status()) == ([CENSUS], "ready")


def test_a_corrupt_file_is_never_used_and_fetch_mends_it(served, no_downloads):
    plugin = served[2]
    pb.fetch("local", plugins=[plugin])
    (no_downloads / POLLS).write_bytes(b"pools")
    refused = cli("run", "local", "--plugin", plugin, "--out", no_downloads / "out")
    assert refused.exit_code == 2
    assert (
        "polls.csv is corrupt (its SHA-256 is wrong): run `pollbench fetch local`" in refused.stderr
    )
    assert cli("fetch", "local", "--plugin", plugin).exit_code == 0
    assert (no_downloads / POLLS).read_bytes() == b"polls"


def test_a_wrong_download_is_not_kept(served, no_downloads):
    root, asked, plugin = served
    (root / CENSUS).write_bytes(b"tampered")
    with pytest.raises(pb.InputError, match=r"census\.csv.*does not match"):
        pb.fetch("census", plugins=[plugin])
    assert asked == [CENSUS]
    assert not [path for path in no_downloads.rglob("*") if path.is_file()]


def test_a_failed_download_is_one_message(served):
    result = cli("fetch", "us-2020-abc")
    assert result.exit_code == 2
    assert "abc_all.csv: HTTP 404" in result.stderr
    assert served[1] == [
        "bradytwest/IndicesOfNISB/673b57271d5af8ea40eb4d0a69d1dafee65f2365/polling/data/abc_all.csv"
    ]


@pytest.mark.parametrize(
    ("trouble", "waits"),
    [
        ([(429, "7")], [7]),
        (["cut with no length"], [1]),
        ([(429, None), (503, "soon")], [1, 2]),
        (["no answer", "cut short", (429, "3"), "cut short"], [1, 2, 4, 8]),
    ],
)
def test_a_busy_server_or_a_cut_is_tried_again(
    served, no_downloads, faults, pauses, trouble, waits
):
    faults += trouble
    pb.fetch("census", plugins=served[2])
    assert pauses == waits
    assert [path.read_bytes() for path in no_downloads.rglob("*") if path.is_file()] == [b"census"]


def test_retry_after_may_be_a_date(served, faults, pauses):
    faults.append((429, formatdate(time.time() + 55, usegmt=True)))
    pb.fetch("census", plugins=served[2])
    assert 1 < pauses[0] <= 55


@pytest.mark.parametrize(
    ("fault", "tries", "message"),
    [
        ((429, None), 5, "HTTP 429$"),
        ("cut short", 5, "ChunkedEncodingError"),
        ("cut with no length", 5, "SHA-256 does not match, so it was cut short"),
        ((429, "3600"), 1, "HTTP 429. The server asks you to try again in 3600 s"),
    ],
)
def test_it_does_not_try_for_ever(served, no_downloads, faults, fault, tries, message):
    faults += [fault] * 10
    with pytest.raises(pb.InputError, match=message):
        pb.fetch("census", plugins=served[2])
    assert len(served[1]) == tries
    assert not [path for path in no_downloads.rglob("*") if path.is_file()]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no modes")
@pytest.mark.parametrize(("umask", "mode"), [(0o022, 0o644), (0o077, 0o600)])
def test_others_can_read_a_download_as_they_can_any_new_file(served, no_downloads, umask, mode):
    before = os.umask(umask)
    try:
        pb.fetch("census", plugins=served[2])
    finally:
        os.umask(before)
    assert (no_downloads / CENSUS).stat().st_mode & 0o777 == mode


def test_an_urn_needs_nothing(served):
    assert pb.fetch("urn-*").empty
    assert not served[1]


def test_a_failed_fetch_has_closed_its_progress_bar(served, capsys):
    root, _, plugin = served
    (root / POLLS).unlink()
    # The error is kept, as a notebook keeps it. The bar prints its line as it closes.
    with pytest.raises(pb.InputError) as error:
        pb.fetch("local", plugins=[plugin])
    assert "Fetching" in capsys.readouterr().err
    assert "polls.csv" in str(error.value)
