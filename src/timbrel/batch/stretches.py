"""One long recording on many cores.

Workers find the candidates in its stretches, which is most of the work and needs only the last
seconds. This process decides on them in order, so the events are those that one core gives.
"""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from timbrel.detection.candidates import (
    FLOOR_MEMORY_MS,
    IN_STEP_MS,
    LONGEST_BLOCK_SECONDS,
    Candidates,
    Finder,
    Observations,
    Window,
)
from timbrel.detection.listener import Listener
from timbrel.dsp.frames import ONSET_FRAMES
from timbrel.dsp.threads import one_thread
from timbrel.errors import TimbrelError
from timbrel.events import Event
from timbrel.features.recipe import Recipe

if TYPE_CHECKING:
    from timbrel.batch.workers import Workers

STRETCH_SECONDS = 90
# With more, the deciding would not keep up, and each costs the memory of a stretch.
MOST_WORKERS = 8
LEAD_MS = FLOOR_MEMORY_MS + 1000


class Stretch(NamedTuple):
    rate: int
    lead_start_ms: int
    lead: np.ndarray
    """What came just before: hearing it puts a new finder in step with one that heard it all."""
    blocks: list[np.ndarray]
    is_last: bool


@dataclass(frozen=True)
class FindCandidates:
    """What a worker does with a stretch: an observation for each block, and one for the end."""

    recipe: Recipe
    windows: tuple[Window, ...]

    def __call__(self, stretch: Stretch) -> list[Observations]:
        in_step_ms = len(stretch.lead) * 1000 // stretch.rate // IN_STEP_MS * IN_STEP_MS

        def choose(window: Window, found: Candidates) -> np.ndarray:
            return found.now_ms >= in_step_ms

        finder = Finder(stretch.rate, self.recipe, self.windows, choose)
        with one_thread():
            for block in _blocks(stretch.lead, stretch.rate):
                finder.push(block)
            heard = [finder.push(block) for block in stretch.blocks]
            heard += [finder.push(finder.silence())] if stretch.is_last else []
        for found in (found for one in heard for found in one.candidates.values()):
            times_ms = np.array((found.now_ms, found.start_ms, found.end_ms))
            found.now_ms, found.start_ms, found.end_ms = times_ms + stretch.lead_start_ms
        return heard


class _Replay(Finder):
    """Gives what the workers found."""

    def __init__(self, rate: int, work: FindCandidates) -> None:
        super().__init__(rate, work.recipe, work.windows)
        self.found: deque[Observations] = deque()
        self._frames = 0

    @property
    def now_ms(self) -> int:
        return self._frames * ONSET_FRAMES.hop_ms

    def push(self, samples: np.ndarray) -> Observations:
        self.samples.append(samples)
        self._frames += len(self.found[0].levels_db)
        return self.found.popleft()


def hear_on(
    workers: Workers[Stretch, list[Observations]],
    work: FindCandidates,
    blocks: Iterable[np.ndarray],
    listener: Listener,
) -> Iterator[Event]:
    """The events of a listener that has heard nothing yet. `workers` do `work`."""
    replay, faults = _Replay(listener.rate, work), list[TimbrelError]()
    listener.find_with(replay)

    def readable() -> Iterator[np.ndarray]:
        """A fault in the file is raised only once all that came before it has been heard."""
        try:
            for block in blocks:
                yield from _blocks(block, listener.rate)
        except TimbrelError as fault:
            faults.append(fault)

    submitted = ((one, workers.submit(one)) for one in _stretches(readable(), listener.rate))
    waiting = deque(islice(submitted, min(workers.count(), MOST_WORKERS) + 1))
    while waiting:
        stretch, pending = waiting.popleft()
        replay.found += workers.result(pending) or work(stretch)
        waiting += islice(submitted, 1)
        for block in stretch.blocks:
            yield from listener.push(block)
    if faults:
        raise faults[0]
    yield from listener.close()


def _blocks(samples: np.ndarray, rate: int) -> list[np.ndarray]:
    step = LONGEST_BLOCK_SECONDS * rate
    return [samples[start : start + step] for start in range(0, len(samples), step)]


def _last(blocks: list[np.ndarray], count: int) -> np.ndarray:
    needed = np.cumsum([len(block) for block in blocks[::-1]]).searchsorted(count) + 1
    return np.concatenate(blocks[-needed:])[-count:]


def _stretches(blocks: Iterable[np.ndarray], rate: int) -> Iterator[Stretch]:
    lead_start_ms, lead, own = 0, np.zeros(0, np.float32), list[np.ndarray]()
    for block in blocks:
        if sum(map(len, own)) >= STRETCH_SECONDS * rate:
            yield Stretch(rate, lead_start_ms, lead, own, is_last=False)
            length = len(lead) + sum(map(len, own))
            spare_ms = (length * 1000 // rate - LEAD_MS) // IN_STEP_MS * IN_STEP_MS
            lead = _last(own, length - spare_ms * rate // 1000)
            lead_start_ms, own = lead_start_ms + spare_ms, []
        own.append(block)
    if own:
        yield Stretch(rate, lead_start_ms, lead, own, is_last=True)
