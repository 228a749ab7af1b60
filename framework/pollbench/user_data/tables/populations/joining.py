"""Several populations as one, such as census cells and a margin for party."""

from collections.abc import Sequence

import pandas as pd

from pollbench.core.errors import InputError, NotApplicable
from pollbench.core.population import Margins, Records
from pollbench.user_data.spelling import heading, key
from pollbench.user_data.tables.populations.targets import Targets, coded_tables
from pollbench.user_data.tables.populations.totals import like_total
from pollbench.user_data.tables.populations.untargeted import for_every_area


def joined(parts: Sequence[Targets]) -> Targets:
    """The margins of them all. No joint table follows from separate ones, so none is made up."""
    if len(parts) == 1:
        return parts[0]
    name, notes = " and ".join(part.name for part in parts), list[str]()
    areas = {key(area): area for part in reversed(parts) for area in part.population.areas}
    everywhere = set.intersection(*(set(map(key, part.population.areas)) for part in parts))
    areas = {k: area for k, area in areas.items() if k in everywhere or not like_total(area)}
    spelt: dict[str, str] = {}
    frames: list[pd.DataFrame] = []
    sizes: dict[str, float] = {}
    for part in parts:
        notes += part.notes
        if isinstance(part.population, Records):
            notes.append(f"{part.name} is joined to other targets, so is taken to be exact")
        sizes = {areas[key(a)]: n for a, n in part.sizes.items() if key(a) in areas} | sizes
        for frame in _margins(part):
            frame.columns = [spelt.setdefault(heading(c), c) for c in frame.columns]
            frame["area"] = frame["area"].map({a: areas.get(key(a)) for a in set(frame["area"])})
            _add(frames, frame.dropna())
    frames, gaps = for_every_area(name, frames)
    tables = coded_tables(name, frames)
    elections = [part.population.election for part in parts if part.population.election]
    voters = any(part.population.voters for part in parts)
    population = Margins(tables, election=max(elections, default=None), voters=voters)
    counted = sizes if sizes.keys() >= set(population.areas) else {}
    return Targets(name, population, counted, [*notes, *gaps], tables)


def _margins(part: Targets) -> list[pd.DataFrame]:
    try:
        tables = part.population.margins()
    except NotApplicable as refusal:
        raise InputError(f"{part.name} cannot be joined to other targets: {refusal}") from None
    frames = (table.to_frame() for table in tables)
    return [frame.astype(dict.fromkeys(frame.columns[:-1], object)) for frame in frames]


def _add(frames: list[pd.DataFrame], frame: pd.DataFrame) -> None:
    """Add a margin, as part of one that has the same variables in other areas."""
    for i, other in enumerate(frames):
        if set(other) == set(frame) and set(other["area"]).isdisjoint(frame["area"]):
            frames[i] = pd.concat([other, frame], ignore_index=True)
            return
    frames.append(frame)
