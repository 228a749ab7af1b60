"""Past vote, the previous result, area predictors and seats, in `adjust` and in archives."""

import shutil
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from pollbench.plugin.registry import Registry
from pollbench.user_data.archive.benchmark import load_archive
from pollbench_benchmarks.elections.common import anes_files, ca_surveys
from pollbench_plugins.sources import Acs, CaCensus
from support import cli
from support_adjust import margins, raked, refused, share

ROOT = Path(__file__).parents[3]
CASES, EXAMPLE = ROOT / "tests" / "cases", ROOT / "examples" / "archive"
ANYBODY, LAST = margins(sex={"f": 1}), pd.DataFrame({"a": [500], "b": [500]})
# Past voters split 60 to 20, and 20 did not vote.
PAIRS = {"aa": 54, "ab": 6, "ba": 4, "bb": 16, ("Too young", "a"): 15, (None, "b"): 5}
POLL = pd.DataFrame(
    [(*pair, "f") for pair, n in PAIRS.items() for _ in range(n)], columns=["then", "vote", "sex"]
)
SUBTOTAL = pd.DataFrame(
    {"area": ["X", "Y", "XY", "Z"], "a": [410, 170, 580, 90], "b": [9, 8, 17, 70]}
)
RECALL = {"past_vote": "then", "previous": LAST}
SEATS = {
    "vote": "vote",
    "seats": "plurality",
    "area": "seat",
    "recodes": EXAMPLE / "bands.toml",
    "leave_out": "Don't know",
    "previous": EXAMPLE / "seat-results.csv",
}


def test_past_voters_meet_the_result_and_the_rest_keep_their_share():
    found = raked(POLL, ANYBODY, estimators=["raking", "past-vote-weighting"], **RECALL)
    for estimator in ("raking", "past-vote-weighting"):
        assert share(found, estimator) == pytest.approx(0.4 * 0.9 + 0.4 * 0.2 + 0.15)
    assert any("'Too young' (15), no answer (5)" in note for note in found.notes)


@pytest.mark.parametrize(
    ("counted", "se"), [({}, (0.2 * 0.8 / 99) ** 0.5), ({"Did not vote": 250}, pb.least_se(100))]
)
def test_the_share_of_past_non_voters_is_known_only_where_the_result_counts_it(counted, se):
    then = ["a"] * 40 + ["b"] * 40 + ["Did not vote"] * 20
    poll = POLL.assign(then=then, vote=["a"] * 80 + ["b"] * 20)
    found = raked(poll, ANYBODY, past_vote="then", previous=LAST.assign(**counted))
    first = found.estimates.query("estimator == 'raking'").iloc[0]
    assert first["se"] == pytest.approx(se)


def test_an_empty_result_is_no_candidate_and_the_output_says_so():
    previous = pd.DataFrame({"area": ["X", "Y"], "a": [500, None], "b": [200, 300]})
    found = raked(POLL, ANYBODY, past_vote="then", previous=previous)
    assert share(found) == pytest.approx(share(raked(POLL, ANYBODY, **RECALL)))
    assert any(note.endswith("no candidate: a (1)") for note in found.notes)


def test_past_vote_weighting_counts_likely_voters():
    poll = POLL.assign(p=np.where(POLL["then"].isin(["a", "b"]), 1, 0.5))
    found = raked(poll, ANYBODY, estimators="past-vote-weighting", turnout="p", **RECALL)
    assert share(found, "past-vote-weighting") == pytest.approx((36 + 8 + 7.5) / 90)


def test_blend_is_pulled_toward_the_last_result():
    def forecast(**options):
        return share(pb.adjust(POLL, vote="vote", population=ANYBODY, **options), "blend:of=raking")

    assert 0.5 < forecast(**RECALL) < forecast(previous=LAST) < 0.73


@pytest.mark.parametrize(
    "previous",
    [
        pd.DataFrame({"election": ["2020-11-03"], "A": ["50%"], "B": ["50%"], "turnout": [61]}),
        pd.DataFrame({"area": ["X", "Y", "Total"], "a": [400, 100, 500], "b": [200, 300, 500]}),
        pd.DataFrame({"area": ["X", "Y"], "a": [0.6, 0.2], "b": [0.4, 0.8], "size": [300, 100]}),
        pd.DataFrame({"election": ["2020-11-03", "2016-11-08"], "a": [5, 9], "b": [5, 1]}),
    ],
)
def test_a_result_may_be_held_in_many_ways(previous):
    assert share(raked(POLL, ANYBODY, past_vote="then", previous=previous)) == pytest.approx(0.59)


