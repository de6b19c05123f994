"""Makes every sound in this folder: `python assets/sounds/synthesise.py [FOLDER]`.

All are sines and filtered noise from fixed seeds. Those that loop do so without a click.
"""

import sys
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import soundfile
from numpy.typing import NDArray

Wave = NDArray[np.float64]

RATE = 22050


def clock(seconds: float) -> Wave:
    return np.arange(round(seconds * RATE)) / RATE


def filtered(wave: Wave, pitch: float, octaves: float) -> Wave:
    """Return the band of a wave round a pitch, scaled to a deviation of 1. It loops cleanly."""
    distance = np.log2(np.fft.rfftfreq(len(wave), 1 / RATE).clip(min=1e-3) / pitch) / octaves
    band = np.fft.irfft(np.fft.rfft(wave) * np.exp(-(distance**2)), len(wave))
    return np.asarray(band / band.std())


def hiss(seed: int, time: Wave, pitch: float, octaves: float = 1) -> Wave:
    return filtered(np.random.default_rng(seed).normal(size=len(time)), pitch, octaves)


def struck(time: Wave, decay: float, start: float = 0) -> Wave:
    """Return the envelope of something that is struck at `start`."""
    since = (time - start).clip(min=0)
    return np.asarray((since / 0.003).clip(max=1) * np.exp(-since / decay))


def ring(time: Wave, pitches: Iterable[float], decay: float, start: float = 0) -> Wave:
    """Return a struck tone. Each partial is fainter, and dies sooner, than the one before."""
    partials = (
        np.sin(2 * np.pi * pitch * time) * struck(time, decay / rank, start) / rank
        for rank, pitch in enumerate(pitches, 1)
    )
    return np.asarray(sum(partials))


def swell(time: Wave) -> Wave:
    return np.asarray(np.sin(np.pi * time / time[-1]).clip(min=0) ** 0.7)


def step_on_stone() -> Wave:
    time = clock(0.3)
    heel, toe = struck(time, 0.018), 0.5 * struck(time, 0.03, 0.07)
    return hiss(1, time, 1400, 1.4) * (heel + toe) * 0.4 + ring(time, (85, 170), 0.04)


def step_on_wood() -> Wave:
    time = clock(0.35)
    return ring(time, (120, 210, 345, 520), 0.07) + 0.2 * hiss(2, time, 900) * struck(time, 0.015)


def water() -> Wave:
    time = clock(9)
    waves = (1 + np.sin(2 * np.pi * time / 4.5) * np.sin(2 * np.pi * time / 3 + 1)) ** 2
    lapping = hiss(3, time, 700, 1.2) * hiss(4, time, 6).clip(min=0)
    return np.asarray(hiss(5, time, 160, 1.5) * (0.6 + 0.3 * waves) + 0.25 * lapping * waves)


def creak() -> Wave:
    """Return the sound of a chain that sticks and slips."""
    time = clock(0.8)
    slips = np.diff(np.floor(70 * time + 55 * time**2), prepend=0)
    return (filtered(slips, 820, 0.15) + 0.6 * filtered(slips, 1500, 0.12)) * swell(time)


def door() -> Wave:
    time = clock(3)
    rolling = (hiss(6, time, 90) + 0.3 * hiss(7, time, 600)) * (1 + 0.4 * np.sin(55 * time))
    moving = np.sin(np.pi * (time / 2.4).clip(max=1))
    return np.asarray(0.3 * rolling * moving + ring(time, (62, 147, 233), 0.2, start=2.35))


def scrape() -> Wave:
    time = clock(2)
    drags = np.sin(2 * np.pi * time / 2) ** 4
    return np.asarray(hiss(8, time, 420, 1.3) * drags * (1 + 0.5 * hiss(9, time, 30)))


def fright() -> Wave:
    time = clock(2)
    return ring(time, (55, 58, 311, 330, 466), 0.9) + 0.3 * hiss(10, time, 2500) * struck(time, 0.2)


def chime() -> Wave:
    time = clock(1.4)
    return ring(time, (784, 1568, 2352), 0.25) + ring(time, (1175, 2350), 0.35, start=0.11)


def clunk() -> Wave:
    time = clock(0.9)
    return ring(time, (70, 188, 431, 977), 0.16) + 0.4 * hiss(11, time, 2200) * struck(time, 0.012)


def dawn() -> Wave:
    """Return a chord of D, played a note at a time."""
    time = clock(8)
    notes = 146.83 * 2 ** (np.array([0, 7, 12, 16, 19, 26]) / 12)
    bells = (ring(time, note * np.arange(1, 4), 1.6, 0.4 * rank) for rank, note in enumerate(notes))
    return np.asarray(sum(bells) * (time[::-1] / 2).clip(max=1))


def fire() -> Wave:
    time = clock(3)
    cracks = np.random.default_rng(12).random(len(time)) ** 3000
    roar = hiss(13, time, 130, 1.2) * (1 + 0.3 * hiss(14, time, 5))
    return np.asarray(roar + filtered(cracks, 2400, 1.2))


def flare() -> Wave:
    """Return the sound of a fire that catches."""
    time = clock(1.6)
    rush = (time / 0.15).clip(max=1) * np.exp(-time / 0.3)
    return np.asarray((hiss(15, time, 180) + 0.4 * hiss(16, time, 1100)) * rush)


def bell() -> Wave:
    """Return a church bell, whose third partial is a minor third above its second."""
    time = clock(4)
    fade = (time[::-1] / 1.5).clip(max=1)
    return np.asarray(ring(time, (196, 98, 233, 392, 294, 588, 785), 1.6) * fade)


def wail() -> Wave:
    time = clock(1.3)
    phase = 2 * np.pi * np.cumsum(420 + 260 * swell(time) + 14 * np.sin(44 * time)) / RATE
    voices = np.sin(phase) + 0.7 * np.sin(1.06 * phase) + 0.3 * np.sin(2.83 * phase)
    return np.asarray((voices + 0.3 * hiss(17, time, 1900, 0.5)) * swell(time) ** 3)


def heartbeat() -> Wave:
    time = clock(0.7)
    beats = ring(time, (58, 116, 174), 0.06) + 0.7 * ring(time, (66, 132), 0.05, start=0.2)
    return np.asarray(beats)


SOUNDS: tuple[Callable[[], Wave], ...] = (
    *(step_on_stone, step_on_wood, water, creak, door),
    *(scrape, fright, chime, clunk, dawn),
    *(fire, flare, bell, wail, heartbeat),
)


def main(folder: Path) -> None:
    for sound in SOUNDS:
        wave = sound()
        soundfile.write(folder / f"{sound.__name__}.flac", 0.8 * wave / np.abs(wave).max(), RATE)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
