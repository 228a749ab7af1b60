"""Tables of toplines as they are published: what is read from them, and what is counted."""

from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.user_data.archive.benchmark import load_archive
from pollbench.user_data.files.limits import LIMITS
from pollbench.user_data.files.reading import read
from pollbench.user_data.tables.recodes import Recodes
from pollbench.user_data.tables.toplines.fieldwork import read_dated_rows
from pollbench.user_data.tables.toplines.figures import Wanted
from pollbench.user_data.tables.toplines.polls import read_toplines
from support import cli

CASES = Path(__file__).parents[3] / "cases" / "toplines"


def ema(polls, **options):
    return pb.average(polls, estimators="ema", **options)


def shares(found, area="all"):
    rows = found.estimates.query("estimator == 'ema' and area == @area")
    return dict(zip(rows["option"], 100 * rows["estimate"], strict=True))


def reasons(found):
    return dict(found.left_out.to_numpy())


def counted(found):
    return sorted(set(found.polls["row"]))


def table(**columns):
    return pd.DataFrame({"date": "2024-05-10", "pollster": "A", "n": 1000} | columns)


def daily(**columns):
    """A poll a day, each by another pollster."""
    count = max(len(values) for values in columns.values() if isinstance(values, list))
    days = pd.date_range("2024-05-01", periods=count)
    return table(**{"date": days, "pollster": list("ABCDEFGH"[:count])} | columns)


def long(*questions):
    """FiveThirtyEight's layout, from each question's answers and whatever else is unusual."""
    usual = {"poll_id": 1, "pollster": "Acme", "sponsors": "", "numeric_grade": 2.8, "state": ""}
    usual |= {"start_date": "10/20/24", "end_date": "10/22/24", "sample_size": 1000}
    usual |= {"population": "lv", "race_id": 7, "cycle": 2024, "office_type": "U.S. President"}
    rows = [
        usual | unusual | {"question_id": i, "party": "X", "answer": name, "pct": pct}
        for i, (answers, unusual) in enumerate(questions)
        for name, pct in answers.items()
    ]
    return pd.DataFrame(rows).assign(candidate_name=lambda rows: "Pat " + rows["answer"])


@pytest.mark.parametrize(
    ("name", "right"),
    [
        ("ordinal-dates", {"Red": 46.6}),
        ("date-ranges", {"Red": 49.3}),
        ("size-and-base", {"Red (R)": 48.8}),
        ("long", {"Red": 47.4}),
        ("error-column", {"Red": 51.6}),
        ("unlisted-party", {"Red": 39.9, "Pirate": 3.6}),
        ("versions", {"Red": 51.0}),
    ],
)
def test_published_forms(name, right):
    found = shares(ema(CASES / f"{name}.csv"))
    assert {option: round(found[option], 1) for option in right} == right


def test_text_in_an_options_column_is_named():
    with pytest.raises(pb.InputError, match="'Other' has 'Free 3 / Rest 5' in row 2"):
        ema(CASES / "other-as-text.csv")
    with pytest.raises(pb.InputError, match=r"'Green' has '5 \(\+1\)' in row 1"):
        ema(table(Red=[40], Blue=40, Green="5 (+1)"))


def test_a_likely_slip_is_named():
    assert "row 4 is suspect, and was counted: C has 1.5%" in "".join(ema(CASES / "typo.csv").notes)
    assert "suspect" not in "".join(ema(CASES / "ordinal-dates.csv").notes)


def test_a_tracker_counts_each_day_once_on_every_date():
    found = ema(CASES / "tracker.csv")
    weights = 0.5 ** (np.array([2, 0, 6, 3, 0]) / 7)
    assert shares(found)["Red"] == pytest.approx(np.average([48, 48, 54, 54, 54], weights=weights))
    assert reasons(found) == dict.fromkeys([5, 6, 8, 9], "overlaps a later release by its pollster")
    earlier = ema(CASES / "tracker.csv", as_of="2024-05-08")
    assert counted(earlier) == [2, 6, 9]
    then = found.trend[found.trend["date"] == pd.Timestamp("2024-05-08")].query("option == 'Red'")
    assert 100 * then["estimate"].item() == pytest.approx(shares(earlier)["Red"])