def test_a_result_of_other_candidates_serves_past_vote_alone():
    poll, last = POLL.replace({"then": {"a": "Obama"}}), LAST.rename(columns={"a": "Obama"})
    options = {"past_vote": "then", "previous": last}
    found = pb.adjust(poll, vote="vote", population=ANYBODY, **options)
    assert share(found) == pytest.approx(0.59)
    assert any("serves past vote alone" in note for note in found.notes)
    refused("has no previous result", poll, ANYBODY, estimators="last-result", **options)
    recodes = {"then": {"merge": {"a": ["Obama"]}}}
    joined = raked(poll, ANYBODY, estimators="last-result", recodes=recodes, **options)
    assert share(joined, "last-result") == 0.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"previous": None}, "--past-vote needs --previous"),
        ({"previous": LAST.set_axis(["x", "y"], axis=1)}, "two or more of the previous result's"),
        ({"previous": LAST.assign(young=3)}, "'Too young'.*is like 'young'"),
        ({"previous": LAST.assign(election="2999-01-01")}, "has no election before"),
        ({"previous": LAST.assign(b=-1)}, "column 'b' has '-1'"),
        ({"previous": pd.DataFrame({"area": [*"XY"], "a": 0.5, "b": 0.5})}, "cannot be added up"),
        (
            {"previous": pd.DataFrame({"who": [*"ab"], "votes": 5})},
            "the columns 'party' and 'votes'",
        ),
        ({"previous": pd.concat([LAST, LAST])}, "several rows, and no column 'area'"),
        ({"previous": SUBTOTAL}, "'XY' is the sum of the areas X, Y"),
        (
            {"previous": LAST.assign(election="2024-07-04"), "fieldwork": "2024-05-01"},
            "no election",
        ),
        ({"past_vote": "vote"}, "is the outcome"),
        ({"predictors": LAST}, "needs several areas"),
    ],
)
def test_what_is_refused(options, message):
    refused(message, POLL, ANYBODY, **RECALL | options)


def test_a_party_is_never_lost_among_the_non_voters_or_beside_other():
    poll = pd.concat(
        [POLL, pd.DataFrame([("Tory", "c", "f"), ("Other", "a", "f")] * 5, columns=[*POLL])]
    )
    refused("'c' won 23% of the vote", poll, ANYBODY, past_vote="then", previous=LAST.assign(c=300))
    last = LAST.assign(Other=10, Green=40, total_votes=1050)
    refused("nobody recalls the column 'Green',", poll, ANYBODY, past_vote="then", previous=last)
    recodes = {"then": {"merge": {"Other": ["Green"]}}}
    found = raked(poll, ANYBODY, past_vote="then", previous=last, recodes=recodes)
    targets = found.margins.set_index("level")["target"]
    assert targets["Other"] / targets["a"] == pytest.approx(0.1)


def test_non_voters_are_weighted_to_a_count_if_the_result_has_one():
    last = LAST.assign(**{"Did not vote": 1000})
    found = raked(
        POLL, ANYBODY, past_vote="then", previous=last, estimators=["raking", "last-result"]
    )
    assert share(found) == pytest.approx(0.25 * 0.9 + 0.25 * 0.2 + 0.5 * 0.75)
    assert share(found, "last-result") == 0.5


def test_a_poll_of_one_area_takes_that_areas_row():
    last = pd.DataFrame({"area": ["North", "South"], "a": [500, 900], "b": [500, "-"]})
    options = {"past_vote": "then", "population_where": "area == North"}
    targets = pd.concat([ANYBODY.assign(area=area) for area in last["area"]])
    assert share(raked(POLL, targets, previous=last, **options)) == pytest.approx(0.59)
    misspelt = last.replace("North", "Northern")
    refused("no row for the area 'North'", POLL, targets, previous=misspelt, **options)


