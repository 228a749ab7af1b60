"""Which interviews stand for an area's population, and whose votes the shares are shares of."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pollbench import AreaTask, Floats, NotApplicable, Table
from pollbench_plugins.weighting.respondents import LEFT_OUT

NON_VOTERS = "left_out_as_not_voting"
OUTSIDE = "outside_the_options"
ABSENT = "named_absent_option"
KEPT = "kept_with_missing_covariate"


@dataclass(frozen=True)
class Sample:
    """The latest poll's interviews that are adjusted to the population: those marked in `kept`.

    `membership` is each one's chance of being in the population, and `votes` each one's chance, if
    so, of voting for each option. Turnout is in the first for a population of voters, and in the
    second for one of adults. `counts` accounts for every interview of the poll once, and
    says how many of those kept lack a covariate. `voting` is the stated turnout of `everybody`,
    where it is still to be applied once they are weighted.
    """

    everybody: Table
    voting: Floats | None
    interviews: Table
    kept: NDArray[np.bool_]
    membership: Floats
    votes: Floats
    standing: NDArray[np.bool_]
    counts: dict[str, float]

    @classmethod
    def of(cls, task: AreaTask, complete: bool = True) -> Self:
        """The sample, which leaves out those who lack a covariate if it has to be `complete`."""
        everybody, turnout = task.poll.interviews, task.poll.turnout()
        certain = np.broadcast_to(1.0, len(turnout))
        membership, voting = (turnout, certain) if task.population.voters else (certain, turnout)
        members, whole = membership > 0, everybody.complete()
        kept, lacking = members & whole if complete else members, np.count_nonzero(members & ~whole)
        # A slice copies nothing.
        rows = slice(None) if kept.all() else kept
        interviews, standing = everybody.take(rows), task.standing([task.area])[0]

        # Held option by option, since NumPy is slow along an axis as short as the options.
        named = (interviews["vote"] == np.arange(len(task.options))[:, None]).T
        votes = (named & standing) * voting[rows, None]
        respondents = int(named[:, standing].sum())
        if respondents < 2:
            needs = ["every covariate"] if complete else []
            needs += [] if standing.all() else ["an option that stands"]
            who = f" with {' and '.join(needs)}" if needs else ""
            raise NotApplicable(f"needs two or more respondents{who}")
        if np.count_nonzero(votes) < 2:
            raise NotApplicable("needs two or more respondents with a chance of voting")

        others = {
            NON_VOTERS: len(members) - np.count_nonzero(members),
            OUTSIDE: len(named) - named.sum(),
            ABSENT: named[:, ~standing].sum(),
            KEPT: 0 if complete else lacking,
        }
        counts: dict[str, float] = {
            "respondents": respondents,
            LEFT_OUT: int(lacking) if complete else 0,
            **{name: int(count) for name, count in others.items() if count},
        }
        stated = None if task.population.voters else everybody.weights("turnout")
        return cls(everybody, stated, interviews, kept, membership[rows], votes, standing, counts)

    def base_weights(self) -> Floats:
        """Each interview's weight before adjustment."""
        base = self.membership * self.interviews.weights("base_weight")
        if np.count_nonzero(base * self.votes.sum(axis=1)) < 2:
            raise NotApplicable("needs two or more respondents with a base weight")
        return base
