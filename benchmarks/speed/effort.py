"""How much work the rows do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Effort:
    """Each call is repeated for `budget` seconds, and every size is multiplied by `scale`."""

    budget: float = 3
    scale: float = 1

    def of(self, size: int) -> int:
        return max(round(size * self.scale), 2)


TINY = Effort(budget=0.01, scale=0.01)
