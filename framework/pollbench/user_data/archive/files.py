"""The files of an archive, read into results, populations and polls."""

import hashlib
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from math import inf
from pathlib import Path
from typing import cast

import numpy as np
import pandas as pd

from pollbench.core.election import Election
from pollbench.core.errors import InputError, unknown
from pollbench.core.log import warn
from pollbench.core.poll import Poll
from pollbench.core.table import RESERVED, Variable
from pollbench.plugin.downloads import DataFile
from pollbench.plugin.registry import Registry
from pollbench.user_data.files.dates import dates
from pollbench.user_data.files.reading import read, split_worksheet
from pollbench.user_data.files.sheet import Sheet, list_rows, listing
from pollbench.user_data.settings.archive import (
    ArchiveSettings,
    PollFile,
    PopulationFile,
    ToplinesFile,
)
from pollbench.user_data.spelling import BLANKS, heading, key
from pollbench.user_data.tables.filters import rows_meeting
from pollbench.user_data.tables.interviews import Codebook, read_interviews
from pollbench.user_data.tables.matching import covariate_column
from pollbench.user_data.tables.past_vote import party_columns, recoded_as
from pollbench.user_data.tables.places import Places, read_predictors, spelt_as
from pollbench.user_data.tables.populations.margins import POPULATION_HEADER
from pollbench.user_data.tables.populations.several import Part, read_targets, variables_of
from pollbench.user_data.tables.populations.sources import source_named, supplied_by
from pollbench.user_data.tables.populations.targets import WHOLE_AREA, Targets
from pollbench.user_data.tables.previous import known_parties, read_previous
from pollbench.user_data.tables.recodes import Recodes
from pollbench.user_data.tables.results import RESULT_HEADER, as_wide, read_results
from pollbench.user_data.tables.toplines.columns import find_roles, with_blanks
from pollbench.user_data.tables.toplines.fieldwork import ElectionOf, read_dated_rows
from pollbench.user_data.tables.toplines.figures import OPTION, Wanted
from pollbench.user_data.tables.toplines.polls import (
    TOPLINES_HEADER,
    Toplines,
    read_toplines,
    repeats_across_tables,
)
from pollbench.user_data.tables.whole_result import comparable_votes


@dataclass(frozen=True)
class UserFile(DataFile):
    """A file of the user's, whose hash a run records. There is nothing to download."""

    place: Path

    def local(self) -> Path:
        return self.place


