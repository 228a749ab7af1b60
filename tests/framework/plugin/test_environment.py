"""A script's environment is made by `fetch`, from a loopback index, and by nothing else."""

import os
import shutil
import sys
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

import pollbench as pb
from pollbench.plugin.registry import Registry
from support import answer, cli, run, task_of, topline

pytestmark = pytest.mark.skipif(not shutil.which("uv"), reason="needs uv")

WHEEL = {
    "tiny.py": "SHARE = 0.25",
    "tiny-1.0.dist-info/METADATA": "Metadata-Version: 2.1\nName: tiny\nVersion: 1.0\n",
    "tiny-1.0.dist-info/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    "tiny-1.0.dist-info/RECORD": "",
}
SCRIPT = """\
# /// script
# dependencies = ["tiny==1.0"]
# ///
import csv
from tiny import SHARE

(_, (area, *_)), (_, *options) = (list(csv.reader(open(f))) for f in ("areas.csv", "options.csv"))
rows = [f"{area},{option},{share}" for (option,), share in zip(options, (SHARE, 1 - SHARE))]
open("estimates.csv", "w").write("\\n".join(["area,option,estimate", *rows]))
"""
PLUGIN = """
from pollbench import ExternalEstimator, hookimpl

class Mine(ExternalEstimator):
    name = "mine"
    script = "guess.py"

@hookimpl
def pollbench_estimators():
    return [Mine()]
"""


@pytest.fixture
def asked(tmp_path, monkeypatch):
    """The paths asked of the only index that uv knows of."""
    (folder := tmp_path / "index" / "tiny").mkdir(parents=True)
    with zipfile.ZipFile(folder / "tiny-1.0-py3-none-any.whl", "w") as wheel:
        for name, text in WHEEL.items():
            wheel.writestr(name, text)
    paths = []

    class Handler(SimpleHTTPRequestHandler):
        def log_message(self, *args):
            paths.append(self.path)

    for name in [name for name in os.environ if name.startswith("UV_")]:
        monkeypatch.delenv(name)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder.parent)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        monkeypatch.setenv("UV_DEFAULT_INDEX", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path / "cache"))
        monkeypatch.setenv("UV_PYTHON", sys.executable)
        monkeypatch.setenv("UV_NO_CONFIG", "1")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        yield paths
        server.shutdown()


def written(folder):
    folder.mkdir()
    (folder / "guess.py").write_text(SCRIPT)
    (folder / "mine.py").write_text(PLUGIN)
    return folder / "mine.py"


@pytest.fixture
def plugin(tmp_path, asked):
    return written(tmp_path / "plugin")


def answer_of(plugin):
    return answer(Registry(plugin).get(pb.Estimator, "mine"), task_of(topline(0.5)))


def status(plugin):
    return pb.list_plugins(plugins=plugin).set_index("name")["status"]["mine"]


def test_it_is_skipped_until_fetched_and_only_fetch_makes_a_request(plugin, asked):
    advice = f"guess.py has no environment yet: run `pollbench fetch mine --plugin {plugin}`"
    assert answer_of(plugin) == pb.Unanswered("skipped", advice)
    assert (status(plugin), asked) == ("needs fetch", [])

    assert cli("fetch", "mine", "--plugin", plugin).stdout.startswith("downloaded")
    assert "/tiny/tiny-1.0-py3-none-any.whl" in asked
    asked.clear()
    rows = run("urn-fair", estimators="mine", plugins=plugin, replicates=2).estimates
    assert rows["estimate"].tolist() == [0.25, 0.75] * 2
    assert pb.fetch("total-error:of=mine", plugins=plugin)["downloaded"].tolist() == [False]
    assert (status(plugin), asked) == ("ready", [])


def test_a_run_makes_no_environment_even_from_uvs_cache(plugin, tmp_path):
    pb.fetch("mine", plugins=plugin)
    assert answer_of(written(tmp_path / "another")).status == "skipped"


def test_a_new_dependency_needs_another_fetch_whose_failure_is_one_error(plugin, asked):
    pb.fetch("mine", plugins=plugin)
    asked.clear()
    plugin.with_name("guess.py").write_text(SCRIPT.replace("==1.0", "==2.0"))
    assert (answer_of(plugin).status, asked) == ("skipped", [])
    with pytest.raises(pb.InputError, match=r"environment of guess.py.*tiny==2.0"):
        pb.fetch("mine", plugins=plugin)


def test_a_relative_cache_folder_is_the_same_one_in_every_task(plugin, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UV_CACHE_DIR", "nearby")
    pb.fetch("mine", plugins=plugin)
    assert (tmp_path / "nearby").is_dir()
    assert answer_of(plugin).shares[0] == 0.25


def test_a_check_before_the_fetch_gives_the_advice_and_no_verdict(plugin, asked):
    checked = cli("check", "mine", "--plugin", plugin)
    assert (checked.exit_code, asked) == (2, [])
    assert "pollbench fetch mine" in " ".join(checked.stderr.split())


def test_without_uv_it_says_how_to_get_it(plugin, monkeypatch):
    monkeypatch.setenv("PATH", "")
    found, fetched = answer_of(plugin), cli("fetch", "mine", "--plugin", plugin)
    assert (found.status, "pip install uv" in found.reason) == ("skipped", True)
    assert (fetched.exit_code, "needs the program uv" in fetched.stderr) == (2, True)


def test_a_missing_script_is_named(plugin):
    plugin.with_name("guess.py").unlink()
    assert "guess.py is missing" in answer_of(plugin).reason


def test_a_script_takes_the_place_of_a_command():
    with pytest.raises(pb.InputError, match="and not both"):

        class Both(pb.ExternalEstimator):
            command, script = ("true",), "guess.py"
