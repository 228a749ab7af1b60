"""The kinds of job that are ranked across elections, and which of them a case is."""

from collections.abc import Iterable

from pollbench.core.arguments import listed
from pollbench.core.case import Case
from pollbench.core.election import PAST_VOTE
from pollbench.core.errors import require_known
from pollbench.core.kinds import Kind, survey_kind
from pollbench.core.poll import sampling_of
from pollbench.core.task import Task

LEAGUES = {
    "surveys": "A probability sample's vote",
    "opt-in": "An opt-in sample's vote",
    "questions": "An opt-in sample's other questions",
    "small-areas": "The areas of one national poll",
    "toplines": "An average of published polls",
}
# Each kind's league, for the place polled. None has a probability sample's other questions.
LEAGUE_OF: dict[Kind, str] = {
    "probability-vote": "surveys",
    "opt-in-vote": "opt-in",
    "opt-in-question": "questions",
    "average": "toplines",
}
# The levels of information of a league's rows, least first. A question that is no vote has the
# last in place of the third.
INFORMATION = "none", "demographics", "past-vote", "politics"
NONE, DEMOGRAPHICS, WITH_PAST_VOTE, POLITICS = INFORMATION
FULL_INFORMATION = WITH_PAST_VOTE, POLITICS


def named_leagues(names: str | Iterable[str]) -> list[str]:
    """The leagues that a user names, where `all` is every one."""
    names = listed("league", names)
    require_known("league", [*LEAGUES, "all"], *names)
    return [league for league in LEAGUES if league in names or "all" in names]


def counted_units(league: str, number: int) -> str:
    """So many of what counts once in a league, such as "4 studies"."""
    one, several = ("study", "studies") if league == "questions" else ("election", "elections")
    return f"{number:,} {one if number == 1 else several}"


def jobs_of(case: Case) -> dict[str, str]:
    """Each league whose job the case is, with the level that is scored: `nation` or `area`."""
    task = case.task
    surveys = [poll for poll in task.polls if poll.has_respondents]
    if not task.polls or task.polls[-1].end > case.election:
        return {}
    if not surveys and task.is_vote:
        national = task.polls_by_area.keys().isdisjoint(task.local_areas)
        return {"toplines": "nation" if national else "area"}
    if len(surveys) < len(task.polls) or any(len(p) > 1 for p in task.polls_by_area.values()):
        return {}
    places, levels = {poll.area for poll in surveys}, {}
    league = LEAGUE_OF.get(survey_kind(sampling_of(surveys), task.is_vote))
    if league and not places.isdisjoint(task.areas):
        levels[league] = "nation" if task.nation in places else "area"
    within = (task.polls_by_area.keys() - places) & set(task.local_areas)
    if within and len(surveys) == 1 and task.is_vote:
        levels["small-areas"] = "area"
    return levels


def full_information(task: Task) -> str:
    """The level of information of a covariate set that has past vote."""
    return WITH_PAST_VOTE if task.is_vote else POLITICS


def declared_pairings(case: Case) -> dict[str, tuple[str, str]]:
    """The source and covariate set of each level of information that uses a source."""
    sources = case.league_sources
    if not sources:
        fair = [name for name, p in case.populations.items() if not p.draws_on(case.election)]
        sources = dict.fromkeys(case.covariate_sets, fair[0]) if fair else {}
    pairings: dict[str, tuple[str, str]] = {}
    full = full_information(case.task)
    for name, source in sources.items():
        information = full if PAST_VOTE in case.covariate_sets[name] else DEMOGRAPHICS
        pairings.setdefault(information, (source, name))
    if DEMOGRAPHICS in pairings:
        pairings.setdefault(full, pairings[DEMOGRAPHICS])
    return pairings
