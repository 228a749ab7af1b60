"""Toplines of many parties, which come, go, merge and hide inside each other."""

import re
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.user_data.archive.benchmark import load_archive
from support import cli

CASES = Path(__file__).parents[3] / "cases" / "toplines"
USUAL = {"Red": 38, "Blue": 36, "Green": 12, "Left": 6, "Other": 8}


def ema(polls, **options):
    return pb.average(polls, estimators="ema", **options)


def shares(found):
    rows = found.estimates.query("estimator == 'ema'")
    return dict(zip(rows["option"], (100 * rows["estimate"]).round(6), strict=True))


def as_read(found):
    """Each poll's percents, by row."""
    return (100 * found.polls.pivot(index="row", columns="option", values="share")).round(6)


def noted(found, text):
    return any(text in note for note in found.notes)


def series(*figures, days=10, **columns):
    """A poll every few days, by three pollsters in turn."""
    count = len(figures)
    dates = pd.date_range("2024-01-01", periods=count, freq=f"{days}D")
    about = {"date": dates, "pollster": np.resize(["Ash", "Birch", "Cedar"], count), "n": 1000}
    return pd.concat(
        [pd.DataFrame(about | columns, range(count)), pd.DataFrame(list(figures))], axis=1
    )


def advised_recode(error):
    table, merge = re.search(r"(\[option\]) (merge = \{.*?\})", str(error)).groups()
    return tomllib.loads(f"{table}\n{merge}")


@pytest.mark.parametrize(
    ("name", "right", "note"),
    [
        ("precision", [40, 36, 16, 8], "Precision"),
        ("not-available", [40, 36, 16, 6, 2], "Tiny is filled in"),
        ("no-size", [48, 44, 8], "n is taken to be 900, the median of the others"),
        ("joint-share", [38, 36, 12, 6, 8], "Left is taken to be inside Green"),
    ],
)
def test_an_archive_of_many_parties(name, right, note):
    found = ema(CASES / f"{name}.csv")
    assert list(shares(found).values()) == right
    assert noted(found, note)
    assert found.latest_move["noise"].all()


@pytest.mark.parametrize(
    ("column", "values"),
    [("Scope", {}), ("Kind", {}), ("Wahl", {"National": "Bund", "European": "Europa"})],
)
def test_two_elections_are_told_apart_by_name_by_value_or_by_their_figures(column, values):
    polls = pd.read_csv(CASES / "two-elections.csv").rename(columns={"Scope": column})
    polls = polls.replace(values)
    with pytest.raises(pb.InputError, match=f"column '{column}' has both.*--where"):
        ema(polls)
    national = f"{column} == {polls[column][0]}"
    assert list(shares(ema(polls, where=national)).values()) == [40, 36, 16, 8]


def test_two_questions_of_one_sample_are_no_versions():
    polls = series(USUAL, USUAL | {"Red": 37, "Blue": 37}, date="2024-05-01", pollster="Ash")
    assert len(ema(polls.assign(notes=["", "with leaners"])).left_out) == 1
    with pytest.raises(pb.InputError, match="'Stimme' has both 'Erst' and 'Zweit'"):
        ema(polls.assign(Stimme=["Erst", "Zweit"]))
    assert len(ema(polls.assign(Stimme=["E", "Z"]), columns={"question": "Stimme"}).left_out) == 1
    with pytest.raises(pb.InputError, match="rows 1 and 2 are of one sample, but too far apart"):
        ema(polls.assign(Red=[38, 20], Blue=[36, 54]))


def test_a_column_that_the_figures_ignore_or_that_marks_time_is_passed_over():
    surge = [USUAL] * 6 + [USUAL | {"Red": 28, "Blue": 46}] * 6
    polls = series(*surge, Panel=["x", "y"] * 6, Leader=["old"] * 6 + ["new"] * 6)
    assert as_read(ema(polls))["Red"].tolist() == [38] * 6 + [28] * 6


def test_a_merger_is_refused_with_a_recode_that_works(tmp_path):
    path, joined = CASES / "coalition.csv", ["Red", "Blue", "Green-Left", "Other"]
    for options in ((), joined):
        with pytest.raises(pb.InputError, match="takes the place of 'Green' and 'Left'") as error:
            ema(path, options=options)
    found = ema(path, recodes=advised_recode(error.value))
    assert (as_read(found)[joined] == [36, 34, 22, 8]).all(axis=None)
    assert set(found.trend.query("option == 'Red'")["estimate"].round(9)) == {0.36}
    long = pd.read_csv(path).melt(["date", "pollster", "n"], None, "party", "pct").dropna()
    (tmp_path / "r.toml").write_text('[party.merge]\nGreen-Left = ["Green", "Left"]')
    long.to_csv(tmp_path / "long.csv", index=False)
    printed = cli("average", tmp_path / "long.csv", "--recodes", tmp_path / "r.toml").stdout
    assert re.search(r"Green-Left +22\.0", printed)


