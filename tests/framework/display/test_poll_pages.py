"""The pages of a poll and of an average, as a client gets them."""

import html
import json
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.user_data.disclosure import in_plain_words
from support import census, cli, people

EXAMPLE = Path(__file__).parents[3] / "examples" / "archive"
SCRIPT = "<script>alert(1)</script>"
CENSUS = census().drop(columns="area")
PRIVATE = r"raking|total-error|blend|mubp|mrp|kalman|mine|_weight|--\w|opt-in|probability|\.csv"
# The headings of each table that start within the width of the screen.
IN_VIEW = """() => [...document.querySelectorAll("th")]
  .filter((th) => th.getBoundingClientRect().right <= innerWidth).map((th) => th.textContent)"""


class Mine(pb.AreaEstimator):
    """Calls `raking`."""

    name = "mine"

    def estimate_area(self, task, rng):
        return pb.Estimate.from_shares(task.poll.shares(), task)


def poll(**columns):
    return people().drop(columns="area").assign(**columns)


def source(found, folder):
    """All that the file holds, but for the scripts and styles that every page has."""
    page = pb.report(found, folder / "page.html").read_text("utf-8")
    page = re.sub(r'<script type="module">.*?</script>|<style>.*?</style>', "", page, flags=re.S)
    return html.unescape(page)


def opened(browser, found, folder, width=390):
    page = browser.new_page(viewport={"width": width, "height": 3000})
    page.goto(pb.report(found, folder / "page.html").as_uri())
    page.wait_for_function("() => !document.querySelector('.chart:not(.drawn)')")
    return page


@pytest.fixture(scope="module")
def seats():
    files = {"population": "seat-census.csv", "previous": "seat-results.csv"}
    files |= {"recodes": "bands.toml", "poll": "seat-poll.csv"}
    settings = {"vote": "vote", "area": "seat", "past_vote": "past", "leave_out": "Don't know"}
    paths = {name: EXAMPLE / file for name, file in files.items()}
    return pb.adjust(**paths, **settings, seats="plurality", estimators="mrp")


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"max_weight": 3}, "by age and sex. No weight is over 3 times the average."),
        ({"estimators": "total-error:of=(raking:min_weight=0.3)"}, "No weight is under 0.3"),
        ({"turnout": "chance"}, "in proportion to their chance of voting"),
        ({"base_weight": "chance"}, "starts from the sample's design weights"),
        ({"estimators": "mubp"}, "a statistical model that is matched to the population by age"),
        ({"estimators": "unweighted"}, "Not weighted"),
        ({"published_weight": "chance", "population": ()}, "the poll's own weights"),
        ({"estimators": Mine()}, "uses no population targets"),
        ({"among": "sex == 'f'"}, "The figures are of those for whom sex is f."),
        ({"sample": "chance >= 0.6"}, "those for whom chance is at least 0.6."),
    ],
)
def test_the_method_is_in_plain_words_and_no_code_name_is_in_the_source(settings, words, tmp_path):
    people = poll(chance=[0.5, 1, 0.8, 0.9] * 100)
    found = pb.adjust(people, **{"vote": "vote", "population": CENSUS, "by": "age", **settings})
    page = source(found, tmp_path)
    assert words in page
    assert re.findall(PRIVATE, page, re.I) == []
    assert "Conventional margin of error: ±" in page
    assert "Groups have only the conventional margin." in page
    assert page.count("<figure>") == 1


@pytest.mark.parametrize(("yes", "explained"), [(4, True), (200, False)])
def test_a_total_margin_under_the_conventional_one_is_explained(yes, explained, tmp_path):
    people = poll(own=1, answer=["yes"] * yes + ["no"] * (400 - yes))
    page = source(pb.adjust(people, outcome="answer", published_weight="own"), tmp_path)
    conventional, total = map(float, re.findall(r"(?:error: |up to )±(\d+\.\d)", page))
    assert (total < conventional) == ("The first is for a share of 50%" in page) == explained


def test_the_title_and_the_sampling_are_the_users(tmp_path):
    poll().to_csv(path := tmp_path / "poll.csv")
    command = ["adjust", path, "--outcome", "vote", "-e", "unweighted", "--sampling", "opt-in"]
    assert cli(*command, "--title", "<b>May", "--report", tmp_path / "a.html").exit_code == 0
    page = (tmp_path / "a.html").read_text("utf-8")
    assert "<h1>&lt;b&gt;May</h1>" in page
    assert "Opt-in" in page


