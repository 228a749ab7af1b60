"""Loading an archive as a benchmark or two."""

from pathlib import Path

from pollbench.core.case import Case
from pollbench.core.leagues import LEAGUES, jobs_of
from pollbench.core.log import warn
from pollbench.plugin.base import Benchmark
from pollbench.plugin.registry import Registry
from pollbench.user_data.archive.cases import cases_of
from pollbench.user_data.archive.files import ArchiveFiles
from pollbench.user_data.files.text import read_text
from pollbench.user_data.settings.archive import ArchiveSettings
from pollbench.user_data.settings.model import validated


def load_archive(path: Path, registry: Registry | None = None) -> list[Benchmark]:
    """Read and check everything now, so that bad input ends a run before it starts.

    Toplines beside polls with respondents are a second benchmark, since few entries can use both.
    """
    text = read_text(path)
    for line in text.notes:
        warn(line)
    settings = validated(ArchiveSettings, text.as_toml(str(path)), str(path)).migrated()
    archive = ArchiveFiles(path, settings, registry or Registry())
    cases = list(cases_of(archive))
    surveys = list(filter(_has_respondents, cases))
    if settings.series or len(surveys) in (0, len(cases)):
        return [_benchmark(archive, archive.name, cases)]
    toplines = [case for case in cases if case not in surveys]
    return [
        _benchmark(archive, archive.name, surveys),
        _benchmark(archive, f"{archive.name}-toplines", toplines),
    ]


def _has_respondents(case: Case) -> bool:
    return any(poll.has_respondents for poll in case.task.polls)


def _benchmark(archive: ArchiveFiles, label: str, archived: list[Case]) -> Benchmark:
    class Archive(Benchmark):
        """Your own polls, populations and results."""

        name = label
        country = archive.settings.country
        years = tuple(sorted({case.election.year for case in archived}))
        files = tuple(archive.hashed.values())
        leagues = tuple(name for name in LEAGUES if any(name in jobs_of(case) for case in archived))

        def cases(self) -> list[Case]:
            return archived

        def reaching_back(self, days: int) -> Benchmark:
            settings = archive.settings
            if settings.window is None or days <= settings.days_before:
                return self
            window = settings.window + days - settings.days_before
            wider = ArchiveFiles(
                archive.path, settings.model_copy(update={"window": window}), archive.registry
            )
            kinds = {True, False} if settings.series else set(map(_has_respondents, archived))
            return _benchmark(
                wider, label, [c for c in cases_of(wider) if _has_respondents(c) in kinds]
            )

    return Archive()
