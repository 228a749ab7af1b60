import json
import sys
from dataclasses import replace
from xml.etree import ElementTree

import pandas as pd
import pytest

import pollbench as pb
from pollbench import charts
from pollbench.display.charts.chart import save_charts
from pollbench.display.charts.colours import PALETTE, colour_of

SEATS = "<h1>seats"


def drawn(chart):
    return pd.DataFrame(chart.spec["data"]["values"])


def test_a_forest_plot_holds_the_estimates_in_points(results):
    rows = results.estimates.query(
        "benchmark == 'survey' and estimator == 'unweighted' and option == 'a'"
    )
    table = drawn(charts.forest(results, "survey", estimators="unweighted"))
    assert table["panel"].tolist() == ["X", "Y", "Z"]
    for name in ("estimate", "lower", "upper", "truth"):
        assert table[name].tolist() == pytest.approx(list(100 * rows[name]), abs=0.006)


def test_hindsight_is_starred(results):
    chart = charts.coverage(results, "survey", estimators="raking", covariates="all")
    assert set(drawn(chart)["row"]) == {"raking\ncensus/all", "raking\nexit/all*"}
    assert set(drawn(chart)["kind"]) == {"Real election", "Twin urn"}
    assert "* marks hindsight" in chart.caption


def test_a_few_replicates_that_all_cover_leave_doubt(results):
    table = drawn(charts.coverage(results, "urn-fair"))
    perfect = table[(table["panel"] == "Coverage, %") & (table["estimate"] == 100)]
    assert set(perfect["lower"]) == {51.01}


def test_an_estimator_has_one_colour_throughout(results):
    tables = [drawn(charts.coverage(results, name)) for name in results.info["benchmarks"]]
    table = pd.concat([*tables, drawn(charts.seats(results, SEATS))])
    colours = table.groupby(table["row"].str.partition("\n")[0])["colour"]
    assert (colours.nunique() == 1).all()
    assert colours.first().is_unique


def test_the_palette_has_a_colour_for_every_built_in():
    names = pb.list_plugins().query("kind == 'estimator'")["name"]
    assert len(set(map(colour_of, names))) == len(names)
    assert colour_of("mubp:phi=0") == colour_of("mubp") in PALETTE


def test_a_zip_plot_puts_the_misses_on_top(results):
    table = drawn(charts.zip_plot(results, SEATS, estimators="wrong"))
    missed = (table["lower"] > 0) | (table["upper"] < 0)
    assert missed.any()
    assert missed.is_monotonic_increasing
    assert table["centile"].is_monotonic_increasing


def test_a_seat_distribution_adds_up(results):
    chances = drawn(charts.seat_distribution(results, SEATS)).groupby("panel")["chance"].sum()
    assert chances.tolist() == pytest.approx([100] * 3, abs=0.1)


def test_the_largest_misses_are_validations(results):
    misses = pb.validate(results, benchmarks=SEATS, estimators="wrong").misses
    rows = drawn(charts.misses(results, SEATS, estimators="wrong"))["row"]
    assert rows.tolist() == (misses["area"] + "\n" + misses["option"]).tolist()


def test_only_series_are_kept_and_of_an_urn_only_one_replicate(results):
    kept = results.polls.groupby(["benchmark", "case", "area"])["poll"].nunique()
    assert kept.to_dict() == {(SEATS, "<i>", "</script><!--1"): 5, ("urn-fair", "1", "urn"): 31}
    assert drawn(charts.series(results, "urn-fair"))["share"].count() == 31


def test_users_text_is_only_ever_data(results):
    def without_text(spec):
        if isinstance(spec, dict):
            return {k: without_text(v) for k, v in spec.items() if k not in ("data", "domain")}
        return [without_text(item) for item in spec] if isinstance(spec, list) else spec

    for chart in (charts.forest, charts.series, charts.swing, charts.errors_by_trait):
        assert "<" not in json.dumps(without_text(chart(results, SEATS).spec))


def test_a_chart_saves_and_shows_itself(results, tmp_path):
    chart = charts.forest(results, SEATS)
    chart.save(tmp_path / "a.svg")
    chart.save(tmp_path / "a.png")
    svg = ElementTree.parse(tmp_path / "a.svg").getroot()
    assert {"<script>", chart.title} <= set(svg.itertext())
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert chart._repr_svg_().startswith("<svg")
    with pytest.raises(pb.InputError, match=r"\.svg, \.png or \.pdf"):
        chart.save(tmp_path / "a.gif")


def test_a_name_with_control_characters_is_drawn_in_every_format(tmp_path):
    polls = pd.DataFrame({"date": pd.date_range("2020-10-01", periods=4), "a": [55, 49, 47, 52]})
    polls = polls.assign(b=100 - polls["a"], n=800, pollster=["Ac\x1am\uffffe", "Birch"] * 2)
    chart = replace(charts.house_effects(pb.average(polls)), title="Nul\x00")
    starts = {"a.svg": b"<svg", "a.png": b"\x89PNG", "a.pdf": b"%PDF"}
    save_charts({tmp_path / name: chart for name in starts})
    assert {name: (tmp_path / name).read_bytes()[:4] for name in starts} == starts
    assert "Ac m e" in "".join(ElementTree.parse(tmp_path / "a.svg").getroot().itertext())


def test_a_chart_that_vega_refuses_is_one_message(tmp_path):
    with pytest.raises(pb.InputError, match=r"^Cannot draw the chart: vl-convert failed: .+$"):
        charts.Chart("No mark", "", {}).save(tmp_path / "a.svg")
    assert not list(tmp_path.iterdir())


def test_a_chart_becomes_altairs_given_the_extra(results, monkeypatch):
    chart = charts.forest(results, SEATS)
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "altair", None)
        with pytest.raises(pb.InputError, match=r'pip install "\.\[altair\]"'):
            chart.to_altair()
    pytest.importorskip("altair")
    assert chart.to_altair().to_dict()["title"]["text"] == chart.title


@pytest.mark.parametrize(
    ("chart", "benchmark", "choice", "message"),
    [
        (charts.forest, None, {}, "Name one of this run's benchmarks"),
        (charts.forest, "surveys", {}, "Did you mean 'survey'"),
        (charts.forest, "survey", {"estimators": "rakin"}, "Did you mean 'raking'"),
        (charts.forest, "survey", {"estimator": "raking"}, "Did you mean 'estimators'"),
        (charts.forest, SEATS, {"estimators": "raking"}, "No entry"),
        (charts.seats, "survey", {}, "areas that have seats"),
        (charts.series, "survey", {}, "no series"),
        (charts.against_truth, "urn-fair", {}, "3 or more areas"),
    ],
)
def test_a_chart_says_what_it_lacks(results, chart, benchmark, choice, message):
    with pytest.raises(pb.InputError, match=message):
        chart(results, benchmark, **choice)


def test_the_sensitivity_chart_of_mubp_is_across_phi(adjustment):
    chart = charts.sensitivity(adjustment)
    assert chart.title == "mubp:fit=two-step across φ"
    assert set(drawn(chart)["value"]) == {0, 0.25, 0.5, 0.75, 1}
    with pytest.raises(pb.InputError, match="Did you mean 'mubp:fit=two-step'"):
        charts.sensitivity(adjustment, estimator="mubp:fit=two-ste")
    with pytest.raises(pb.InputError, match="No estimator with"):
        charts.sensitivity(replace(adjustment, sensitivity=()))
