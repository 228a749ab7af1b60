import subprocess

import pytest

import pollbench as pb
from pollbench.plugin.registry import Registry
from pollbench_benchmarks import peers


@pytest.fixture
def installed_peer():
    """Gives a worked example by name. Their tools are no dependency, so a test may lack them."""

    def get(name):
        peer = Registry(peers.PLUGINS).get(pb.Estimator, name)
        try:
            peer.tool_version()
            if peer.environment:
                peer.environment.command()
        except (OSError, subprocess.CalledProcessError, pb.InputError):
            pytest.skip(f"{name}'s tool is not installed")
        return peer

    return get