class ArchiveFiles:
    """Reads what the settings name, and keeps each file's hash in `hashed`."""

    def __init__(self, path: Path, settings: ArchiveSettings, registry: Registry) -> None:
        self.path, self.settings, self.registry = path, settings, registry
        self.name = settings.name or path.stem
        self.hashed: dict[str, UserFile] = {}
        self._hash(path.name)
        given = {name: recode.model_dump() for name, recode in settings.recodes.items()}
        self.recodes = Recodes(given, f"{path}: recodes")
        self.recodable = ["area"]
        self.areas, self.results, self.votes = self._results()
        self.elections: list[date] = sorted(set(self.results["election"]))
        self._area_by_key = {key(area): area for area in self.areas}
        self._previous, self._predictors = (
            self._read(name, setting, RESULT_HEADER) if name else None
            for setting, name in (
                ("previous", settings.previous),
                ("predictors", settings.predictors),
            )
        )
        self._previous = self._previous and as_wide(self._previous)

    def _hash(self, name: str) -> None:
        place = self.path.parent / name
        with place.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        self.hashed[name] = UserFile(f"{self.name}/{name}", digest, self.name, place)

    def _read(self, name: str, setting: str, header: Sequence[str]) -> Sheet:
        try:
            place = self.path.parent / Path(name).expanduser()
            sheet = read(place, setting, header=header, settings=self.settings)
        except InputError as error:
            raise InputError(f"{self.path}: {setting}: {error}") from None
        self._hash(split_worksheet(name)[0].as_posix())
        for line in sheet.notes:
            warn(line)
        return sheet

    def _results(self) -> tuple[list[str], pd.DataFrame, pd.DataFrame]:
        """Every area, and `read_results`' rows with votes. An option that did not stand has NaN."""
        settings = self.settings
        sheet = as_wide(self._read(settings.results, "results", [*settings.options, "party"]))
        sheet.column("election", "date")
        parties = {option: [sheet.column(option)] for option in settings.options}
        table, votes = read_results(
            sheet, parties, self.recodes, sheet.find("area"), settings.nation
        )
        unopposed = ~(votes.sum(axis=1) > 0)
        if unopposed.all():
            raise InputError(f"{sheet.name} has no votes for any of {', '.join(settings.options)}")
        if unopposed.any():
            warn(f"{sheet.name}: not scored, as no option has a vote: {list_rows(unopposed)}")
        areas, table, votes = sorted(set(table["area"])), table[~unopposed], votes[~unopposed]
        for option, (name,) in parties.items():
            rows = votes.index[votes[option].isna()]
            if len(rows):
                warn(f"{sheet.name}: {name} is taken not to have stood in {listing('row', rows)}")
        shares = votes.div(votes.sum(axis=1), axis=0).to_numpy()
        return areas, table.assign(shares=pd.Series(list(shares), table.index)), votes

    def _area(self, name: str, where: str) -> str:
        """An area as the results spell it. One that they lack is an error."""
        if key(name) not in self._area_by_key:
            problem = unknown("area", name, self.areas)
            raise InputError(f"{where}: {problem} Areas come from the results")
        return self._area_by_key[key(name)]

    def _default_area(self, where: str) -> str:
        """The area of a poll that names none."""
        if self.settings.nation is None and len(self.areas) > 1:
            raise InputError(f"{where} names no area. Name one, or set the archive's nation")
        return self.settings.nation or self.areas[0]

    def _with_areas(self, sheet: Sheet, column: str) -> Sheet:
        """The sheet with its areas recoded, and spelt as the results spell them."""
        areas = spelt_as(self.recodes.levels("area", sheet, column), self.areas)
        return replace(sheet, cells=sheet.cells.assign(**{column: areas}))

    def toplines(self) -> Iterator[Poll]:
        """The polls of every table, with each piece of fieldwork once."""
        held = {area: sorted(days) for area, days in self.results.groupby("area")["election"]}
        window = inf if self.settings.window is None else self.settings.window

        def election_of(area: str, end: date) -> tuple[int, date | None]:
            """The next election. An unused poll is keyed by its date too, so it displaces none."""
            days = held.get(area, self.elections)
            place = bisect_left(days, end)
            ahead = (days[place] - end).days if place < len(days) else -1
            return place, None if 0 <= ahead - self.settings.days_before <= window else end

        tables = [
            self._toplines(number, given, election_of)
            for number, given in enumerate(self.settings.toplines, 1)
        ]
        again = repeats_across_tables([toplines for _, toplines in tables], election_of)
        for (name, toplines), rows in zip(tables, again, strict=True):
            _warn_left_out(name, "repeats or overlaps a poll of another table", sorted(rows))
            for row, poll in toplines.polls.items():
                if poll.area not in (*self.areas, self.settings.nation):
                    self._area(poll.area, f"{name}, row {row}")
                if row not in rows:
                    yield poll

    def _toplines(
        self, number: int, given: ToplinesFile, election_of: ElectionOf
    ) -> tuple[str, Toplines]:
        header = [*TOPLINES_HEADER, *given.columns.values()]
        sheet = with_blanks(self._read(given.file, f"toplines[{number}].file", header))
        self.recodable.append(OPTION)
        if given.where:
            kept = rows_meeting(sheet, given.where)
            _warn_left_out(sheet.name, f"does not meet {given.where}", list(kept.index[~kept]))
            sheet = sheet.take(kept)
        try:
            if column := find_roles(sheet, given.columns).get("area"):
                sheet = self._with_areas(sheet, column)
            area = (
                WHOLE_AREA
                if column and not sheet.blank(column).any()
                else self._default_area(sheet.name)
            )
            toplines = read_toplines(
                read_dated_rows(sheet, given.columns),
                Wanted(self.settings.options, (), self.recodes),
                given.sample_size,
                area,
                election_of,
                # An archive that was stored in an earlier format must still open.
                lenient=self.settings.format_version < 3,
            )
        except InputError as error:
            if not error.remedy:
                raise
            keys = "In an archive these are keys, such as where, columns, options and recodes"
            raise InputError(f"{error}. {keys}") from None
        _warn_of_reasons(sheet.name, toplines.left_out)
        for line in toplines.notes:
            warn(line)
        return sheet.name, toplines

    def population_files(self) -> Iterator[tuple[int, PopulationFile]]:
        """Each with its number. One with a source is split by election, so each has its year's."""
        for number, given in enumerate(self.settings.populations, 1):
            if odd := sorted(set(given.elections) - set(self.elections)):
                where = f"{self.path}: populations[{number}].elections"
                raise InputError(f"{where}: the results have no election on {odd[0]}")
            if any(source_named(name, self.registry, self.path.parent) for name in given.file):
                days = given.elections or self.elections
                yield from ((number, given.model_copy(update={"elections": (d,)})) for d in days)
            else:
                yield number, given

    def population(
        self, number: int, given: PopulationFile, polls: Sequence[Sheet]
    ) -> tuple[Targets, Places]:
        parts = [self._supplied(number, given, name) for name in given.file]
        held = [name for part in parts for name in variables_of(part)]
        self.recodable += held
        used = [name for names in self.settings.covariate_sets.values() for name in names]
        covariates = [name for name in used if heading(name) in map(heading, held)]
        if any(map(self._is_in_areas, parts)):
            targets, places = read_targets(parts, given, covariates, self.recodes, polls, "area")
        else:
            whole = self._default_area(parts[0].name)
            targets, places = read_targets(
                parts, given, covariates, self.recodes, polls, None, whole
            )
        population = targets.population
        population.election = max(filter(None, [given.draws_on, population.election]), default=None)
        population.voters |= given.voters
        for line in targets.notes:
            warn(line)
        return targets, places

    def _is_in_areas(self, part: Part) -> bool:
        """A source always has areas, which are wanted only if the results are in some of them."""
        if isinstance(part, Sheet):
            return bool(part.find("area"))
        return not part.areas.isdisjoint(self.areas)

    def _supplied(self, number: int, given: PopulationFile, name: str) -> Part:
        if source := source_named(name, self.registry, self.path.parent):
            return supplied_by(source, given.elections[0]).with_areas(self.areas, self.recodes)
        sheet = self._read(name, f"populations[{number}].file", POPULATION_HEADER)
        column = sheet.find("area")
        return self._with_areas(sheet, column) if column else sheet

    def poll_sheet(self, number: int, given: PollFile) -> Sheet:
        self.recodable.append(given.outcome)
        self.recodable += filter(None, [given.stratum, given.cluster, given.turnout])
        self.recodable += [recoded_as(given.past_vote, self.recodes)] if given.past_vote else []
        return self.recodes.joined(self._read(given.file, f"polls[{number}].file", [given.outcome]))

    def poll_variable(self, name: str, sheets: Sequence[Sheet]) -> Variable:
        """A covariate that no population here has, in the polls' levels."""
        if name in RESERVED:
            raise InputError(f"{self.path}: covariate_sets: a covariate cannot be called {name!r}")
        self.recodable.append(name)
        if self.recodes.of(name).numeric:
            return Variable(name)
        by_key: dict[str, str] = {}
        for sheet in sheets:
            column = covariate_column(sheet, name, self.recodes, str(self.path))
            by_key |= {key(v): v for v in self.recodes.levels(name, sheet, column).unique()}
        return Variable(name, tuple(by_key[level] for level in sorted(by_key.keys() - BLANKS)))

    def poll(self, given: PollFile, sheet: Sheet, targets: Codebook) -> Poll:
        """One poll, coded as the `targets` and the results are."""
        settings = self.settings
        parties = {*settings.options, *self._earlier_parties}
        codebook = replace(targets, areas=self.areas, options=settings.options, parties=parties)
        interviews = read_interviews(sheet, given, given.question, codebook, self.recodes, settings)
        (vote,) = interviews.questions
        unshared = pd.Series(vote.reasons, interviews.rows, dtype=object)[vote.codes < 0]
        _warn_of_reasons(sheet.name, pd.concat([interviews.unsampled, unshared]).sort_index())
        for line in interviews.notes:
            warn(f"{sheet.name}: {line}")
        if given.place:
            area = self._area(given.place, sheet.name)
        elif given.area:
            area = settings.nation or WHOLE_AREA
        else:
            area = self._default_area(sheet.name)
        return interviews.poll(vote, area, given.end, given.start, given.pollster)

    @cached_property
    def _earlier_parties(self) -> dict[str, list[str]]:
        if self._previous is None:
            return {}
        given = next(filter(None, (poll.past_vote for poll in self.settings.polls)), None)
        variable = recoded_as(given, self.recodes)
        self.recodable.append(variable)
        return party_columns(self._previous, variable, self.recodes)

    def earlier_elections(self, recalled: Collection[str], places: Places) -> Sequence[Election]:
        """Those of `previous`, in the `places` of the first of the results."""
        if (sheet := self._previous) is None:
            return ()
        sheet.column("election", "date")
        options, first = self.settings.options, self.elections[0]
        parties, notes = known_parties(sheet, self._earlier_parties, options, recalled)
        previous = read_previous(sheet, parties, recalled, places, first, self.recodes)
        for line in (*notes, *previous.notes, *previous.notes_on(options)):
            warn(line)
        return previous.history(options)

    def truth(self, day: date) -> dict[str, list[float]]:
        """Each area's shares at one of the elections."""
        shares = self._rows(day)["shares"]
        return {str(area): np.nan_to_num(row).tolist() for area, row in shares.items()}

    def electorate(self, day: date) -> Mapping[str, Mapping[str, float]]:
        """The votes in each area at one of the elections."""
        rows = self.results[self.results["election"] == day]
        votes = comparable_votes("", rows, self.votes.loc[rows.index], list(rows["area"]), {})
        return cast(dict[str, dict[str, float]], votes.to_dict("index"))

    def _rows(self, day: date) -> pd.DataFrame:
        return self.results[self.results["election"] == day].set_index("area")

    def places(self, day: date) -> Places:
        """The areas of one election, with what its results say of them."""
        rows, options = self._rows(day), np.array(self.settings.options)
        local = rows[rows.index != self.settings.nation]
        absent = {str(a): options[np.isnan(row)].tolist() for a, row in rows["shares"].items()}
        return Places(
            areas=tuple(rows.index),
            nation=self.settings.nation,
            absent={area: missing for area, missing in absent.items() if missing},
            sizes={str(area): size for area, size in local.get("size", {}).items()},
            seats={str(area): seats for area, seats in local.get("seats", {}).items()},
        )

    def predictors(self, day: date, areas: Collection[str]) -> Places:
        """Those of one election. A table with no column `election` serves every election."""
        if (sheet := self._predictors) is None:
            return Places()
        if column := sheet.find("election"):
            rows = dates(sheet, column)[0] == day
            if not rows.any():
                return Places()
            sheet = sheet.take(rows)
            sheet = replace(sheet, cells=sheet.cells.drop(columns=column))
        return read_predictors(sheet, sheet.column("area"), self.recodes, areas)

    def elections_of(self, poll: Poll) -> list[date]:
        """The dates on which any of a poll's areas voted. A nation with no result has them all."""
        days = self.results["election"][self.results["area"].isin(poll.by_area())]
        return sorted(set(days)) or self.elections


def _warn_of_reasons(name: str, reasons: "pd.Series[str]") -> None:
    for reason, rows in reasons.groupby(reasons, sort=False):
        _warn_left_out(name, str(reason), list(rows.index))


def _warn_left_out(name: str, reason: str, rows: Sequence[int]) -> None:
    if rows:
        warn(f"{name}: left out of the shares: {len(rows):,} ({reason}): {listing('row', rows)}")
