"""Real elections, one file each."""

from pollbench import Benchmark, hookimpl
from pollbench_benchmarks.elections.us_2016_recall import Us2016Recall
from pollbench_benchmarks.elections.us_2016_toplines import Us2016Toplines
from pollbench_benchmarks.elections.us_2020_abc import Us2020Abc


@hookimpl
def pollbench_benchmarks() -> list[Benchmark]:
    return [Us2016Recall(), Us2016Toplines(), Us2020Abc()]
