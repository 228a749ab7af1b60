"""Dates as people write them."""

from datetime import date, datetime

import pytest

from pollbench import InputError
from pollbench.user_data.files.dates import dates, day, period, periods
from pollbench.user_data.files.reading import read
from pollbench.user_data.settings.polls import FileSettings


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8", **spelling):
        (tmp_path / "t.csv").write_bytes(text.encode(encoding))
        return read(tmp_path / "t.csv", "the table", settings=FileSettings(**spelling))

    return save


def test_an_ambiguous_date_is_an_error_until_the_user_settles_it(saved):
    text = "date,n\n03/04/2020,1\n05/06/2020,2\n"
    with pytest.raises(InputError, match=r"'03/04/2020' in row 2.*day-first or month-first"):
        dates(saved(text), "date")
    assert dates(saved(text, date_order="day-first"), "date")[0][2] == date(2020, 4, 3)


@pytest.mark.parametrize("text", ["Nov 2020", "3 Nov", "3-5 Nov", "20-11-03", "44138", "4/23/2020"])
def test_no_date_is_guessed(saved, text):
    with pytest.raises(InputError, match=f"'{text}' in row 2"):
        dates(saved(f"date,n\n{text},1\n23/04/2020,2\n24/04/2020,3\n"), "date")


@pytest.mark.parametrize("text", ["13/10/64", "13-Oct-64"])
def test_a_year_of_two_digits_is_not_far_ahead(saved, text):
    assert dates(saved(f"date,n\n{text},1\n"), "date")[0][2] == date(1964, 10, 13)


@pytest.mark.parametrize(
    "text",
    [
        *("2020-11-03", "2020/11/3", "20201103", "2020-Nov-03", "2020. 11. 03.", "3.11.2020"),
        *("3 Nov 2020", "03NOV2020", "3-Nov-20", "3 Nov 20", "3 Nov '20", "3. Nov. 2020"),
        *("Nov. 3, 2020", "November 3rd 2020", "Tuesday the 3rd of November, 2020", "03-11-2020"),
        *("2020-11-03T23:10:00Z", "2020-11-03 23:10:00.5-05:00", "3/11/20 9:05 PM"),
        *("Tue, 03 Nov 2020 10:00:00 GMT", "Tue Nov 3 10:00:00 EST 2020", "3 Nov 2020 at 9pm"),
        *("03NOV2020:10:00:00", "3 Nov 2020[a]", datetime(2020, 11, 3, 9), date(2020, 11, 3)),
    ],
)
def test_one_day(text):
    assert day(text, day_first=True) == date(2020, 11, 3)


RANGES = {
    ("2024-04-19", "2024-04-21"): [
        *("19th-21st April 2024", "19–21 Apr 2024", "19 - 21 Apr 24", "19 to 21 April, 2024"),
        *("April 19–21, 2024", "Apr. 19th - 21st 2024", "Apr 19 through Apr 21, 2024"),
        *("19-21/04/2024", "19.-21.04.2024", "19.04.–21.04.2024", "19/4/24-21/4/24"),
        *("4/19 - 4/21/2024", "4/19-21/2024", "4/19-4/21/24", "04-19-2024 - 04-21-2024"),
        *("2024-04-19 to 2024-04-21", "2024-04-19/2024-04-21", "Fri 19 – Sun 21 April 2024[12]"),
    ],
    ("2020-06-29", "2020-07-02"): ["29 Jun – 2 Jul 2020", "June 29 – July 2, 2020"],
    ("2019-12-28", "2020-01-03"): [
        *("28 Dec – 3 Jan 2020", "28 Dec 2019 – 3 Jan 2020", "12/28 - 1/3/2020"),
        *("December 28, 2019 – January 3, 2020", "Dec 28-Jan 3, 2020"),
    ],
}


@pytest.mark.parametrize(("ends", "text"), [(k, text) for k in RANGES for text in RANGES[k]])
def test_a_range_gives_its_start_and_end(saved, ends, text):
    sheet = saved(f'date,n\n"{text}",1\n')
    assert tuple(map(str, periods(sheet, "date")[0].loc[2])) == ends
    assert str(dates(sheet, "date")[0][2]) == ends[1]


@pytest.mark.parametrize(
    "text",
    [
        *("19th-21st April", "April 19-21", "Apr 19, 21", "19 April 21st", "19 Apr - 21", "Apr-21"),
        *("28 Apr-13 May", "10/20 - 10/22", "10/20-22", "19, 21 April 2024", "Apr-May 2024"),
        *("21-19 April 2024", "28-2 Jul 2020", "5 May - 3 Apr 2020", "30-31 Apr 2024", "3 2020"),
        *("28 Dec 2020 - 3 Jan 2020", "1-3, 5-7 May 2024", "mid-April 2024", "3 May 10:20", ""),
    ],
)
def test_a_day_is_never_taken_for_a_year_nor_a_range_guessed(text):
    assert period(text, day_first=True) is period(text, day_first=False) is None


def test_a_numeric_range_can_be_ambiguous(saved):
    with pytest.raises(InputError, match="day-first or month-first"):
        periods(saved("date,n\n10/1 - 10/3/2020,1\n"), "date")
