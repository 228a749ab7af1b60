"""More crosstabs, under weights that have been made."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pollbench.core.arguments import listed
from pollbench.core.errors import InputError
from pollbench.plugin.surroundings import as_in_a_worker
from pollbench.user_data.adjust.columns import as_frame
from pollbench.user_data.adjust.crosstabs import FIGURES, Crosstab, Tables, WeightedArea
from pollbench.user_data.adjust.inputs import Inputs
from pollbench.user_data.tables.design import read_chances
from pollbench.user_data.tables.groups import Groups, read_groups
from pollbench.user_data.tables.question import Question
from pollbench.user_data.tables.questions import read_question
from pollbench.user_data.tables.recodes import Recodes
from pollbench.user_data.tables.waves import require_ordinary


@dataclass(frozen=True)
class WeightedWave:
    """A wave's `rows` of the sample, its `areas`, and the first `question` that it was asked."""

    rows: NDArray[np.bool_]
    areas: Sequence[WeightedArea]
    question: Question


class Tabulator:
    """Holds the poll and the weights of its `waves`. Those were `made` here, or else given."""

    def __init__(
        self, inputs: Inputs, recodes: Recodes, waves: Mapping[str, WeightedWave], made: bool
    ) -> None:
        self._inputs, self._recodes, self._waves, self._made = inputs, recodes, waves, made

    def crosstab(
        self, question: str, by: str | Iterable[str], vote_order: Sequence[str]
    ) -> pd.DataFrame:
        banners = [self._banner(name) for name in listed("by", by)]
        parts = self._parts(str(question))
        wave_name = self._latest_wave(parts[0])
        wave, tables = self._waves[wave_name], Tables()
        if not wave.areas:
            raise InputError("Groups need weights, and none were made: give `by` to `adjust`")
        banners = [Groups.everybody(len(wave.rows)), *banners]
        banners = [replace(banner, codes=banner.codes[wave.rows]) for banner in banners]
        is_vote = self._inputs.settings.vote and parts[0] is self._inputs.interviews.questions[0]
        with as_in_a_worker():
            for part in parts:
                # The vote's own has no answer for an option that does not stand.
                crosstab = Crosstab(wave.question if is_vote else part.take(wave.rows), tables)
                for area in wave.areas:
                    area = area if is_vote else replace(area, standing=True)
                    crosstab.add_groups(area, banners)
                    crosstab.add_means(area, banners)
        rows = as_frame([*tables.estimates, *tables.means], FIGURES)
        rows = rows.assign(wave=wave_name) if wave_name else rows
        cells = rows.groupby(["area", "by", "group"], sort=False).ngroup()
        order = vote_order if is_vote else []
        places = rows["option"].map({option: place for place, option in enumerate(order)})
        return rows.take(np.lexsort((places.to_numpy(), cells.to_numpy()))).reset_index(drop=True)

    def _latest_wave(self, question: Question) -> str:
        """The name of the last in which two or more answered, which is empty if there are none."""
        waves = self._inputs.waves or Groups.everybody(len(question.codes))
        asked = np.flatnonzero(np.bincount(waves.codes[question.codes >= 0]) > 1)
        if not len(asked):
            file = self._inputs.interviews.sheet.name
            raise InputError(f"{file}: column {question.name!r} needs two or more respondents")
        name = waves.levels[int(asked[-1])]
        if name not in self._waves:
            raise InputError(
                f"{question.name} was last asked in the wave {name}, which was not weighted, as it "
                "has none of the questions. Give this one to `adjust`"
            )
        return name

    def _banner(self, name: str) -> Groups:
        inputs, recodes = self._inputs, self._recodes
        area, nesting = inputs.settings.area, inputs.places.nesting
        banner = read_groups(inputs.interviews, name, recodes, area, nesting)
        if inputs.waves and banner.name == inputs.waves.name:
            raise InputError(f"Each wave is weighted alone: give {name!r} to `adjust` as `wave`")
        if self._made:
            require_ordinary(banner, recodes)
        return banner

    def _parts(self, name: str) -> list[Question]:
        """The question as `adjust` read it or would have, or the boxes of a set."""
        settings, interviews, recodes = (
            self._inputs.settings,
            self._inputs.interviews,
            self._recodes,
        )
        sheet = interviews.sheet
        name = recodes.set_named(name) or sheet.column(name)
        if known := [question for question in interviews.questions if question.name == name]:
            return known
        asked = settings.model_copy(update={"outcome": (*settings.outcome, name)})
        parts, _ = read_question(sheet, name, asked, recodes, settings.wave)
        parts = [interviews.reported(part) for part in parts]
        if settings.turnout:
            read_chances(sheet, sheet.column(settings.turnout), recodes, parts)
        recodes.require_levels(name)
        return parts
