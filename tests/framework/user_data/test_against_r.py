"""Groups, leads, nets, means, tests and designs, against R's survey package."""

import io
import subprocess

import numpy as np
import pandas as pd
import pytest

import pollbench as pb
from support import people, rng
from support_adjust import TARGETS

IN_R = """
suppressMessages(library(survey))
options(survey.lonely.psu = "adjust")
poll <- read.csv("poll.csv", stringsAsFactors = TRUE)
design <- svydesign(ids = {ids}, strata = {strata}, weights = ~bw, data = poll, nest = TRUE)
totals <- c(`(Intercept)` = 1, sexm = 0.5, `age35-59` = 0.4, `age60+` = 0.3) * sum(poll$bw)
raked <- calibrate(design, ~ sex + age, totals, calfun = "raking", epsilon = 1e-13, maxit = 200)
rows <- NULL
add <- function(question, by, group, found, levels) {{
  pairs <- combn(levels, 2)
  leads <- apply(pairs, 2, function(pair) {{
    lead <- svycontrast(found, (levels == pair[1]) - (levels == pair[2]))
    c(coef(lead), SE(lead))
  }})
  option <- c(levels, paste(pairs[1, ], pairs[2, ]), paste(pairs[2, ], pairs[1, ]))
  estimate <- c(coef(found), leads[1, ], -leads[1, ])
  se <- c(SE(found), leads[2, ], leads[2, ])
  rows <<- rbind(rows, data.frame(question, by, group, option, estimate, se))
}}
for (question in c("vote", "issue")) {{
  asked <- subset(raked, poll[[question]] != "dk")
  levels <- setdiff(levels(poll[[question]]), "dk")
  votes <- reformulate(sprintf("I(%s * (%s == '%s'))", "{turnout}", question, levels))
  shares <- function(x, d, ...) svyratio(x, ~I({turnout} + 0 * bw), d, covmat = TRUE)
  whole <- shares(votes, asked)
  add(question, "", "", structure(coef(whole), var = vcov(whole), class = "svystat"), levels)
  for (by in c("region", "sex")) for (group in levels(poll[[by]])) {{
    part <- shares(votes, subset(asked, poll[[by]] == group))
    add(question, by, group, structure(coef(part), var = vcov(part), class = "svystat"), levels)
  }}
}}
write.csv(rows, "ratios.csv", row.names = FALSE)
groups <- svyby(~vote, ~region, subset(raked, vote != "dk"), svymean)
north <- svymean(~vote, subset(raked, vote != "dk" & region == "north"))
lead <- svycontrast(north, c(votea = 1, voteb = -1))
write.csv(data.frame(
  name = c(names(coef(groups)), "lead"),
  estimate = c(coef(groups), coef(lead)),
  se = c(unlist(SE(groups)), SE(lead))
), row.names = FALSE)
"""
DESIGNS = {
    "simple": ({}, "~1", "NULL"),
    "clusters": ({"cluster": "point"}, "~point", "NULL"),
    "strata": ({"stratum": "layer"}, "~1", "~layer"),
    "both": ({"stratum": "layer", "cluster": "psu"}, "~psu", "~layer"),
    "a lone cluster": ({"stratum": "lonely", "cluster": "point"}, "~point", "~lonely"),
}
CELL = ["question", "by", "group", "option"]


