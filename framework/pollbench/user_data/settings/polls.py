"""The settings that the commands and archives share: of files, a poll, its targets, its task."""

import codecs
from collections.abc import Iterable, Mapping
from numbers import Real
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, ValidationInfo, field_validator

from pollbench.core.arguments import listed
from pollbench.core.errors import InputError, require_known
from pollbench.core.kinds import SAMPLINGS, SamplingName
from pollbench.user_data.settings.model import Settings, setting

Decimal = Literal["point", "comma"]
DateOrder = Literal["day-first", "month-first"]


def _names(given: object, info: ValidationInfo) -> list[str]:
    return [] if given is None else listed(str(info.field_name), given)


def _answers(given: Any) -> list[str]:
    """One answer or several, which may be codes."""
    answers = list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]
    return [str(a).removesuffix(".0") if isinstance(a, Real) else str(a) for a in answers]


def _roles(given: object) -> object:
    """A dictionary, or pairs as a command line gives them."""
    if not isinstance(given, list | tuple):
        return given or {}
    roles = {}
    for pair in given:
        role, _, name = (part.strip() for part in str(pair).partition("="))
        if not name or role in roles:
            raise InputError(f"--column takes ROLE=NAME, once for each role, and not {pair!r}")
        roles[role] = name
    return roles


Names = Annotated[tuple[str, ...], BeforeValidator(_names)]
Answers = Annotated[tuple[str, ...], BeforeValidator(_answers)]


class FileSettings(Settings):
    """How to read cells that the files leave open."""

    decimal: Decimal | None = setting(
        None, "point|comma", "The decimal mark, where 1,024 is ambiguous."
    )
    date_order: DateOrder | None = setting(
        None, "ORDER", "day-first or month-first, for 03/04/2020."
    )
    encoding: str | None = setting(
        None, "NAME", "Of files that are not Unicode, such as cp1251. Default: Windows-1252."
    )

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, given: str | None) -> str | None:
        if given is None:
            return None
        try:
            "a".encode(given)  # Some codecs, such as hex, are not for text.
        except (LookupError, ValueError):
            raise InputError(f"Unknown encoding {given!r}. Give one such as cp1251") from None
        return codecs.lookup(given).name

    @field_validator("decimal", "date_order", mode="before")
    @classmethod
    def _known(cls, given: object, info: ValidationInfo) -> object:
        if given is not None:
            choices = get_args(Decimal if info.field_name == "decimal" else DateOrder)
            require_known(str(info.field_name), choices, given)
        return given


class QuestionSettings(Settings):
    """A poll's questions, and which of their answers count."""

    vote: str | None = setting(None, "COLUMN", "The question that an election will answer.")
    outcome: Names = setting((), "COLUMN", 'Any other question, or a glob such as "q*".')
    options: Answers = setting(
        (), "ANSWER", "An answer that shares are of. Default: every answer.", "--option"
    )
    leave_out: Answers = setting((), "ANSWER", "An answer that is weighted, but in no share.")

    @property
    def questions(self) -> tuple[str, ...]:
        """Every question's column. A vote is the first."""
        return (self.vote, *self.outcome) if self.vote else self.outcome


class PollSettings(Settings):
    """How a poll was sampled, which of its rows count, and which of its columns say what."""

    sampling: SamplingName | None = setting(
        None, "opt-in|probability", "How its people were found, for total error. Default: opt-in."
    )
    sample: str | None = setting(
        None, "FILTER", 'The rows that stand for the population, as in "age >= 18".'
    )
    among: str | None = setting(
        None, "FILTER", "Who is reported, under the whole sample's weights."
    )
    area: str | None = setting(None, "COLUMN", "The poll's areas, each of which is estimated.")
    base_weight: str | None = setting(None, "COLUMN", "Design weights to start from.")
    published_weight: str | None = setting(
        None, "COLUMN", "Final weights. With no population, they give the headline."
    )
    turnout: str | None = setting(
        None, "COLUMN", "Chances of voting, from 0 to 1, applied after the weighting."
    )
    stratum: str | None = setting(None, "COLUMN", "Sampling strata, for the intervals.")
    cluster: str | None = setting(None, "COLUMN", "Clusters, for the intervals.")
    past_vote: str | None = setting(
        None, "COLUMN", "Recalled vote, to weight to the previous result."
    )

    @field_validator("sampling", mode="before")
    @classmethod
    def _known_sampling(cls, given: object) -> object:
        if given is not None:
            require_known("sampling", SAMPLINGS, given)
        return given


class TargetSettings(Settings):
    """How to read a population."""

    population_weight: str | None = setting(None, "COLUMN", "The population's weights, or 'equal'.")
    population_where: str | None = setting(None, "FILTER", "The population's rows to keep.")


class ToplineSettings(Settings):
    """How to read a table of toplines."""

    columns: Annotated[Mapping[str, str], BeforeValidator(_roles)] = setting(
        {},
        "ROLE=NAME",
        "The column of date, start, n, pollster, area, base, poll, question, answer or share, "
        "where it has an unusual name. In Python, a dictionary.",
        "--column",
    )
    where: str | None = setting(None, "FILTER", "Keep rows such as \"state == 'Ohio'\".")
    sample_size: Annotated[int, Field(ge=1)] | None = setting(
        None, "N", "The n of a poll that gives none. Default: the median of the others."
    )


class TaskSettings(Settings):
    """What a poll is taken to be of. `adjust` uses the defaults, and an archive may differ.

    - `stratified`: the areas were sampled apart, so the nation gives each its people's number.
    - `undecided`: those in no share are non-voters or undecided voters. If cleared, they are only
      people of the population who are weighted with the rest.
    """

    stratified: bool = True
    undecided: bool = False
