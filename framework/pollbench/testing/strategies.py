"""Hypothesis strategies. Each draws a `Sketch`, which is what a failure prints."""

from typing import Any, get_args

from hypothesis import strategies as st

from pollbench.core.poll import Poll
from pollbench.core.population import Population
from pollbench.core.task import Task
from pollbench.testing.sketch import Sketch
from pollbench.testing.sketch_fields import Kind, Weights
from pollbench.testing.world import SketchWorld

# Most tasks should have one oddity or two, or nearly all would be refused.
_SELDOM = st.sampled_from([False] * 4 + [True])
_SIZE = st.sampled_from([200, 1000, 500, 60, 20, 5, 2, 1])
_FIELDS: dict[str, st.SearchStrategy[Any]] = {
    "options": st.sampled_from([2, 2, 3, 4]),
    "areas": st.sampled_from([1, 1, 2, 3, 5]),
    "sizes": st.lists(_SIZE, min_size=1, max_size=3).map(tuple),
    "weights": st.sampled_from(get_args(Weights)),
    "covariates": st.sampled_from(
        [
            ("sex",),
            ("age",),
            ("sex", "age"),
            ("age", "sex"),
            ("income",),
            ("sex", "age", "income"),
            ("sex", "past_vote"),
        ]
    ),
    "population": st.sampled_from(get_args(Kind)),
    "history": st.integers(0, 2),
    **{name: _SELDOM for name, field in Sketch.model_fields.items() if field.annotation is bool},
    "seed": st.integers(0, 99),
}


def sketches(**fields: Any) -> st.SearchStrategy[Sketch]:
    """Recipes for tasks.

    Each keyword in `fields` fixes a field of `Sketch`, or gives a strategy for it.
    """
    given = {n: v if isinstance(v, st.SearchStrategy) else st.just(v) for n, v in fields.items()}
    return st.fixed_dictionaries(_FIELDS | given).map(Sketch.model_validate)


def tasks(**fields: Any) -> st.SearchStrategy[Task]:
    """Whole tasks. Those with respondents have a population.

    Each keyword in `fields` fixes a field of `Sketch`, or gives a strategy for it.
    """
    return sketches(**fields).map(task_of)


def polls(**fields: Any) -> st.SearchStrategy[Poll]:
    """Single polls, with respondents or as toplines.

    Each keyword in `fields` fixes a field of `Sketch`, or gives a strategy for it.
    """
    return sketches(**{"sizes": st.tuples(_SIZE)} | fields).map(poll_of)


def series(**fields: Any) -> st.SearchStrategy[list[Poll]]:
    """The polls of one area, oldest first.

    Each keyword in `fields` fixes a field of `Sketch`, or gives a strategy for it.
    """
    sizes = st.lists(_SIZE, min_size=1, max_size=12).map(tuple)
    return sketches(**{"areas": 1, "nation": False, "sizes": sizes} | fields).map(series_of)


def populations(kind: Kind | None = None, **fields: Any) -> st.SearchStrategy[Population]:
    """Populations of one `kind` or, by default, of all four: cells, margins, records and moments.

    Each keyword in `fields` fixes a field of `Sketch`, or gives a strategy for it.
    """
    if kind:
        fields["population"] = kind
    return sketches(**fields).map(population_of)


# These are not lambdas, because Hypothesis prints a failing value as the call that made it.


def task_of(sketch: Sketch) -> Task:
    return sketch.task()


def poll_of(sketch: Sketch) -> Poll:
    return sketch.task().polls[0]


def series_of(sketch: Sketch) -> list[Poll]:
    return list(sketch.task().polls)


def population_of(sketch: Sketch) -> Population:
    world = SketchWorld(sketch)
    return world.population(world.people())
