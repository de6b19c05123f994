"""Defines the animation system's part of a save, in which parts go by their labels."""

import contextlib
from typing import Annotated, Any

import msgspec

from engine.components.animation import BlendSpace, Playing
from engine.core.limits import LARGEST
from engine.core.saved_state import EntityRef
from engine.loaders.scene.parts import Labels
from engine.world.animation.batch import Playback

_Label = str | list[str | int]
_Clip = str | tuple[str, ...] | dict[str, float] | None
_Finite = Annotated[float, msgspec.Meta(ge=-LARGEST, le=LARGEST)]
_Share = Annotated[float, msgspec.Meta(ge=0, le=1)]


class _Saved(msgspec.Struct, omit_defaults=True, forbid_unknown_fields=True):
    pass


class SavedPlayback(_Saved):
    """A `Playback` in a scene file."""

    entity: EntityRef
    clip: _Clip
    time: float
    loop: bool
    faded: float | None = None
    old_clip: _Clip = None
    old_time: float = 0
    old_loop: bool = True
    blends: tuple[_Finite, _Finite] | None = None
    is_fresh: bool = False
    velocities: tuple[_Finite, ...] = ()
    held: tuple[tuple[_Label, str, tuple[float, ...]], ...] = ()
    edited: tuple[tuple[_Label, str], ...] = ()

    def __post_init__(self) -> None:
        try:
            _playing(self.clip), _playing(self.old_clip)
        except ValueError:
            raise ValueError("a dict of clips needs a different number for each") from None


class SavedLayer(_Saved):
    """A `LayerPlayback` in a scene file."""

    entity: EntityRef
    voices: tuple[tuple[str | None, _Finite, bool, _Share], ...]
    is_fresh: bool = False


class AnimationState(_Saved):
    """The animation system's part of a save."""

    playbacks: list[SavedPlayback]
    layers: list[SavedLayer] = []
    strides: list[tuple[EntityRef, tuple[_Finite, _Finite, _Finite, _Finite]]] = []


def saved_playback(entity: int, playback: Playback, labels: Labels) -> SavedPlayback:
    """Return a playback as a file holds it."""
    fields: dict[str, Any] = playback._asdict() | {
        "blends": playback.blends if any(playback.blends) else None,
        "held": tuple((labels.of(part), field, it) for part, field, it in playback.held),
        "edited": tuple((labels.of(part), field) for part, field in playback.edited),
    }
    return SavedPlayback(EntityRef(entity), **fields)


def read_playback(saved: SavedPlayback, labels: Labels) -> Playback:
    """Return the playback that a file holds, for the parts that the model still has."""
    return Playback._make(msgspec.structs.astuple(saved)[1:])._replace(
        clip=_playing(saved.clip),
        old_clip=_playing(saved.old_clip),
        blends=saved.blends or (0, 0),
        held=_numbered(labels, saved.held),
        edited=_numbered(labels, saved.edited),
    )


def _playing(clip: _Clip) -> Playing:
    return BlendSpace(clip) if isinstance(clip, dict) else clip


def _numbered(labels: Labels, rows: tuple[tuple[Any, ...], ...]) -> tuple[tuple[Any, ...], ...]:
    """Replace the label that starts each row by its part's number."""
    found = []
    for label, *rest in rows:
        with contextlib.suppress(ValueError):  # a new export may have lost the part
            found.append((labels.number(label), *rest))
    return tuple(found)
