"""`check` and the decorator, as a plugin's author meets them."""

import subprocess
import sys

import pandas as pd
import pytest

import pollbench as pb
from pollbench.testing import laws
from pollbench.testing.checking import summary
from pollbench_plugins.estimators import Ema, Unweighted
from support import cli, estimator_of

SHRUNK = '''
from pollbench import AreaEstimator, Estimate, hookimpl


class Shrunk(AreaEstimator):
    """The latest poll, pulled toward an even split."""

    name = "shrunk"
    prior_size: float = 50

    def estimate_area(self, task, rng):
        counts = task.poll.counts() + self.prior_size / len(task.options)
        return Estimate.from_draws(rng.dirichlet(counts, 2000), task)


@hookimpl
def pollbench_estimators():
    return [Shrunk()]
'''


@pytest.fixture
def plugin(tmp_path):
    (tmp_path / "shrunk.py").write_text(SHRUNK)
    return tmp_path / "shrunk.py"


def test_a_short_sampler_passes_as_it_stands(plugin):
    result = cli("check", "shrunk", "--plugin", plugin, "--examples", 12, "--replicates", 100)
    assert result.exit_code == 0, result.stdout
    assert result.stdout.endswith("shrunk passes all 16 laws.\n")


@pytest.mark.parametrize(
    ("law", "code", "verdict"),
    [
        ("pickles", 0, "passes all 2 laws, but"),
        ("absent-gets-zero", 1, "fails 1 of 2 laws, and"),
    ],
)
def test_the_verdict_counts_refusals_where_they_are_many(plugin, law, code, verdict):
    refusal = "if task.poll.n < 150: raise NotApplicable('too few')\n        counts ="
    plugin.write_text(
        SHRUNK.replace("counts =", refusal).replace("hookimpl\n", "hookimpl, NotApplicable\n", 1)
    )
    (refused,) = pb.check("shrunk", plugins=plugin, laws="same-seed", examples=12)["refused"]
    chosen = "--law", "same-seed", "--law", law
    result = cli("check", "shrunk", "--plugin", plugin, "--examples", 12, *chosen)
    count = f"refused {refused} of the {12 + refused} examples for same-seed"
    assert result.stdout.endswith(f"shrunk {verdict} {count}.\n")
    assert result.exit_code == code


@pytest.mark.parametrize(
    ("refused", "told"),
    [([10, 0], ""), ([11, 22], ", but refused 22 of the 52 examples for pickles")],
)
def test_the_count_is_of_the_law_with_most_refusals_if_over_a_quarter(refused, told):
    rows = {"law": ["labels", "pickles"], "ok": True, "status": "passed", "examples": 30}
    assert summary(pd.DataFrame(rows).assign(refused=refused)) == f"passes all 2 laws{told}"


def test_a_failure_exits_1_with_code_that_reproduces_it_and_no_folder_is_left(plugin, tmp_path):
    plugin.write_text(SHRUNK.replace("len(task.options)", "2 ** task.poll.counts().argsort()"))
    result = cli("check", "shrunk:prior_size=9", "--plugin", plugin, "--law", "swap-options")
    _, reason, imports, call, _ = result.stdout.split("\n\n")
    assert result.exit_code == 1

    home = tmp_path / "elsewhere"
    home.mkdir()
    drawing = "import pollbench; pollbench.check('mean', laws='same-seed', examples=20)"
    code = "\n".join([drawing, imports, call])
    pasted = subprocess.run([sys.executable, "-c", code], cwd=home, capture_output=True, text=True)
    assert pasted.stderr.strip().endswith(reason.removeprefix("swap-options: "))
    assert not list(home.iterdir())


def test_the_code_for_an_object_imports_its_classes():
    table = pb.check(Ema(of=Unweighted()), laws="absent-gets-zero")
    with pytest.raises(AssertionError, match="does not stand"):
        exec(table["code"][0], {})


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rakng"], "Did you mean 'raking'?"),
        (["ema:half_life=-1"], "half_life"),
        (["ema", "--law", "row_order"], "Did you mean 'row-order'?"),
        (["ema", "--examples", "0"], "examples must be 1 or more"),
        (["ema", "--plugin", "absent.py"], "is not a .py file"),
        (["us-2020-abc"], "pollbench fetch"),
    ],
)
def test_bad_input_exits_2(arguments, message, no_downloads):
    result = cli("check", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_class_or_a_mistyped_claim_is_bad_input():
    class Boastful(Unweighted):
        claims = ("narrows",)

    with pytest.raises(pb.InputError, match=r"write Ema\(\)"):
        pb.check(Ema)
    with pytest.raises(pb.InputError, match="Unknown law 'narrows'"):
        pb.check(Boastful())
    with pytest.raises(pb.InputError, match="Unknown law 'order'"):
        laws(Ema(), expected_failures={"order": "no such law"})


def test_refusing_everything_is_no_pass():
    def refuse(task, rng):
        raise pb.NotApplicable("not today")

    table = pb.check(estimator_of("shy", refuse), laws=["labels", "urn-coverage"], examples=1)
    assert not table["ok"].any()
    assert set(table["reason"]) == {"every example was refused: not today"}


def test_coverage_asks_nothing_of_wide_intervals_or_of_none():
    names = ("unweighted:interval=hoeffding", "last-result")
    found = [pb.check(name, laws="urn-coverage", replicates=30)["status"][0] for name in names]
    assert found == ["passed", "not applicable"]


def test_the_decorator_gives_a_test_a_law_and_is_strict_about_expected_failures():
    class Boastful(Unweighted):
        claims = ("absent-gets-zero",)

    @laws(Boastful(), expected_failures={"absent-gets-zero": "it takes the poll as it stands"})
    def test(law):
        law.check()

    cases = {case.id: case for case in test.pytestmark[0].args[1]}
    (failing,) = (case for case in cases.values() if case.marks)
    assert len(cases) == 17
    assert failing.id == "unweighted-absent-gets-zero"
    assert failing.marks[0].kwargs["strict"]
    with pytest.raises(failing.marks[0].kwargs["raises"], match=r"example = Sketch\("):
        test(*failing.values)
