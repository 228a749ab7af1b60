"""Estimators with one plausible bug each, and the law that must catch it."""

import threading
from typing import ClassVar

import numpy as np
import pytest
from pydantic import PrivateAttr

import pollbench as pb
from pollbench.testing import Sketch, reproduce
from pollbench.testing.checking import Checker
from pollbench.testing.law import CheckSettings

BROKEN = []


def breaks(law):
    return lambda kind: BROKEN.append(pytest.param(kind, law, id=kind.__name__)) or kind


class Sound(pb.AreaEstimator):
    """The latest poll and one more vote each. Every bug overrides one step."""

    name = "sound"

    def counts(self, task, rng):
        return task.poll.counts() + 1

    def estimate_area(self, task, rng):
        counts = self.counts(task, rng)
        return self.summary(counts / counts.sum(), task.poll.n, task)

    def summary(self, shares, n, task):
        return pb.Estimate.from_shares(shares, task, se=np.sqrt(shares * (1 - shares) / n))


class Weighted(Sound):
    """The latest poll, weighted to the margin of its first covariate."""

    uses_population = True

    def covariate(self, task):
        return min(variable.name for variable in task.covariates)

    def targets(self, margin, name):
        return np.bincount(margin[name], margin["count"]) / margin["count"].sum()

    def estimate_area(self, task, rng):
        name, people = self.covariate(task), task.poll.interviews
        (margin,) = (table for table in task.population.margins() if name in table)
        if not people.complete().all() or set(people[name]) != set(margin[name]):
            raise pb.NotApplicable("a category is empty or missing")
        weights = (self.targets(margin, name) / np.bincount(people[name]))[people[name]]
        counts = np.bincount(people["vote"], weights, len(task.options))[: len(task.options)] + 1e-9
        return pb.Estimate.from_answer(pb.Answer(counts / counts.sum(), weights=weights), task)


@breaks("answers-or-refuses")
class DividesByNMinusOne(Sound):
    def summary(self, shares, n, task):
        return pb.Estimate.from_shares(shares, task, se=np.sqrt(shares * (1 - shares) / (n - 1)))


@breaks("answers-or-refuses")
class TakesLogOfZero(Sound):
    def counts(self, task, rng):
        with np.errstate(all="ignore"):
            logs = np.log(task.poll.shares())
            return np.exp(logs - logs.mean())


@breaks("answers-or-refuses")
class RefusesInSilence(Sound):
    def counts(self, task, rng):
        if task.poll.n < 10:
            raise pb.NotApplicable
        return super().counts(task, rng)


@breaks("shares-sum-to-one")
class CountsNonVotersInTheBase(Sound):
    def estimate_area(self, task, rng):
        return self.summary(task.poll.counts() / task.poll.answer_counts().sum(), task.poll.n, task)


@breaks("interval-holds-estimate")
class CentresTheIntervalOnTheRawPoll(Sound):
    def summary(self, shares, n, task):
        raw, half = task.poll.shares(), pb.Z95 * task.poll.se()
        return pb.Estimate.from_shares(shares, task, lower=raw - half, upper=raw + half)


@breaks("same-seed")
class MakesItsOwnGenerator(Sound):
    def counts(self, task, rng):
        return np.random.default_rng().dirichlet(task.poll.counts() + 1, 2000).mean(axis=0)


@breaks("inputs-unchanged")
class NormalisesWeightsInPlace(Sound):
    def counts(self, task, rng):
        if task.poll.has_respondents and "weight" in task.poll.respondents:
            weights = task.poll.respondents["weight"]
            weights /= weights.mean()
        return super().counts(task, rng)


@breaks("pickles")
class HoldsALock(Sound):
    _lock: object = PrivateAttr(default_factory=threading.Lock)


@breaks("ignores-later-polls")
class RemembersTheLatestPoll(Sound):
    latest: ClassVar[dict] = {}

    def counts(self, task, rng):
        key = task.area, *(task.polls or [task.poll])[0].counts()
        self.latest[key] = max(task.poll, self.latest.get(key, task.poll), key=lambda p: p.end)
        return self.latest[key].counts() + 1


@breaks("row-order")
class TakesTheLastOfOneDaysPolls(Sound):
    def counts(self, task, rng):
        return (task.polls or [task.poll])[-1].counts() + 1


@breaks("category-order")
class WeightsByWhicheverCovariateIsFirst(Weighted):
    def covariate(self, task):
        return task.covariates[0].name


@breaks("option-order")
class GivesTheLastOptionTheRemainder(Sound):
    def counts(self, task, rng):
        shares = np.floor(100 * task.poll.shares()[:-1])
        return np.append(shares, 100 - shares.sum())


