"""Simulated benchmarks, one file each. `common` holds their helpers, and `proxy_grid` a study."""

from pollbench import Benchmark, hookimpl


@hookimpl
def pollbench_benchmarks() -> list[Benchmark]:
    # Imported here, since `adjust` and `average` load this module and need none of them.
    from pollbench_benchmarks.urns.areas import Areas
    from pollbench_benchmarks.urns.campaign import Campaign
    from pollbench_benchmarks.urns.drift import Drift
    from pollbench_benchmarks.urns.fair import Fair
    from pollbench_benchmarks.urns.houses import Houses
    from pollbench_benchmarks.urns.mar import Mar
    from pollbench_benchmarks.urns.mnar import Mnar
    from pollbench_benchmarks.urns.people import People
    from pollbench_benchmarks.urns.proxy import Proxy
    from pollbench_benchmarks.urns.stale import Stale

    return [
        Fair(),
        Drift(),
        Mar(),
        Mnar(),
        Proxy(),
        Houses(),
        Stale(),
        Areas(),
        Campaign(),
        People(),
    ]
