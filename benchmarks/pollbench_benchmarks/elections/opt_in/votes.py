"""Opt-in polls before a vote, each scored in the one place that it polled."""

from __future__ import annotations

import json
from abc import abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import ClassVar

from pollbench import PAST_VOTE, Benchmark, Case, Election, Poll, Population, Task
from pollbench.lazy import pd
from pollbench_benchmarks.elections.common import ca_results, gb_results, us_midterms, us_results
from pollbench_benchmarks.elections.opt_in import files as data
from pollbench_benchmarks.elections.opt_in import frames
from pollbench_benchmarks.elections.opt_in.codes import NO, YES, Survey, codes_of
from pollbench_plugins.datasets import ca, gb, us
from pollbench_plugins.sources import gb_census

Counts = Mapping[str, float]
_DEM, _REP = "Dem", "Rep"
_CANADIAN_CENSUS = (data.CENSUS_AGES, data.CENSUS_EDUCATION)
# Puerto Rico's straw poll, and districts that their states' rows already count.
_NOT_STATES = ("PR", "M1", "M2", "N1", "N2", "N3")
_QUEBEC_PARTIES = {"CAQ": 27, "PLQ": 6, "QS": 40, "PQ": 8, "PCQ": 22}


class OptInPoll(Benchmark):
    """A case for each contest and proposition. The first of its `files` is the poll's.

    `source` is the label of its population: an installed source, or else its own `frame`.
    """

    leagues: ClassVar[tuple[str, ...]] = ("opt-in",)
    source: ClassVar[str]

    @abstractmethod
    def result(self, contest: str, area: str) -> Counts:
        """The official votes for each option."""

    def history(self, survey: Survey) -> list[Election]:
        """The last election, if there is one to compare with."""
        return []

    def frame(self) -> Population | None:
        """Its population, where no installed source has it."""
        return None

    def cases(self) -> Iterator[Case]:
        table = codes_of(self.name)
        contests, propositions = table["contests"], table.get("propositions", {})
        columns = [column for answers in contests.values() for column in answers]
        columns += [proposition["column"] for proposition in propositions.values()]
        survey = Survey.read(self.files[0], table, columns)
        history = self.history(survey)
        for name, answers in contests.items():
            result = self.result(name, table["area"])
            yield self._case(name, survey, survey.poll(answers, result), result, history)
        # A proposition has no last result, though its sample can still be matched by past vote.
        history = [replace(election, result={}) for election in history]
        for name, proposition in propositions.items():
            result = {YES: proposition["percent_yes"], NO: 100 - proposition["percent_yes"]}
            poll = survey.poll({proposition["column"]: table["proposition_answers"]}, result)
            yield self._case(name, survey, poll, result, history)

    def _case(
        self, name: str, survey: Survey, poll: Poll, result: Counts, history: list[Election]
    ) -> Case:
        covariates, frame = list(survey.table["covariates"]), self.frame()
        sets = {"demographics": [covariate for covariate in covariates if covariate != PAST_VOTE]}
        sources = {"demographics": self.source}
        if PAST_VOTE in covariates:
            sets["past-vote"] = covariates
            sources["past-vote"] = f"past-vote:of={self.source},recall=raked"
        return Case(
            name=name,
            election=survey.table["election"],
            task=Task(
                date=survey.table["election"],
                areas=[poll.area],
                nation=self.country if poll.area == self.country else None,
                options=poll.options,
                polls=[poll],
                history=history,
                is_vote=name in survey.table["contests"],
            ),
            truth={poll.area: _shares(result)},
            covariate_sets=sets,
            populations={self.source: frame} if frame else {},
            league_sources=sources,
        )


class UsPoll(OptInPoll):
    """A poll of the two-party vote, whose last result is the presidential one that it `recalls`."""

    country = us.COUNTRY
    source = "us-census"
    recalls: ClassVar[int] = 2020

    def history(self, survey: Survey) -> list[Election]:
        area = survey.table["area"]
        cast = _presidential(self.recalls, area)
        (past_vote,) = (variable for variable in survey.variables if variable.name == PAST_VOTE)
        # Where a poll puts other parties' voters with non-voters, only the two parties are matched.
        electorate = {party: cast[party] for party in past_vote.levels if party in cast}
        result = {area: _shares(_two_party(cast))}
        return [Election(us.ELECTIONS[self.recalls], result, electorate={area: electorate})]


class Us2020California(UsPoll):
    """California's vote for president and on ten propositions in 2020, from a poll on Prolific."""

    name = "us-2020-california"
    years = (2020,)
    files = (data.CALIFORNIA, us_results.PRESIDENT)
    leagues = ("opt-in", "questions")
    recalls = 2016

    def result(self, contest: str, area: str) -> Counts:
        return _two_party(_presidential(2020, area))