@breaks("labels")
class SortsTheOptionsByName(Sound):
    def counts(self, task, rng):
        return super().counts(task, rng)[np.argsort(task.options)]


@breaks("swap-options")
class SamplesFromALopsidedPrior(Sound):
    """Its bias is a fraction of its Monte Carlo error on large polls, and of its se on all."""

    def estimate_area(self, task, rng):
        prior = np.append(1.5, np.ones(len(task.options) - 1))
        return pb.Estimate.from_draws(rng.dirichlet(task.poll.counts() + prior, 200), task)


@breaks("swap-options")
class HidesALopsidedPriorInNoise(Sound):
    def estimate_area(self, task, rng):
        prior = np.append(1.5, np.ones(len(task.options) - 1))
        return pb.Estimate.from_draws(rng.dirichlet(task.poll.counts() + prior, 2), task)


@breaks("weight-scale")
class TakesTheWeightsTotalForN(Sound):
    def summary(self, shares, n, task):
        return super().summary(shares, task.poll.respondents["weight"].sum(), task)


@breaks("population-scale")
class SmoothsThePopulationsCounts(Weighted):
    def targets(self, margin, name):
        return np.bincount(margin[name], margin["count"] + 1)


@breaks("meets-margins")
class MeetsOneMarginOfTwo(Weighted):
    pass


@breaks("leaves-representative-poll")
class WeightsToEqualCategories(Weighted):
    def targets(self, margin, name):
        return np.ones(len(margin))


@breaks("narrows-with-n")
class AssumesAThousandRespondents(Sound):
    def summary(self, shares, n, task):
        return pb.Estimate.from_shares(shares, task, se=np.full(len(shares), 0.5 / 1000**0.5))


@breaks("absent-gets-zero")
class ForgetsWhoStands(Sound):
    pass


@breaks("doubts-unanimous-poll")
class UsesWaldsInterval(Sound):
    def counts(self, task, rng):
        return task.poll.counts()


@breaks("urn-coverage")
class ForgetsToMultiplyByZ(Sound):
    def summary(self, shares, n, task):
        se = np.sqrt(shares * (1 - shares) / n)
        return pb.Estimate.from_shares(shares, task, lower=shares - se, upper=shares + se)


class Raked(pb.AreaEstimator):
    """Raking as a newcomer would write it, with no claims. Every bug overrides one step."""

    name = "raked"
    uses_population = True
    uses_base_weights = True

    def start(self, people):
        return people.weights("base_weight")

    def target(self, task, name):
        (margin,) = (table for table in task.population.margins() if name in table)
        return np.bincount(margin[name], margin["count"]) / margin["count"].sum()

    def weights(self, task):
        people = task.poll.interviews
        levels = all(v.levels and people.present(v.name) == set(v.levels) for v in task.covariates)
        if not levels or not people.complete().all() or task.poll.n < 100:
            raise pb.NotApplicable("needs 100 respondents, and some in every category")
        targets = {v.name: self.target(task, v.name) for v in task.covariates}
        weights = self.start(people)
        for name in sorted(targets) * 20:
            weights = weights * (targets[name] / np.bincount(people[name], weights))[people[name]]
        return weights

    def se(self, weights, votes, shares):
        return np.sqrt(weights**2 @ (votes - shares) ** 2) / weights.sum()

    def answer(self, task, shares, se, weights):
        return pb.Answer(shares, se=se, weights=weights)

    def estimate_area(self, task, rng):
        weights = self.weights(task)
        votes = task.poll.interviews["vote"][:, None] == np.arange(len(task.options))
        voting = weights * votes.any(axis=1)
        shares = voting @ votes / voting.sum()
        se = self.se(voting, votes, shares)
        return pb.Estimate.from_answer(self.answer(task, shares, se, weights), task)


@breaks("reduces-bias")
class ReversesTheSign(Raked):
    uses_base_weights = False

    def answer(self, task, shares, se, weights):
        moved = (2 * task.poll.shares() - shares).clip(0)
        return pb.Answer(moved / moved.sum(), se=se)


@breaks("reduces-bias")
class NeverAdjusts(Sound):
    uses_population = True


@breaks("reduces-bias")
class TakesTheFirstAreasMargins(Raked):
    def estimate(self, task, rng):
        first = task.in_area(task.areas[0])

        class Confused(Raked):
            def target(self, task, name):
                return super().target(first, name)

        return Confused().estimate(task, rng)


