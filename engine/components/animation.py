"""Defines the components for a model's animation clips, morph targets and skeletons."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from engine.components.fields import Flag, Number, ObjectField, number, texts
from engine.components.record import Record, row_of
from engine.core.errors import unknown
from engine.core.limits import LARGEST
from engine.maths.arrays import Ints
from engine.resources.deforming import Skin

Playing = str | tuple[str, ...] | None


class _Clip(ObjectField[Playing, Iterable[str] | None]):
    rule = "a clip's name, several of them, or None"

    def checked(self, value: Any) -> Playing:
        return value if isinstance(value, str | None) else texts(value)

    def initialise(self, record: Record, value: Any) -> None:
        super().__set__(record, value)

    def __set__(self, record: Record, value: Iterable[str] | None) -> None:
        before = self.__get__(record)
        super().__set__(record, value)
        if self.__get__(record) != before:
            self.table.write("time", row_of(record), 0)
            self.table.write("finished", row_of(record), False)


class Animator(Record):
    """An Animator plays a model's animation clips. Put it beside the model's `MeshRef`.

    `MeshRef.clips` lists the clips. See docs/models.md#animation.
    """

    __slots__ = ()
    clip: _Clip = _Clip(None)
    """The name of the clip that plays, or several names to play at once.

    Assigning another starts it from time 0, and cross-fades to it. None fades to the rest pose.
    """
    time: Number = Number(0, low=-LARGEST)
    """How far the clip has played, in seconds. Assign it to seek."""
    speed: Number = Number(1, low=-LARGEST)
    """The factor on the clip's own speed. A negative one plays it backwards."""
    loop: Flag = Flag(True)
    """Whether the clip starts again when it ends."""
    fade: Number = Number(0.2)
    """How long a cross-fade to another clip takes, in seconds."""
    finished: Flag = Flag(False)
    """Whether a clip that does not loop has reached its end. The engine sets it."""

    def play(self, clip: Iterable[str] | None, *, loop: bool = True) -> None:
        """Start a clip from its beginning, even if it is the one that is playing.

        If `speed` is negative, it starts from its end.
        """
        start = LARGEST if self.speed < 0 and not loop else 0  # the next frame clamps it to the end
        self.clip, self.loop, self.time, self.finished = clip, loop, start, False


class Weights(ObjectField[tuple[float, ...], Iterable[float]]):
    """Holds a weight for each morph target."""

    rule = "a finite number for each morph target"

    def checked(self, value: Any) -> tuple[float, ...]:
        return tuple(number(weight) for weight in value)


class _Names(ObjectField[tuple[str, ...], Iterable[str]]):
    rule = "a name for each morph target"

    def checked(self, value: Any) -> tuple[str, ...]:
        return texts(value)


class Morph(Record):
    """A Morph holds the morph target weights of one part of a model. Loading the model adds it.

    `morph["smile"]` reads or assigns one weight by its name, and `morph[0]` by its index.
    """

    __slots__ = ()
    weights: Weights = Weights(())
    """The weight of each morph target: 0 for none of it, and 1 for all of it."""
    names: _Names = _Names(())
    """The name of each morph target, in the same order, as the model's file has them."""

    def __getitem__(self, target: str | int) -> float:
        return self.weights[self._index(target)]

    def __setitem__(self, target: str | int, weight: float) -> None:
        weights = list(self.weights)
        weights[self._index(target)] = weight
        self.weights = weights

    def _index(self, target: str | int) -> int:
        if isinstance(target, str) and target not in self.names:
            raise ValueError(unknown("morph target", target, self.names or ["their numbers"]))
        return self.names.index(target) if isinstance(target, str) else target


@dataclass(frozen=True, eq=False)
class Rig:
    """Ties a skin to the joint entities of one instance of a model."""

    skin: Skin
    joints: Ints  # entities


class RigField(ObjectField[Rig | None, Rig | None]):
    """Holds a Rig, or None."""

    rule = "a Rig"


class Rigged(Record):
    """Marks a part of a model whose mesh follows a skeleton. Only the engine adds it."""

    __slots__ = ()
    rig: RigField = RigField(None)


# For systems, which read and write by row.
MORPH_WEIGHTS: Weights = vars(Morph)["weights"]
RIGS: RigField = vars(Rigged)["rig"]
