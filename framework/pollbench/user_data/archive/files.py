"""The files of an archive, read into results, populations and polls."""

import hashlib
from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from math import inf
from pathlib import Path

import pandas as pd

from pollbench.core.election import Election
from pollbench.core.errors import InputError, unknown
from pollbench.core.log import warn
from pollbench.core.poll import Poll
from pollbench.core.table import Variable
from pollbench.plugin.downloads import DataFile
from pollbench.plugin.registry import Registry
from pollbench.user_data.files.dates import dates
from pollbench.user_data.files.reading import read, split_worksheet
from pollbench.user_data.files.sheet import Sheet, listing
from pollbench.user_data.settings.archive import (
    ArchiveSettings,
    PollFile,
    PopulationFile,
    ToplinesFile,
)
from pollbench.user_data.spelling import BLANKS, heading, key
from pollbench.user_data.tables.filters import rows_meeting
from pollbench.user_data.tables.interviews import InterviewLayout, read_interviews
from pollbench.user_data.tables.matching import covariate_column
from pollbench.user_data.tables.past_vote import party_columns, recoded_as
from pollbench.user_data.tables.places import Places, read_predictors, spelt_as
from pollbench.user_data.tables.populations.margins import POPULATION_HEADER, variables_in
from pollbench.user_data.tables.populations.several import read_targets
from pollbench.user_data.tables.populations.sources import Supplied, source_named, supplied_by
from pollbench.user_data.tables.populations.targets import (
    WHOLE_AREA,
    PopulationLayout,
    Targets,
)
from pollbench.user_data.tables.previous import PreviousLayout, read_previous
from pollbench.user_data.tables.recodes import Recodes
from pollbench.user_data.tables.results import RESULT_COLUMNS, read_results
from pollbench.user_data.tables.toplines.columns import find_roles
from pollbench.user_data.tables.toplines.fieldwork import ElectionOf
from pollbench.user_data.tables.toplines.polls import (
    TOPLINES_HEADER,
    Toplines,
    read_toplines,
    repeats_across_tables,
)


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
        self.results, self.votes = self._results()
        self.areas: list[str] = sorted(set(self.results["area"]))
        self.elections: list[date] = sorted(set(self.results["election"]))
        self._area_by_key = {key(area): area for area in self.areas}
        self._previous, self._predictors = (
            self._read(name, setting, RESULT_COLUMNS) if name else None
            for setting, name in (
                ("previous", settings.previous),
                ("predictors", settings.predictors),
            )
        )

    def _hash(self, name: str) -> None:
        place = self.path.parent / name
        with place.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        self.hashed[name] = UserFile(f"{self.name}/{name}", digest, self.name, place)

    def _read(self, name: str, setting: str, header: Sequence[str]) -> Sheet:
        try:
            sheet = read(
                self.path.parent / Path(name).expanduser(),
                setting,
                header=header,
                decimal=self.settings.decimal,
                date_order=self.settings.date_order,
            )
        except InputError as error:
            raise InputError(f"{self.path}: {setting}: {error}") from None
        self._hash(split_worksheet(name)[0].as_posix())
        return sheet

    def _results(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """As `read_results` gives them. An option that did not stand has NaN for its votes."""
        settings = self.settings
        sheet = self._read(settings.results, "results", settings.options)
        sheet.column("election", "date")
        parties = {option: [sheet.column(option)] for option in settings.options}
        table, votes = read_results(
            sheet, parties, self.recodes, sheet.find("area"), settings.nation
        )
        for option, (name,) in parties.items():
            if len(rows := votes.index[votes[option].isna()]):
                warn(f"{sheet.name}: {name} is taken not to have stood in {listing('row', rows)}")
        shares = votes.div(votes.sum(axis=1), axis=0).to_numpy()
        return table.assign(shares=pd.Series(list(shares), table.index)), votes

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
        again = repeats_across_tables([found for _, found in tables], election_of)
        for (name, found), rows in zip(tables, again, strict=True):
            _warn_left_out(name, "repeats or overlaps a poll of another table", sorted(rows))
            for row, poll in found.polls.items():
                if poll.area not in (*self.areas, self.settings.nation):
                    self._area(poll.area, f"{name}, row {row}")
                if row not in rows:
                    yield poll

    def _toplines(
        self, number: int, given: ToplinesFile, election_of: ElectionOf
    ) -> tuple[str, Toplines]:
        header = [*TOPLINES_HEADER, *given.columns.values()]
        sheet = self._read(given.file, f"toplines[{number}].file", header)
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
            found = read_toplines(
                sheet, self.settings.options, area, columns=given.columns, election_of=election_of
            )
        except InputError as error:
            if " --" not in str(error):
                raise
            keys = "In an archive, the keys are where, columns, options, decimal and date_order"
            raise InputError(f"{error}. {keys}") from None
        for reason, rows in found.left_out.groupby(found.left_out, sort=False):
            _warn_left_out(sheet.name, str(reason), list(rows.index))
        for line in found.notes:
            warn(line)
        return sheet.name, found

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
        held = [name for part in parts for name in variables_in(part.sheet)]
        self.recodable += held
        used = [name for names in self.settings.covariate_sets.values() for name in names]
        # A source always has areas, which are wanted only if the results are in some of them.
        in_areas = any(
            part.sheet.find("area")
            and (not part.population or part.sheet.cells["area"].isin(self.areas).any())
            for part in parts
        )
        layout = PopulationLayout(
            recodes=self.recodes,
            covariates=[name for name in used if heading(name) in map(heading, held)],
            area="area" if in_areas else None,
            areas=() if in_areas else [self._default_area(parts[0].sheet.name)],
            weight=given.weight,
            where=given.where,
            election=given.draws_on,
            voters=given.voters,
            polls=polls,
        )
        targets, places = read_targets(parts, layout)
        for line in targets.notes:
            warn(line)
        return targets, places

    def _supplied(self, number: int, given: PopulationFile, name: str) -> Supplied:
        if source := source_named(name, self.registry, self.path.parent):
            found = supplied_by(source, given.elections[0])
        else:
            found = Supplied(self._read(name, f"populations[{number}].file", POPULATION_HEADER))
        if column := found.sheet.find("area"):
            return replace(found, sheet=self._with_areas(found.sheet, column))
        return found

    def poll_sheet(self, number: int, given: PollFile) -> Sheet:
        self.recodable.append(given.outcome)
        self.recodable += filter(None, [given.stratum, given.cluster, given.turnout])
        self.recodable += [recoded_as(given.past_vote, self.recodes)] if given.past_vote else []
        return self.recodes.joined(self._read(given.file, f"polls[{number}].file", [given.outcome]))

    def poll_variable(self, name: str, sheets: Sequence[Sheet]) -> Variable:
        """A covariate that no population here has, in the polls' levels."""
        self.recodable.append(name)
        if self.recodes.of(name).numeric:
            return Variable(name)
        by_key: dict[str, str] = {}
        for sheet in sheets:
            column = covariate_column(sheet, name, self.recodes, str(self.path))
            by_key |= {key(v): v for v in self.recodes.levels(name, sheet, column).unique()}
        return Variable(name, tuple(by_key[level] for level in sorted(by_key.keys() - BLANKS)))

    def poll(
        self,
        given: PollFile,
        sheet: Sheet,
        variables: Sequence[Variable],
        source: str,
        untargeted: Mapping[str, Collection[str]],
    ) -> Poll:
        layout = InterviewLayout(
            outcome=given.outcome,
            options=self.settings.options,
            not_voting=given.not_voting,
            sample=given.where,
            area=given.area_column,
            base_weight=given.base_weight,
            published_weight=given.published_weight,
            among=given.among,
            turnout=given.turnout,
            stratum=given.stratum,
            cluster=given.cluster,
            past_vote=given.past_vote,
            parties={*self.settings.options, *self._earlier_parties},
            untargeted=untargeted,
            in_archive=True,
        )
        found = read_interviews(sheet, layout, self.recodes, variables, source, self.areas)
        for reason, rows in found.left_out.groupby("reason", sort=False):
            _warn_left_out(sheet.name, str(reason), list(rows["row"]))
        for line in found.notes:
            warn(f"{sheet.name}: {line}")
        if given.area:
            area = self._area(given.area, sheet.name)
        elif given.area_column:
            area = self.settings.nation or WHOLE_AREA
        else:
            area = self._default_area(sheet.name)
        return found.poll(area, given.end, given.start, given.pollster)

    @cached_property
    def _earlier_parties(self) -> dict[str, list[str]]:
        if self._previous is None:
            return {}
        given = next(filter(None, (poll.past_vote for poll in self.settings.polls)), None)
        self.recodable.append(variable := recoded_as(given, self.recodes))
        return party_columns(self._previous, variable, self.recodes)

    def earlier_elections(self, recalled: Collection[str]) -> Sequence[Election]:
        """Those of `previous`, in the areas of the first of the results."""
        if (sheet := self._previous) is None:
            return ()
        sheet.column("election", "date")
        settings, first = self.settings, self.results.query("election == election.min()")
        local = first[first["area"] != settings.nation].set_index("area")
        areas = list(local.index if len(local) else first["area"])
        sizes = {str(area): size for area, size in local.get("size", {}).items()}
        layout = PreviousLayout(
            columns=self._earlier_parties,
            options=settings.options,
            recalled=recalled,
            areas=areas,
            sizes=sizes,
            before=self.elections[0],
            nation=settings.nation or WHOLE_AREA,
        )
        found = read_previous(sheet, layout, self.recodes)
        for line in found.notes:
            warn(line)
        return found.history

    def places(self, day: date, areas: Collection[str]) -> Places:
        """The predictors of one election. A table with no column `election` serves them all."""
        if (sheet := self._predictors) is None:
            return Places()
        if column := sheet.find("election"):
            if not (rows := dates(sheet, column)[0] == day).any():
                return Places()
            sheet = sheet.take(rows)
            sheet = replace(sheet, cells=sheet.cells.drop(columns=column))
        return read_predictors(sheet, sheet.column("area"), self.recodes, areas)

    def elections_of(self, poll: Poll) -> list[date]:
        """The dates on which any of a poll's areas voted. A nation with no result has them all."""
        days = self.results["election"][self.results["area"].isin(poll.by_area())]
        return sorted(set(days)) or self.elections


def _warn_left_out(name: str, reason: str, rows: Sequence[int]) -> None:
    if rows:
        warn(f"{name}: left out of the shares: {len(rows):,} ({reason}): {listing('row', rows)}")
