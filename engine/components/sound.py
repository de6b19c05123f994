"""What an entity sounds like."""

from engine.components.fields import FileField, Flag, Number
from engine.components.record import Record
from engine.resources.audio import Audio, read_audio


class _Playing(Flag):
    has_own_ticks = True


class Sound(Record):
    """Plays a sound file from the entity's position, or unpanned if it has no Transform.

    It is at its full `volume` within `radius` metres, and half as loud at twice that. `playing`
    turns False at its end; assigning True starts it from the beginning.
    """

    __slots__ = ()
    file: FileField = FileField(None, "a sound", read_audio)
    volume: Number = Number(1)
    pitch: Number = Number(1, low=0.1, high=10)
    loop: Flag = Flag(False)
    radius: Number = Number(2, exclusive=True)
    playing: _Playing = _Playing(True)


def audio_of(sound: Sound) -> Audio | None:
    """Return the samples of a Sound's file."""
    audio = vars(Sound)["file"].resource(sound)
    return audio if isinstance(audio, Audio) else None
