"""The trend's line, as a browser draws it."""

import pandas as pd

import pollbench as pb


def test_the_line_breaks_where_there_are_no_polls(browser, tmp_path):
    days = ["2024-01-01", "2024-01-08", "2024-08-01", "2024-08-08"]
    polls = pd.DataFrame({"date": days, "n": 1000, "Red": [40, 41, 50, 51], "Blue": 45})
    page = browser.new_page()
    page.goto(pb.report(pb.average(polls, estimators="ema"), tmp_path / "polls.html").as_uri())
    path = page.locator(".mark-line path").first.get_attribute("d")
    assert (path.count("M"), path.count("L")) == (2, 4)