def test_a_group_does_not_lean_on_everybodys_result():
    poll = POLL.assign(keen=np.arange(100) < 70)
    options = {"estimators": ["blend:of=raking", "raking"], **RECALL}
    found = raked(poll, ANYBODY, among="keen == True", **options)
    group = raked(poll, ANYBODY, by="keen", **RECALL).estimates.query("group == 'True'")
    assert share(found, "blend:of=raking") == pytest.approx(group["estimate"].iloc[0])


def test_among_some_areas_gives_the_others_no_result():
    poll = pd.read_csv(EXAMPLE / "seat-poll.csv").groupby("seat").head(25)
    among = "seat in ('Seat 01', 'Seat 02')"
    census = EXAMPLE / "seat-census.csv"
    found = pb.adjust(poll, population=census, estimators="mrp:draws=100", among=among, **SEATS)
    assert found.winners["area"].tolist() == ["Seat 01", "Seat 02"]
    assert found.seats.empty
    assert any(note.startswith("There are no seats") for note in found.notes)


def test_a_predictor_may_be_in_the_frame_or_in_a_file():
    poll, frame = (pd.read_csv(CASES / "area-predictor" / f) for f in ("poll.csv", "frame.csv"))
    options = {"area": "state", "estimators": "mrp:draws=500"}
    found = pb.adjust(poll, "vote", frame, **options)
    unpolled = found.estimates.query("area == 'S19' and option == 'Red'")
    assert unpolled["estimate"].iloc[0] == pytest.approx(0.71, abs=0.01)
    numbers, cells = frame[["state", "prev"]].drop_duplicates(), frame.drop(columns="prev")
    apart = pb.adjust(poll, "vote", cells, predictors=numbers, **options)
    assert apart.estimates.equals(found.estimates)
    with pytest.raises(pb.InputError, match="has no row for the area 'S00'"):
        pb.adjust(poll, "vote", cells, predictors=numbers[1:], **options)


def test_a_frame_of_sizes_serves_swing_and_gives_seats():
    poll, census = (pd.read_csv(EXAMPLE / f"seat-{name}.csv") for name in ("poll", "census"))
    sizes = census.groupby("area")["count"].sum().reset_index(name="size")
    last = pd.read_csv(SEATS["previous"]).assign(seats=[3] + [1] * 39)
    options = SEATS | {"previous": last, "estimators": ["raking", "uniform-swing"]}
    found = pb.adjust(poll, population=sizes, **options)
    assert "failed" not in set(found.not_applicable["status"])
    votes = last.set_index("area")[["Red", "Blue", "Green"]]
    now = poll["vote"][poll["vote"] != "Don't know"].value_counts(normalize=True)
    swung = votes.div(votes.sum(axis=1), axis=0) + now - votes.sum() / votes.sum().sum()
    expected = last["seats"].groupby(swung.idxmax(axis=1).to_numpy()).sum()
    seats = found.seats.set_index(["estimator", "option"])
    assert seats["seats"]["uniform-swing"][expected.index].tolist() == expected.tolist()
    # The expected seats are the sum of each area's chances, so the winners' are a part of them.
    quoted, worth = seats.loc[found.forecast], last["seats"].to_numpy()
    won = (found.winners["probability"] * worth).groupby(found.winners["winner"]).sum()
    lost = ((1 - found.winners["probability"]) * worth).sum()
    assert (quoted["mean"][won.index] - won).between(0, lost).all()
    assert quoted[["seats", "mean"]].sum().tolist() == pytest.approx([42, 42])


def test_the_last_result_tells_mrp_of_an_unpolled_seat():
    poll = pd.read_csv(EXAMPLE / "seat-poll.csv").query("seat not in ('Seat 13', 'Seat 23')")
    census = EXAMPLE / "seat-census.csv"
    found = pb.adjust(poll, population=census, estimators="mrp:draws=200", **SEATS)
    leads = found.contrasts.query("estimator == @found.lead").set_index("area")
    winners = leads.loc[["Seat 13", "Seat 23"]]
    assert winners["first"].tolist() == ["Red", "Blue"]
    assert winners["probability"].min() > 0.95
    last = pd.read_csv(SEATS["previous"]).replace("Seat 07", "Seat 7")
    with pytest.raises(pb.InputError, match=r"no row for the area 'Seat 07'\. Is it 'Seat 7'"):
        pb.adjust(poll, population=census, **SEATS | {"previous": last})


