"""Weights go beside the rows as they were, in a new file in which text stays text."""

import pandas as pd
import pytest

from pollbench import InputError
from pollbench.user_data.files.reading import read
from pollbench.user_data.files.writing import write_beside


def written(tmp_path, text, name="out.csv"):
    (tmp_path / "in.csv").write_text(text, "utf-8")
    sheet = read(tmp_path / "in.csv", "the poll")
    write_beside(sheet, pd.DataFrame({"weight": [0.5, None]}, sheet.cells.index), tmp_path / name)
    return (tmp_path / name).read_text("utf-8-sig")


def test_text_is_kept_and_formulas_are_marked(tmp_path):
    assert written(tmp_path, "id,=sum,weight\n007,=1+1,-1.50\n8, NA ,-1+2\n") == (
        "id,'=sum,weight,new_weight\n007,'=1+1,-1.50,0.5\n8, NA ,'-1+2,\n"
    )


def test_semicolons_and_decimal_commas_are_kept(tmp_path):
    assert written(tmp_path, "é;x\na;0,25\nb;1\n") == "é;x;weight\na;0,25;0,5\nb;1;\n"


@pytest.mark.parametrize(
    ("name", "message"), [("in.csv", "never overwritten"), ("w.sav", ".csv"), ("a/w.csv", "folder")]
)
def test_only_a_new_text_file_is_written(tmp_path, name, message):
    with pytest.raises(InputError, match=message):
        written(tmp_path, "a,b\n1,2\n3,4\n", name)
    assert (tmp_path / "in.csv").read_text() == "a,b\n1,2\n3,4\n"
