"""R's times are read on Windows too, which knows no local time before 1970."""

import errno
from datetime import datetime
from pathlib import Path

from pollbench.user_data.files import r_files

EARLY = Path(__file__).parents[3] / "cases" / "r-files" / "early-times.rds"


class OnWindows(datetime):
    @classmethod
    def fromtimestamp(cls, seconds):
        if seconds < 0:
            raise OSError(errno.EINVAL, "Invalid argument")
        return datetime.fromtimestamp(seconds)


def test_a_time_before_1970_with_no_zone_is_read(monkeypatch):
    monkeypatch.setattr(r_files, "datetime", OnWindows)
    assert [day[:7] for day in r_files.read_r(EARLY).labels("when")] == ["1948-11", "2020-11"]