ARCHIVE = """
format_version = 2
options = ["Red", "Blue", "Green"]
nation = "all"
results = "now.csv"
previous = "then.csv"
predictors = "numbers.csv"
[[polls]]
file = "poll.csv"
outcome = "vote"
end = 2024-05-01
area_column = "seat"
not_voting = ["Don't know"]
turnout = "likely"
cluster = "point"
stratum = "half"
past_vote = "past"
[[populations]]
name = "census"
file = ["seat-census.csv"]
[recodes.age]
bands = [18, 35, 60]
"""


@pytest.fixture
def archive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE / "seat-census.csv", ".")
    poll, last = pd.read_csv(EXAMPLE / "seat-poll.csv"), pd.read_csv(SEATS["previous"])
    poll.assign(point=poll.index % 3, half=poll.index % 2).to_csv("poll.csv", index=False)
    sizes = pd.read_csv("seat-census.csv").groupby("area")["count"].sum().to_numpy()
    last.assign(election="2020-05-07", size=sizes).to_csv("then.csv", index=False)
    whole = pd.DataFrame([{"area": "all", "Red": 50, "Blue": 40, "Green": 10}])
    now = pd.concat([last.assign(size=sizes), whole]).assign(election="2024-05-07")
    now.to_csv("now.csv", index=False)
    last[["area"]].assign(rural=np.arange(40) % 7).to_csv("numbers.csv", index=False)
    Path("archive.toml").write_text(ARCHIVE)
    return Path("archive.toml")


def test_an_archive_has_past_vote_predictors_and_a_design(archive):
    (case,) = load_archive(archive)[0].cases()
    assert case.covariate_sets == {
        "all": ["age", "education"],
        "past-vote": ["age", "education", "past_vote"],
    }
    assert {"rural", "previous Red"} <= set(case.task.predictors)
    assert "design_cluster" in case.task.polls[0].interviews


def test_a_source_gives_each_election_of_an_archive_its_own_year(tmp_path):
    (tmp_path / "mine.py").write_text(YEARLY)
    POLL.assign(sex=["f", "m"] * 50).to_csv(tmp_path / "poll.csv", index=False)
    pd.concat([LAST, LAST]).assign(election=["2010-06-01", "2020-06-01"]).to_csv(
        tmp_path / "r.csv", index=False
    )
    polls = "".join(
        f'[[polls]]\nfile="poll.csv"\noutcome="vote"\nend={y}-05-01\n' for y in (2010, 2020)
    )
    top = 'format_version=2\noptions=["a","b"]\nresults="r.csv"\n'
    (tmp_path / "a.toml").write_text(f'{top}{polls}[[populations]]\nname="p"\nfile="yearly"\n')
    cases = load_archive(tmp_path / "a.toml", Registry([tmp_path / "mine.py"]))[0].cases()
    assert [case.populations["p"].cells()["count"][0] for case in cases] == [2010, 2020]


YEARLY = """
import pandas as pd
import pollbench as pb

class Yearly(pb.Source):
    name = "yearly"

    def population(self, request):
        rows = {"area": "X", "sex": ["f", "m"], "count": [request.date.year, 1000]}
        return pb.Cells(pd.DataFrame(rows), election=None)

@pb.hookimpl
def pollbench_sources():
    return [Yearly()]
"""


def test_the_newer_keys_need_format_2(archive):
    archive.write_text(ARCHIVE.replace("format_version = 2", "format_version = 1"))
    with pytest.raises(pb.InputError, match="needs format_version = 2"):
        load_archive(archive)