def test_a_renamed_party_is_refused_with_its_recode():
    renamed = {"Left": None, "Links": 6}
    polls = series(*[USUAL] * 3, *[USUAL | renamed] * 9)
    with pytest.raises(pb.InputError, match="'Links' takes the place of 'Left'") as error:
        ema(polls)
    assert set(as_read(ema(polls, recodes=advised_recode(error.value)))["Links"]) == {6}


def test_recodes_of_toplines_are_checked():
    polls = series(USUAL, USUAL)
    with pytest.raises(pb.InputError, match="Unknown level 'Gren'"):
        ema(polls, recodes={"option": {"merge": {"Left": ["Gren"]}}})
    with pytest.raises(pb.InputError, match="Unknown variable 'parti'"):
        ema(polls, recodes={"parti": {"merge": {"Left": ["Green"]}}})
    recodes = {"option": {"merge": {"other": ["Left"]}}, "pollster": {"merge": {"Ash": "Birch"}}}
    found = ema(polls, recodes=recodes)
    assert (shares(found)["other"], set(found.polls["pollster"])) == (14, {"Ash"})


@pytest.mark.parametrize("other", [8, None])
def test_a_party_that_is_long_gone_counts_as_other(other):
    later = {"Red": 41, "Blue": 39, "Green": 12, "Other": other}
    found = ema(series(*[USUAL | {"Other": other}] * 3, *[later] * 8).dropna(axis=1, how="all"))
    assert noted(found, "counted as Other, as no poll of the last 60 days lists them: Left")
    read = as_read(found)
    assert set(read.columns) == {"Red", "Blue", "Green", "Other"}
    assert (read["Other"] / read["Green"] * 12)[[1, 11]].tolist() == pytest.approx(
        [14, 8] if other else [6, 0]
    )


def test_a_small_party_that_a_pollster_drops_stays_an_option_for_sixty_days():
    tiny, without = USUAL | {"Other": 6, "Tiny": 2}, USUAL | {"Red": 39, "Blue": 37, "Other": 6}
    read = as_read(ema(series(*[tiny] * 3, *[without] * 6)))
    assert read.loc[9, ["Red", "Blue", "Tiny", "Other"]].tolist() == [39, 37, 2, 4]
    assert "Tiny" not in shares(ema(series(*[tiny] * 3, *[without] * 7)))


@pytest.mark.parametrize("size", [10, 30])
def test_a_new_party_takes_nothing_from_the_polls_before_it(size):
    later = {name: share * (1 - size / 100) for name, share in USUAL.items()} | {"New": size}
    found = ema(series(*[USUAL] * 6, *[later] * 6))
    assert as_read(found).loc[1].to_dict() == USUAL | {"New": 0}
    assert noted(found, "New is taken to be new")


def test_a_blank_in_a_complete_poll_is_refused_where_no_share_shows_it():
    spread = {"Red": 40, "Blue": 38, "Green": 14, "Other": 8}
    with pytest.raises(pb.InputError, match=r"'Left' is blank in row 2, .*write 0"):
        ema(series(USUAL, spread, USUAL))
    assert as_read(ema(series(USUAL, spread | {"Left": 0}, USUAL)))["Red"][2] == 40


def test_a_head_to_head_serves_named_options():
    polls = series(*[{"Red": 48, "Blue": 48, "Green": 4}, {"Red": 50, "Blue": 50}] * 2, days=1)
    with pytest.raises(pb.InputError, match="'Green' is blank in row"):
        ema(polls[:3])
    assert list(shares(ema(polls, options=["Red", "Blue", "Green"])).values()) == [48, 48, 4]


@pytest.mark.parametrize("host", ["Red", "Green", "Other"])
@pytest.mark.parametrize("undecided", [0, 0.1])
def test_a_hidden_party_is_found_among_sampled_polls(host, undecided):
    counts = np.random.default_rng(1).multinomial(1000, np.divide([*USUAL.values()], 100), 30)
    truth = pd.DataFrame(counts / 10, range(1, 31), list(USUAL))
    published, hiding = truth * (1 - undecided), truth.index % 3 == 2
    published.loc[hiding, host] += published["Left"]
    published.loc[hiding, "Left"] = np.nan
    read = as_read(ema(series(*published.to_dict("records"), days=3)))
    untouched = truth.columns.drop([host, "Left"])
    assert read[untouched].to_numpy() == pytest.approx(truth[untouched].to_numpy())
    assert read["Left"][hiding].between(5, 7).all()


