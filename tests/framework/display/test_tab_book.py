"""The workbook, read back by another library."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import pollbench as pb
from pollbench.cli import app
from pollbench.display.tables.user_polls import whole_table
from support import census, people, rng
from support_adjust import TARGETS

RECODES = {
    "q1": {"wording": "How was it?", "nets": {"Good": [4, 5]}, "numeric": True},
    "town": {"wording": "Where they live"},
}


@pytest.fixture(scope="module")
def poll():
    size = 1200
    return people(size).assign(
        q1=rng(2).integers(1, 6, size),
        town=np.repeat(["Big", "Mid", "Small", "Tiny"], [800, 345, 50, 5]),
        wave=np.tile([1, 2], size // 2),
    )


def book_of(poll, folder, outcome=("vote", "q1"), **settings):
    settings = {"population": TARGETS, "estimators": "raking", "recodes": RECODES} | settings
    adjustment = pb.adjust(poll, outcome, **settings)
    return adjustment, openpyxl.load_workbook(pb.tab_book(adjustment, folder / "tabs.xlsx"))


def cell_at(sheet, row, column, below=0):
    down = [cell.value for cell in sheet["A"]].index(row) + 1
    across = [cell.value for cell in sheet[3]].index(column) + 1
    return sheet.cell(down + below, across)


def test_banners_go_across_and_figures_are_numbers(poll, tmp_path):
    adjustment, book = book_of(poll, tmp_path, by=["sex", "town"])
    assert book.sheetnames == ["Contents", "1 vote", "2 q1", "Method"]
    assert book["Contents"]["A4"].hyperlink.location == "'2 q1'!A1"
    sheet, weights = book["2 q1"], adjustment.weights["raking"]
    assert sheet["A1"].value == "How was it?"
    assert [cell.value for cell in sheet[2] if cell.value] == ["sex", "Where they live"]
    assert [cell.value for cell in sheet[3]][1:] == [
        "Total",
        "f",
        "m",
        "Big",
        "Mid",
        "Small",
        "Tiny",
    ]
    mid, scores = weights[poll["town"] == "Mid"], poll["q1"][poll["town"] == "Mid"]
    net = cell_at(sheet, "Good (net)", "Mid")
    assert net.value == pytest.approx(np.average(scores >= 4, weights=mid))
    assert net.number_format == "0.0%"
    assert cell_at(sheet, "Mean", "Mid").value == pytest.approx(np.average(scores, weights=mid))
    assert cell_at(sheet, "Unweighted base", "Mid").value == 345
    kish = mid.sum() ** 2 / (mid**2).sum()
    assert cell_at(sheet, "Effective base", "Mid").value == pytest.approx(kish)


def test_letters_thin_bases_and_tiny_ones(poll, tmp_path):
    small = poll["town"].isin(["Small", "Tiny"])
    _, book = book_of(poll.assign(vote=poll["vote"].mask(small, "a")), tmp_path, by=["sex", "town"])
    sheet = book["1 vote"]
    assert [cell.value for cell in sheet[4]][2:] == ["A", "B", "A", "B", "C *", "D"]
    # Men lean to a, and women to b.
    letters = [cell_at(sheet, answer, sex, 1).value for answer in "ab" for sex in "fm"]
    assert letters == [None, "A", "B", None]
    assert cell_at(sheet, "a", "Small").value == 1
    assert cell_at(sheet, "a", "Small", 1).value is None
    for sheet, row in ((book["1 vote"], "a"), (book["2 q1"], "Mean"), (book["2 q1"], "3")):
        assert cell_at(sheet, row, "Tiny").value == "-"


def test_a_question_that_few_answered_lists_no_answer(poll, tmp_path):
    few = poll.assign(q1=pd.Series([11111, 22222, 33333]))
    _, book = book_of(few, tmp_path, recodes={"q1": {"numeric": True}})
    assert not any("1111" in str(cell.value) for row in book["2 q1"].iter_rows() for cell in row)


def test_the_terminal_never_takes_a_mean_for_a_share(poll):
    adjustment = pb.adjust(
        poll.assign(q1=[1, 3] * 600), "q1", TARGETS, recodes={"q1": {"numeric": True}}
    )
    estimates = whole_table("summary", adjustment.summary).columns[4]
    assert [round(float(cell.text) / 2) for cell in estimates.cells] == [25, 25, 1]


def test_waves_are_a_banner_that_agrees_with_the_changes(poll, tmp_path):
    swung = poll.assign(vote=poll["vote"].mask((poll["wave"] == 2) & (poll.index < 500), "a"))
    adjustment, book = book_of(swung, tmp_path, wave="wave", by="sex")
    sheet = book["1 vote"]
    assert [cell.value for cell in sheet[3]][1:4] == ["Total", "1", "2"]
    assert cell_at(sheet, "a", "Total").value == cell_at(sheet, "a", "2").value
    assert cell_at(sheet, "a", "2", 1).value == "A"
    tests = adjustment.differences.query("by == 'wave'").merge(
        adjustment.changes, on=["question", "option"]
    )
    assert len(tests) == 2 + 6
    assert tests["se_x"].tolist() == pytest.approx(tests["se_y"].tolist())
    assert tests["estimate_x"].tolist() == pytest.approx((-tests["estimate_y"]).tolist())
    assert cell_at(book["2 q1"], "Mean", "1").value != cell_at(book["2 q1"], "Mean", "2").value


def test_users_text_stays_text(poll, tmp_path):
    answers = ["=1+1", "{=A1}", "007", "http://example.org", "<r>&</r>", "a\x07b", "_x0041_"]
    name = "it's [a] very long/name: of a question?"
    odd = poll.assign(
        **{name: rng().choice(answers, len(poll))}, g=rng(1).choice(answers, len(poll))
    )
    _, book = book_of(odd, tmp_path, [name], by="g", title="=SUM(1)")
    sheet = book.worksheets[1]
    assert (sheet["A1"].value, book["Contents"]["A1"].value) == (name, "=SUM(1)")
    for cells in (sheet["A"], sheet[3]):
        assert {*answers[:5], "a b"} <= {str(cell.value).strip() for cell in cells}
    kinds = {cell.data_type for one in book for row in one.iter_rows() for cell in row}
    assert kinds == {"n", "s"}


def test_a_few_areas_each_have_a_table_and_a_model_needs_no_weights(tmp_path):
    poll = pd.concat(
        [people(300, seed, area) for seed, area in enumerate("WXYZ")], ignore_index=True
    )
    cells = census("WXYZ").eval("count = 1000 * count")
    _, book = book_of(poll, tmp_path, "vote", population=cells, estimators="mrp", recodes=None)
    assert {"vote", "vote: W", "vote: Z"} <= {cell.value for cell in book["1 vote"]["A"]}


def test_a_pipe_that_closes_early_loses_no_file(poll, tmp_path, monkeypatch):
    def closed(*_):
        raise BrokenPipeError

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("pollbench.display.terminal.user_polls.print_poll", closed)
    poll.to_csv("poll.csv", index=False)
    TARGETS.to_csv("targets.csv", index=False)
    command = "adjust poll.csv --outcome q1 --population targets.csv --tab-book tabs.xlsx"
    assert CliRunner().invoke(app, command.split()).exit_code
    assert "1 q1" in openpyxl.load_workbook("tabs.xlsx").sheetnames


def test_the_command_is_brief_and_never_overwrites(poll, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    poll.assign(**{f"q{n}": poll["q1"] for n in range(2, 11)}).to_csv("poll.csv", index=False)
    TARGETS.to_csv("targets.csv", index=False)
    command = "adjust poll.csv --outcome q* --population targets.csv --by sex --by town --tab-book"
    said = CliRunner().invoke(app, [*command.split(), "tabs.xlsx"])
    assert said.exit_code == 0, said.output
    assert len(said.stdout.splitlines()) < 50
    assert "q10" in said.stdout
    assert "--tab-book" in said.stdout
    written = (tmp_path / "tabs.xlsx").read_bytes()
    for path, message in (("tabs.xlsx", "never overwritten"), ("tabs.xls", "must end in .xlsx")):
        again = CliRunner().invoke(app, [*command.split(), path])
        assert again.exit_code == 2
        assert message in " ".join(again.output.split())
    assert (tmp_path / "tabs.xlsx").read_bytes() == written