@pytest.mark.parametrize(
    ("columns", "kept"),
    [
        ({"population": ["a", "v", "rv", "lv"]}, 4),
        ({"Base": ["Adults", "All registered voters", "Voters", "other"]}, 2),
        ({"population": ["panel", "a", "v", ""]}, 3),
        ({"n": ["1,500 A", "1,200 (RV)", "900 LV[a]", "1100"]}, 3),
        ({"n": [900, 1000, 1000, 950]}, 2),
        ({"pollster": "", "poll_id": 5, "population": ["a", "rv", "lv", "v"]}, 3),
    ],
)
def test_one_version_of_a_poll_counts(columns, kept):
    found = ema(table(Red=[41, 42, 43, 44], Blue=40, **columns))
    assert counted(found) == [kept]
    assert set(reasons(found).values()) == {"another version of a poll that is counted"}


@pytest.mark.parametrize(
    "columns", [{"pollster": ["A", "B"]}, {"pollster": ""}, {"area": ["X", "Y"]}]
)
def test_polls_on_the_same_days_need_not_be_one(columns):
    assert counted(ema(table(Red=[41, 42], Blue=40, start="2024-05-01", **columns))) == [1, 2]


@pytest.mark.parametrize("pollster", [["Acme", "ACME [3]"], ""])
def test_a_poll_entered_twice(pollster):
    assert reasons(ema(table(Red=[41, 41], Blue=40, pollster=pollster))) == {2: "entered twice"}


def test_a_long_file_entered_twice():
    once = long(({"Red": 45, "Blue": 45}, {}))
    assert reasons(ema(pd.concat([once, once]))) == dict.fromkeys([3, 4], "entered twice")
    with pytest.raises(pb.InputError, match=r"'Red' in row 3.*another share"):
        ema(pd.concat([once, once.assign(pct=40)]))


MATCH_UPS = long(
    ({"Red": 44, "Blue": 42, "Green": 6, "Undecided": 8}, {}),
    ({"Red": 48, "Blue": 47}, {}),
    ({"Red": 50, "Teal": 40}, {}),
    ({"Red": 40, "Blue": 50}, {"population": "rv", "sample_size": 1200}),
    ({"Red": 30, "Blue": 60}, {"poll_id": 2, "state": "Ohio", "race_id": 8}),
    ({"Red": 55, "Teal": 40}, {"poll_id": 3, "state": "Iowa", "race_id": 9}),
)


def test_match_ups_must_be_chosen_between():
    with pytest.raises(pb.InputError, match=r"'Teal' is not in the poll of rows 1.*--option"):
        ema(MATCH_UPS)


def test_a_local_party_that_is_no_option_makes_no_other_match_up():
    polls = table(area=["X", "Y"], Red=30, Blue=30, Green=[9, None], Local=[None, 35])
    assert counted(ema(polls, options=["Red", "Blue", "Green"])) == [1, 2]


def test_small_candidates_tried_in_each_others_place_are_not_both_options():
    polls = long(*(({"Red": 40, "Blue": 40, name: 12}, {}) for name in ("Teal", "Jade")))
    with pytest.raises(pb.InputError, match="match-ups of Teal, Jade in rows 1, 4"):
        ema(polls)
    assert counted(ema(polls, options=["Red", "Blue", "Jade"])) == [4]


def test_the_question_that_best_fits_the_options_counts_in_each_state():
    found = ema(MATCH_UPS, options=["Red", "Blue"])
    assert list(found.estimates["area"].unique()) == ["all", "Ohio"]
    assert shares(found)["Red"] == pytest.approx(100 * 48 / 95)
    assert shares(found, "Ohio")["Red"] == pytest.approx(100 / 3)
    assert {reasons(found)[row] for row in (7, 8, 13, 14)} == {"another match-up, without Blue"}
    assert counted(ema(MATCH_UPS, withdrawn="Teal")) == [1, 11]


@pytest.mark.parametrize("other", [{"race_id": 8}, {"office_type": "Governor"}, {"cycle": 2028}])
def test_races_in_one_place_are_not_pooled(other):
    polls = long(({"Red": 45, "Blue": 45}, {}), ({"Red": 40, "Blue": 50}, other))
    with pytest.raises(pb.InputError, match=f"{next(iter(other))}' has both"):
        ema(polls)


