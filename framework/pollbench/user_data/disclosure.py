"""What a published poll or average discloses, with no word that only pollbench's users know."""

import re
from datetime import date

from pollbench.user_data.adjust.adjustment import Adjustment
from pollbench.user_data.adjust.suppression import FEWEST
from pollbench.user_data.averaging import Averages

_SIGNS = {"==": "is", "=": "is", "!=": "is not", "<": "is under", ">": "is over"}
_SIGNS |= {"<=": "is at most", ">=": "is at least", "in": "is one of", "not in": "is none of"}
_TOKENS = re.compile(r"""'([^']*)'|"([^"]*)"|`([^`]*)`|\s*([=!<>]=|[=<>]|\b(?:not )?in\b)\s*""")
_DESIGN = {"stratum": "strata", "cluster": "clusters"}
_TOTAL_ERROR = "Total error adds to sampling error the further amount by which past polls missed."


def in_plain_words(where: str) -> str:
    """A filter with words for its signs, and without its quotes."""

    def plain(token: re.Match[str]) -> str:
        return f" {_SIGNS[token[4]]} " if token[4] else token[0][1:-1]

    return _TOKENS.sub(plain, where).strip()


def long_date(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def sample_of(adjustment: Adjustment) -> str:
    """How many were interviewed and when, and who is reported."""
    about = adjustment.about
    text = f"From {about.interviews:,} interviews"
    if about.fieldwork:
        text += f", {_period(*about.fieldwork)}"
    filters = [in_plain_words(about.columns[r]) for r in ("sample", "among") if r in about.columns]
    if filters:
        text += f". The figures are of those for whom {', and for whom '.join(filters)}"
    return f"{text}."


def base_of(adjustment: Adjustment, question: str) -> str:
    """How many are in a question's headline, and why the rest are not."""
    reasons = adjustment.about.excluded[question]
    people = adjustment.about.interviews - sum(reasons.values())
    if people < FEWEST:
        return f"There is no headline: none could be made from {FEWEST} or more people."
    sentences = [f"Base: {people:,} people."]
    # The filter is given in plain words with the sample.
    plain = {f"not among {adjustment.among}": "not among those reported"}
    if others := [f"{number:,} ({plain.get(why, why)})" for why, number in reasons.items()]:
        sentences.append(f"The shares exclude {', '.join(others)}.")
    return " ".join([*sentences, adjustment.about.remarks[question]]).strip()


def of_poll(adjustment: Adjustment) -> dict[str, str]:
    """Each item and its words. One that does not apply is empty."""
    about = adjustment.about
    items = {"Sample": sample_of(adjustment), "Sampling": (about.sampling or "").capitalize()}
    methods = {name: headline.method for name, headline in adjustment.headlines.items()}
    if len(set(methods.values())) == 1:
        items["Weighting"] = next(iter(methods.values()))
    else:
        items |= {f"Weighting: {about.questions[q] or q}": method for q, method in methods.items()}
    if "wave" in about.columns:
        items["Waves"] = "Each is weighted on its own. A headline is of the latest that asked it."
    if design := [words for role, words in _DESIGN.items() if role in about.columns]:
        items["Design"] = f"The margins allow for the sample's {' and '.join(design)}."
    items["Margins of error"] = (
        f"The conventional margin allows only for sampling error. {_TOTAL_ERROR} "
        "Groups have only the conventional margin."
    )
    items["Small groups"] = f"No figure is shown that rests on under {FEWEST} people."
    return items


def polls_of(averages: Averages) -> str:
    """How many polls count, and when they were taken."""
    polls = averages.polls.drop_duplicates("row")
    noun = "poll" if len(polls) == 1 else "polls"
    period = _period(polls["start"].min(), polls["end"].max())
    return f"From {len(polls):,} {noun}, {period}, with an n of {polls['n'].sum():,.0f} in all."


def of_average(averages: Averages) -> dict[str, str]:
    """As `of_poll`."""
    options = ", ".join(averages.polls["option"].unique())
    return {
        "Polls": polls_of(averages),
        "Pollsters": ", ".join(sorted(set(averages.polls["pollster"]) - {""})),
        "Shares": f"Of {options} alone. They exclude the undecided and any other answer.",
        "Method": averages.method,
        "Ranges": f"{_TOTAL_ERROR} It is learnt on votes, and only a guide for other questions.",
    }


def _period(first: date, last: date) -> str:
    return " to ".join(dict.fromkeys([long_date(first), long_date(last)]))
