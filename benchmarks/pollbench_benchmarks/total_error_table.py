"""Remakes the table of τ that `total-error` ships with, from `us-toplines`.

python -m pollbench_benchmarks.total_error_table > plugins/pollbench_plugins/series/total_error.csv
"""

import numpy as np

from pollbench import Election
from pollbench_benchmarks.elections.us_toplines import UsToplines
from pollbench_plugins.estimators import Ema
from pollbench_plugins.series.misses import Errors, learn, past_errors


def table() -> str:
    """A row for each 1 February after an election, when its run-offs are over too.

    A poll taken in the weeks after a vote therefore learns nothing from that vote.
    """
    lines, rng = ["date,races,tau,tau_shared"], np.random.default_rng(0)
    errors: list[Errors] = []
    for case in UsToplines().cases():
        election = Election(case.task.date, case.truth, case.task.polls)
        errors += past_errors([election], lambda task: Ema().answers(task, rng))
        if misses := learn(errors):
            races = sum(len(past.errors) for past in errors)
            tau, shared = misses.total**0.5, misses.shared**0.5
            lines.append(f"{election.date.year + 1}-02-01,{races},{tau:.5f},{shared:.5f}")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    print(table(), end="")