def test_columns_can_be_named(tmp_path):
    names = {"end_date": "to", "sample_size": "asked", "answer": "list", "pct": "support"}
    pd.read_csv(CASES / "long.csv").rename(columns=names).to_csv(tmp_path / "t.csv", index=False)
    roles = ["date=to", "n=asked", "answer=list", "share=support"]
    arguments = ["average", tmp_path / "t.csv", "-e", "ema"]
    assert "47.4" in cli(*arguments, *(f"--column={role}" for role in roles)).stdout
    assert "--column date=NAME" in cli(*arguments).stderr
    assert "ROLE=NAME" in cli(*arguments, "--column", "to").stderr
    assert "Did you mean 'date'" in cli(*arguments, "--column", "dat=to").stderr


@pytest.mark.parametrize(
    "name",
    ["Undecided", "Don’t know", "Other/Undecided", "Won't vote", "± %", "RedLead", "numeric_grade"],
)
def test_what_is_no_option_unless_it_is_named(name):
    polls = table(Red=[45], Blue=45, **{name: 10})
    found = ema(polls)
    assert shares(found) == {"Red": 50, "Blue": 50}
    assert "options: Red, Blue; columns read: date, n, pollster" in found.notes[0]
    assert found.notes[0].endswith(f"columns left: {name}")
    assert shares(ema(polls, options=["Red", "Blue", name]))[name] == pytest.approx(10)


@pytest.mark.parametrize(
    ("columns", "right"),
    [
        ({"Red": 50, "Blue": [36, 36, 36], "Other": [10, 14, 10]}, [50, 36, 10, 4]),
        ({"Red": 50, "Blue": [36, 36, 36]}, np.array([50, 36, 4]) / 0.9),
        ({"Red": 50, "Blue": 36, "Other": 10}, [50, 36, 10, 4]),
    ],
    ids=["under Other", "in no column", "beside Other"],
)
def test_an_unlisted_party_has_its_share_in_the_other_polls(columns, right):
    found = ema(daily(**columns, Green=[4, "–", 4]))
    assert list(shares(found).values()) == pytest.approx(right)
    assert any("Green is filled in from the nearest polls in row 2" in n for n in found.notes)


def test_the_trend_fills_nothing_in_from_later_polls():
    green = ema(daily(Red=45, Blue=45, Green=[None, 4, 8])).trend.query("option == 'Green'")
    assert green["estimate"].iloc[0] == 0
    earlier = ema(daily(Red=45, Blue=45, Green=[None, 4]))
    assert 100 * green["estimate"].iloc[1] == pytest.approx(shares(earlier)["Green"])


@pytest.mark.parametrize("pollsters", ["ABABA", "ABCDE"])
def test_a_withdrawal_is_asked_about_and_averaged_across(pollsters):
    polls = daily(Red=[48, 48, 54, 54, 54], Blue=[32, 32, 36, 36, 36], Green=[9, 9, *[None] * 3])
    polls = polls.assign(pollster=list(pollsters), date=pd.date_range("2024-04-25", None, 5, "7D"))
    with pytest.raises(pb.InputError, match=r"after 2024-05-02 lists 'Green'.*--withdrawn"):
        ema(polls)
    assert shares(ema(polls, withdrawn="green")) == pytest.approx({"Red": 60, "Blue": 40})


def test_the_latest_pollster_may_be_one_that_lists_fewer_parties():
    assert shares(ema(daily(Red=48, Blue=48, Green=[4, 4, None])))["Green"] == pytest.approx(4)


def test_polls_of_a_replaced_candidate_are_left_out():
    polls = daily(Red=45, Blue=[40, 40, None, None], Teal=[None, None, 45, 45])
    with pytest.raises(pb.InputError, match="different match-ups"):
        ema(polls)
    assert counted(ema(polls, withdrawn="Blue")) == [3, 4]


YEARS = table(
    date=["2020-05-01", "2020-05-08", "2024-05-01", "2024-05-08"],
    Red=[30, 30, 45, 45],
    Blue=45,
    Green=[20, "?", None, None],
)


@pytest.mark.parametrize("name", ["Oh Se-hoon", "Five Stars", "Net Zero", "Change UK"])
def test_a_name_may_hold_a_word_of_bookkeeping(name):
    assert shares(ema(table(Red=[30], Blue=30, **{name: 40})))[name] == pytest.approx(40)


@pytest.mark.parametrize("name", ["Don't knows", "Can't say", "Std. err.", "MOE95", "n_lv", "DKs"])
def test_other_spellings_of_what_is_no_option(name):
    assert shares(ema(table(Red=[45], Blue=45, **{name: 5}))) == {"Red": 50, "Blue": 50}