def test_two_blanks_may_be_in_different_shares():
    usual = {"Red": 34, "Blue": 30, "Green": 14, "Yellow": 9, "Teal": 3, "Other": 10}
    hiding = {"Red": 34, "Blue": 30, "Green": 17, "Other": 19}
    assert as_read(ema(series(usual, usual, hiding))).loc[3].to_dict() == usual


def test_a_candidate_whom_the_first_poll_lacks_is_not_new():
    duel, three = {"Red": 48, "Blue": 48}, {"Red": 44, "Blue": 44, "Green": 8}
    polls = series(duel, three, three, duel, days=1, pollster=[*"ABCD"])
    assert (as_read(ema(polls))["Green"] >= 8).all()


def test_a_major_party_that_was_dissolved_counts_as_other():
    early = {name: share * 0.7 for name, share in USUAL.items()} | {"Old": 30}
    assert as_read(ema(series(*[early] * 3, *[USUAL] * 8)))["Other"][1] == 35.6


def test_dk_in_place_of_undecided_is_no_party():
    polls = series({"Red": 45, "Blue": 45, "Undecided": 10}, {"Red": 45, "Blue": 45, "DK": 10})
    long = polls.melt(["date", "pollster", "n"], None, "answer", "pct").dropna()
    assert shares(ema(polls)) == shares(ema(long)) == {"Red": 50, "Blue": 50}


def test_a_bound_counts_as_half():
    found = ema(series(USUAL | {"Other": 7.5, "Tiny": "<1"}))
    assert (shares(found)["Tiny"], shares(found)["Red"]) == (0.5, 38)
    assert shares(ema(series({"Red": "60%", "Blue": "39.5%", "Tiny": "<1"})))["Tiny"] == 0.5
    assert noted(found, "<1 is taken as half its bound: row 1")


def test_a_file_with_no_sizes_needs_one(tmp_path):
    series(USUAL).drop(columns="n").to_csv(tmp_path / "t.csv", index=False)
    assert "--sample-size 1000" in cli("average", tmp_path / "t.csv").stderr
    assert "an n of 700" in " ".join(
        cli("average", tmp_path / "t.csv", "--sample-size", 700).stdout.split()
    )


def test_in_a_long_file_each_poll_counts_once_toward_the_median_size():
    polls = series(USUAL, {"Red": 50, "Blue": 50}, USUAL, n=[600, 1000, None])
    long = polls.melt(["date", "pollster", "n"], None, "answer", "pct").dropna(subset="pct")
    assert noted(ema(long, options=["Red", "Blue"]), "n is taken to be 800")


@pytest.mark.parametrize("party", ["START", ".N", "N", "DK"])
def test_a_party_may_have_the_name_of_a_role(party):
    polls = pd.read_csv(CASES / "precision.csv").rename(columns={"Green": party})
    assert shares(ema(polls)) == {"Red": 40, "Blue": 36, party: 16, "Other": 8}


def test_a_poll_published_twice_counts_at_its_later_date():
    found = ema(CASES / "entered-twice.csv")
    assert round(shares(found)["Red"], 1) == 48.8
    assert found.left_out["row"].tolist() == [4]
    steady = ema(series(*[USUAL] * 5, days=2, pollster="Ash"))
    assert as_read(steady).index.tolist() == [1, 3, 5]
    assert ema(series(USUAL, USUAL, days=4, pollster="Ash")).left_out.empty


def test_an_archive_of_an_earlier_format_opens_with_a_warning_of_a_merger(tmp_path, caplog):
    (tmp_path / "r.csv").write_text("election,Red,Blue,Green-Left,Other\n2024-05-01,36,34,22,8\n")
    keys = 'options = ["Red", "Blue", "Green-Left", "Other"]\nresults = "r.csv"\n'
    keys += f"[[toplines]]\nfile = '{CASES / 'coalition.csv'}'\n"

    def load(version, more=""):
        (tmp_path / "a.toml").write_text(f"format_version = {version}\n{keys}{more}")
        return next(iter(load_archive(tmp_path / "a.toml")[0].cases())).task.polls

    assert len(load(2)) > 10
    assert "takes the place of" in caplog.text
    with pytest.raises(pb.InputError, match="takes the place of"):
        load(3)
    merged = load(3, '[recodes.option.merge]\nGreen-Left = ["Green", "Left"]')
    assert merged[0].shares() == pytest.approx([0.36, 0.34, 0.22, 0.08])