def test_a_group_of_nine_is_nowhere_and_one_of_ten_is_shown(tmp_path):
    people = poll(town=["Ninefold"] * 9 + ["Tenby"] * 10 + ["City"] * 381)
    people.loc[399, "vote"] = "ask Ann Smith"
    page = source(pb.adjust(people, "vote", CENSUS, by="town", options=["a", "b"]), tmp_path)
    assert "Tenby" in page
    assert not re.search("Ninefold|Ann Smith", page)


@pytest.mark.parametrize("small", [0, 1, 2])
def test_a_small_wave_has_no_figure_and_no_change(small, tmp_path):
    sizes = np.where(np.arange(3) == small, 8, 196)
    people = poll(wave=np.repeat(["W1", "W2", "W3"], sizes), vote=["a", "b"] * 200)
    page = source(pb.adjust(people, "vote", wave="wave", estimators="unweighted"), tmp_path)
    assert [wave in page for wave in ("W1", "W2", "W3")] == list(sizes > 9)
    assert ("<figure>" in page) == (small != 2)


def test_a_small_area_has_no_figure_even_from_a_model_of_a_few(tmp_path):
    people = poll(area=["Hamlet"] * 5 + ["X"] * 195 + ["Y"] * 200)
    cells = census(("Hamlet", "X", "Y"))
    found = pb.adjust(people, vote="vote", population=cells, estimators="mrp", seats="plurality")
    page = source(found, tmp_path)
    assert "of 3 seats" not in page
    assert "Hamlet" not in page


def test_thin_seats_are_shown_only_as_a_model_of_many_estimates_them(tmp_path):
    areas = [f"Seat{letter}" for letter in "ABCDEFGHIJKL"]
    people = poll(area=["SeatA"] * 4 + areas[1:] * 36)
    sizes = pd.DataFrame({"area": areas, "size": 1000})
    for estimator, shown in (("mrp:draws=100", True), ("unweighted", False)):
        found = pb.adjust(
            people, vote="vote", population=sizes, estimators=estimator, seats="plurality"
        )
        page = source(found, tmp_path)
        assert ("SeatA" in page, "SeatB" in page) == (shown, True)


def test_the_sensitivity_of_each_question_is_a_table(tmp_path):
    poll(other=["x", "y"] * 200).to_csv(path := tmp_path / "poll.csv")
    CENSUS.to_csv(cells := tmp_path / "cells.csv", index=False)
    command = ["adjust", path, "--vote", "vote", "--outcome", "other", "--population", cells]
    command += ["-e", "mubp:fit=two-step"]
    assert "--table sensitivity" in cli(*command).stdout
    rows = json.loads(cli(*command, "--table", "sensitivity", "--format", "json").stdout)
    assert {(row["question"], row["parameter"]) for row in rows} == {
        ("vote", "phi"),
        ("other", "phi"),
    }


def test_seats_lead_their_page_as_a_forecast(seats, tmp_path):
    page = source(seats, tmp_path)
    order = ["Forecast: Red wins", "Forecast of seats", "The closest areas", "Answers: Red"]
    assert sorted(order, key=page.index) == order
    assert re.findall(PRIVATE, page, re.I) == []


def test_a_filter_keeps_the_signs_that_are_quoted():
    assert in_plain_words("`age group` not in ('<30', 'in')") == "age group is none of (<30, in)"


def test_an_averages_title_names_its_filter(tmp_path):
    found = pb.average(EXAMPLE / "toplines.csv", where="pollster != 'Acme'", title="Our average")
    page = source(found, tmp_path)
    assert "<h1>Our average, where pollster is not Acme</h1>" in page
    assert re.findall(PRIVATE, page, re.I) == []


@pytest.mark.slow
def test_on_a_phone_names_are_text_and_answers_come_before_bases(browser, adjustment, tmp_path):
    page = opened(browser, adjustment, tmp_path)
    assert SCRIPT in page.locator("figure h3").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    page = opened(browser, pb.adjust(poll(), "vote", CENSUS, by="age"), tmp_path)
    assert page.evaluate(IN_VIEW)[:4] == ["by", "group", "a", "b"]


