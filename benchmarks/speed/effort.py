"""How much work the rows do, and against which commit."""

from dataclasses import dataclass

RELEASE = "1ddd446"


@dataclass(frozen=True)
class Effort:
    """Each call is repeated for `budget` seconds, and every size is multiplied by `scale`."""

    budget: float = 2
    scale: float = 1
    release: str = RELEASE

    def of(self, size: int) -> int:
        return max(round(size * self.scale), 2)


TINY = Effort(budget=0.01, scale=0.01)
