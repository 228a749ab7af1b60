"""Meta's `balance` as two estimators. It pins its own NumPy, so it runs in its own environment."""

import re

from pollbench import ExternalEstimator, hookimpl


class Balance(ExternalEstimator):
    script = "weigh.py"
    stays_running = uses_population = uses_base_weights = True

    def enters(self, league):
        return league in ("surveys", "opt-in", "questions")

    def tool_version(self):
        """The version that the script pins, for the standings."""
        return re.search(r"balance==([\d.]+)", self.program_files[0].read_text("utf-8"))[1]


class BalanceIpw(Balance):
    """The latest poll, weighted by the default method of Meta's balance: a penalised logit."""

    name = "balance-ipw"
    method: str = "ipw"


class BalanceCbps(Balance):
    """The latest poll, weighted by the covariate balancing propensity score of Meta's balance."""

    name = "balance-cbps"
    method: str = "cbps"


@hookimpl
def pollbench_estimators():
    return [BalanceIpw(), BalanceCbps()]
