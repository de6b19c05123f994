"""The sound device, which plays a Mixer's stream through miniaudio."""

import atexit
import contextlib
import ctypes
import functools
import sys
import threading
from collections.abc import Generator, Iterator
from typing import Any

from engine.audio.mixer import BLOCK, RATE, Mixer
from engine.core.errors import say

# By miniaudio's names, in the order in which they are tried.
_BACKENDS = ("WASAPI", "DSOUND", "COREAUDIO", "PULSEAUDIO", "ALSA")
_BUFFERED_BLOCKS = 4  # 64 ms: the device plays these while the mixer waits for the GIL
_POLL = 0.5  # seconds between checks that the device still plays
_IDLE_POLLS = 4  # a device that asks for no samples for this many is gone
_RETRY = 2  # seconds between attempts to open a device
_SWITCH_INTERVAL = 1e-4  # seconds

_mixing = threading.Lock()  # the switch interval is shared by every App in the process


class Speakers:
    """Plays on the system's default device, and opens it again if it goes away and returns.

    A thread of its own opens and closes the device, since either can block.
    """

    def __init__(self) -> None:
        self._mixer: Mixer | None = Mixer()  # the first sounds wait in it while the device opens
        self._reads = 0
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="gloam speakers", daemon=True)

    def mixer(self) -> Mixer | None:
        """Return the mixer that is heard: None while there is no device, and a new one after.

        The first call opens the device, so a game with no sounds never does.
        """
        if self._thread.ident is None:
            self._thread.start()
        return self._mixer

    def close(self) -> None:
        self._closing.set()
        if self._thread.is_alive():
            self._thread.join(timeout=2)  # a driver that hangs must not keep the game from ending

    def _run(self) -> None:
        while not self._closing.is_set():
            try:
                device = open_device()
            except OSError:
                if self._mixer is not None:
                    say("there is no sound device, so the game is silent")
                self._mixer = None
            else:
                with contextlib.closing(device):
                    self._play_on(device)
            self._closing.wait(_RETRY)

    def _play_on(self, device: Any) -> None:
        """Play on a device until it is lost or the speakers are closed."""
        import miniaudio

        self._mixer = self._mixer or Mixer()
        next(stream := self._stream(self._mixer))
        with contextlib.suppress(miniaudio.MiniaudioError):  # `running` then stays False
            device.start(stream)
        # Not every backend reports a lost device. Some only stop asking for samples.
        reads, idle_polls = self._reads, 0
        while device.running and idle_polls < _IDLE_POLLS and not self._closing.wait(_POLL):
            reads, idle_polls = self._reads, idle_polls + 1 if reads == self._reads else 0
        self._mixer = None

    def _stream(self, mixer: Mixer) -> Generator[bytes, int, None]:
        """Yield samples. miniaudio sends the number of frames that it needs, on its own thread."""
        frames = yield b""
        while True:
            with _short_switch_interval():
                samples = mixer.read(frames).tobytes()
            self._reads += 1
            frames = yield samples


@contextlib.contextmanager
def open_speakers() -> Iterator[Speakers]:
    """Yield Speakers, which are closed when the block or the process ends."""
    speakers = Speakers()
    atexit.register(speakers.close)  # the device must not call into an interpreter that is ending
    try:
        yield speakers
    finally:
        atexit.unregister(speakers.close)
        speakers.close()


def open_device() -> Any:
    """Return the default `miniaudio.PlaybackDevice` of the first backend that has one.

    Raises OSError if none has.
    """
    import miniaudio  # slow to import, and many games are silent

    _mute_alsa_errors()
    # One at a time: given a list, miniaudio settles on the first that loads, even with no device.
    for name in _BACKENDS:
        # miniaudio has PulseAudio buffer one period, however many are asked for.
        period = BLOCK * (_BUFFERED_BLOCKS if name == "PULSEAUDIO" else 1)
        with contextlib.suppress(miniaudio.MiniaudioError):
            return miniaudio.PlaybackDevice(
                miniaudio.SampleFormat.FLOAT32,
                nchannels=2,
                sample_rate=RATE,
                buffersize_msec=1000 * period // RATE,
                callback_periods=_BUFFERED_BLOCKS,
                backends=[miniaudio.Backend[name]],
                app_name="Gloam",
            )
    raise OSError("there is no sound device")


@functools.cache
def _mute_alsa_errors() -> object:
    """Stop ALSA from printing a page of errors at each attempt on a machine with no sound card."""
    try:
        alsa = ctypes.CDLL("libasound.so.2")
    except OSError:
        return None
    handler = ctypes.CFUNCTYPE(None)(lambda: None)
    alsa.snd_lib_error_set_handler(handler)
    return alsa, handler  # the cache keeps them alive


@contextlib.contextmanager
def _short_switch_interval() -> Iterator[None]:
    """Make a busy game thread hand the GIL back quickly.

    numpy releases the GIL in most calls. At the usual 5 ms to get it back after each, mixing a
    block would take longer than playing it.
    """
    with _mixing:
        usual = sys.getswitchinterval()
        sys.setswitchinterval(_SWITCH_INTERVAL)
        try:
            yield
        finally:
            sys.setswitchinterval(usual + 1e-7)  # it is cut down to whole microseconds
