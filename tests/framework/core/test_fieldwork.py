"""Each piece of fieldwork counts once."""

from datetime import date

import pytest

import pollbench as pb


def poll(start, end, pollster="A", area="X", n=1000, share=0.5):
    days = {"start": date(2020, 10, start), "end": date(2020, 10, end)}
    return pb.Poll.topline({"a": share, "b": 1 - share}, n, area=area, pollster=pollster, **days)


def test_a_tracker_keeps_its_latest_release_and_those_clear_of_it():
    daily = [poll(day, day + 2) for day in range(1, 9)]
    assert [kept.end.day for kept in pb.count_once(daily)] == [4, 7, 10]
    assert [kept.end.day for kept in pb.count_once(reversed(daily))] == [10, 7, 4]


def test_other_pollsters_and_areas_are_other_fieldwork():
    polls = [poll(1, 3), poll(1, 3, "B"), poll(1, 3, area="Y")]
    assert pb.count_once(polls) == polls


def test_the_best_ranked_version_is_kept_or_else_the_largest():
    likely, registered = polls = [poll(1, 3, n=800), poll(1, 3)]
    assert pb.count_once(polls, [0, 1]) == [likely]
    assert pb.count_once(polls) == [registered]


def test_polls_with_no_pollster_repeat_only_their_copies():
    polls = [poll(1, 3, ""), poll(1, 3, "", share=0.4), poll(1, 3, "")]
    assert pb.count_once(polls) == polls[:2]


def test_no_polls_and_too_few_ranks():
    assert pb.count_once([]) == []
    with pytest.raises(pb.InputError, match="0 ranks for 1 polls"):
        pb.count_once([poll(1, 3)], [])
