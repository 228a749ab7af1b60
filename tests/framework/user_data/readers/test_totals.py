"""Totals among a population's rows, and the areas' sizes."""

import pandas as pd
import pytest

from pollbench.user_data.files.reading import read
from pollbench.user_data.settings.polls import TargetSettings
from pollbench.user_data.tables.populations.several import read_targets
from pollbench.user_data.tables.recodes import Recodes
from support import people
from support_adjust import AGE, CELLS, margins, raked, refused, share

# Three men in four answer `a`, and one woman in four, so 48% men give 0.49.
SMALL = pd.DataFrame({"sex": [*"mmmmffff"], "vote": [*"aaabbbba"]})
AREAS = pd.concat([CELLS.assign(area="N"), CELLS.assign(area="S", count=[9, 8, 7, 6, 5, 4])])


@pytest.fixture
def poll():
    return people().drop(columns="area")


@pytest.fixture
def by_area():
    return pd.concat([people(area="N"), people(seed=1, area="S", lean=1)], ignore_index=True)


def crossed(name="Total"):
    """The cells with every subtotal and the grand total."""
    table = CELLS.pivot_table("count", "sex", "age", "sum", margins=True, margins_name=name)
    return table.stack().reset_index(name="count")


@pytest.mark.parametrize("name", ["Total", "TOTAL:", "All", "Both sexes", "Total population"])
@pytest.mark.parametrize("whole", [1, 100, 1000])
def test_a_total_in_a_margin_is_no_level(name, whole):
    found = raked(SMALL, margins(sex={name: whole, "m": 0.48 * whole, "f": 0.52 * whole}))
    assert share(found) == pytest.approx(0.49)
    assert any("left out as totals: row 1" in note for note in found.notes)


@pytest.mark.parametrize("row", [("Total", None), (None, "Total"), ("All", "All")])
def test_a_total_of_everybody_is_no_margin(row):
    targets = margins(sex={"m": 480, "f": 520})
    targets.loc[2] = targets.loc[3] = [*row, 1000]
    assert share(raked(SMALL, targets)) == pytest.approx(0.49)
    targets.loc[2, "share"] = 1100
    refused("cannot both hold", SMALL, targets)


@pytest.mark.parametrize("name", ["Total", "All"])
@pytest.mark.parametrize("covariates", [(), "sex"])
def test_subtotals_in_cells_and_two_way_margins(poll, name, covariates):
    cells = crossed(name)
    two_way = dict(zip(cells["sex"] + "*" + cells["age"], cells["count"], strict=True))
    two_way[name] = two_way.pop(f"{name}*{name}")
    percents = cells.assign(percent=cells["count"] / 10).drop(columns="count")
    for given, clean in (
        (cells, CELLS),
        (percents, CELLS),
        (margins(**{"sex*age": two_way}), margins(**{"sex*age": without(name, two_way)})),
    ):
        found, wanted = (raked(poll, t, covariates=covariates) for t in (given, clean))
        assert share(found) == pytest.approx(share(wanted))


def without(name, levels):
    return {level: amount for level, amount in levels.items() if name not in level}


def test_a_spreadsheets_subtotals(poll):
    totals = pd.DataFrame({"sex": ["f Total", "m Total", "Grand Total"], "count": [500, 500, 1e3]})
    assert share(raked(poll, pd.concat([CELLS, totals]))) == pytest.approx(share(raked(poll)))


def test_a_total_that_is_not_the_sum(poll):
    message = "'1100' in row 3, for 'Total', which is a total, but the rows .* sum to 1,000"
    refused(message, SMALL, margins(sex={"m": 480, "f": 520, "Total": 1100}))
    refused("'Total × f', which is a total, .* sum to 350", poll, crossed()[1:])
    wrong = margins(sex={"m": 480, "f": 520, "All": 1100})
    refused("'All' has no respondent, and looks like a total", SMALL, wrong)


@pytest.mark.parametrize(
    "levels",
    [{"x": 250, "y": 250, "z": 500}, {"None": 25, "Some": 25, "All": 50}, {"x": 500, "All": 500}],
)
def test_a_level_that_equals_the_sum_of_the_rest_stays(levels):
    poll = pd.DataFrame({"kind": [*levels, *levels], "vote": "b"})
    poll.loc[poll["kind"] == [*levels][-1], "vote"] = "a"
    assert share(raked(poll, margins(kind=levels))) == pytest.approx(0.5)


def test_a_total_by_another_name_is_not_modelled_as_a_level(poll):
    cells = pd.concat([CELLS, crossed("18+").query("age == '18+' and sex != '18+'")])
    refused("'18\\+' has no respondent, and looks like a total", poll, cells, estimators="mrp")


@pytest.mark.parametrize("name", ["Total", "all", "Freedonia"])
def test_an_area_that_is_the_total_does_not_double_the_population(by_area, name):
    whole = AREAS.groupby(["sex", "age"], as_index=False)["count"].sum().assign(area=name)
    found, wanted = (
        raked(by_area, t, estimators="mrp") for t in (pd.concat([whole, AREAS]), AREAS)
    )
    assert found.estimates["area"].tolist() == wanted.estimates["area"].tolist()
    assert found.estimates["estimate"].tolist() == pytest.approx(wanted.estimates["estimate"])


def test_a_total_area_is_checked(by_area):
    refused(
        "'Total' is a total of 1,000, but .* 1,039",
        by_area,
        pd.concat([AREAS, CELLS.assign(area="Total")]),
    )


def test_areas_that_hold_others_are_refused(by_area):
    whole = AREAS.groupby(["sex", "age"], as_index=False)["count"].sum()
    nested = pd.concat([AREAS, whole.assign(area="Mainland"), CELLS.assign(area="Isles")])
    refused("'Mainland' is a total of 1,039", by_area, nested)


def sizes(population):
    sheet = read(population, "the population")
    return read_targets([sheet], TargetSettings(), (), Recodes(None), (), "area")[0].sizes


def test_sizes_count_nobody_twice():
    grand = pd.DataFrame({"area": ["Total"], "count": [1039]})
    with_totals = pd.concat([crossed().assign(area="N"), AREAS[6:], grand])
    assert sizes(with_totals) == pytest.approx({"N": 1000, "S": 39})


def test_shares_and_scaled_weights_give_no_sizes():
    percents = margins(age={level: 100 * part for level, part in AGE.items()})
    percents = percents.rename(columns={"share": "count"})
    assert sizes(pd.concat([percents.assign(area=area) for area in "NS"])) == {}
    records = pd.DataFrame({"area": [*"NNNNSS"], "sex": [*"fmfmfm"], "weight": [0.5, 1.5] * 3})
    assert sizes(records) == {}
    assert sizes(records.assign(weight=7 * records["weight"])) == {"N": 28, "S": 14}
