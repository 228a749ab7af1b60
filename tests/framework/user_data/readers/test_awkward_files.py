"""Encodings, merged and stray cells, damaged columns, and advice that works when it is followed."""

import re
import shlex
import tomllib
import tracemalloc
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import pollbench as pb
from pollbench.user_data.files.reading import read
from pollbench.user_data.settings.polls import FileSettings
from support import cli
from support_adjust import raked, share

CASES = Path(__file__).parents[3] / "cases"
ODD = CASES / "odd-files"


def percent(found, option="Red"):
    return round(100 * share(found, option=option), 1)


def files(name, poll="poll.csv", targets="margins.csv"):
    return CASES / name / poll, CASES / name / targets


def test_a_guessed_encoding_is_named_and_can_be_given():
    assert any("taken for Windows-1252" in note for note in raked(*files("cyrillic")).notes)
    found = raked(*files("cyrillic"), encoding="windows-1251")
    assert percent(found, "Красные") == 53.1
    assert not any("taken for" in note for note in found.notes)
    for name in ("klingon", "hex"):
        with pytest.raises(pb.InputError, match=f"Unknown encoding '{name}'"):
            raked(*files("cyrillic"), encoding=name)


def test_unicode_beside_a_file_in_a_code_page_stays_unicode(tmp_path):
    (tmp_path / "r.toml").write_text('[vote.merge]\n"Алые" = ["Красные"]', "utf-8")
    found = raked(*files("cyrillic"), encoding="cp1251", recodes=tmp_path / "r.toml")
    assert percent(found, "Алые") == 53.1


@pytest.mark.parametrize(
    ("data", "encoding"),
    [
        ("Grüne\n".encode() * 50 + "Grüne\n".encode("cp1252"), None),
        ("Grüne\n".encode() + "Grüne\n".encode("cp1252") * 50, "latin-1"),
        ("Grüne\n".encode() + "Grüne\n".encode("cp1252"), "utf-8"),
        ("Città\nCittÃ\xa0\n".encode(), None),
        ("Grüne\nGr\ufffdne\n".encode(), None),
        ("Синие\n".encode() + "Синие\n".encode("cp1251"), "cp1251"),
        ("绿党\n".encode() + "绿党\n".encode("gbk"), "gbk"),
        ("绿党\n".encode() + "绿党\n".encode("gbk"), None),
    ],
    ids=[
        "appended",
        "prepended",
        "said to be UTF-8",
        "saved again",
        "replaced",
        "Cyrillic",
        "GBK",
        "unnamed",
    ],
)
def test_a_party_is_never_split_by_its_bytes(tmp_path, data, encoding):
    (tmp_path / "t.csv").write_bytes(b"vote\n" + data)
    with pytest.raises(pb.InputError, match=r"row \d+.*(in another encoding|is not text in)"):
        read(tmp_path / "t.csv", "", settings=FileSettings(encoding=encoding)).labels("vote")


def test_words_that_are_utf_8_by_chance_are_read(tmp_path):
    (tmp_path / "t.csv").write_bytes("vote\nТак\nНі\n".encode("cp1251"))
    sheet = read(tmp_path / "t.csv", "", settings=FileSettings(encoding="cp1251"))
    assert list(sheet.labels("vote")) == ["Так", "Ні"]


@pytest.mark.parametrize(("name", "bad"), [("cut.sav", "say"), ("baddate.dta", "when")])
def test_a_bad_cell_costs_only_its_column(name, bad):
    found = pb.adjust(ODD / name, "vote", estimators="unweighted")
    assert set(found.estimates["estimate"]) == {0.5}
    assert any(f"column {bad!r} cannot be read" in note for note in found.notes)
    with pytest.raises(pb.InputError, match=f"{bad!r} has a cell that cannot be read.*as CSV"):
        pb.adjust(ODD / name, "vote", estimators="unweighted", by=bad)


def test_the_separator_is_the_one_that_gives_a_known_column():
    assert read(ODD / "bars-in-cells.csv", "", header=["vote"]).columns[0] == "vote"


def test_a_stray_cell_far_below_costs_no_table_of_blanks(tmp_path):
    book = openpyxl.Workbook()
    for row in (["vote", "age"], ["R", 30], ["B", 40]):
        book.active.append(row)
    book.active["J50000"] = " "
    book.save(tmp_path / "t.xlsx")
    read(CASES / "hidden-rows" / "poll.xlsx", "")  # The imports are not what is measured.
    tracemalloc.start()
    sheet = read(tmp_path / "t.xlsx", "")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sheet.cells.index.tolist() == [2, 3]
    assert peak < 2_000_000


def test_a_label_merged_down_its_rows_is_each_rows(tmp_path):
    poll, targets = files("merged-target-cells", targets="targets.xlsx")
    assert percent(raked(poll, targets)) == 53.1
    pd.read_excel(targets, engine="openpyxl").to_csv(tmp_path / "t.csv", index=False)
    assert percent(raked(poll, tmp_path / "t.csv")) == 53.1
    cells = pd.DataFrame({"sex": [*"FFMM"], "age": [*"abab"], "count": [1, 2, 3, 4]})
    cells.set_index(["sex", "age"]).to_excel(tmp_path / "t.xlsx", startrow=2, startcol=1)
    assert list(read(tmp_path / "t.xlsx", "").labels("sex")) == [*"FFMM"]


def test_hidden_rows_count():
    path = CASES / "hidden-rows" / "poll.xlsx"
    rows = openpyxl.load_workbook(path).active
    assert sum(row.hidden for row in rows.row_dimensions.values()) == 120
    assert len(read(path, "").cells) == rows.max_row - 1


def test_the_recode_for_a_tick_box_works():
    with pytest.raises(pb.InputError, match="tick box") as error:
        pb.adjust(files("tick-box")[0], "tv", files("tick-box")[1])
    recodes = tomllib.loads(str(error.value).partition("recodes: ")[2].replace("] m", "]\nm"))
    found = pb.adjust(files("tick-box")[0], "tv", files("tick-box")[1], recodes=recodes)
    assert percent(found, "TV") == 40.7


def test_the_advice_on_replicate_weights_works():
    poll, reference = files("replicate-weights", targets="ref.csv")
    arguments = ["adjust", poll, "--outcome", "vote", "--population", reference, "-e", "raking"]
    advice = re.search("-c .*", " ".join(cli(*arguments).stderr.split()))[0]
    assert re.search(r"Red +52\.8", cli(*arguments, *shlex.split(advice)).stdout)
