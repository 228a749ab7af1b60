"""A law, and the search for the smallest example that breaks it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Generic, Literal, TypeVar

from pollbench.core.arguments import MOST_REPLICATES, whole_number
from pollbench.core.errors import NotApplicable

S = TypeVar("S")
E = TypeVar("E")
Status = Literal["passed", "failed", "refused", "not applicable"]


class Violation(AssertionError):
    """An example breaks a law. The message says how."""


class NothingToCheck(Exception):
    """The plugin answered, but gave nothing that the law is about, such as an interval."""


class CheckSettings:
    """How many examples each law should see answered, how many urn draws, and their seed."""

    def __init__(self, examples: int, replicates: int, seed: int) -> None:
        self.examples = whole_number("examples", examples, least=1)
        self.replicates = whole_number("replicates", replicates, least=10, most=MOST_REPLICATES)
        self.seed = whole_number("seed", seed)


@dataclass(frozen=True)
class Verdict:
    """A law's result. `examples` counts those that kept it, and `example` is one that broke it."""

    status: Status
    examples: int
    refused: int
    reason: str = ""
    example: Any = None


@dataclass(frozen=True)
class Law(Generic[S, E]):
    """A rule that a plugin under test, the subject, must keep on every example.

    `test` returns if it does, or else raises `Violation`, `NotApplicable` or `NothingToCheck`.
    `simpler` gives the examples that are one step plainer than another. `applies` says whether a
    subject is held to the law without claiming it.
    """

    name: str
    test: Callable[[S, E], None]
    examples: Callable[[S, CheckSettings], Iterable[E]]
    simpler: Callable[[E], Iterable[E]] = lambda _: ()
    applies: Callable[[S], bool] = lambda _: True

    def verdict(self, subject: S, settings: CheckSettings) -> Verdict:
        """Try examples until one breaks the law, or enough have been answered."""
        kept, unchecked, refusals = 0, [], []
        for example in self.examples(subject, settings):
            try:
                self.test(subject, example)
                kept += 1
            except NotApplicable as refusal:
                refusals.append(str(refusal))
            except NothingToCheck as nothing:
                unchecked.append(str(nothing))
            except Violation as violation:
                smallest = self._smallest(subject, example, str(violation))
                return Verdict("failed", kept, len(refusals), *smallest)
            if kept + len(unchecked) == settings.examples:
                break
        if kept:
            return Verdict("passed", kept, len(refusals))
        if unchecked:
            return Verdict("not applicable", 0, len(refusals), unchecked[0])
        why = f"every example was refused: {refusals[0]}" if refusals else "there is no example"
        return Verdict("refused", 0, len(refusals), why)

    def _smallest(self, subject: S, example: E, reason: str) -> tuple[str, E]:
        # Hypothesis shrinks only what it drew, and most failures are met in the fixed examples.
        for candidate in self.simpler(example):
            try:
                self.test(subject, candidate)
            except (NotApplicable, NothingToCheck):
                continue
            except Violation as violation:
                return self._smallest(subject, candidate, str(violation))
        return reason, example
