"""Made-up cases with seats, a previous result and traits, and estimators with set answers."""

from datetime import date, timedelta

import numpy as np

import pollbench as pb
from support import DAY, rng

PARTIES = ("a", "b", "c")


def seat_case(truth, previous=None, *, sizes=None, name="2020", election=DAY, early=0, **more):
    """Areas A0, A1... with a poll of each size. `more` goes to the case or its task."""
    truth = np.asarray(truth, dtype=float)
    areas, options = [f"A{i}" for i in range(len(truth))], PARTIES[: truth.shape[1]]
    day = election - timedelta(early)
    polled = dict(zip(options, (0.6, 0.3, 0.1), strict=False))
    polls = [
        pb.Poll.topline(polled, n / sum(polled.values()), area=area, end=day)
        for area, n in zip(areas, [100] * len(areas) if sizes is None else sizes, strict=True)
        if n
    ]
    if previous is not None:
        more["history"] = [pb.Election(date(2000, 1, 1), dict(zip(areas, previous, strict=True)))]
    if "seats" in more:
        more["seats"] = dict(zip(areas, more["seats"], strict=False))
    of_case = {key: more.pop(key) for key in ("labels", "traits") if key in more}
    task = pb.Task(date=day, areas=areas, options=options, polls=polls, **more)
    truths = dict(zip(areas, truth, strict=True))
    return pb.Case(name=name, election=election, task=task, truth=truths, **of_case)


def saying(values, name="fixed", se=None):
    """An estimator that gives each area its row of shares, its table of draws, or no answer."""

    class Fixed(pb.AreaEstimator):
        def estimate_area(self, task, rng):
            shares = (values(task) if callable(values) else values)[int(task.area[1:])]
            if shares is None:
                raise pb.NotApplicable("too hard")
            make = pb.Estimate.from_draws if np.ndim(shares) == 2 else pb.Estimate.from_shares
            return make(shares, task, **({"se": [se] * len(shares)} if se else {}))

    Fixed.name = name
    return Fixed()


def shares(areas, seed=0, options=3):
    return rng(seed).dirichlet([5] * options, areas)


def urn_of(draw):
    class MadeUp(pb.Urn):
        name = "made-up-urn"

        def draw(self, rng):
            return draw(rng)

    return MadeUp()