@pytest.mark.parametrize(
    "columns",
    [
        {"population": ["RVs", "LVs"]},
        {"Voters": ["Registered", "Likely"]},
        {"population": ["rv", "lv"], "pollster": None},
        {"population": ["rv", "lv"], "poll id": 4, "date": ["2024-05-10", "2024-05-09"]},
    ],
)
def test_bases_of_one_poll_however_they_are_written(columns):
    assert shares(ema(table(Red=[40, 55], Blue=[60, 45], **columns)))["Red"] == pytest.approx(55)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"subgroup": ["All", "Men"]}, "'subgroup' has both 'All' and 'Men'"),
        ({"start": ["2023-05-01", "2024-05-01"]}, "over 300 days"),
        ({"Teal": [20, None], "Pink": [None, 20]}, "no poll lists both 'Teal' and 'Pink'"),
    ],
)
def test_polls_that_cannot_be_averaged_as_they_stand(columns, message):
    with pytest.raises(pb.InputError, match=message):
        ema(daily(Red=[40, 40], Blue=40, **columns))


def test_a_party_that_moved_into_other_has_not_withdrawn():
    polls = daily(Red=45, Blue=45, Green=[6, 6, None], Other=[4, 4, 10], pollster="A")
    assert shares(ema(polls))["Green"] == pytest.approx(6)


def archive(folder, *tables, keys=""):
    """The polls that an archive of these tables of toplines gives for 3 November 2020."""
    (folder / "result.csv").write_text("election,Red,Blue\n2020-11-03,50,50\n")
    text = f'format_version = 2\noptions = ["Red", "Blue"]\nresults = "result.csv"\n{keys}\n'
    for number, polls in enumerate(tables):
        polls.to_csv(folder / f"{number}.csv", index=False)
        text += f'[[toplines]]\nfile = "{number}.csv"\n'
    (folder / "archive.toml").write_text(text)
    (case,) = load_archive(folder / "archive.toml")[0].cases()
    return [poll.shares()[0] for poll in case.task.polls]


def test_a_poll_in_two_tables_of_an_archive_counts_once(tmp_path):
    first = table(date=["2020-10-01", "2020-10-20"], Red=[40, 60], Blue=[60, 40])
    assert archive(tmp_path, first, first[1:]) == pytest.approx([0.4, 0.6])


def test_polls_that_an_archive_does_not_use_change_no_other(tmp_path):
    dates = ["2020-01-01", "2020-10-20", "2022-01-01", "2024-01-01"]
    polls = table(date=dates, cycle=[2018, 2020, 2022, 2024], Red=[30, 56, 30, 30], Blue=44)
    assert archive(tmp_path, polls, keys="window = 30") == pytest.approx([0.56])


def test_only_the_last_year_is_read():
    found = ema(YEARS)
    assert reasons(found) == dict.fromkeys([1, 2], "ends before the --window of 365 days")
    assert shares(found) == {"Red": 50, "Blue": 50}
    with pytest.raises(pb.InputError, match="no poll in the 365 days up to 2023-01-01"):
        ema(YEARS, as_of="2023-01-01")


def test_the_trend_has_nothing_where_there_are_no_polls():
    found = ema(YEARS.drop(columns="Green"), window=2000, as_of="2024-12-01")
    assert list(found.trend["date"].astype(str).unique()) == list(YEARS["date"])
    drawn = pd.DataFrame(pb.charts.trend(found).spec["data"]["values"])
    line = drawn.query("option == 'Red' and line == True").sort_values("date")["estimate"]
    assert line.isna().tolist() == [False, False, True, False, False]


def test_the_limit_on_areas(monkeypatch):
    monkeypatch.setitem(LIMITS, "areas", 2)
    with pytest.raises(pb.InputError, match="has 3 areas, and the limit is 2"):
        ema(table(area=list("XYZ"), Red=45, Blue=45))


def test_no_rule_reaches_across_the_campaigns_of_an_archive():
    polls = YEARS.assign(Green=[26, 26, None, None], Red=[29, 29, 45, 45], cycle=[0, 0, 1, 1])
    options, split = ["Red", "Blue", "Green"], date(2022, 1, 1)
    rows, wanted = read_dated_rows(read(polls, "polls"), {}), Wanted(options, (), Recodes(None))
    found = read_toplines(rows, wanted, election_of=lambda _, end: end > split)
    assert [poll.shares()[2] for poll in found.polls.values()] == pytest.approx([0.26, 0.26, 0, 0])
