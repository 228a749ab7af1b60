"""Selection is on the vote itself, so raking should fail and MUBP at φ = 1 come close."""

from functools import cache

from numpy.random import Generator

from pollbench import Case, Urn
from pollbench_benchmarks.worlds import Electorate, electorate


class Mnar(Urn):
    """A poll of 1,000 in which response is logistic in the latent vote alone."""

    name = "urn-mnar"
    line_up = ("mubp:phi=1",)
    starter = True

    def draw(self, rng: Generator) -> Case:
        return _electorate().poll(1000, rng)


@cache
def _electorate() -> Electorate:
    return electorate(lambda cells, latent: 0.3 * latent - 3)
