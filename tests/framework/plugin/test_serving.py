"""A program that stays running answers task after task, and each failure is one task's alone."""

import fcntl
import os
import subprocess
import sys
import time

import psutil
import pytest

import pollbench as pb
from pollbench.plugin.external import serving
from support import answer, benchmark_of, run, task_of, topline

# It does what the parameter `act` says, and then refuses with its process number as the reason.
SERVER = """
while read -r folder; do
  act=$(sed -n 2p "$folder/parameters.csv" | cut -d'"' -f4)
  eval "$act"
  printf 'reason\\n%s\\n' $$ > "$folder/estimates.csv"
  printf 'chatter with no line end'
  echo pollbench: finished "$folder"
done
"""
TASK = task_of(topline(0.5))


class Server(pb.ExternalEstimator):
    name = "server"
    command = ("sh", "-c", SERVER)
    stays_running = True
    act: str = ":"


@pytest.fixture(autouse=True)
def no_idle_programs():
    yield
    while serving._idle:
        serving._idle.popitem()[1][0].stop()


def process_of(estimator=None):
    found = answer(estimator or Server(), TASK)
    assert found.status == "skipped", found.reason
    return int(found.reason)


def holding(lock):
    """A command whose child holds this lock for as long as it lives."""
    return f"exec 3> {lock}; flock 3; sleep 20 &"


def assert_released(lock):
    began = time.monotonic()
    with lock.open() as file:
        fcntl.flock(file, fcntl.LOCK_EX)
    assert time.monotonic() - began < 10


def test_one_process_serves_every_task_and_setting_whatever_it_prints(capfd):
    noisy = Server(act="seq 200000; seq 200000 >&2")
    assert len({process_of(), process_of(noisy), process_of()}) == 1
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("act", "cause"),
    [
        ("exit 3", "exited with status 3 before it printed 'pollbench: finished'"),
        ("exit 0", "exited with status 0 before"),
        ("kill -9 $$", "died of signal 9"),
        ("wait", "time_limit of 1 s"),
    ],
)
def test_a_crash_or_a_hang_costs_one_task_and_leaves_no_child(act, cause, tmp_path):
    first = process_of(Server(act="echo earlier >&2"))
    lock = tmp_path / "lock"
    found = answer(Server(act=f"{holding(lock)} echo mine >&2; {act}", time_limit=1), TASK)
    assert (found.status, cause in found.reason) == ("failed", True)
    assert found.reason.endswith("Its standard error ends: mine")
    assert_released(lock)
    assert not psutil.pid_exists(first)
    assert process_of() != first


@pytest.mark.parametrize(
    "fault",
    [
        "exit 1",
        "sleep 20",
        "{ echo junk > $folder/estimates.csv; echo pollbench: finished $folder; continue; }",
    ],
)
def test_a_fault_that_an_earlier_task_caused_is_not_the_next_ones(fault):
    first = process_of(Server(act="spoilt=yes"))
    assert process_of(Server(act=f"test -z $spoilt || {fault}", time_limit=1)) != first


def test_a_late_line_about_one_task_does_not_cut_the_next_one_short():
    first = process_of(Server(act="earlier=$folder"))
    half = "echo reason > $folder/estimates.csv; echo 0 >> $folder/estimates.csv"
    assert process_of(Server(act=f"{half}; echo pollbench: finished $earlier; sleep 0.3")) == first


def test_a_program_that_died_while_idle_is_replaced():
    first = process_of()
    os.kill(first, 9)
    assert process_of() != first


def test_a_task_is_never_given_the_answer_or_the_errors_of_another():
    process_of(Server(act="echo earlier >&2"))
    found = answer(Server(act="echo pollbench: finished $folder; continue"), TASK)
    assert found == pb.Unanswered("failed", "sh wrote no estimates.csv")


def test_an_edit_or_another_environment_starts_a_new_process(tmp_path, monkeypatch):
    (file := tmp_path / "serve.sh").write_text(SERVER)

    class FromFile(Server):
        command = ("sh", file)

    first = process_of(FromFile())
    os.utime(file, (0, 0))
    second = process_of(FromFile())
    monkeypatch.setenv("SETTING", "changed")
    assert len({first, second, process_of(FromFile())}) == 3


def test_only_a_few_programs_are_kept_idle(monkeypatch):
    monkeypatch.setattr(serving, "_MOST_IDLE", 4)

    def numbered(number):
        class Numbered(Server):
            command = (*Server.command, str(number))

        return Numbered()

    alive = map(psutil.pid_exists, [process_of(numbered(number)) for number in range(5)])
    assert list(alive) == [False, True, True, True, True]


@pytest.mark.parametrize("stays_running", [True, False])
def test_nothing_outlives_a_pollbench_that_is_killed(stays_running, tmp_path):
    lock, scratch, seen = tmp_path / "lock", tmp_path / "scratch", tmp_path / "seen"
    scratch.mkdir()
    # The pause lets pollbench start the keeper.
    script = f"{holding(lock)} read task; sleep 1; ls {scratch}/* > {seen}; kill -9 $PPID; wait"
    code = f"""
import numpy, pollbench
from pollbench_benchmarks.urns.mar import Mar
class Killer(pollbench.ExternalEstimator):
    name, command, stays_running = "killer", ("sh", "-c", {script!r}), {stays_running}
rng = numpy.random.default_rng(0)
Killer().estimate(Mar().draw(rng).task, rng)
"""
    killed = subprocess.run([sys.executable, "-c", code], env=os.environ | {"TMPDIR": str(scratch)})
    assert (killed.returncode, "latest.csv" in seen.read_text()) == (-9, True)
    assert_released(lock)
    deadline = time.monotonic() + 10
    while list(scratch.iterdir()) and time.monotonic() < deadline:
        time.sleep(0.02)
    assert list(scratch.iterdir()) == []


@pytest.mark.slow
def test_a_runs_limits_reach_it_and_blame_only_the_entry_that_broke_them(tmp_path):
    hog = tmp_path / "hog.py"
    hog.write_text("import time; held = b'x' * 2**29; time.sleep(20)")

    # Workers cannot import this module, so they are sent a class of their own.
    class Sent(pb.ExternalEstimator):
        name, command, stays_running = "sent", Server.command, True
        act: str = ":"

    entries = Sent(), Sent(act=f"{sys.executable} {hog}"), Sent(act="true")
    case = pb.Case(name="one", election=TASK.date, task=TASK, truth={"X": [0.5, 0.5]})
    rows = run(
        benchmark_of(case), estimators=entries, in_process=False, jobs=1, memory=0.5
    ).estimates
    outcomes = rows.groupby("estimator")[["status", "reason"]].first()
    assert [outcomes["status"][one.label] for one in entries] == ["skipped", "failed", "skipped"]
    assert "more than 0.5 GB" in outcomes["reason"][entries[1].label]
