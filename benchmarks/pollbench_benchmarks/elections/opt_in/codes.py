"""The interpreter of `codes.toml`, whose head describes its form."""

from __future__ import annotations

import tomllib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from pollbench import DataFile, Poll, Variable
from pollbench.lazy import pd
from pollbench_plugins.datasets.parsed import parsed_once
from pollbench_plugins.datasets.r_columns import r_columns

Codes = str | Sequence[object]
# For each column, the codes of each level.
Coding = Mapping[str, Mapping[str, Codes]]
YES, NO, NO_ANSWER = "Yes", "No", "no answer"


def codes_of(name: str) -> dict[str, Any]:
    """The table of one survey."""
    tables = tomllib.loads(Path(__file__).with_name("codes.toml").read_text(encoding="utf-8"))
    return {**tables.get(tables[name].get("like"), {}), **tables[name]}


def read_columns(file: DataFile, columns: Sequence[str]) -> pd.DataFrame:
    """Only these columns, since the others may restate the answers or postdate the truth."""
    if file.path.endswith(".csv"):
        return pd.read_csv(file.local(), usecols=list(columns))
    if file.path.endswith(".sav"):
        import pyreadstat

        return pd.DataFrame(pyreadstat.read_sav(file.local(), usecols=list(columns))[0])
    return parsed_once(file, r_columns, tuple(columns))


def among(values: pd.Series[Any], codes: Codes) -> pd.Series[bool]:
    """Whether each value is one of the `codes`."""
    if not isinstance(codes, str):
        return values.isin(codes)
    numbers: list[int] = []
    for part in codes.split("|"):
        first, _, last = part.partition("..")
        numbers += range(int(first), int(last or first) + 1)
    return values.isin(numbers)


def levels_of(coding: Coding) -> tuple[str, ...]:
    """In the order written."""
    return tuple(dict.fromkeys(level for levels in coding.values() for level in levels))


@dataclass(frozen=True)
class Survey:
    """A survey's `table` of codes, and the `rows` that it keeps, in the columns that it names."""

    table: Mapping[str, Any]
    rows: pd.DataFrame

    @classmethod
    def read(cls, file: DataFile, table: Mapping[str, Any], others: Iterable[str]) -> Survey:
        """Read the table's columns of the `file`, and these `others`."""
        codings = [table.get(key, {}) for key in ("rows", "samples", "turnout")]
        codings += table["covariates"].values()
        columns = {column for coding in codings for column in coding}.union(others)
        if "weight" in table:
            columns.add(table["weight"])
        rows = read_columns(file, sorted(columns))
        for column, codes in table.get("rows", {}).items():
            rows = rows[among(rows[column], codes)]
        return cls(table, rows)

    @property
    def variables(self) -> list[Variable]:
        """The covariates."""
        covariates = self.table["covariates"]
        return [Variable(name, levels_of(coding)) for name, coding in covariates.items()]

    def coded(self, coding: Coding) -> pd.Series[str]:
        """Each row's level, which is missing if its code is not listed."""
        values = pd.Series(index=self.rows.index, dtype="str")
        for column, levels in coding.items():
            for level, codes in levels.items():
                values[among(self.rows[column], codes)] = level
        return values

    def people(self) -> pd.DataFrame:
        """Each row's covariates, and any `weight` and `turnout`."""
        table = self.table
        people = pd.DataFrame({name: self.coded(c) for name, c in table["covariates"].items()})
        if "weight" in table:
            people["weight"] = self.rows[table["weight"]]
        if "turnout" in table:
            chances = self.coded(table["turnout"]).fillna("0")
            people["turnout"] = [float(Fraction(chance)) for chance in chances]
        return people

    def samples(self) -> dict[str, Survey]:
        """Its separate samples, by name."""
        if "samples" not in self.table:
            return {self.table["sample"]: self}
        parts = self.rows.groupby(self.coded(self.table["samples"]))
        return {str(name): Survey(self.table, rows) for name, rows in parts}

    def poll(self, answers: Coding, options: Collection[str]) -> Poll:
        """The poll of one question. Those who gave no answer stay, since weights are for all."""
        votes = self.coded(answers).fillna(NO_ANSWER)
        outside = [answer for answer in levels_of(answers) if answer not in options]
        if (votes == NO_ANSWER).any():
            outside.append(NO_ANSWER)
        return Poll.from_frame(
            self.people().assign(vote=votes),
            tuple(options),
            self.variables,
            area=self.table["area"],
            start=self.table["start"],
            end=self.table["end"],
            pollster=self.table["pollster"],
            outside=outside,
            sampling="opt-in",
        )
