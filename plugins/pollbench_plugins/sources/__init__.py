"""The built-in sources, one file each."""

from pollbench import Source, hookimpl
from pollbench_plugins.sources.acs import Acs
from pollbench_plugins.sources.acs_districts import AcsDistricts
from pollbench_plugins.sources.acs_voters import AcsVoters
from pollbench_plugins.sources.anes import Anes
from pollbench_plugins.sources.bes import Bes
from pollbench_plugins.sources.ca_census import CaCensus
from pollbench_plugins.sources.census88 import Census88
from pollbench_plugins.sources.cps_voters import Cps
from pollbench_plugins.sources.gb_census import GbCensus
from pollbench_plugins.sources.national_cells import NationalCells
from pollbench_plugins.sources.past_vote import PastVote
from pollbench_plugins.sources.pollster_targets import PollsterTargets
from pollbench_plugins.sources.state_education import StateEducation
from pollbench_plugins.sources.synthetic_joint import SyntheticJoint
from pollbench_plugins.sources.us_census import UsCensus
from pollbench_plugins.sources.votecast import VoteCast, VoteCastRegistered

__all__ = [
    "Acs",
    "AcsDistricts",
    "AcsVoters",
    "Anes",
    "Bes",
    "CaCensus",
    "Census88",
    "Cps",
    "GbCensus",
    "NationalCells",
    "PastVote",
    "PollsterTargets",
    "StateEducation",
    "SyntheticJoint",
    "UsCensus",
    "VoteCast",
    "VoteCastRegistered",
]


@hookimpl
def pollbench_sources() -> list[Source]:
    return [
        VoteCast(),
        VoteCastRegistered(),
        Acs(),
        AcsVoters(),
        AcsDistricts(),
        Cps(),
        Anes(),
        PollsterTargets(),
        StateEducation(),
        Census88(),
        UsCensus(),
        GbCensus(),
        Bes(),
        CaCensus(),
        NationalCells(of=CaCensus()),
        PastVote(of=Acs()),
        SyntheticJoint(of=GbCensus()),
    ]
