"""Benchmarks of real elections, one file each but for `opt_in`. `common` holds their helpers."""

from pathlib import Path

from pollbench import Benchmark, hookimpl

STANDINGS = Path(__file__).parents[1] / "standings.csv"


@hookimpl
def pollbench_standings() -> Path:
    return STANDINGS


@hookimpl
def pollbench_benchmarks() -> list[Benchmark]:
    # Imported here, since `adjust` and `average` load this module and need none of them.
    from pollbench_benchmarks.elections.ca_ces import CaCes
    from pollbench_benchmarks.elections.gb_2015_seats import Gb2015Seats
    from pollbench_benchmarks.elections.gb_2019_yougov import Gb2019YouGov
    from pollbench_benchmarks.elections.opt_in import questions, votes
    from pollbench_benchmarks.elections.toplines.ca import CaToplines
    from pollbench_benchmarks.elections.toplines.de import DeToplines
    from pollbench_benchmarks.elections.toplines.dk import DkToplines
    from pollbench_benchmarks.elections.toplines.es import EsToplines
    from pollbench_benchmarks.elections.toplines.fr import FrToplines
    from pollbench_benchmarks.elections.toplines.gb import GbToplines
    from pollbench_benchmarks.elections.toplines.ie import IeToplines
    from pollbench_benchmarks.elections.toplines.nz import NzToplines
    from pollbench_benchmarks.elections.toplines.se import SeToplines
    from pollbench_benchmarks.elections.us_1988_cbs import Us1988Cbs
    from pollbench_benchmarks.elections.us_2016_cces import Us2016Cces
    from pollbench_benchmarks.elections.us_2016_recall import Us2016Recall
    from pollbench_benchmarks.elections.us_2016_toplines import Us2016Toplines
    from pollbench_benchmarks.elections.us_2018_siena import Us2018Siena
    from pollbench_benchmarks.elections.us_2020_abc import Us2020Abc
    from pollbench_benchmarks.elections.us_2020_ces import Us2020Ces
    from pollbench_benchmarks.elections.us_2020_toplines import Us2020Toplines
    from pollbench_benchmarks.elections.us_anes import UsAnes
    from pollbench_benchmarks.elections.us_toplines import UsToplines

    return [
        Us1988Cbs(),
        Us2016Cces(),
        Us2016Recall(),
        Us2016Toplines(),
        Us2018Siena(),
        Us2020Abc(),
        Us2020Ces(),
        Us2020Toplines(),
        UsAnes(),
        UsToplines(),
        CaCes(),
        Gb2015Seats(),
        Gb2019YouGov(),
        votes.Us2020California(),
        votes.Us2022Arizona(),
        votes.Us2022Pennsylvania(),
        votes.Us2024YouGov(),
        votes.Gb2016Bes(),
        votes.Ca2019Web(),
        votes.Ca2022Quebec(),
        questions.Us2018Anes(),
        questions.Us2020Anes(),
        questions.Gb2019Bes(),
        CaToplines(),
        DeToplines(),
        DkToplines(),
        EsToplines(),
        FrToplines(),
        GbToplines(),
        IeToplines(),
        NzToplines(),
        SeToplines(),
    ]
