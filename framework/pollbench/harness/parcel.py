"""A plugin on its way to a worker."""

from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import cloudpickle

from pollbench.errors import Unanswered, attempt
from pollbench.registry import PluginFile

T = TypeVar("T")


@dataclass(frozen=True)
class Parcel(Generic[T]):
    """A plugin that cannot be pickled arrives as its error, and the rest of the job still runs."""

    content: T | Unanswered

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpack, (attempt(cloudpickle.dumps, self.content), PluginFile.loaded)


def _unpack(packed: bytes | Unanswered, files: list[PluginFile]) -> Parcel[Any]:
    # Every file, because the job's case and populations, unpickled next, may come from any.
    for file in files:
        attempt(file.load)
    content = packed if isinstance(packed, Unanswered) else attempt(cloudpickle.loads, packed)
    if isinstance(content, Unanswered):
        reason = f"it cannot be sent to a worker, so try --jobs 1 ({content.reason})"
        return Parcel(Unanswered("failed", reason))
    return Parcel(content)
