"""Defines `Sound`, which plays a sound file from an entity."""

from engine.components.fields import FileField, Flag, Number
from engine.components.record import Record
from engine.resources.audio import Audio, read_audio


class _Playing(Flag):
    has_own_ticks = True


class Sound(Record):
    """A Sound plays a file from its entity's position, or unpanned if that has no `Transform`.

    Every field may change while it plays. For a sound that needs no entity of its own, use
    `App.play`. See docs/sound.md.
    """

    __slots__ = ()
    file: FileField = FileField(None, "a sound", read_audio)
    """The WAV, Ogg, FLAC or MP3 file to play."""
    volume: Number = Number(1)
    """The factor on the file's amplitude."""
    pitch: Number = Number(1, low=0.1, high=10)
    """The factor on its speed. At 2 it is an octave higher, and half as long."""
    loop: Flag = Flag(False)
    """Whether it starts again when it ends."""
    radius: Number = Number(2, exclusive=True)
    """The distance within which it is at full volume, in metres. At twice that it is at half."""
    playing: _Playing = _Playing(True)
    """Whether it is playing. It turns False at the end, and assigning True starts it again."""


def audio_of(sound: Sound) -> Audio | None:
    """Return the samples of a Sound's file."""
    audio = vars(Sound)["file"].resource(sound)
    return audio if isinstance(audio, Audio) else None
