"""Margins that overlap, however that is written."""

import pandas as pd
import pytest

from pollbench import InputError
from pollbench.user_data.archive.benchmark import load_archive
from support import people, rng
from support_adjust import margins, raked, refused, share

# They differ by 0.1 point on 18-34 and on 35-59.
BY_SEX = {
    ("18-34", "f"): 14.2,
    ("18-34", "m"): 14.6,
    ("35-59", "f"): 21.1,
    ("35-59", "m"): 20.4,
    ("60+", "f"): 15.9,
    ("60+", "m"): 13.8,
}
BY_EDU = {
    ("18-34", "hs"): 17.3,
    ("18-34", "ba"): 11.6,
    ("35-59", "hs"): 26.0,
    ("35-59", "ba"): 15.4,
    ("60+", "hs"): 22.5,
    ("60+", "ba"): 7.2,
}
CODES = {cell: f"c{number}" for number, cell in enumerate([*BY_SEX, *BY_EDU])}
ARCHIVE = """format_version = 1
options = ["a", "b"]
results = "results.csv"
polls = [{ file = "poll.csv", outcome = "vote", end = 2024-05-01 }]
populations = [{ name = "census", file = "margins.csv" }]
"""
WRITINGS = [("*", "*".join), ("_", " ".join), (" by ", CODES.get)]


@pytest.fixture
def poll():
    return people().drop(columns="area").assign(edu=rng(1).choice(["hs", "ba"], 400))


def written(poll, sign, join, by_edu=BY_EDU):
    tables = {}
    for name, table in (("sex", BY_SEX), ("edu", by_edu)):
        tables[f"age{sign}{name}"] = {join(cell): amount for cell, amount in table.items()}
        poll[f"age{sign}{name}"] = list(map(join, zip(poll["age"], poll[name], strict=True)))
    return margins(**tables)


def by_hand(poll):
    """Proportional fitting that ends on age × edu, whose ages are followed."""
    weights = pd.Series(1.0, poll.index)
    for name, table in [("sex", BY_SEX), ("edu", BY_EDU)] * 100:
        targets = [table[cell] for cell in zip(poll["age"], poll[name], strict=True)]
        weights *= targets / weights.groupby([poll["age"], poll[name]]).transform("sum")
    return weights[poll["vote"] == "a"].sum() / weights.sum()


@pytest.mark.parametrize(("sign", "join"), WRITINGS)
def test_rounding_is_reconciled_with_a_note(poll, sign, join):
    found = raked(poll, written(poll, sign, join))
    assert share(found) == pytest.approx(by_hand(poll))
    assert "differ by rounding" in found.notes[0]


@pytest.mark.parametrize(("sign", "join"), WRITINGS)
def test_a_conflict_names_its_levels_and_size(poll, sign, join):
    targets = written(poll, sign, join, BY_EDU | {("18-34", "hs"): 22.3, ("60+", "hs"): 17.5})
    refused("by 5.1 points: 33.9% .*28.8%.*(18-34|'c0', 'c1')", poll, targets)


def test_a_missing_covariate_does_not_hide_the_overlap(poll):
    targets = written(poll, "_", " ".join)
    poll.loc[:9, "age_edu"] = None
    found = raked(poll, targets)
    assert "differ by rounding" in found.notes[0]
    assert found.margins["after"].tolist() == pytest.approx(found.margins["target"])


def test_nested_margins_follow_the_one_that_is_rounded_less_in_each_area(poll):
    poll["old"] = poll["age"].eq("60+").map({True: "yes", False: "no"})
    ages = {"18-34": 29, "35-59": 41, "60+": 30}
    targets = pd.concat(
        margins(age=ages, old={"no": 100 - old, "yes": old}).assign(area=area)
        for area, old in (("N", 30.4), ("S", 30))
    )
    found = raked(pd.concat([poll.assign(area=area) for area in "NS"]), targets)
    after = found.margins.set_index(["area", "level"])["after"]
    assert after["N", "18-34"] == pytest.approx(0.696 * 29 / 70)
    assert [after["N", "60+"], after["S", "60+"]] == pytest.approx([0.304, 0.3])


@pytest.mark.parametrize(("men", "graduates"), [(48.3, 48.8), (49, 50)])
def test_a_chance_overlap_moves_no_target_past_its_rounding(men, graduates):
    poll = pd.DataFrame({"sex": [*"mmff"], "edu": ["ba", "ba", "hs", "hs"], "vote": [*"abab"]})
    targets = margins(sex={"m": men, "f": 100 - men}, edu={"ba": graduates, "hs": 100 - graduates})
    refused(f"by {graduates - men:.1f} points.*the same respondents", poll, targets)


def test_an_empty_cell_is_not_taken_for_a_conflict(poll):
    targets = written(poll, "_", " ".join)
    refused("'60\\+ f', but the poll has no such", poll[poll["age_sex"] != "60+ f"], targets)


def test_an_archive_reconciles_the_margins_that_a_set_uses_together(poll, tmp_path):
    targets = written(poll, "_", " ".join)
    poll.to_csv(tmp_path / "poll.csv", index=False)
    targets.to_csv(tmp_path / "margins.csv", index=False)
    (tmp_path / "results.csv").write_text("election,a,b\n2024-06-01,50,50\n")
    (path := tmp_path / "archive.toml").write_text(ARCHIVE)
    (case,) = load_archive(path)[0].cases()
    by_edu, by_sex = (t.to_frame() for t in case.populations["census"].margins())
    young = [t["count"][t.iloc[:, 1].str.startswith("18-34")].sum() for t in (by_edu, by_sex)]
    assert young == pytest.approx([28.9, 28.9])

    conflict = BY_EDU | {("18-34", "hs"): 22.3, ("60+", "hs"): 17.5}
    written(poll, "_", " ".join, conflict).to_csv(tmp_path / "margins.csv", index=False)
    with pytest.raises(InputError, match=r"by 5\.1 points"):
        load_archive(path)
    path.write_text(ARCHIVE + '[covariate_sets]\none = ["age_sex"]\nother = ["age_edu"]\n')
    assert len(load_archive(path)[0].cases()[0].covariate_sets) == 2