class MidtermPoll(UsPoll):
    """A state's poll of its races for senator and governor in 2022."""

    years = (2022,)
    results: ClassVar = (us_midterms.RESULTS["Senate"], us_midterms.RESULTS["Governor"])

    def result(self, contest: str, area: str) -> Counts:
        race = us_midterms.races(2022, [contest.title()]).set_index("state")
        return dict(zip((_DEM, _REP), (race[p][area] for p in us_results.PARTIES), strict=True))


class Us2022Arizona(MidtermPoll):
    """Arizona's two-party vote for senator and governor in 2022, from an online poll."""

    name = "us-2022-arizona"
    files = (data.ARIZONA, *MidtermPoll.results, us_results.PRESIDENT)


class Us2022Pennsylvania(MidtermPoll):
    """Pennsylvania's two-party vote for senator and governor in 2022, from an online poll."""

    name = "us-2022-pennsylvania"
    files = (data.PENNSYLVANIA, *MidtermPoll.results, us_results.PRESIDENT)


class Us2024YouGov(UsPoll):
    """The nation's two-party vote for president in 2024, from a YouGov poll."""

    name = "us-2024-yougov"
    years = (2024,)
    files = (data.YOUGOV_2024, data.PRESIDENT_2024, us_results.PRESIDENT)

    def result(self, contest: str, area: str) -> Counts:
        lines = pd.read_csv(data.PRESIDENT_2024.local(), low_memory=False)
        lines = lines.query("cycle == 2024 and stage == 'general'")
        lines = lines[~lines["state_abbrev"].isin(_NOT_STATES)]
        votes = lines.groupby("candidate_name")["votes"].sum()
        return {_DEM: votes["Kamala Harris"], _REP: votes["Donald Trump"]}


class Gb2016Bes(OptInPoll):
    """Great Britain's vote in the EU referendum, from the British Election Study's online panel."""

    name = "gb-2016-bes"
    country = gb.COUNTRY
    years = (2016,)
    files = (data.BES_PANEL, data.REFERENDUM, gb_census.FILE, gb_results.RESULTS[2015])
    source = "census-2011"

    def result(self, contest: str, area: str) -> Counts:
        places = pd.read_csv(data.REFERENDUM.local())
        places = places.query("Region != 'Northern Ireland' and Area != 'Gibraltar'")
        return {option: places[option].sum() for option in ("Leave", "Remain")}

    def frame(self) -> Population:
        return frames.britain(2015)


class Ca2019Web(OptInPoll):
    """Every party's share in Canada in 2019, from the Canadian Election Study's online sample."""

    name = "ca-2019-web"
    country = ca.COUNTRY
    years = (2019,)
    files = (data.CES_WEB, ca_results.RESULTS, *_CANADIAN_CENSUS)
    source = "census-2016"

    def result(self, contest: str, area: str) -> Counts:
        return _federal(2019)

    def history(self, survey: Survey) -> list[Election]:
        return [Election(ca_results.ELECTIONS[2015], {ca.COUNTRY: _shares(_federal(2015))})]

    def frame(self) -> Population:
        return frames.canada(ca.COUNTRY, [name for name, _ in ca_results.PROVINCES.values()])


class Ca2022Quebec(OptInPoll):
    """Every party's share in Quebec's election of 2022, from the Quebec Election Study."""

    name = "ca-2022-quebec"
    country = ca.COUNTRY
    years = (2022,)
    files = (data.QUEBEC, data.QUEBEC_RESULT, *_CANADIAN_CENSUS)
    source = "census-2016"

    def result(self, contest: str, area: str) -> Counts:
        totals = json.loads(data.QUEBEC_RESULT.local().read_bytes())["statistiques"]
        votes = {p["numeroPartiPolitique"]: p["nbVoteTotal"] for p in totals["partisPolitiques"]}
        named = {party: votes[number] for party, number in _QUEBEC_PARTIES.items()}
        return named | {ca_results.OTHER: totals["nbVoteValide"] - sum(named.values())}

    def frame(self) -> Population:
        return frames.canada("QC", ["Quebec"])


def _presidential(year: int, area: str) -> Counts:
    states = us_results.votes(year)
    democrat, republican, total = (states if area == us.COUNTRY else states.loc[[area]]).sum()
    return {_DEM: democrat, _REP: republican, us_results.OTHER: total - democrat - republican}


def _federal(year: int) -> Counts:
    return {str(party): votes[ca.COUNTRY] for party, votes in ca_results.votes()[year].items()}


def _two_party(cast: Counts) -> Counts:
    return {party: cast[party] for party in (_DEM, _REP)}


def _shares(counts: Counts) -> list[float]:
    return [count / sum(counts.values()) for count in counts.values()]