ANES = """
vote = { columns = ["V161031", "V161027"], missing = [-1], merge = { Dem = [1], Rep = [2] } }
past_vote = { column = "V161006", merge = { Dem = [1], Rep = [2] } }
sex = { column = "V161342", missing = [-9, 3], merge = { male = [1], female = [2] } }
age = { column = "V161267", missing = [-9, -8], bands = [18, 30, 40, 50, 60, 70], range = [18, 90] }
[education]
column = "V161270"
missing = [-9, 95]
merge.no-hs = [1, 2, 3, 4, 5, 6, 7, 8]
merge.hs = [9, 90]
merge.some-college = [10, 11, 12]
merge.bachelor = [13]
merge.postgraduate = [14, 15, 16]
[race]
column = "V161310x"
missing = [-2]
merge = { white = [1], black = [2], other = [3, 4, 5, 6, "hispanic"] }
"""
CANADA = """
CPS11_11.merge = { Lib = [1], Con = [2], BQ = [4], Green = [5], Other = [0] }
CPS11_11.missing = [7, 8, 9, 98, 99]
CPS11_74.merge = { Lib = [1], Con = [2], NDP = [3], BQ = [4], Green = [5], Other = [0] }
sex.column = "RGENDER11"
[age]
column = "CPS11_78"
missing = [9998, 9999]
bands = [1900, 1947, 1967, 1982]
merge = { 18-29 = ["1982+"], 30-44 = ["1967-1981"], 45-64 = ["1947-1966"], "65+" = ["1900-1946"] }
[education]
column = "CPS11_79"
missing = [98, 99]
merge = { no-hs = [1, 2, 3, 4], hs = [5], tertiary = [6, 7, 8, 9, 10, 11] }
"""
CES = ca_surveys.SURVEYS["2011"].file


def raw(folder, poll, recodes, last, *options):
    """The raked margin of past vote among voters, and every estimate, through the command."""
    (folder / "recodes.toml").write_text(recodes)
    pd.DataFrame([last]).to_csv(folder / "last.csv", index=False)
    files = ["--recodes", folder / "recodes.toml", "--previous", folder / "last.csv"]
    files += ["--write-weights", folder / "out.csv", "-e", "raking", "-e", "unweighted"]
    result = cli("adjust", poll, *files, *options, "--format", "csv")
    assert result.exit_code == 0, result.stderr
    (folder / "rows.csv").write_text(result.stdout)
    rows = pd.read_csv(folder / "rows.csv").set_index(["estimator", "option"])
    return rows, pd.read_csv(folder / "out.csv", dtype=str).astype({"weight_raking": float})


@pytest.mark.real_data(anes_files.FILES[2016], *Acs.files)
def test_the_raw_anes_of_2016(tmp_path, shared_reference):
    options = ["--outcome", "vote", "--option", "Dem", "--option", "Rep", "--population", "acs"]
    options += ["--past-vote", "past_vote", "--published-weight", "V160101", "-e", "pollster"]
    poll = anes_files.FILES[2016].local()
    rows, written = raw(tmp_path, poll, ANES, {"Dem": 51.1, "Rep": 47.2}, *options)
    reference = pd.read_csv(shared_reference / "surveys.csv").set_index(["survey", "party"])
    expected = reference.loc["us-2016-anes", "Dem"]
    assert rows["n"]["raking", "Dem"] == expected["n"]
    shares = 100 * rows["estimate"][[("unweighted", "Dem"), ("pollster", "Dem")]]
    assert shares.tolist() == pytest.approx(expected[2:].tolist(), abs=0.01)
    recalled = written.groupby("V161006")["weight_raking"].sum()
    assert recalled["1. Barack Obama"] / recalled["2. Mitt Romney"] == pytest.approx(51.1 / 47.2)


@pytest.mark.real_data(CES, *CaCensus.files)
def test_a_raw_canadian_file(tmp_path, shared_reference):
    with zipfile.ZipFile(CES.local()) as held:
        poll = held.extract(next(n for n in held.namelist() if n.endswith(".sav")), tmp_path)
    last = {"Con": 37.65, "Lib": 26.26, "NDP": 18.18, "BQ": 9.98, "Green": 6.78, "Other": 1.15}
    options = ["--outcome", "CPS11_11", "--population", "ca-census", "--past-vote", "CPS11_74"]
    rows, written = raw(tmp_path, poll, CANADA, last, *options)
    reference = pd.read_csv(shared_reference / "surveys.csv").query("survey == 'ca-2011-phone'")
    shares = 100 * rows["estimate"]["unweighted"][reference["party"]]
    assert shares.tolist() == pytest.approx(reference["unweighted_pct"].tolist(), abs=0.1)
    recalled = written.groupby("CPS11_74")["weight_raking"].sum()
    assert recalled["Liberal (Grits)"] / recalled["Green Party"] == pytest.approx(26.26 / 6.78)
