"""The built-in sources, one file each."""

from pollbench import Source, hookimpl
from pollbench_plugins.sources.acs import Acs
from pollbench_plugins.sources.census88 import Census88
from pollbench_plugins.sources.state_education import StateEducation
from pollbench_plugins.sources.votecast import VoteCast, VoteCastRegistered

__all__ = ["Acs", "Census88", "StateEducation", "VoteCast", "VoteCastRegistered"]


@hookimpl
def pollbench_sources() -> list[Source]:
    return [VoteCast(), VoteCastRegistered(), Acs(), StateEducation(), Census88()]
