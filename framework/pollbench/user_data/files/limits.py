"""How much input is taken. Each limit is far above real use, and is checked before the work."""

from pollbench.core.errors import InputError

LIMITS = {
    "bytes": 1_000_000_000,
    "rows": 2_000_000,
    "cells": 200_000_000,
    "levels": 1_000,
    "areas": 20_000,
    "options": 50,
    "polls": 100_000,
    "waves": 500,
    "seats": 1_000,
}


def require_within(what: str, count: int, where: str) -> None:
    """Refuse a count of one of `LIMITS` that is past it."""
    if count > LIMITS[what]:
        raise InputError(f"{where} has {count:,} {what}, and the limit is {LIMITS[what]:,}")


def require_size(rows: int, columns: int, where: str) -> None:
    """Refuse a table with too many rows or cells."""
    require_within("rows", rows, where)
    require_within("cells", rows * columns, where)
