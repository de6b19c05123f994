"""Reading sound files."""

import pytest

from audio_helpers import (
    sine,
    write_sound,
)
from engine import GloamError, Sound


def test_a_file_that_is_no_sound_is_named(tmp_path):
    (tmp_path / "tone.wav").write_text("no")
    with pytest.raises(GloamError, match=r"tone\.wav cannot be read as a sound"):
        Sound(tmp_path / "tone.wav")


def test_a_file_with_an_absurd_rate_is_refused(tmp_path):
    with pytest.raises(GloamError, match="2,000,000 samples a second"):
        Sound(write_sound(tmp_path / "tone.wav", sine(), rate=2_000_000))
