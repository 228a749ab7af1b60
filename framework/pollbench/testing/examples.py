"""The sketches that an estimator's laws are tried on: the awkward cases, then drawn ones."""

from collections.abc import Iterator
from functools import cache
from tempfile import TemporaryDirectory

import hypothesis
from hypothesis.configuration import set_hypothesis_home_dir, storage_directory

from pollbench.testing.sketch import Sketch
from pollbench.testing.strategies import sketches

_BATCH = 100
_FULL = Sketch(weights="mild", covariates=("sex", "age"), history=1)
_MANY = _FULL.but(areas=4, sizes=(100,))
_RECALLED = _FULL.but(covariates=("sex", "past_vote"))
# A short check must not leave these to chance. Most have weights and a history, so that few
# estimators refuse them, and the first few differ the most.
AWKWARD = (
    _FULL.but(sizes=(300, 60, 200), same_day=True, population="records"),
    _MANY.but(nation=True, predictors=True, non_voters=True, unpolled_area=True),
    _FULL.but(options=3, weights="extreme", missing_values=True),
    _FULL.but(sizes=(1,)),
    _FULL.but(unanimous=True),
    _MANY.but(areas=3, options=3, absent_option=True, empty_area=True),
    _FULL.but(empty_category=True, covariates=("age",)),
    _FULL.but(covariates=("sex", "income"), sizes=(100, 200)),
    _FULL.but(population="margins", non_voters=True),
    _FULL.but(population="moments"),
    _MANY.but(toplines=True, nation=True, sizes=(500, 20, 1000), history=2),
    _RECALLED,
    _RECALLED.but(areas=3, options=3, nation=True, non_voters=True, missing_values=True),
    _FULL.but(sizes=(5,), covariates=("sex",)),
    _MANY.but(sizes=(1,)),
    _MANY.but(unanimous=True, weights="extreme"),
    _FULL.but(areas=2, absent_option=True),
    Sketch(options=3, sizes=(2,), seed=1),
    _MANY.but(areas=3, sizes=(20, 20, 20), weights="none", covariates=("sex",)),
    Sketch(),
    Sketch(sizes=()),
)


def candidates(wanted: int, seed: int) -> Iterator[Sketch]:
    """Enough sketches for an estimator that refuses four in five to answer `wanted` of them."""
    yield from AWKWARD
    for batch in range(1 + 5 * wanted // _BATCH):
        yield from _drawn(seed, batch)


@cache
def _drawn(seed: int, batch: int) -> list[Sketch]:
    found: list[Sketch] = []

    @hypothesis.seed(f"{seed} {batch}")
    @hypothesis.settings(
        max_examples=_BATCH,
        database=None,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
        verbosity=hypothesis.Verbosity.quiet,
    )
    @hypothesis.given(sketches())
    def collect(sketch: Sketch) -> None:
        found.append(sketch)

    # Even with no database, Hypothesis keeps a cache in the working directory.
    home = storage_directory(intent_to_write=False).home_directory
    with TemporaryDirectory() as elsewhere:
        set_hypothesis_home_dir(elsewhere)
        try:
            collect()
        finally:
            set_hypothesis_home_dir(home)
    # Hypothesis draws the plainest first. `AWKWARD` covers those, so they go last.
    return found[::-1]
