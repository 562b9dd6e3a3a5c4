"""What files, standard input and the microphone have in common."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Protocol, Self

import numpy as np


@dataclass(frozen=True, slots=True)
class Gap:
    """Stands for audio that was lost, so that the times after it stay right."""

    samples: int
    is_outage: bool = False
    """The source has stopped, and is being waited for."""


class Source(Protocol):
    """A stream of mono float32 samples, open inside a `with` block.

    One whose audio is happening now also has `is_live`, and `stop()` for other threads.
    """

    rate: int

    def blocks(self) -> Iterator[np.ndarray | Gap]: ...

    def __enter__(self) -> Self: ...

    def __exit__(self, kind: Any, error: Any, traceback: Any, /) -> None: ...
