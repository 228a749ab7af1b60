"""Simulated benchmarks, one file each."""

from pollbench import Benchmark, hookimpl
from pollbench_benchmarks.urns.areas import Areas
from pollbench_benchmarks.urns.campaign import Campaign
from pollbench_benchmarks.urns.drift import Drift
from pollbench_benchmarks.urns.fair import Fair
from pollbench_benchmarks.urns.mar import Mar
from pollbench_benchmarks.urns.mnar import Mnar


@hookimpl
def pollbench_benchmarks() -> list[Benchmark]:
    return [Fair(), Drift(), Mar(), Mnar(), Areas(), Campaign()]