@pytest.mark.slow
def test_the_trend_steps_on_one_axis_and_its_tooltips_have_dates(browser, tmp_path):
    polls = pd.DataFrame({"date": ["2024-01-01", "2024-02-25"], "n": 1000, "Red": [20, 30]})
    polls = polls.assign(**dict.fromkeys(["B", "C", "D", "E", "F", "G", "H"], 10))
    page = opened(browser, pb.average(polls), tmp_path, 1280)
    lines = page.locator(".mark-line path").all()
    assert (page.locator(".chart svg").count(), len(lines)) == (1, 8)
    for line in lines:
        corners = np.array(re.findall(r"([\d.]+),([\d.]+)", line.get_attribute("d")), float)
        assert (np.diff(corners, axis=0) == 0).any(axis=1).all()
    for dots in page.locator(".mark-symbol.role-mark").all():
        dots.locator("path").first.dispatch_event("pointermove")
        text = page.locator("#vg-tooltip-element").inner_text()
        assert "1 January 2024" in text
        assert not re.search("null|undefined|NaN", text)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_the_forty_seats_print_on_five_full_sheets_or_fewer(browser, seats, tmp_path):
    margin = dict.fromkeys(["top", "right", "bottom", "left"], "1cm")
    opened(browser, seats, tmp_path).pdf(path=tmp_path / "a.pdf", format="A4", margin=margin)
    command = ["pdftotext", "-layout", tmp_path / "a.pdf", "-"]
    sheets = subprocess.check_output(command, text=True).split("\f")[:-1]
    assert len(sheets) <= 5
    assert min(len(sheet.split()) for sheet in sheets) > 60
    # A chart that was cut would have its title on one sheet and its axis on the next.
    for sheet in sheets:
        titles = re.findall(r"(?:Answers|Forecast): Red \d", sheet)
        assert len(titles) == len(re.findall(r"^ *%, with 95%", sheet, re.M))


def test_seats_are_left_off_if_they_would_tell_how_a_hidden_area_voted(tmp_path):
    def page(few):
        rows = pd.DataFrame({"seat": ["big"] * 40 + ["small"] * few, "w": 1.0})
        rows["vote"] = ["a", "a", "a", "b"] * 10 + ["b"] * few
        settings = {"vote": "vote", "area": "seat", "published_weight": "w"}
        return source(pb.adjust(rows, **settings, seats="plurality"), tmp_path)

    assert "a and b each win 1 of 2 seats" in page(10)
    assert "Seats" not in page(2)


@pytest.mark.parametrize(
    ("estimator", "first"), [("last-result", "Projection"), ("mean", "Answers")]
)
def test_a_figure_that_leans_on_the_last_result_is_not_called_the_answers(
    estimator, first, tmp_path
):
    files = {"population": "margins.csv", "previous": "seat-results.csv", "recodes": "bands.toml"}
    paths = {name: EXAMPLE / file for name, file in files.items()}
    settings = {"vote": "vote", "leave_out": "Don't know", "estimators": estimator}
    text = source(pb.adjust(EXAMPLE / "seat-poll.csv", **paths, **settings), tmp_path)
    kinds = re.findall(r"(Answers|Projection|Forecast): \w+ \d", text)
    assert list(dict.fromkeys(kinds)) == [first, "Forecast"]


def test_there_is_no_page_if_the_headline_crashed(tmp_path):
    class Boom(Mine):
        def estimate_area(self, task, rng):
            raise RuntimeError("boom")

    found = pb.adjust(poll(), "vote", CENSUS, estimators=[Boom(), "raking"])
    with pytest.raises(pb.InputError, match="mine failed"):
        pb.report(found, tmp_path / "page.html")


def test_a_filter_is_given_in_its_value_labels(tmp_path):
    import pyreadstat

    rows = poll(w=1.0).astype({"vote": str})
    rows["gender"] = 1 + np.arange(len(rows)) % 2
    labels = {"gender": {1: "Man", 2: "Woman"}}
    pyreadstat.write_sav(
        rows[["vote", "w", "gender"]], tmp_path / "p.sav", variable_value_labels=labels
    )
    found = pb.adjust(tmp_path / "p.sav", "vote", published_weight="w", among="gender == 2")
    assert "for whom gender is Woman" in source(found, tmp_path)
