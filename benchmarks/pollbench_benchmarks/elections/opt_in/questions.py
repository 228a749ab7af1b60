"""Questions other than the vote. A probability survey is both the truth and the population."""

from __future__ import annotations

import csv
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pollbench import Benchmark, Case, Records, Table, Task, Variable, calibrate
from pollbench_benchmarks.elections.common import anes_files
from pollbench_benchmarks.elections.gb_2019_yougov import PANEL
from pollbench_benchmarks.elections.opt_in.codes import NO, YES, Coding, Survey, codes_of
from pollbench_benchmarks.elections.opt_in.files import PILOT_2018, PILOT_2020
from pollbench_plugins.datasets import gb, us
from pollbench_plugins.sources import bes

POPULATION = "reference-survey"
_DEMOGRAPHICS = ("sex", "age", "education", "race", "region")


class Study(Benchmark):
    """A case for each sample and question. Its `files` are the samples' and the reference's.

    Its cases, and so its `years`, are dated by the reference survey's last day.
    """

    leagues = ("questions",)

    def cases(self) -> Iterator[Case]:
        table, questions = codes_of(self.name), _questions(self.name)
        study = Survey.read(self.files[0], table, [q["sample_column"] for q in questions])
        reference = self._reference(table, questions)
        area, names = table["area"], list(table["covariates"])
        population = _population(reference, area)
        sets = {"demographics": [n for n in names if n in _DEMOGRAPHICS], "politics": names}
        for name, sample in study.samples().items():
            for question in questions:
                poll = sample.poll(_answers(question, "sample"), (YES, NO))
                share, se = _truth(reference, question)
                yield Case(
                    name=f"{name} {question['question']}",
                    election=reference.table["end"],
                    task=Task(
                        date=poll.end,
                        areas=[area],
                        nation=area,
                        options=poll.options,
                        polls=[poll],
                        is_vote=False,
                    ),
                    truth={area: (share, 1 - share)},
                    truth_se={area: (se, se)},
                    covariate_sets=sets,
                    populations={POPULATION: population},
                    league_sources=dict.fromkeys(sets, POPULATION),
                )

    def _reference(self, study: Mapping[str, Any], questions: list[dict[str, str]]) -> Survey:
        """With only the study's own covariates, since another's may be among its questions."""
        table = codes_of(study["reference"])
        table["covariates"] = {name: table["covariates"][name] for name in study["covariates"]}
        columns = [q[key] for q in questions for key in ("reference_column", "reference_weight")]
        return Survey.read(self.files[1], table, columns)


class Us2020Anes(Study):
    """18 questions in three vendors' opt-in samples of April 2020, against the ANES of 2020."""

    name = "us-2020-anes"
    country = us.COUNTRY
    years = (2021,)
    files = (PILOT_2020, anes_files.FILES[2020])


class Us2018Anes(Study):
    """Nine questions in YouGov's sample for the ANES pilot of 2018, against the ANES of 2020."""

    name = "us-2018-anes"
    country = us.COUNTRY
    years = (2021,)
    files = (PILOT_2018, anes_files.FILES[2020])


class Gb2019Bes(Study):
    """Five questions in a YouGov panel of 2019, against the British Election Study's sample."""

    name = "gb-2019-bes"
    country = gb.COUNTRY
    years = (2020,)
    files = (PANEL, bes.FILE)


def _questions(study: str) -> list[dict[str, str]]:
    lines = Path(__file__).with_name("questions.csv").read_text(encoding="utf-8").splitlines()
    return [row for row in csv.DictReader(lines) if row["study"] == study]


def _answers(question: Mapping[str, str], survey: str) -> Coding:
    """Every valid answer is a no, unless the codes for yes override it."""
    codes = {NO: question[f"{survey}_valid"], YES: question[f"{survey}_yes"]}
    return {question[f"{survey}_column"]: codes}


def _truth(reference: Survey, question: Mapping[str, str]) -> tuple[float, float]:
    """The weighted share of yes, and a standard error that ignores the survey's clusters."""
    answers = reference.coded(_answers(question, "reference"))
    weights = reference.rows[question["reference_weight"]].where(answers.notna(), 0).fillna(0)
    weights = weights / weights.sum()
    yes = (answers == YES).astype(float)
    share = float((weights * yes).sum())
    return share, math.sqrt(((weights * (yes - share)) ** 2).sum())


def _population(reference: Survey, area: str) -> Records:
    """The complete records, reweighted to each covariate's margin among all who answered it.

    Those who skip a question differ from the rest, so dropping them would move every margin.
    """
    people = reference.people().query("weight > 0").rename(columns={"weight": "count"})
    everybody = Table.from_frame(people.assign(area=area), reference.variables)
    margins = [
        everybody.take(everybody.known(v.name)).collapse(["area", v.name])
        for v in reference.variables
    ]
    complete = everybody.take(everybody.complete())
    weights = calibrate(complete, margins).shares * everybody["count"].sum()
    records = complete.select(["area", *reference.table["covariates"]])
    return Records(records.assign(Variable("weight"), weights), election=reference.table["recalls"])
