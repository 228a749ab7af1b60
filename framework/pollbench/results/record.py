"""`run.json`, the record of a run."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, PositiveInt, ValidationError, create_model

from pollbench.core.errors import InputError
from pollbench.results.migrations import migrated
from pollbench.results.schemas import TABLES

FORMAT_VERSION = 1
_Rows: Any = create_model("Rows", **dict.fromkeys((f"{name}.csv" for name in TABLES), (int, ...)))  # type: ignore[call-overload]


class _Named(BaseModel):
    estimators: list[str]
    sources: list[str]
    covariates: list[str] = []


class _Record(BaseModel):
    """The keys that are read. Early folders lack those that have a default."""

    model_config = ConfigDict(strict=True)

    format_version: PositiveInt
    seed: int
    replicates: int | None
    twins: bool
    benchmarks: dict[str, Any]
    estimators: dict[str, Any]
    sources: dict[str, Any]
    versions: dict[str, str]
    data: dict[str, str]
    broken_plugins: dict[str, str]
    failed_benchmarks: dict[str, str]
    no_twin: dict[str, str]
    rows: _Rows
    credits: list[str] = []
    days_before: list[int] = []
    covariate_sets: dict[str, dict[str, list[str]]] = {}
    archives: dict[str, str] = {}
    descriptions: dict[str, str] = {}
    left_out: dict[str, list[str]] = {}
    named: _Named = _Named(estimators=[], sources=[])


def write_record(path: Path, info: Mapping[str, Any], rows: Mapping[str, int]) -> None:
    """Write a `run.json` in the current format. `rows` has the length of each table's file."""
    record = {**info, "format_version": FORMAT_VERSION, "rows": rows}
    path.write_text(json.dumps(record, indent=2) + "\n", encoding="utf-8")


def read_record(path: Path) -> dict[str, Any]:
    """What a `run.json` holds, migrated, or an error that says how it is damaged.

    `format_version` is left as it was stored, since the folder's tables are in that format.
    """
    try:
        record: dict[str, Any] = json.loads(path.read_bytes())
        if not isinstance(record, dict):
            raise InputError("it is not the record of a run")
        # Before the other keys, which another format may name differently.
        version = record.get("format_version")
        if isinstance(version, int):
            if version > FORMAT_VERSION:
                raise InputError(f"its format version, {version}, needs a later pollbench")
            record = migrated(record, "run.json", version)
        _Record.model_validate(record)
    except ValidationError as error:
        first = error.errors()[0]
        key = ": ".join(map(str, first["loc"]))
        fault = "is missing" if first["type"] == "missing" else "has the wrong kind of value"
        raise InputError(f"Cannot read {path}: its key {key!r} {fault}") from None
    except KeyError as error:
        raise InputError(f"Cannot read {path}: its key {error} is missing") from None
    except (OSError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"Cannot read {path}: {error}") from None
    return record
