"""The TOML file that describes an archive."""

import datetime as dt
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    field_validator,
    model_validator,
)

from pollbench.user_data.settings.model import Settings
from pollbench.user_data.settings.polls import (
    FileSettings,
    PollSettings,
    QuestionSettings,
    TargetSettings,
    TaskSettings,
    ToplineSettings,
)
from pollbench.user_data.settings.recode import Recode

FORMAT_VERSIONS = (1, 2, 3)
# The format that first had each key, in whichever table.
_SINCE = dict.fromkeys(["not_voting", "columns", "range", "series", "previous", "predictors"], 2)
_SINCE |= dict.fromkeys(["among", "turnout", "stratum", "cluster", "past_vote"], 2)
_SINCE |= dict.fromkeys(["stratified", "undecided", "group", "spans_areas"], 3)
_SINCE |= dict.fromkeys(["encoding", "sample_size", "sampling"], 3)
# What formats 1 and 2 meant, where format 3 has the defaults of `adjust`.
_BEFORE_FORMAT_3 = {"stratified": False, "undecided": True}
# The settings that go by another name in an archive's tables.
_KEYS = {
    "sample": "where",
    "area": "area_column",
    "place": "area",
    "population_weight": "weight",
    "population_where": "where",
}
_RENAMED = ConfigDict(alias_generator=lambda name: _KEYS.get(name, name))
Name = Annotated[str, Field(pattern=r"^[^:,*?]+$")]


def _one_or_several(given: object) -> object:
    return given if isinstance(given, list) else [given]


class ToplinesFile(ToplineSettings):
    """A table of polls, as `average` reads it."""

    file: str


class PollFile(PollSettings):
    """One poll's interviews, as `adjust` reads them. `place` is the area that it is all of."""

    model_config = _RENAMED

    file: str
    outcome: str
    not_voting: tuple[str, ...] = ()
    end: dt.date
    start: dt.date | None = None
    pollster: str = ""
    place: str | None = None

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.start and self.start > self.end:
            raise ValueError("start is after end")
        if self.place and self.area:
            raise ValueError("give area or area_column, not both")
        return self

    @property
    def question(self) -> QuestionSettings:
        return QuestionSettings(vote=self.outcome, leave_out=self.not_voting)


class PopulationFile(TargetSettings):
    """A source for some `elections`, or all. It is hindsight up to the election it `draws_on`.

    `file` is a file or an installed source, or a list of those to be met together.
    """

    model_config = _RENAMED

    name: Name
    file: Annotated[tuple[str, ...], BeforeValidator(_one_or_several), Field(min_length=1)]
    elections: tuple[dt.date, ...] = ()
    draws_on: dt.date | None = None
    voters: bool = False


class ArchiveSettings(FileSettings, TaskSettings):
    """The whole TOML file. Paths are relative to it."""

    format_version: Literal[1, 2, 3]
    name: Name | None = None
    country: str = ""
    nation: str | None = None
    options: Annotated[tuple[str, ...], Field(min_length=2)]
    results: str
    previous: str | None = None
    predictors: str | None = None
    days_before: NonNegativeInt = 0
    window: NonNegativeInt | None = None
    series: bool = False
    toplines: tuple[ToplinesFile, ...] = ()
    polls: tuple[PollFile, ...] = ()
    populations: tuple[PopulationFile, ...] = ()
    covariate_sets: dict[str, Annotated[tuple[str, ...], Field(min_length=1)]] = Field(
        default_factory=dict
    )
    recodes: dict[str, Recode] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _known_format(cls, given: Any) -> Any:
        # Before the other keys, which another format may name differently.
        if (version := given.get("format_version")) not in FORMAT_VERSIONS:
            problem = "this key is required" if version is None else f"{version!r} is not known"
            raise ValueError(f"format_version: {problem}. This pollbench reads 1 to 3")
        return given

    @field_validator("options")
    @classmethod
    def _distinct(cls, options: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(options)) < len(options):
            raise ValueError("an option is listed twice")
        return options

    @model_validator(mode="after")
    def _complete(self) -> Self:
        tables: dict[str, Settings] = {f"polls[{i}].": t for i, t in enumerate(self.polls, 1)}
        tables |= {f"toplines[{i}].": t for i, t in enumerate(self.toplines, 1)}
        tables |= {f"recodes.{name}.": recode for name, recode in self.recodes.items()}
        for prefix, table in (tables | {"": self}).items():
            for name in sorted(table.model_fields_set):
                if _SINCE.get(name, 1) > self.format_version:
                    raise ValueError(f"{prefix}{name}: needs format_version = {_SINCE[name]}")
        if not (self.toplines or self.polls):
            raise ValueError("toplines, polls: one of them is required")
        if (self.populations or self.covariate_sets) and not self.polls:
            raise ValueError("polls: populations and covariate_sets need polls with respondents")
        if any(p.voters for p in self.populations) and not self.migrated().undecided:
            raise ValueError(
                "populations.voters: needs undecided = true, which tells voters from the rest"
            )
        return self

    def migrated(self) -> Self:
        """The settings of an earlier format, with what it took for granted spelt out."""
        if self.format_version >= 3:
            return self
        polls = tuple(poll.model_copy(update={"sampling": "probability"}) for poll in self.polls)
        return self.model_copy(update=_BEFORE_FORMAT_3 | {"polls": polls})
