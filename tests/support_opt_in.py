"""What the tests of the opt-in polls and of the other questions share."""

from functools import cache

import numpy as np
import pytest

import pollbench as pb
from pollbench.plugin.registry import Registry
from pollbench.testing.snapshot import snapshot
from pollbench_benchmarks.elections.opt_in import codes

REGISTRY = Registry()
# In points, as the reference's own notes give them.
EXACT, RAKED = 0.05, 0.3


def benchmark(name):
    return REGISTRY.get(pb.Benchmark, name)


@cache
def cases(name):
    return {case.name: case for case in benchmark(name).cases()}


def paired(name, case, covariates):
    """The task that an estimator gets in a league."""
    task = case.task.with_covariates(case.covariate_sets[covariates])
    label = case.league_sources[covariates]
    if label in case.populations:
        return task.with_population(case.populations[label])
    request = pb.Request.of(task, benchmark(name).country)
    return task.with_population(REGISTRY.get(pb.Source, label).population(request))


def percents(estimator, task):
    """An estimator's shares in the place polled."""
    answers = REGISTRY.get(pb.Estimator, estimator).answers(task, np.random.default_rng(0))
    return 100 * answers[task.polls[0].area].shares


def received(name, case):
    """Everything that estimators can see of a case."""
    return snapshot([paired(name, case, covariates) for covariates in case.covariate_sets], "tasks")


def scrambled(name, case_name, kept):
    """The case, had its files given every column that was read but for those `kept` in disorder.

    `kept` has the columns of each file. Also gives the columns that were read of each.
    """
    read_columns, read, rng = codes.read_columns, {}, np.random.default_rng(0)

    def disordered(file, columns):
        read[file] = set(columns)
        rows = read_columns(file, columns)
        others = sorted(read[file] - set(kept[file]))
        return rows.assign(**{column: rng.permutation(rows[column]) for column in others})

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(codes, "read_columns", disordered)
        case = next(case for case in benchmark(name).cases() if case.name == case_name)
    return case, read
