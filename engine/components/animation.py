"""Playing a model's clips, and the shapes that they bend."""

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
    """On an entity whose MeshRef is a model: plays one of its clips, or several at once.

    Assigning another `clip` starts it, and cross-fades to it over `fade` seconds; None fades to the
    rest pose. `time` counts the seconds played, and may be assigned. `finished` turns True when a
    clip that does not `loop` reaches its end.
    """

    __slots__ = ()
    clip: _Clip = _Clip(None)
    time: Number = Number(0, low=-LARGEST)
    speed: Number = Number(1, low=-LARGEST)
    loop: Flag = Flag(True)
    fade: Number = Number(0.2)
    finished: Flag = Flag(False)

    def play(self, clip: Iterable[str] | None, *, loop: bool = True) -> None:
        """Start a clip, even if it is the one that is playing. Backwards, it starts at its end."""
        start = LARGEST if self.speed < 0 and not loop else 0  # which the next frame cuts short
        self.clip, self.loop, self.time, self.finished = clip, loop, start, False


class Weights(ObjectField[tuple[float, ...], Iterable[float]]):
    rule = "a finite number for each morph target"

    def checked(self, value: Any) -> tuple[float, ...]:
        return tuple(number(weight) for weight in value)


class _Names(ObjectField[tuple[str, ...], Iterable[str]]):
    rule = "a name for each morph target"

    def checked(self, value: Any) -> tuple[str, ...]:
        return texts(value)


class Morph(Record):
    """On a part of a model that has morph targets. `morph["smile"] = 1` sets one weight by name."""

    __slots__ = ()
    weights: Weights = Weights(())
    names: _Names = _Names(())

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
    """One instance's skeleton."""

    skin: Skin
    joints: Ints  # entities


class RigField(ObjectField[Rig | None, Rig | None]):
    rule = "a Rig"


class Rigged(Record):
    """On a part of a model whose mesh follows a skeleton."""

    __slots__ = ()
    rig: RigField = RigField(None)


# For systems, which read and write by row.
MORPH_WEIGHTS: Weights = vars(Morph)["weights"]
RIGS: RigField = vars(Rigged)["rig"]
