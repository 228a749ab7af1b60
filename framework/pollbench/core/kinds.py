"""How a poll got its respondents, and the kinds of evidence whose misses are learnt apart."""

from typing import Literal, get_args

SamplingName = Literal["probability", "opt-in"]
SAMPLINGS: tuple[SamplingName, ...] = get_args(SamplingName)
Kind = Literal[
    "probability-vote", "probability-question", "opt-in-vote", "opt-in-question", "average"
]


def survey_kind(sampling: SamplingName, is_vote: bool) -> Kind:
    """The kind of one question in one poll's respondents."""
    if sampling == "probability":
        return "probability-vote" if is_vote else "probability-question"
    return "opt-in-vote" if is_vote else "opt-in-question"
