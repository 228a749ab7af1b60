"""Write the data of this example: an invented country that votes every four years.

Graduates and older people answer polls more readily, each pollster has a house effect, and all
the polls of one election share a miss. Run it with `python generate.py [FOLDER]`.
"""

import sys
from datetime import date, timedelta
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

ELECTIONS = [date(year, 5, 7) for year in (2008, 2012, 2016, 2020, 2024)]
HOUSES = {"Acme": 0.015, "Birch": -0.015, "Crest": 0.0}
# Each level's share of the adults, pull toward Red on the logit scale, and odds of answering.
AREAS = {
    "North": (0.3, 0.4, 1),
    "East": (0.2, 0.1, 1),
    "South": (0.3, -0.4, 1),
    "West": (0.2, 0, 1),
}
AGES = {"18-34": (0.3, 0.5, 0.6), "35-59": (0.4, 0.0, 1.0), "60+": (0.3, -0.5, 1.3)}
EDUCATION = {"Degree": (0.35, 0.7, 2.0), "No degree": (0.65, -0.35, 1.0)}
YEARS = {"18-34": (18, 35), "35-59": (35, 60), "60+": (60, 90)}


def census() -> pd.DataFrame:
    rows = []
    for levels in product(AREAS.items(), AGES.items(), EDUCATION.items()):
        names, figures = zip(*levels, strict=True)
        shares, pulls, odds = zip(*figures, strict=True)
        rows.append((*names, round(2e6 * np.prod(shares)), sum(pulls), np.prod(odds)))
    return pd.DataFrame(rows, columns=["area", "age", "education", "count", "pull", "odds"])


def interviews(cells: pd.DataFrame, n: int, rng: np.random.Generator) -> pd.DataFrame:
    chances = cells["count"] * cells["odds"]
    people = cells.iloc[rng.choice(len(cells), n, p=chances / chances.sum())]
    vote = np.where(rng.random(n) < people["red"], "Red", "Blue")
    return pd.DataFrame(
        {
            "id": range(1, n + 1),
            "region": people["area"],
            "age": [rng.integers(*YEARS[band]) for band in people["age"]],
            "education": people["education"].mask(rng.random(n) < 0.02, "Refused"),
            "vote": np.where(rng.random(n) < 0.06, "Undecided", vote),
        }
    )


def toplines(truth: float, day: date, rng: np.random.Generator) -> list[dict[str, object]]:
    polls, miss = [], rng.normal(0, 0.02)
    for week, (pollster, effect) in enumerate(list(HOUSES.items()) * 3):
        n = int(rng.choice([800, 1000, 1500]))
        red = round(92 * rng.binomial(n, truth + miss + effect) / n)
        ended = day - timedelta(4 * (9 - week))
        polls.append({"date": ended, "pollster": pollster, "n": n, "Red": red, "Blue": 92 - red})
    return polls