@pytest.fixture(scope="module")
def poll():
    draw, frame = rng(4), people(1500).drop(columns="area")
    point = draw.integers(60, size=len(frame))
    pull = draw.random(60)[point] > draw.random(len(frame))
    other = draw.choice(["c", "d", "dk"], len(frame))
    return frame.assign(
        vote=frame["vote"].mask(pull & (draw.random(len(frame)) < 0.7), other),
        issue=draw.choice(["no", "yes", "dk"], len(frame)),
        region=draw.choice(["east", "north", "west"], len(frame)),
        point=point,
        # Each stratum numbers its clusters from 0.
        layer=point // 10,
        psu=point % 10,
        lonely=np.where(point == 0, 9, point // 10),
        bw=draw.uniform(0.5, 2, len(frame)),
        likely=draw.random(len(frame)),
    )


def both(poll, folder, design, turnout=None):
    keywords, ids, strata = DESIGNS[design]
    poll.to_csv(folder / "poll.csv", index=False)
    script = IN_R.format(ids=ids, strata=strata, turnout=turnout or 1)
    (folder / "check.R").write_text(script)
    said = subprocess.run(["Rscript", "check.R"], cwd=folder, capture_output=True, text=True)
    assert not said.returncode, said.stderr
    found = pb.adjust(
        poll,
        ["vote", "issue"],
        TARGETS,
        by=["region", "sex"],
        leave_out="dk",
        base_weight="bw",
        turnout=turnout,
        estimators="raking",
        **keywords,
    )
    ours = found.estimates.query("estimator == 'raking'")
    leads = found.contrasts.query("estimator == 'raking'")
    leads = leads.assign(option=leads["first"] + " " + leads["second"])
    ratios = pd.read_csv(folder / "ratios.csv", keep_default_na=False)
    return ours, leads, ratios, pd.read_csv(io.StringIO(said.stdout), index_col="name")


@pytest.mark.parametrize(
    ("design", "turnout"), [*((design, None) for design in DESIGNS), ("both", "likely")]
)
def test_every_cell_and_lead_is_as_in_r(poll, tmp_path, r_survey, design, turnout):
    ours, leads, ratios, by_region = both(poll, tmp_path, design, turnout)
    assert (len(ours), len(leads)) == (6 * (4 + 2), 6 * 2)
    for rows in (ours, leads):
        theirs = rows[CELL].merge(ratios, how="left")
        for figure in ("estimate", "se"):
            assert rows[figure].to_numpy() == pytest.approx(theirs[figure].to_numpy(), abs=1e-8)
    if turnout is None:
        regions = ours.query("question == 'vote' and by == 'region'")
        theirs = by_region.loc[regions["group"] + ":vote" + regions["option"]]
        figures = ["estimate", "se"]
        assert regions[figures].to_numpy() == pytest.approx(theirs.to_numpy(), abs=1e-8)
        lead = leads.query("question == 'vote' and group == 'north'").iloc[0]
        assert {lead["first"], lead["second"]} == {"a", "b"}
        assert lead[figures].abs().tolist() == pytest.approx(by_region.loc["lead"].abs().tolist())


TESTS_IN_R = """
poll$score <- c(a = 2, b = 1, c = -1, d = NA, dk = NA)[as.character(poll$vote)]
poll$net <- ifelse(poll$vote == "dk", NA, poll$vote %in% c("a", "c"))
poll$b <- ifelse(poll$vote == "dk", NA, poll$vote == "b")
rows <- NULL
for (figure in c("score", "net", "b", "likely")) {{
  asked <- subset(update(raked, y = as.numeric(poll[[figure]])), !is.na(poll[[figure]]))
  add <- function(group, found) {{
    rows <<- rbind(rows, data.frame(figure, group, estimate = coef(found), se = c(SE(found))))
  }}
  add("", svymean(~y, asked, na.rm = TRUE))
  for (by in c("region", "sex")) {{
    groups <- levels(poll[[by]])
    totals <- reformulate(c(
      sprintf("I(ifelse(is.na(y), 0, y) * (%s == '%s'))", by, groups),
      sprintf("I(1 * (!is.na(y)) * (%s == '%s'))", by, groups)
    ))
    sums <- svytotal(totals, asked)
    names(sums) <- c(paste0("y", groups), paste0("n", groups))
    dimnames(attr(sums, "var")) <- list(names(sums), names(sums))
    for (g in groups) add(g, svycontrast(sums, str2lang(sprintf("y%1$s / n%1$s", g))))
    for (pair in combn(groups, 2, simplify = FALSE)) {{
      gap <- sprintf("y%1$s / n%1$s - y%2$s / n%2$s", pair[1], pair[2])
      add(paste(pair, collapse = " "), svycontrast(sums, str2lang(gap)))
    }}
  }}
}}
write.csv(rows, "figures.csv", row.names = FALSE)
"""


@pytest.mark.parametrize("design", ["simple", "both"])
def test_means_nets_and_the_tests_behind_letters_are_as_in_r(poll, tmp_path, r_survey, design):
    keywords, ids, strata = DESIGNS[design]
    poll.to_csv(tmp_path / "poll.csv", index=False)
    script = IN_R.partition("rows <- NULL")[0] + TESTS_IN_R
    (tmp_path / "check.R").write_text(script.format(ids=ids, strata=strata))
    said = subprocess.run(["Rscript", "check.R"], cwd=tmp_path, capture_output=True, text=True)
    assert not said.returncode, said.stderr
    theirs = pd.read_csv(tmp_path / "figures.csv", keep_default_na=False)
    recodes = {
        "vote": {"nets": {"left": ["a", "c"]}, "scores": {"a": 2, "b": 1, "c": -1}},
        "likely": {"numeric": True},
    }
    settings = {"leave_out": "dk", "base_weight": "bw", "estimators": "raking", **keywords}
    adjustment = pb.adjust(
        poll, ["vote", "likely"], TARGETS, by=["region", "sex"], recodes=recodes, **settings
    )
    tests = adjustment.differences
    tests = tests.assign(group=tests["first"] + " " + tests["second"])
    ours = pd.concat([adjustment.estimates.query("estimator == 'raking'"), adjustment.means, tests])
    names = {
        "vote (mean)": "score",
        "vote left (net)": "net",
        "vote b": "b",
        "likely (mean)": "likely",
    }
    ours["figure"] = (ours["question"] + " " + ours["option"]).map(names)
    both = theirs.merge(ours, on=["figure", "group"], suffixes=("_r", ""))
    assert len(both) == len(theirs) == 4 * (1 + 5 + 4)
    for name in ("estimate", "se"):
        assert both[name].to_numpy() == pytest.approx(both[f"{name}_r"].to_numpy(), abs=1e-8)
    tested = both.dropna(subset="significant")
    beyond = abs(tested["estimate_r"] / tested["se_r"]) > 1.959964
    assert tested["significant"].tolist() == beyond.tolist()
    assert 0 < beyond.sum() < len(beyond)
