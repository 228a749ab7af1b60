"""The kinds of job that are ranked across elections, and which of them a case is."""

from collections.abc import Iterable

from pollbench.core.arguments import listed
from pollbench.core.case import Case
from pollbench.core.election import PAST_VOTE
from pollbench.core.errors import require_known

LEAGUES = {
    "surveys": "One poll's respondents, for the place polled",
    "small-areas": "One national poll, for each of its areas",
    "toplines": "Published shares",
}
# The levels of information of a league's rows, least first.
NONE, DEMOGRAPHICS, WITH_PAST_VOTE = INFORMATION = "none", "demographics", "past-vote"


def named_leagues(names: str | Iterable[str]) -> list[str]:
    """The leagues that a user names, where `all` is every one."""
    names = listed("league", names)
    require_known("league", [*LEAGUES, "all"], *names)
    return [league for league in LEAGUES if league in names or "all" in names]


def jobs_of(case: Case) -> dict[str, str]:
    """Each league whose job the case is, with the level that is scored: `nation` or `area`."""
    task = case.task
    surveys = [poll for poll in task.polls if poll.has_respondents]
    if not task.polls or task.polls[-1].end > case.election:
        return {}
    if not surveys:
        national = task.polls_by_area.keys().isdisjoint(task.local_areas)
        return {"toplines": "nation" if national else "area"}
    if len(surveys) < len(task.polls) or any(len(p) > 1 for p in task.polls_by_area.values()):
        return {}
    places, found = {poll.area for poll in surveys}, {}
    if task.nation in places or not places.isdisjoint(task.areas):
        found["surveys"] = "nation" if task.nation in places else "area"
    if len(surveys) == 1 and (task.polls_by_area.keys() - places) & set(task.local_areas):
        found["small-areas"] = "area"
    return found


def declared_pairings(case: Case) -> dict[str, tuple[str, str]]:
    """The source and covariate set of each level of information that uses a source."""
    sources = case.league_sources
    if not sources:
        fair = [name for name, p in case.populations.items() if not p.draws_on(case.election)]
        sources = dict.fromkeys(case.covariate_sets, fair[0]) if fair else {}
    found: dict[str, tuple[str, str]] = {}
    for name, source in sources.items():
        information = WITH_PAST_VOTE if PAST_VOTE in case.covariate_sets[name] else DEMOGRAPHICS
        found.setdefault(information, (source, name))
    if DEMOGRAPHICS in found:
        found.setdefault(WITH_PAST_VOTE, found[DEMOGRAPHICS])
    return found
