"""What is assumed of each kind of evidence, before any case of it has been seen."""

from dataclasses import dataclass

from pollbench import Kind, Task


@dataclass(frozen=True)
class Prior:
    """SDs at a share of 50%: of the miss that areas have `shared`, and of each one's `separate`.

    They are `worth` so many elections or studies. The weights of `blend` start from those that are
    learnt for the kind `weights_from`, or else from 0. `cases` and `unit` are words for notes.
    """

    shared: float
    separate: float
    worth: float
    cases: str
    unit: tuple[str, str] = ("election", "elections")
    weights_from: Kind | None = None


# The two for opt-in samples rest on studies that are older than every case of their kind.
PRIORS: dict[Kind, Prior] = {
    "average": Prior(0.02, 0.02, 1, "poll averages"),
    "probability-vote": Prior(0.02, 0.02, 1, "probability samples' votes"),
    # Half as much again as the 4 points of probability samples. Yeager, Krosnick and others (2009)
    # found about that ratio for their best opt-in sample.
    "opt-in-vote": Prior(0.06, 0.03, 4, "opt-in samples' votes", weights_from="probability-vote"),
    # Mercer, Lau and Kennedy (2018) found a mean error of 8.4 points, or an SD of 10.5.
    "opt-in-question": Prior(
        0.105, 0.0525, 4, "opt-in samples' other questions", unit=("study", "studies")
    ),
}


def kind_learnt(task: Task) -> Kind:
    """The kind that a task learns from. Nothing is known of a probability sample's questions."""
    return "probability-vote" if task.kind == "probability-question" else task.kind