@breaks("approaches-margins")
class ReversesOneMargin(Raked):
    def target(self, task, name):
        return super().target(task, name)[:: -1 if name == "sex" else 1]


@breaks("approaches-margins")
class TakesTheSexesToBeEven(Raked):
    def target(self, task, name):
        return np.full(2, 0.5) if name == "sex" else super().target(task, name)


@breaks("follows-base-weights")
class IgnoresTheBaseWeights(Raked):
    def start(self, people):
        return np.ones(len(people))


@breaks("follows-base-weights")
class StartsFromThePublishedWeights(Raked):
    def start(self, people):
        return people.weights("weight")


@breaks("interval-spans-scatter")
@breaks("covers-under-selection")
class LeavesTheWeightsOutOfTheVariance(Raked):
    def se(self, weights, votes, shares):
        return np.sqrt(shares * (1 - shares) / np.count_nonzero(weights))


@breaks("removes-bias")
@breaks("covers-under-selection")
class GoesHalfWay(Raked):
    uses_base_weights = False

    def answer(self, task, shares, se, weights):
        return pb.Answer((task.poll.shares() + shares) / 2, se=se)


@pytest.mark.parametrize(("kind", "law"), BROKEN)
def test_the_law_meant_for_a_bug_catches_it(kind, law):
    verdict = Checker(kind()).verdict(law, CheckSettings(30, 50, 0))
    assert verdict.status == "failed"
    if kind is not RemembersTheLatestPoll:
        with pytest.raises(AssertionError):
            reproduce(kind(), law, verdict.example)


def test_every_law_has_a_bug_to_catch():
    claims = {law for _, law in (case.values for case in BROKEN)}
    claiming = type("Claiming", (Sound,), {"claims": tuple(claims), "__module__": __name__})
    assert set(Checker(claiming()).names) == claims


def test_without_their_bugs_they_pass():
    assert pb.check(Sound(), examples=6, replicates=50)["ok"].all()
    laws = ["category-order", "population-scale", "leaves-representative-poll"]
    laws += ["reduces-bias", "approaches-margins"]
    assert set(pb.check(Weighted(), laws=laws, examples=6)["status"]) == {"passed"}
    laws = ["removes-bias", "covers-under-selection"]
    assert set(pb.check(Raked(), laws=laws, replicates=50)["status"]) == {"passed"}


def failures(estimator):
    table = pb.check(estimator, examples=2, replicates=60)
    return dict(table.loc[~table["ok"], ["law", "reason"]].to_numpy())


@pytest.mark.parametrize(
    ("kind", "law", "advice"),
    [
        (ReversesTheSign, "reduces-bias", "is the correction's sign reversed?"),
        (NeverAdjusts, "reduces-bias", "It leaves the bias as it is"),
        (TakesTheFirstAreasMargins, "reduces-bias", "are its targets this area's"),
        (TakesTheSexesToBeEven, "approaches-margins", "Check the target for sex"),
        (IgnoresTheBaseWeights, "follows-base-weights", "in proportion to `base_weight`"),
        (LeavesTheWeightsOutOfTheVariance, "interval-spans-scatter", "allow for the weights?"),
    ],
)
def test_wrong_statistics_are_caught_and_explained_with_no_claim(kind, law, advice):
    assert advice in failures(kind())[law]


@pytest.mark.parametrize("kind", [Raked, GoesHalfWay])
def test_a_sound_adjustment_passes_whether_or_not_it_is_whole(kind):
    assert failures(kind()) == {}


def test_a_bug_is_blamed_on_one_law_and_shrunk():
    table = pb.check(DividesByNMinusOne(), examples=4, replicates=10)
    (failure,) = table[~table["ok"]].itertuples()
    assert failure.law == "answers-or-refuses"
    assert "example = Sketch(sizes=(1,))" in failure.code


def test_randomness_of_its_own_is_blamed_on_the_seed_alone():
    class Unseeded(Sound):
        def counts(self, task, rng):
            return task.poll.counts() + np.random.default_rng().uniform(1, 2)

    table = pb.check(Unseeded(), laws=["same-seed", "pickles", "ignores-later-polls"], examples=2)
    assert table["status"].tolist() == ["failed", "not applicable", "not applicable"]
    assert "`rng`" in table["reason"][0]


def test_a_changed_input_is_named_as_its_author_knows_it():
    class Sorts(Sound):
        def counts(self, task, rng):
            task.poll.interviews["vote"].sort()
            return super().counts(task, rng)

    with pytest.raises(AssertionError, match=r"changes task.polls\[0\].interviews\['vote'\]$"):
        reproduce(Sorts(), "inputs-unchanged", Sketch())
