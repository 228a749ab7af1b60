"""The built-in sources, one file each."""

from pollbench import Source, hookimpl
from pollbench_plugins.sources.acs import Acs
from pollbench_plugins.sources.bes import Bes
from pollbench_plugins.sources.census88 import Census88
from pollbench_plugins.sources.gb_census import GbCensus
from pollbench_plugins.sources.state_education import StateEducation
from pollbench_plugins.sources.votecast import VoteCast, VoteCastRegistered

__all__ = ["Acs", "Bes", "Census88", "GbCensus", "StateEducation", "VoteCast", "VoteCastRegistered"]


@hookimpl
def pollbench_sources() -> list[Source]:
    return [
        VoteCast(),
        VoteCastRegistered(),
        Acs(),
        StateEducation(),
        Census88(),
        GbCensus(),
        Bes(),
    ]
