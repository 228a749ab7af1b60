"""The loader that every country shares."""

from __future__ import annotations

import re
from abc import abstractmethod
from collections.abc import Collection, Iterator, Mapping
from datetime import date
from itertools import pairwise
from typing import ClassVar

from pydantic import Field

from pollbench import Benchmark, Case, Election, Task
from pollbench.lazy import pd
from pollbench_benchmarks.elections.toplines.campaign import Campaign

_LAST_DAYS, _LEAST_POLLS = 21, 3
# Longer than any term.
_MOST_DAYS = 9999
_ABOUT = ["pollster", "start", "end", "n"]


class Toplines(Benchmark):
    """A case for each election with three or more polls in its last 21 days.

    A party is listed if it has a result and a poll of the term reports it, unless `unlisted` has it
    under the case's name. Shares are of the listed parties. `labels` names the areas, which are the
    country's code with any suffix. `names` renames the files' parties, and `successors` maps a
    party to the one that took its place. `pollsters` has a pattern for each one whose spelling
    varies. `left_out` names elections that are no case.

    `window` is how many days of polls an election has, back to the one before it at most.
    """

    leagues = ("toplines",)
    labels: ClassVar[Mapping[str, str]]
    names: ClassVar[Mapping[str, str]] = {}
    successors: ClassVar[Mapping[str, str]] = {}
    pollsters: ClassVar[Mapping[str, str]] = {}
    unlisted: ClassVar[Mapping[str, Collection[str]]] = {}
    left_out: ClassVar[Collection[str]] = ()

    window: int = Field(_LAST_DAYS, ge=1, le=_MOST_DAYS)

    @abstractmethod
    def polls(self) -> pd.DataFrame:
        """A row for each: `pollster`, `end`, parties' percents and any `area`, `start` and `n`."""

    @abstractmethod
    def results(self) -> pd.DataFrame:
        """A row for each election: `date`, parties' percents and any `area`."""

    def cases(self) -> Iterator[Case]:
        scored, history = [], dict[Campaign, Election]()
        for name, previous, campaign in self.campaigns():
            if previous and previous.result and previous not in history:
                history[previous] = previous.election([], self.successors)
            history[campaign] = campaign.election(campaign.polls(self.window), self.successors)
            scored.append((name, campaign))
        for name, campaign in scored:
            area, election = campaign.area, history[campaign]
            yield Case(
                name=name,
                election=campaign.date,
                task=Task(
                    date=campaign.date,
                    areas=[area],
                    nation=area,
                    options=campaign.listed,
                    polls=election.polls,
                    history=[past for past in history.values() if past.date < campaign.date],
                ),
                truth=election.among(campaign.listed).result,
                labels={area: self.labels[area]},
            )

    def reaching_back(self, days: int) -> Benchmark:
        return self.model_copy(update={"window": min(self.window + days, _MOST_DAYS)})

    def campaigns(self) -> list[tuple[str, Campaign | None, Campaign]]:
        """Each case's name, the area's election before it, and its own, oldest first."""
        polls = self._tidy_polls()
        found: list[tuple[str, Campaign | None, Campaign]] = []
        for area, results in self._tidy(self.results(), "date").groupby("area"):
            terms = self._terms(str(area), results, polls[polls["area"] == area])
            previous = None
            for name, campaign in terms.items():
                if campaign.within(_LAST_DAYS).sum() >= _LEAST_POLLS and name not in self.left_out:
                    found.append((name, previous, campaign))
                previous = campaign
        return sorted(found, key=lambda entry: entry[2].date)

    def _terms(self, area: str, results: pd.DataFrame, polls: pd.DataFrame) -> dict[str, Campaign]:
        """Every election of one area, by name."""
        days = list(results["date"].dt.date)
        results = results.drop(columns=["area", "date"])
        shares = polls.reindex(columns=results.columns).astype(float)
        reported = shares > 0
        polls, ends = polls[_ABOUT].join(shares.where(reported)), polls["end"].dt.date.to_numpy()
        terms, periods = {}, pairwise([date.min, *days])
        for (before, day), row in zip(periods, results.to_dict("records"), strict=True):
            twice = sum(other.year == day.year for other in days) > 1
            name = (f"{day:%Y-%m}" if twice else str(day.year)) + area.removeprefix(self.country)
            result = {str(party): share for party, share in row.items() if share > 0}
            # Exit polls hide among those of election day.
            in_term = (ends > before) & (ends < day)
            polled = set(results.columns[reported.to_numpy()[in_term].any(axis=0)])
            listed = [p for p in result if p in polled and p not in self.unlisted.get(name, ())]
            rows = polls.loc[in_term, [*_ABOUT, *listed]]
            if len(rows):
                rows = rows.dropna(how="all", subset=listed)
                rows = rows.drop_duplicates(["pollster", "end", *listed])
            terms[name] = Campaign(area, day, result, listed, rows)
        return terms

    def _tidy_polls(self) -> pd.DataFrame:
        polls = self._tidy(self.polls(), "end")
        polls = polls.reindex(columns=polls.columns.union(_ABOUT))
        spelt = {name: self._pollster(name) for name in set(polls["pollster"])}
        return polls.assign(
            pollster=polls["pollster"].map(spelt),
            start=pd.to_datetime(polls["start"]),
            n=polls["n"].astype(float),
        )

    def _tidy(self, rows: pd.DataFrame, day: str) -> pd.DataFrame:
        """With an area and the parties' names, in the order of the column `day`."""
        rows = rows.rename(columns=dict(self.names)).assign(
            **{"area": rows.get("area", self.country), day: pd.to_datetime(rows[day])}
        )
        return rows.dropna(subset=day).sort_values(day, kind="stable", ignore_index=True)

    def _pollster(self, spelling: str) -> str:
        fits = (name for name, start in self.pollsters.items() if re.match(start, spelling, re.I))
        return next(fits, spelling.strip(" *"))
