"""Which frames of two clips show the same moment.

Each frame of the clip with the coarser clock goes with the frame that the other shows in the middle of it.
That undoes a change of rate by FFmpeg in either direction, and no frame is counted twice for being slow.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar


class OnScreen(Protocol):
    @property
    def time(self) -> float: ...
    @property
    def until(self) -> float: ...


T = TypeVar("T", bound=OnScreen)


@dataclass(frozen=True)
class Clocks:
    """The usual seconds between frames on each side, and the `shift` option."""

    reference: float
    generated: float
    shift: int = 0

    @property
    def tick(self) -> float:
        return max(self.reference, self.generated)

    @property
    def lead(self) -> float:
        """The reference's time at the generated clip's first frame."""
        return self.shift * self.tick

    @property
    def middle(self) -> float:
        """Just short of half a tick, since FFmpeg rounds halves up.

        Where one rate is a multiple of the other every frame is such a tie, so the margin is wide enough for
        timestamps that were rounded to milliseconds. Other rates leave little room.
        """
        finer = min(self.reference, self.generated)
        ratio = self.tick / finer
        multiple = ratio > 1.5 and abs(ratio - round(ratio)) < 1e-4
        return self.tick / 2 - (finer / 4 if multiple else 1e-6)


@dataclass(frozen=True)
class Arrival(Generic[T]):
    """A frame that was just read, with the pair (reference, generated) that it completes."""

    is_reference: bool
    frame: T
    pair: tuple[T, T] | None = None


def merged(reference: Iterable[T], generated: Iterable[T], clocks: Clocks) -> Iterator[Arrival[T]]:
    """Every frame of both clips once, in step, holding one at a time."""
    leads = clocks.reference >= clocks.generated * (1 - 1e-6)
    leading, following = (reference, iter(generated)) if leads else (generated, iter(reference))
    offset = clocks.middle + (-clocks.lead if leads else clocks.lead)
    shown = None
    for frame in leading:
        moment = frame.time + offset
        while (shown is None or shown.until <= moment) and (later := next(following, None)) is not None:
            shown = later
            yield Arrival(not leads, shown)
        if shown is not None and shown.time <= moment < shown.until:
            yield Arrival(leads, frame, (frame, shown) if leads else (shown, frame))
        else:
            yield Arrival(leads, frame)
    for frame in following:
        yield Arrival(not leads, frame)


def pairs(reference: Iterable[T], generated: Iterable[T], clocks: Clocks) -> Iterator[tuple[T, T]]:
    return (arrival.pair for arrival in merged(reference, generated, clocks) if arrival.pair)
