"""A file as people save it reads like a clean one, or the message names the cause."""

import re
import sys
from datetime import date, datetime

import pandas as pd
import pyreadstat
import pytest
import rdata

from pollbench import InputError
from pollbench.user_data.files import limits
from pollbench.user_data.files.dates import dates
from pollbench.user_data.files.reading import read
from pollbench.user_data.settings.polls import FileSettings
from pollbench.user_data.spelling import key
from pollbench.user_data.tables.footers import require_no_footer

CLEAN = "place,n,share,date\nOrléans,1024,0.45,2020-11-03\nNone,980,0.5,2020-11-23\n"
FRAME = pd.DataFrame(
    {
        "place": ["Orléans", "None"],
        "n": [1024.0, 980.0],
        "share": [0.45, 0.5],
        "date": [datetime(2020, 11, 3), datetime(2020, 11, 23)],
    }
)


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8", header=(), **spelling):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read(
            tmp_path / "t.csv", "the table", header=header, settings=FileSettings(**spelling)
        )

    return save


def assert_clean(sheet):
    assert list(sheet.labels(sheet.column("place"))) == ["Orléans", "None"]
    assert list(sheet.numbers(sheet.column("n"))) == [1024, 980]
    assert list(sheet.numbers(sheet.column("share"))) == [0.45, 0.5]
    assert list(dates(sheet, sheet.column("date"))[0]) == [date(2020, 11, 3), date(2020, 11, 23)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(saved, encoding):
    assert_clean(saved(CLEAN, encoding))


def test_valid_utf_8_is_never_taken_for_another_encoding(saved):
    # Judged by how natural the text looks, these bytes are Windows-1252.
    sheet = saved(
        "vote,sex,age,region\n疚尔崇嚎,Female,19,Île-de-France\n疚尔崇嚎,Male,72,North East\n"
        "Red,Male,22,North East\n疚尔崇嚎,Male,38,North East\nDon't know,Female,53,Île-de-France\n"
        "Don't know,Female,52,North East\nRed,Male,26,North East\n疚尔崇嚎,Male,88,Île-de-France\n"
    )
    assert set(sheet.labels("region")) == {"Île-de-France", "North East"}


SPELLINGS = {
    "tabs": CLEAN.replace(",", "\t"),
    "decimal commas": CLEAN.replace(",", ";").replace("0.", "0,"),
    "thousands points": CLEAN.replace(",", ";").replace("0.", "0,").replace("1024", "1.024"),
    "thousands commas": CLEAN.replace("1024", '"1,024"'),
    "percents": CLEAN.replace("0.45", "45%").replace("0.5", "50 %"),
    "stray spaces": CLEAN.replace(",", " , "),
    "capitals": CLEAN.replace("place,n,share,date", "Place,N,SHARE,Date"),
    "empty rows": "\n" + CLEAN.replace("\n", "\r\n,,,\r\n\r\n"),
    "title": "Polls, autumn 2020\nSource: us,,,\n\n" + CLEAN,
    "row names": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "day first": CLEAN.replace("2020-11-03", "3/11/2020").replace("2020-11-23", "23.11.20"),
    "month first": CLEAN.replace("2020-11-03", "11/3/2020").replace("2020-11-23", "11/23/2020"),
    "month names": CLEAN.replace("2020-11-03", '"Nov 3, 2020"').replace("2020-11-23", "23-Nov-20"),
    "times": CLEAN.replace("2020-11-03", "2020-11-03T23:30:00-05:00"),
}


@pytest.mark.parametrize("name", SPELLINGS)
def test_spellings(saved, name):
    assert_clean(saved(SPELLINGS[name]))


WRITERS = {
    "xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "parquet": lambda path: pytest.importorskip("pyarrow") and FRAME.to_parquet(path),
    "sav": lambda path: pyreadstat.write_sav(FRAME, path),
    "dta": lambda path: pyreadstat.write_dta(FRAME, path),
    "rds": lambda path: rdata.write_rds(
        path, FRAME.astype({"date": str}).astype({"date": object, "place": object})
    ),
}


@pytest.mark.parametrize("suffix", WRITERS)
def test_formats(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"t.{suffix}")
    assert_clean(read(path, "the table"))
    path.write_bytes(b"something else")
    with pytest.raises(InputError, match=f"Cannot read .*t.{suffix}"):
        read(path, "the table")


def test_a_workbook_of_several_tables_needs_one_named(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        FRAME.head(1).to_excel(book, sheet_name="Old", index=False)
        FRAME.to_excel(book, sheet_name="New", index=False)
    with pytest.raises(InputError, match=r"sheets 'Old', 'New'\. Name one"):
        read(tmp_path / "t.xlsx", "the table")
    assert_clean(read(f"{tmp_path}/t.xlsx#new", "the table"))


def test_an_ambiguous_number_is_an_error_until_the_user_settles_it(saved):
    text = "n;share\n1,024;0,45\n980;0,5\n"
    with pytest.raises(InputError, match=r"'1,024' in row 2, .* 1024 or 1\.024, .*decimal commas"):
        saved(text).numbers("n")
    assert saved(text, decimal="point").numbers("n")[2] == 1024
    with pytest.raises(InputError, match=r"1\.024 or 1024"):
        saved("n,share\n1.024,45\n").numbers("n", whole=True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("a,b\n", "has no rows"),
        ("a,b\n1,2\n3,4\n5,6,7\n", "row 4 has more cells than the header"),
        ('a,b,c\n1,2,"x\n3,4,y\n5,6,z"\n7,8,w\n', "'c' has a quote before 'x' in row 2 .* 2 rows"),
        ('a,b,c\n"x,1,2\n"y,3,4\n5,6,7\n', "row 2 has a quote that is not closed.*x,1,2"),
        ('a,b,c\n0,0,0\n1,"x,2\n3,4,"y\n5,6,7\n', "row 3 has a quote that is not closed"),
        ('a,b,c\n1,2,"x\n3,4,y\n', "row 2 has a quote that is not closed"),
        ('a,b,c\n1,2,x\n3,4,"y', "row 3 has a quote that is not closed"),
        pytest.param('a,b\n1,"x\n' + "3,4\n" * 50_000, "row 2 has a quote", id="long"),
        ('a,b,c\n1,2,"x\n3,4,5 ft 10"\n7,8,w\n', "quote before 'x' in row 2 .* 1 row\\."),
        ("a,a\n1,2\n", "2 columns called 'a'"),
        ("a,b\nabout 1,2\n", "'about 1' in row 2, which is not a number"),
        ("a;b\n0,5;2\n0,25;2\n0.5;2\n", "'0.5' in row 4, whose decimal mark"),
    ],
)
def test_faults_are_named(saved, text, message):
    def numbers():
        sheet = saved(text)
        return sheet.numbers(sheet.column("a"))

    with pytest.raises(InputError, match=message):
        numbers()


def test_one_level_has_many_spellings():
    assert len({key(value) for value in (1, 1.0, "1", "1.0", " 01")}) == 1
    assert key("18 – 29") == key("18-29") != key("18-30")


@pytest.mark.parametrize(("what", "limit"), [("bytes", 10), ("rows", 1), ("cells", 7)])
def test_limits(saved, monkeypatch, what, limit):
    monkeypatch.setitem(limits.LIMITS, what, limit)
    with pytest.raises(InputError, match=f"{what}, and the limit is {limit}"):
        saved(CLEAN)


def test_a_comment_may_run_over_several_lines(saved):
    assert len(saved('a,b,c\n1,2,"Well,\nyes, and\n\nno"\n3,4,y\n').cells) == 2
    assert len(saved('a,b,c\n"Well, yes, and\nno",1,2\n"Big" man,3,4\n').cells) == 2


@pytest.mark.parametrize("title", ["Polls, ours, autumn, 2020", "Polls, ours, a, b, c", "n,2"])
def test_a_known_column_tells_the_header_from_a_title(saved, title):
    assert_clean(saved(f"{title}\n{CLEAN}", header=["N"]))


def test_one_column(saved, tmp_path):
    pd.DataFrame({"sex": ["f", "not said"]}).to_excel(tmp_path / "t.xlsx", index=False)
    for sheet in (saved("sex\nf\nnot said\n"), read(tmp_path / "t.xlsx", "the table")):
        assert list(sheet.labels("sex")) == ["f", "not said"]


def test_a_code_is_shown_as_a_whole_number(saved):
    assert list(saved("a,b\n1.0,1\n1.5,2\n").labels("a")) == ["1", "1.5"]


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("error", ["#REF!", "#DIV/0!", "#VALUE!", "#NAME?", "#WERT!", "Err:502"])
def test_a_failed_formula_is_an_error_where_it_is_used(tmp_path, suffix, error):
    table = pd.DataFrame({"a": [1, error, 3], "b": ["#1!", "#N/A", "#yes!"]})
    save = table.to_csv if suffix == "csv" else table.to_excel
    save(tmp_path / f"t.{suffix}", index=False)
    sheet = read(tmp_path / f"t.{suffix}", "the table")
    assert list(sheet.labels("b")) == ["#1!", "#N/A", "#yes!"]
    assert list(sheet.blank("b")) == [False, True, False]
    assert list(sheet.take(~sheet.blank("b")).labels("a")) == ["1", "3"]
    for use in (sheet.labels, sheet.numbers):
        with pytest.raises(InputError, match=f"column 'a' has '{re.escape(error)}' in row 3"):
            use("a")


ANSWERS = "7,f,Red,\n8,m,Blue,Tax\n9,m,Red,\n"
IMPORT_IDS = ",".join(['"{""ImportId"":""QID1""}"'] * 4)
EXPORTS = {
    "Qualtrics": f"id,sex,vote,issue\nId,Your sex?,Your vote?,Why?\n{IMPORT_IDS}\n",
    "Qualtrics, tidied": f"id,sex,vote,issue\n{IMPORT_IDS}\n",
    "Qualtrics, two rows": "ResponseId,sex,vote,issue\nResponse ID,Sex,Your vote,Why\n",
    "SurveyMonkey": "Respondent ID,sex,vote,\n,Response,Response,Tax\n",
}
WORDING = {"Qualtrics": "Your vote?", "Qualtrics, two rows": "Your vote"}


@pytest.mark.parametrize("name", EXPORTS)
def test_a_survey_tools_further_header_rows_are_no_respondents(saved, tmp_path, name):
    sheet = saved(EXPORTS[name] + ANSWERS, header=["vote"])
    assert sheet.cells.index[0] == EXPORTS[name].count("\n") + 1
    frame = pd.read_csv(tmp_path / "t.csv")
    frame.to_excel(tmp_path / "t.xlsx", index=False)
    for found in (sheet, read(frame, "the poll"), read(tmp_path / "t.xlsx", "the poll")):
        assert list(found.labels("vote")) == ["Red", "Blue", "Red"]
        assert found.wording.get("vote") == WORDING.get(name)


@pytest.mark.parametrize("asked", ["Safe?", "Tram", "q*"])
@pytest.mark.parametrize("mark", ["Response", ""])
def test_survey_monkeys_grids_are_named_and_worded_by_both_headers(saved, asked, mark):
    headers = f"Respondent ID,sex,Used?,,Safe?,,\n,{mark},Bus,Rail,Bus,Rail,Tram\n"
    sheet = saved(headers + "1,f,Often,Never,Very,Not,Not\n" * 3, header=[asked])
    assert list(sheet.labels("sex")) == ["f"] * 3
    assert sheet.wording == {
        "Used?": "Used? - Bus",
        "Used? - Rail": "Used? - Rail",
        "Safe?": "Safe? - Bus",
        "Safe? - Rail": "Safe? - Rail",
        "Tram": "Safe? - Tram",
    }
    assert sheet.columns[2:] == list(sheet.wording)


@pytest.mark.parametrize(("second", "times"), [("No,Your sex?,Vote,Why", 1), ("A,B,C,D", 10)])
def test_what_may_be_a_second_header_is_refused(saved, second, times):
    with pytest.raises(InputError, match="row 2 looks like a second header"):
        saved(f"id,gender,party,issue\n{second}\n" + ANSWERS * times)


def test_an_unusual_first_respondent_is_kept(saved):
    assert len(saved("id,sex,vote,issue\nR_1,x,Red,Why not?\n" + ANSWERS * 10).cells) == 31
    assert len(saved("Red,Blue,sex\nRed,Blue,f\nRed,,m\n,Blue,f\n").cells) == 3


@pytest.mark.parametrize(
    "footer", ["Total,,,", ",,,90", "Summe,,,90\nSource: us", "* Weighted", "```"]
)
def test_a_total_or_a_note_is_no_respondent(saved, footer):
    text = "id,sex,vote,weight\n" + "".join(f"R_{i},f,Red,4.5\n" for i in range(20))
    require_no_footer(saved(text + "R_20,,,\nR_21,m,,4.5\n"), ["vote"])
    with pytest.raises(InputError, match="in row 22, which looks like a total or a note"):
        require_no_footer(saved(text + footer), ["vote"])


def test_parquet_without_its_extra_says_how_to_install_it(tmp_path, monkeypatch):
    (tmp_path / "t.parquet").write_bytes(b"PAR1")
    monkeypatch.setitem(sys.modules, "pyarrow", None)
    with pytest.raises(InputError, match=r'"\.\[parquet\]" or uv sync --extra parquet$'):
        read(tmp_path / "t.parquet", "the table")
