"""Every built-in source and benchmark keeps its laws."""

import pytest

import pollbench as pb
from pollbench.plugin.registry import Registry

REGISTRY = Registry()
# A few of their many elections, which are all read in one way.
SHORTER = {"us-toplines": "us-toplines:first=2020", "us-anes": "us-anes:last=1980"}


def with_files(plugin, files):
    marks = [pytest.mark.real_data(*files)] if files else []
    return pytest.param(plugin, id=plugin.label, marks=marks)


def requests_files(source):
    """A source is asked about the benchmarks that it covers, so it needs their files too."""
    covered = (b for b in REGISTRY.all(pb.Benchmark).values() if source.covers(b.country, b.years))
    return [*source.all_files, *(file for benchmark in covered for file in benchmark.files)]


BENCHMARKS = [REGISTRY.get(pb.Benchmark, SHORTER.get(n, n)) for n in REGISTRY.all(pb.Benchmark)]
SOURCES = REGISTRY.all(pb.Source).values()


@pytest.mark.parametrize(
    "plugin",
    [
        *(with_files(benchmark, benchmark.files) for benchmark in BENCHMARKS),
        *(with_files(source, requests_files(source)) for source in SOURCES),
    ],
)
def test_it_keeps_its_laws(plugin):
    table = pb.check(plugin, examples=1)
    assert table.loc[~table["ok"], ["law", "reason"]].to_numpy().tolist() == []