def seat_poll(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    """A three-party country of 40 seats: its census, its last result, and a poll of it now."""
    parties, seats = np.array(["Red", "Blue", "Green"]), [f"Seat {i:02}" for i in range(1, 41)]
    cells = pd.DataFrame(product(seats, AGES, EDUCATION), columns=["area", "age", "education"])
    figures = np.array(
        [cells["age"].map(AGES).tolist(), cells["education"].map(EDUCATION).tolist()]
    )
    cells["count"] = (5e4 * figures[..., 0].prod(0) * rng.uniform(0.7, 1.3, len(cells))).astype(int)
    pulls = rng.normal([0, 0, -1.2], 0.5, (len(seats), 3)).repeat(len(AGES) * len(EDUCATION), 0)
    odds = np.exp(pulls + np.outer(figures[..., 1].sum(0), [0.5, -0.5, 0.5]))
    then = odds / odds.sum(axis=1, keepdims=True)
    votes = pd.DataFrame(0.7 * then * cells[["count"]].to_numpy(), columns=parties)

    chances = cells["count"] * figures[..., 2].prod(0)
    rows = rng.choice(len(cells), 1500, p=chances / chances.sum())
    past = rng.multinomial(1, then[rows])
    now = then[rows] * np.exp(3 * past + [0.3, -0.2, 0.2])
    vote = parties[rng.multinomial(1, now / now.sum(axis=1, keepdims=True)).argmax(axis=1)]
    voted, people = rng.random(len(rows)) < 0.75, cells.iloc[rows]
    poll = {
        "seat": people["area"],
        "age": [rng.integers(*YEARS[band]) for band in people["age"]],
        "education": people["education"],
        "vote": np.where(rng.random(len(rows)) < 0.08, "Don't know", vote),
        "approve": np.where(
            rng.random(len(rows)) < np.where(vote == "Blue", 0.8, 0.2), "Yes", "No"
        ),
        "past": np.where(voted, parties[past.argmax(axis=1)], "Did not vote"),
        "likely": rng.beta(np.where(voted, 8, 2), 2).round(1),
    }
    return {
        "seat-poll": pd.DataFrame(poll),
        "seat-census": cells,
        "seat-results": votes.groupby(cells["area"]).sum().round().astype(int).reset_index(),
    }


def questionnaire(cells: pd.DataFrame, rng: np.random.Generator) -> pd.DataFrame:
    """A scale, a number, a choice and three tick boxes, on which the old and the young differ."""
    people = interviews(cells, 800, rng)
    people = people.loc[people["education"] != "Refused", ["age", "education"]]
    years, size = people["age"].to_numpy() / 100, len(people)
    scale = np.array(["Very poor", "Poor", "Good", "Very good"])[rng.binomial(3, years)]
    people["q1"] = np.where(rng.random(size) < 0.1, "Don't know", scale)
    people["q2"] = rng.binomial(7, 0.4 * (1 - years))
    people["q3"] = rng.choice(["Housing", "Roads", "Schools"], size)
    for number, chance in enumerate([0.4, years, 1 - years], 1):
        people[f"q4_{number}"] = (rng.random(size) < chance).astype(int)
    return people


def main(folder: Path) -> None:
    rng, cells = np.random.default_rng(1), census()
    results, polls, tables = [], [], {}
    for day in ELECTIONS:
        cells["red"] = 1 / (1 + np.exp(-cells["pull"] - rng.normal(0, 0.15)))
        votes = cells.assign(
            Red=cells["count"] * cells["red"], Blue=cells["count"] * (1 - cells["red"])
        )
        votes = votes.groupby("area")[["Red", "Blue"]].sum().round().astype(int)
        votes["size"] = cells.groupby("area")["count"].sum()
        votes.loc["Nation"] = votes.sum()
        results.append(votes.reset_index().assign(election=day))
        polls += toplines(votes.at["Nation", "Red"] / votes.at["Nation", "size"], day, rng)
        if day.year >= 2020:
            tables[f"poll-{day.year}"] = interviews(cells, 600, rng)
    margins = [
        (variable, level, figures[0])
        for variable, levels in (("age", AGES), ("education", EDUCATION))
        for level, figures in levels.items()
    ]
    tables["margins"] = pd.DataFrame(margins, columns=["variable", "level", "share"])
    tables["census"] = cells[["area", "age", "education", "count"]]
    tables["results"] = pd.concat(results)[["election", "area", "Red", "Blue", "size"]]
    tables["national-results"] = tables["results"].query("area == 'Nation'").drop(columns="size")
    tables["toplines"] = pd.DataFrame(polls)
    tables |= seat_poll(rng)
    months = [
        interviews(cells, 250, rng).assign(month=f"{m} 2024") for m in ("March", "April", "May")
    ]
    tables["tracker"] = pd.concat(months).drop(columns=["id", "region"])
    tables["survey"] = questionnaire(cells, rng)
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False, lineterminator="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).parent)
