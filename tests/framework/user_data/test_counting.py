"""For every question, the interviews less the listed exclusions are its n."""

from collections import Counter

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import pollbench as pb
from support import census, people, rng

QUESTIONS = ["vote", "issue"]


def holed_poll(seed):
    draw, poll = rng(seed), people(300, seed)

    def sometimes(column, other):
        return np.where(draw.random(300) < 0.1, other, column)

    return poll.assign(
        area=draw.choice(["X", "Y"], 300),
        wave=draw.choice([1, 2], 300),
        age=sometimes(poll["age"], None),
        vote=sometimes(sometimes(poll["vote"], "dk"), None),
        issue=draw.choice(["yes", "no", "dk", None], 300, p=[0.4, 0.4, 0.1, 0.1]),
        keen=sometimes("yes", "no"),
        adult=sometimes("yes", "no"),
        **{name: sometimes(draw.uniform(0.5, 1, 300), 0) for name in ("base", "final", "likely")},
    )


@settings(max_examples=30)
@given(
    seed=st.integers(0, 999),
    estimator=st.sampled_from(
        ["raking", "raking:missing=drop", "mrp:draws=100", "pollster", "unweighted"]
    ),
    chosen=st.fixed_dictionaries(
        {},
        optional={
            "turnout": st.just("likely"),
            "base_weight": st.just("base"),
            "among": st.just("keen == yes"),
            "sample": st.just("adult == yes"),
            "wave": st.just("wave"),
        },
    ),
    areas=st.sampled_from(["none", "sized", "apart"]),
)
def test_the_exclusions_account_for_every_interview(seed, estimator, chosen, areas):
    poll = holed_poll(seed)
    # Amounts that sum to 100 in each area give them no sizes, so there is no whole.
    cells = census().drop(columns="area") if areas == "none" else census(["X", "Y"])
    cells["count"] *= 10 if areas == "sized" else 1
    options = {"leave_out": "dk", "published_weight": "final", "estimators": estimator}
    found = pb.adjust(poll, QUESTIONS, cells, **options, **chosen)

    sample = poll[poll["adult"] == "yes"] if "sample" in chosen else poll
    sample = sample[sample["base"] > 0] if "base_weight" in chosen else sample
    assert found.about.interviews == len(sample)
    needs = {
        "wave == 2": "wave" in chosen,
        "keen == 'yes'": "among" in chosen,
        "likely > 0": "turnout" in chosen and estimator != "unweighted",
        "final > 0": estimator == "pollster",
        "age.notna()": estimator in ("raking:missing=drop", "mrp:draws=100"),
    }
    for condition in (condition for condition, holds in needs.items() if holds):
        sample = sample.query(condition)
    for question in QUESTIONS:
        by_area = found.estimates.query("question == @question").groupby("area")["n"].first()
        n = by_area.get("all", by_area.sum())
        excluded = Counter(found.about.excluded[question])
        assert n == found.about.interviews - excluded.total()
        assert n == sample[question].isin(["a", "b", "yes", "no"]).sum()
        if "wave" not in chosen:
            assert Counter(found.left_out.query("question == @question")["reason"]) == excluded


def test_those_who_will_not_vote_are_listed_on_the_page(tmp_path):
    poll = people().drop(columns="area").assign(likely=[0, 1, 1, 1] * 100)
    found = pb.adjust(poll, "vote", census().drop(columns="area"), turnout="likely")
    page = pb.report(found, tmp_path / "page.html").read_text("utf-8")
    assert "Base: 300 people." in page
    assert "The shares exclude 100 (a turnout of 0)." in page
