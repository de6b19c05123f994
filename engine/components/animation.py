"""Defines the components for a model's animation clips, morph targets and skeletons."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from engine.components.clip_library import ClipLibrary, LibraryField
from engine.components.fields import Flag, Number, ObjectField, number, texts
from engine.components.record import Read, Record, Written, row_of
from engine.core.errors import unknown
from engine.core.limits import LARGEST
from engine.maths.arrays import Ints
from engine.resources.deforming import Skin


class BlendSpace(dict[str, float]):
    """Has the `Animator.blend` at which each of some clips plays alone, in rising order."""

    def __init__(self, places: Mapping[str, float]) -> None:
        pairs = zip(texts(list(places)), map(number, places.values()), strict=True)
        super().__init__(sorted(pairs, key=lambda pair: pair[1]))
        if not self or len(set(self.values())) < len(self):
            raise ValueError

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(("blend", repr(self)))  # as text, since -1 and -2 have one hash

    def __reduce__(self) -> tuple[Any, ...]:
        return BlendSpace, (dict(self),)

    def _refuse(self, *arguments: object, **named: object) -> NoReturn:
        raise TypeError("Animator.clip cannot be changed in place: assign a new dict")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse


Playing = str | tuple[str, ...] | BlendSpace | None
ClipEvent = tuple[str, float, str]  # the clip, the time in it, and the event's name


def clip_names(clip: Playing) -> tuple[str, ...]:
    """Return the names in a field that may hold one, several or none."""
    return (clip,) if isinstance(clip, str) else tuple(clip or ())


# The engine writes these two in each frame. The other fields' ticks then show only a game's writes.
class _Clock(Number):
    has_own_ticks = True


class _Finished(Flag):
    has_own_ticks = True


class _Restarting(ObjectField[Read, Written]):
    """Holds what plays. Assigning something else starts that from its beginning."""

    def initialise(self, record: Record, value: Any) -> None:
        super().__set__(record, value)

    def __set__(self, record: Record, value: Written) -> None:
        before = self.__get__(record)
        super().__set__(record, value)
        if self.__get__(record) != before:
            self.table.write("time", row_of(record), 0)
            self.table.write("finished", row_of(record), False)


class _Clip(_Restarting[Playing, Iterable[str] | Mapping[str, float] | None]):
    rule = "a clip's name, several of them, a dict of names with a different number each, or None"

    def checked(self, value: Any) -> Playing:
        if isinstance(value, Mapping):
            return BlendSpace(value)
        return value if isinstance(value, str | None) else texts(value)


class _OneClip(_Restarting[str | None, str | None]):
    rule = "a clip's name, or None"

    def checked(self, value: Any) -> str | None:
        if not isinstance(value, str | None):
            raise TypeError
        return value


class _Bones(ObjectField[str | tuple[str, ...] | None, Iterable[str] | None]):
    rule = "a bone's name, several of them, or None"

    def checked(self, value: Any) -> str | tuple[str, ...] | None:
        return value if isinstance(value, str | None) else texts(value)


class _Events(ObjectField[tuple[ClipEvent, ...], Iterable[ClipEvent]]):
    rule = "a list of (clip, seconds, event), such as [('walk', 0.25, 'step')]"

    def checked(self, value: Any) -> tuple[ClipEvent, ...]:
        events = tuple((clip, number(time, 0), name) for clip, time, name in value)
        texts([name for event in events for name in event[::2]])
        return events


class _RootMotion(ObjectField[str | bool, str | bool]):
    rule = "True, False or a bone's name"

    def checked(self, value: Any) -> str | bool:
        if not isinstance(value, str | bool) or value == "":
            raise TypeError
        return value


class Animator(Record):
    """An Animator plays a model's animation clips. Put it beside the model's `MeshRef`.

    `MeshRef.clips` lists the clips. See docs/animation.md.
    """

    __slots__ = ()
    clip: _Clip = _Clip(None)
    """The name of the clip that plays, or several names to play at once.

    A dict, such as `{"walk": 1.5, "run": 4}`, mixes its clips by `blend` and keeps them in step.
    Assigning another starts it from time 0, and cross-fades to it. None fades to the rest pose.
    """
    time: _Clock = _Clock(0, low=-LARGEST)
    """How far the clip has played, in seconds, or for a dict in cycles. Assign it to seek."""
    speed: Number = Number(1, low=-LARGEST)
    """The factor on the clip's own speed. A negative one plays it backwards."""
    loop: Flag = Flag(True)
    """Whether the clip starts again when it ends."""
    fade: Number = Number(0.2)
    """How long a cross-fade to another clip takes, in seconds."""
    finished: _Finished = _Finished(False)
    """Whether a clip that does not loop has reached its end. The engine sets it."""
    library: LibraryField = LibraryField(())
    """Other glTF or FBX files, whose clips it can play on the bones of the same names."""
    blend: Number = Number(0, low=-LARGEST)
    """Where it is among the numbers of a dict of clips. It mixes the clips on either side."""
    events: _Events = _Events(())
    """The events to emit, with this entity, each time that a clip passes a time in seconds."""
    root_motion: _RootMotion = _RootMotion(False)
    """The bone whose travel over the ground moves the entity, or its `Character`, instead.

    True means the first bone that any clip moves.
    """

    @property
    def library_clips(self) -> dict[str, float]:
        """The length of each clip of the `library`, in seconds, under each of its names."""
        found = library_of(self)
        names = found.names.items() if found else ()
        return {name: source.clips.lengths[clip] for name, (source, clip) in names}

    def play(self, clip: Iterable[str] | Mapping[str, float] | None, *, loop: bool = True) -> None:
        """Start a clip from its beginning, even if it is the one that is playing.

        If `speed` is negative, it starts from its end.
        """
        start = _start_time(self.speed, loop)
        self.clip, self.loop, self.time, self.finished = clip, loop, start, False


class AnimationLayer(Record):
    """An AnimationLayer plays a clip on part of a model, over what its `Animator` plays.

    Put it beside the Animator. For more layers, put each on a child of that entity: newer ones are
    on top. See docs/animation.md#layers.
    """

    __slots__ = ()
    clip: _OneClip = _OneClip(None)
    """The name of the clip that plays. Assigning another fades to it, and None fades out."""
    bone: _Bones = _Bones(None)
    """The bone, or bones, that it moves with all below them. None is the whole model."""
    weight: Number = Number(1, high=1)
    """How much of those bones' pose comes from this layer."""
    time: Number = Number(0, low=-LARGEST)
    """How far the clip has played, in seconds. Assign it to seek."""
    speed: Number = Number(1, low=-LARGEST)
    """The factor on the clip's own speed. A negative one plays it backwards."""
    loop: Flag = Flag(True)
    """Whether the clip starts again when it ends. If not, the layer then fades out."""
    fade: Number = Number(0.2)
    """How long it takes to fade in, out or to another clip, in seconds."""
    finished: Flag = Flag(False)
    """Whether a clip that does not loop has reached its end. The engine sets it."""

    def play(self, clip: str | None, *, loop: bool = True) -> None:
        """Start a clip from its beginning, even if it is the one that is playing."""
        start = _start_time(self.speed, loop)
        self.clip, self.loop, self.time, self.finished = clip, loop, start, False


def _start_time(speed: float, loop: bool) -> float:
    return LARGEST if speed < 0 and not loop else 0  # the next frame clamps it to the end


def library_of(animator: Animator) -> ClipLibrary | None:
    """Return the models behind an Animator's `library`, or None if it is empty."""
    found = vars(Animator)["library"].resource(animator)
    return found if isinstance(found, ClipLibrary) else None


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
