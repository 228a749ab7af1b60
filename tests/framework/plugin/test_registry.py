import pytest

import pollbench as pb
from pollbench.plugin.registry import Registry
from pollbench_plugins.estimators import Ema, Mubp, Raking
from support import run

HEAD = """
from pollbench import *
class Even(AreaEstimator):
    name = "even"
    def estimate_area(self, task, rng):
        return Estimate.from_shares([0.5, 0.5], task)
"""
HOOK = "@hookimpl\ndef pollbench_estimators():\n    return [Even()]\n"
BROKEN = {
    "ModuleNotFoundError": "import no_such_module",
    "unknown hook": HEAD + HOOK.replace("estimators", "estimator"),
    "ZeroDivisionError": HEAD + HOOK.replace("[Even()]", "1 / 0"),
    "'raking' is taken": HEAD.replace('"even"', '"raking"') + HOOK,
    "not an instance": HEAD + HOOK.replace("Even()", "Even"),
    "needs a `name`": HEAD.replace('name = "even"', "") + HOOK,
    "`variants` must be": HEAD + "    variants = None\n" + HOOK,
    "registers nothing": HEAD + HOOK.replace("@hookimpl", ""),
}


@pytest.fixture
def install(tmp_path, monkeypatch, request):
    """Lay a package down as pip would. All share one entry-point name, which pluggy would drop."""

    def install(package, code):
        module = f"{package}_{abs(hash(request.node.name))}"
        (tmp_path / f"{module}.py").write_text(code)
        info = tmp_path / f"{package}-1.0.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {package}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[pollbench]\nplugin = {module}\n")
        monkeypatch.syspath_prepend(tmp_path)

    return install


@pytest.mark.parametrize("error", BROKEN)
def test_a_broken_plugin_is_listed_while_the_rest_work(install, error):
    install("bad", BROKEN[error])
    install("good", HEAD + HOOK)
    listed = pb.list_plugins().set_index("name")
    assert listed.loc["bad (plugin)", "status"] == "broken"
    assert error in listed.loc["bad (plugin)", "description"]
    assert listed.loc["even", "status"] == "ready"
    assert Registry().get(pb.Estimator, "raking") == Raking()


def test_an_installed_plugin_joins_the_default_line_up(install):
    install("good", HEAD + '    variants = ("oops=1",)\n' + HOOK)
    results = run("urn-fair", replicates=1)
    assert {"even", "ema:of=raking", "mrp"} <= set(results.leaderboard["estimator"])
    assert list(results.info["broken_plugins"]) == ["even:oops=1"]


def test_a_broken_plugin_file_is_bad_input(tmp_path):
    (tmp_path / "mine.py").write_text(BROKEN["'raking' is taken"])
    with pytest.raises(pb.InputError, match=r"mine\.py is broken.*'raking' is taken"):
        Registry([tmp_path / "mine.py"])


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("mubp:phi=0.5,draws=2000", Mubp(phi=0.5, draws=2000)),
        ("ema:of=raking", Ema(of=Raking())),
        ("ema:of=mubp:phi=1,half_life=3", Ema(of=Mubp(phi=1), half_life=3)),
        (
            "ema:of=(mubp:phi=0,draws=200),by_size=True",
            Ema(of=Mubp(phi=0, draws=200), by_size=True),
        ),
    ],
)
def test_parameters_follow_a_name_and_labels_read_back(spec, expected):
    assert Registry().get(pb.Estimator, spec) == expected
    assert expected.label == spec


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("rakng", "Did you mean 'raking'"),
        ("ema:of=rakng", "Did you mean 'raking'"),
        ("balance-cbps@0.23.0", "not built in. To run it, give its file in examples/"),
        ("mubp:fi=1", "Unknown parameter of mubp: 'fi'"),
        ("mubp:phi=2", "phi: Input should be less than or equal to 1"),
        ("ema:half_life=nan", "half_life: Input should be a finite number"),
        ("mubp:phi", "NAME=VALUE"),
        ("mubp:phi=0,phi=1", "twice"),
        ("ema:of=(mubp", "brackets"),
        ("mubp:fit=two-step,interval=paper", "makes no draws"),
    ],
)
def test_a_bad_name_or_parameter_is_an_error(spec, message):
    with pytest.raises(pb.InputError, match=message):
        Registry().get(pb.Estimator, spec)


def test_benchmarks_are_chosen_by_glob_or_all():
    registry = Registry()
    assert list(registry.choose(pb.Benchmark, ["urn-m*", "urn-mar"])) == ["urn-mar", "urn-mnar"]
    assert registry.choose(pb.Benchmark, ["all"]) == registry.all(pb.Benchmark)


def test_benchmarks_can_be_left_out_and_their_plugins_are_not_then_broken():
    whole, lean = Registry(), Registry(benchmarks=False)
    assert whole.all(pb.Benchmark)
    assert not lean.all(pb.Benchmark)
    assert lean.all(pb.Estimator) == whole.all(pb.Estimator)
    assert (lean.standings, lean.broken) == (whole.standings, {})
