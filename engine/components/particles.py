"""Defines `Particles`, which emits sparks, smoke, rain or dust from an entity."""

import weakref
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from engine.components.fields import Choice, Flag, Number, Numbers, OptionalNumber
from engine.components.particle_fields import (
    Curve,
    Extent,
    Gradient,
    Range,
    Seed,
    Sheet,
    StillImage,
    WholeNumber,
    whole_number,
)
from engine.components.record import Record, row_of, table_of
from engine.core.limits import LARGEST, PARTICLES
from engine.maths.arrays import Floats

BLENDS = ("alpha", "add")
SHAPES = ("box", "sphere", "disc", "ring")


class Simulation(Protocol):
    """Holds the particles of the components in these rows of their table."""

    def count_of(self, row: int) -> int: ...
    def positions_of(self, row: int) -> Floats: ...


@dataclass
class Link:
    """Connects one Particles component with the simulation that has taken it in."""

    simulation: "weakref.ref[Simulation] | None" = None
    pending: int = 0  # what `emit` has asked for since the last frame


class Particles(Record):
    """A Particles component emits small images along its Transform's -Z, into world space.

    Particles are rows of arrays, and not entities. They go when their emitter does. Every field may
    change in play. See docs/particles.md.
    """

    __slots__ = ("_link",)
    rate: Number = Number(0)
    """How many are born in each second."""
    lifetime: Range = Range(1, positive=True)
    """How long each lives, in seconds. Two numbers are a range to choose from at random."""
    speed: Range = Range(1)
    """The speed at birth, in metres a second. Two numbers are a range."""
    spread: Number = Number(0, high=180)
    """The greatest angle between a direction at birth and -Z, in degrees. 180 is all round."""
    gravity_scale: Number = Number(0, low=-LARGEST)
    """The factor on `Settings.gravity`. Below 0, they rise."""
    size: Curve = Curve(0.1)
    """The width in metres. Several numbers are spaced evenly over a life."""
    color: Gradient = Gradient((1, 1, 1))
    """The sRGB colour, which may have an alpha. Several colours are spaced evenly over a life."""
    image: StillImage = StillImage(None)
    """The image that `color` multiplies. With None, each is a soft disc."""
    blend: Choice[str] = Choice(BLENDS)
    """Whether they cover what is behind them, as smoke does, or "add" light to it, as fire does."""
    lit: Flag = Flag(False)
    """Whether they show only the light that reaches them, with its shadows."""
    limit: WholeNumber = WholeNumber(10_000, 1, PARTICLES.most)
    """The most that live at once. A particle ends early when this many more have been born."""
    seed: Seed = Seed(None)
    """The seed of the random choices, which then repeat exactly. With None, each run differs."""
    burst: WholeNumber = WholeNumber(0, 0, PARTICLES.most)
    """How many are born at once in the emitter's first frame."""
    despawn: Flag = Flag(False)
    """Whether the entity is destroyed when its last particle has ended and `rate` is 0."""
    prewarm: Flag = Flag(False)
    """Whether it starts as if it had been emitting for a whole lifetime."""
    shape: Choice[str] = Choice(SHAPES)
    """The shape that they are born in. A "disc" or a "ring" lies across the Z axis."""
    extent: Extent = Extent((0, 0, 0))
    """That shape's size along the Transform's own axes, which scale it. 0 is a point."""
    acceleration: Numbers[tuple[float, float, float]] = Numbers((0, 0, 0))
    """A push such as wind, in metres a second squared along the world's axes."""
    drag: Number = Number(0)
    """How quickly they slow: in each second, the velocity falls by a factor of e to this power."""
    turbulence: Number = Number(0)
    """How far each may wander from its path along each axis, in metres."""
    inherit_velocity: Number = Number(0, low=-LARGEST)
    """The share of the emitter's own velocity that they are born with."""
    size_variation: Number = Number(0, high=1)
    """The greatest share by which a particle is smaller than `size`, at random."""
    tint: Gradient = Gradient((1, 1, 1))
    """Colours of which each particle gets one at random, to multiply `color`."""
    intensity: Number = Number(1)
    """The factor on their light. What ends up brighter than 1 gets `Settings.bloom`."""
    angle: Range = Range(0)
    """The image's turn at birth, in degrees anticlockwise. Two numbers are a range."""
    spin: Range = Range(0)
    """How fast the image turns, in degrees a second. Two numbers are a range."""
    stretch: Number = Number(0)
    """How many seconds of its motion each is drawn longer by. Its top then points the way it goes.

    `angle` and `spin` have no effect on a stretched particle.
    """
    sheet: Sheet = Sheet((1, 1))
    """The columns and rows of frames in `image`, which go in reading order."""
    fps: OptionalNumber = OptionalNumber(None)
    """The frames a second, in a loop from a random frame. With None, they play once over a life."""
    fade_distance: OptionalNumber = OptionalNumber(None)
    """How far in front of a surface they start to fade, in metres. None is half of their size."""

    def emit(self, count: int) -> None:
        """Have this many born at once in the next frame, whatever the `rate`."""
        try:
            count = whole_number(count, 0, int(LARGEST))
        except (TypeError, ValueError):
            raise ValueError(f"emit needs a whole number from 0, not {count!r}") from None
        link = link_of(self)
        link.pending = min(link.pending + count, PARTICLES.most)
        table_of(self).write("rate", row_of(self), self.rate)  # so that the system looks at it

    @property
    def count(self) -> int:
        """How many are alive."""
        simulation = simulation_of(self)
        return simulation.count_of(row_of(self)) if simulation else 0

    @property
    def positions(self) -> Floats:
        """A new (count, 3) array of where they are in the world, the oldest first."""
        simulation = simulation_of(self)
        return simulation.positions_of(row_of(self)) if simulation else np.zeros((0, 3))

    def _linked(self) -> Link:
        if not hasattr(self, "_link"):  # a copy is made without __init__
            self._link = Link()
        return self._link


link_of = Particles._linked  # noqa: SLF001  (a function, so that games do not see it)


def simulation_of(particles: Particles) -> Simulation | None:
    """Return the simulation that holds a component's particles, or None."""
    reference = link_of(particles).simulation
    return reference() if reference else None
