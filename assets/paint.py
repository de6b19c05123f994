"""Paints every texture in this folder: `python assets/paint.py [FOLDER]`.

All are made of noise and arithmetic from fixed seeds. The surfaces repeat without a seam.
"""

import functools
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

Field = NDArray[Any]  # one number, or one colour, for each texel

SIZE = 512
Y, X = (np.indices((SIZE, SIZE)) + 0.5) / SIZE
RADIUS, ANGLE = 2 * np.hypot(X - 0.5, Y - 0.5), np.arctan2(Y - 0.5, X - 0.5)


def noise(seed: int, across: float, down: float | None = None, falloff: float = 1.5) -> Field:
    """Return tiling noise of mean 0 and deviation 1, with about so many blotches each way."""
    cycles = np.fft.fftfreq(SIZE, 1 / SIZE)
    frequency = np.hypot(cycles[: SIZE // 2 + 1] / across, cycles[:, None] / (down or across))
    white = np.fft.rfft2(np.random.default_rng(seed).normal(size=(SIZE, SIZE)))
    field = np.fft.irfft2(white / (1 + frequency**2) ** (falloff / 2))
    return np.asarray((field - field.mean()) / field.std())


def ramp(field: Field, start: float, end: float) -> Field:
    """Return a smoothstep of `field`: 0 at `start`, easing to 1 at `end`."""
    fraction = ((field - start) / (end - start)).clip(0, 1)
    return np.asarray(fraction * fraction * (3 - 2 * fraction))


def blend(under: ArrayLike, over: ArrayLike, fraction: Field) -> Field:
    return np.asarray(np.add(under, np.subtract(over, under) * fraction[..., None]))


def shaded(color: Field, brightness: Field) -> Field:
    return np.asarray(color * brightness[..., None])


def normals(height: Field) -> Field:
    """Return the normal map of a height field, whose unit is the texture's width."""
    down, across = (
        (np.roll(height, -1, axis) - np.roll(height, 1, axis)) * SIZE / 2 for axis in (0, 1)
    )
    normal = np.dstack([-across, down, np.ones_like(height)])
    return np.asarray(0.5 + 0.5 * normal / np.linalg.norm(normal, axis=2, keepdims=True))


def courses(columns: int, rows: int, stagger: float, seed: int) -> tuple[Field, Field]:
    """Return the distance to the nearest joint of a brick pattern, and a random number a brick."""
    row, down = np.divmod(Y * rows, 1)
    column, across = np.divmod((X * columns + row * stagger) % columns, 1)
    joint = np.minimum((0.5 - abs(across - 0.5)) / columns, (0.5 - abs(down - 0.5)) / rows)
    lots = np.random.default_rng(seed).random((rows, columns))
    return joint, lots[row.astype(int), column.astype(int)]


def wood(seed: int, boards: int, dark: ArrayLike, light: ArrayLike, stagger: float = 0) -> Field:
    joint, lot = courses(1, boards, stagger, seed)
    rings = np.sin(5 * noise(seed, 0.8, 7, falloff=3) + 40 * lot)
    grain = 0.5 + 0.12 * rings + 0.13 * noise(seed + 1, 3, 120) + 0.45 * (lot - 0.5)
    return shaded(blend(dark, light, grain.clip(0, 1)), 0.3 + 0.7 * ramp(joint, 0, 0.005))


def floorboards() -> Field:
    return wood(1, 10, (0.30, 0.20, 0.13), (0.60, 0.45, 0.30), stagger=0.4)


def _brickwork() -> tuple[Field, Field]:
    joint, lot = courses(6, 18, 0.5, seed=2)
    return joint + 0.0009 * noise(3, 40), lot


def bricks_normal() -> Field:
    joint, lot = _brickwork()
    return normals(ramp(joint, 0.002, 0.008) * (0.003 + 0.002 * lot + 0.0004 * noise(4, 25)))


def bricks() -> Field:
    joint, lot = _brickwork()
    clay = blend((0.42, 0.25, 0.20), (0.66, 0.44, 0.33), lot)
    wall = blend((0.50, 0.48, 0.44), clay, ramp(joint, 0.003, 0.005))
    crevice = 1 - 0.3 * np.exp(-(((joint - 0.004) / 0.002) ** 2))
    return shaded(wall, crevice * (1 + 0.05 * noise(4, 90, falloff=1) + 0.06 * noise(5, 3)))


def limewash() -> Field:
    """Paint the same bricks white, with patches where the clay shows through."""
    joint, lot = _brickwork()
    coat = (0.8 + 0.06 * lot + 0.015 * noise(5, 3)) * (0.8 + 0.2 * ramp(joint, 0.002, 0.007))
    worn = ramp(noise(40, 9, 20) + 1.5 * lot, 1.6, 4)
    return blend(coat[..., None] * (1, 0.98, 0.93), bricks(), 0.7 * worn)


@functools.cache
def _paving() -> tuple[Field, Field]:
    """Return each stone's colour, and a number that rises from 1 in its middle to 2 at its edge."""
    rng, count = np.random.default_rng(6), 9
    centres = (np.indices((count, count)).reshape(2, -1) + 0.75 * rng.random((2, count**2))) / count
    wobbled = np.stack([X + 0.003 * noise(7, 8, falloff=3), Y + 0.003 * noise(8, 8, falloff=3)])
    offsets = np.subtract(wobbled[..., None], centres[:, None, None], dtype=np.float32)
    offsets -= offsets.round()  # to the nearest repeat of each centre
    distances = np.sqrt(offsets[0] ** 2 + offsets[1] ** 2)
    # A soft minimum over the neighbours rounds each stone's corners.
    crowding = np.exp((distances.min(axis=2, keepdims=True) - distances) / 0.012).sum(axis=2)
    grey, warmth = rng.uniform(0.42, 0.62, (count**2, 1)), rng.normal(0, 0.024, (count**2, 1))
    return (grey + warmth * (1, 0, -1))[distances.argmin(axis=2)], crowding


def cobbles_normal() -> Field:
    return normals(-0.008 * np.sqrt(_paving()[1].clip(1, 1.7) - 0.98) + 0.0003 * noise(10, 20))


def cobbles() -> Field:
    stones, crowding = _paving()
    stone = shaded(stones, 1 - 0.35 * ramp(crowding, 1, 1.7))
    earth = blend((0.19, 0.17, 0.14), (0.20, 0.26, 0.14), ramp(noise(9, 3), 0, 1))
    ground = blend(stone, earth, ramp(crowding, 1.5, 1.7))
    return shaded(ground, 1 + 0.06 * noise(10, 50, falloff=1.2))


def concrete() -> Field:
    joint, lot = courses(2, 2, 0, seed=11)
    stained = blend((0.73, 0.72, 0.69), (0.57, 0.55, 0.51), ramp(noise(11, 4), -1.5, 3))
    grit = 0.94 + 0.12 * lot + 0.025 * noise(12, 70, falloff=1)
    return shaded(stained, grit * (0.5 + 0.5 * ramp(joint, 0.001, 0.004)))


def _ribs() -> Field:
    return ramp(np.cos(2 * np.pi * 8 * X), -0.7, 0.7)


def steel() -> Field:
    """Paint ribbed steel, streaked with rust. It is pale, so that a material can colour it."""
    rust = ramp(noise(19, 26, 1.5) + 0.7 * noise(20, 4), 1, 3.2)
    paint = 0.76 + 0.12 * _ribs() + 0.02 * noise(21, 40, 3)
    return blend(paint[..., None], (0.55, 0.36, 0.24), rust)


def steel_normal() -> Field:
    return normals(0.016 * _ribs() + 0.0006 * noise(22, 4, falloff=3))


def water_normal() -> Field:
    return normals(0.0045 * noise(23, 9, 4, falloff=3.2))


def wire() -> Field:
    """Paint chain-link fencing."""
    rising, falling = (abs((X + sign * Y) * 2 % 1 - 0.5) for sign in (1, -1))
    nearest = np.minimum(rising, falling)
    zinc = 0.75 - 0.3 * ramp(nearest, 0, 0.06)
    return np.dstack([zinc, zinc, zinc, ramp(nearest, 0.075, 0.055)])[::4, ::4]


def sign() -> Field:
    """Paint "PIER 9" in worn white paint."""
    bowl = [(0, 0), (3, 0), (4, 1), (4, 3), (3, 4), (0, 4)]
    stem = [(0, 0), (0, 8)]
    nine = [(4, 4), (1, 4), (0, 3), (0, 1), (1, 0), (3, 0), (4, 1), (4, 7), (3, 8), (0.5, 8)]
    letters: dict[float, list[Sequence[tuple[float, float]]]] = {
        1.5: [stem, bowl],
        8: [stem],
        11: [[(3.6, 0), *stem, (3.6, 8)], [(0, 4), (3, 4)]],
        17: [stem, bowl, [(2, 4), (4, 8)]],
        26: [nine],
    }
    mask, unit = Image.new("L", (SIZE, SIZE)), SIZE / 32
    for left, strokes in letters.items():
        for stroke in strokes:
            points = [((left + x) * unit, (1.3 + y) * unit) for x, y in stroke]
            ImageDraw.Draw(mask).line(points, 255, round(1.2 * unit), joint="curve")
    paint = np.asarray(mask) / 255 * ramp(noise(24, 30, 14), 1.7, 1.2)
    return np.dstack([*np.full((3, SIZE, SIZE), 0.9), paint])[: SIZE // 3]


def sky() -> Field:
    """Paint a panorama of thin cloud, lit by a moon 21 degrees up and a little south of east."""
    down, across = (np.indices((2 * SIZE, 4 * SIZE)) + 0.5) / (2 * SIZE)
    around, up = np.pi * (across - 1), np.cos(np.pi * down)
    level = np.sqrt(1 - up**2)
    towards_moon = 0.922 * level * np.sin(around) + 0.361 * up - 0.140 * level * np.cos(around)
    away = np.arccos(towards_moon.clip(-1, 1))
    night = blend((0.035, 0.055, 0.12), (0.15, 0.21, 0.32), (1 - up.clip(min=0)) ** 5)
    halo = 0.17 * np.exp(-away / 0.45) + 0.3 * np.exp(-away / 0.07)
    cloud = ramp(np.tile(noise(25, 2.5, 16, falloff=2.4), (2, 4)), -0.4, 2.4)
    cloud *= ramp(up, 0.02, 0.15) * ramp(up, 0.9, 0.5)
    glow = halo * (1 + 0.7 * cloud) + 0.04 * cloud
    # It is painted brighter than it is shown, because eight bits hold few dark shades.
    return shaded(night + glow[..., None] * (0.8, 0.88, 1), 0.8 + ramp(up, -0.2, 0))


def twilight() -> Field:
    """Paint a panorama of the last light in the north, with a moon 25 degrees up to its west."""
    down, across = (np.indices((2 * SIZE, 4 * SIZE)) + 0.5) / (2 * SIZE)
    around, up = np.pi * (across - 1), np.cos(np.pi * down)
    level, low = np.sqrt(1 - up**2), 1 - abs(up)
    towards_moon = -0.527 * level * np.sin(around) + 0.422 * up + 0.738 * level * np.cos(around)
    away = np.arccos((towards_moon / np.linalg.norm((0.527, 0.422, 0.738))).clip(-1, 1))
    north = (0.5 + 0.5 * np.cos(around - 0.3)) ** 3
    air = blend((0.07, 0.11, 0.25), (0.19, 0.33, 0.50), low**2.5)
    air = blend(air, (0.98, 0.58, 0.42), north * low**8)
    cloud = ramp(np.tile(noise(31, 2, 22, falloff=2.6), (2, 4)), 0, 2) * ramp(up, 0.5, 0.1)
    lit = blend((0.13, 0.16, 0.30), (0.62, 0.33, 0.42), north * low**2)
    air = blend(air, lit, 0.8 * cloud * ramp(up, 0, 0.05))
    stars = np.random.default_rng(32).random(up.shape) ** 4000 * level * ramp(up, 0.15, 0.6)
    moon = ramp(away, 0.027, 0.023) + 0.25 * np.exp(-away / 0.07) + 0.1 * np.exp(-away / 0.4)
    return np.asarray(air + (moon + 0.6 * stars)[..., None] * (0.9, 0.93, 1))


def _crate_steel() -> tuple[Field, Field]:
    """Return a mask of the crate's steel frame, and the shading of that frame and its rivets."""
    edge = 0.5 - np.maximum(abs(X - 0.5), abs(Y - 0.5))
    pitch = (1 - 0.08) / 4
    rivet = np.hypot(*((np.stack([X, Y]) - 0.04 + pitch / 2) % pitch - pitch / 2))
    relief = 0.75 + 0.25 * ramp(abs(edge - 0.04), 0.04, 0.03) + 0.05 * noise(13, 20)
    relief += 0.6 * ramp(rivet, 0.013, 0.006) - 0.35 * ramp(rivet, 0.02, 0.013)
    return ramp(edge, 0.082, 0.078), relief


def crate() -> Field:
    steel, relief = _crate_steel()
    edge = 0.5 - np.maximum(abs(X - 0.5), abs(Y - 0.5))
    boards = wood(14, 6, (0.46, 0.31, 0.17), (0.78, 0.60, 0.38))
    frame = blend((0.40, 0.42, 0.45), (0.42, 0.29, 0.20), ramp(noise(15, 8), 0.6, 2))
    return blend(shaded(boards, 0.55 + 0.45 * ramp(edge, 0.07, 0.12)), shaded(frame, relief), steel)


def crate_specular() -> Field:
    steel, relief = _crate_steel()
    return np.asarray(0.04 + steel * relief * (0.8 - 0.6 * ramp(noise(15, 8), 0.6, 2)))


def fence() -> Field:
    """Paint a trellis of crossed laths."""
    rising, falling = (abs((X + sign * Y) * 2 % 1 - 0.5) for sign in (1, -1))
    lath = blend((0.45, 0.42, 0.37), (0.62, 0.58, 0.50), ramp(noise(16, 12), -2, 2))
    under = 1 - 0.4 * ramp(rising, 0.22, 0.12) * (rising > 0.12)
    return np.dstack([shaded(lath, under), ramp(np.minimum(rising, falling), 0.13, 0.11)])


def leaves() -> Field:
    """Paint a round spray of leaves, drawn large and then shrunk to smooth its edges."""
    rng, side = np.random.default_rng(17), 2 * SIZE
    color, mask = Image.new("RGB", (side, side), (62, 98, 50)), Image.new("L", (side, side))
    along = np.linspace(-1, 1, 12)
    outline = np.concatenate([along + 0.45j * (1 - along**2), -along - 0.45j * (1 - along**2)])
    for _ in range(85):
        heading = np.exp(2j * np.pi * rng.random())
        turn = heading * np.exp(1j * rng.normal(0, 0.6))
        leaf = 0.5 + 0.5j + 0.41 * np.sqrt(rng.random()) * heading + 0.065 * turn * outline
        points = [(side * point.real, side * point.imag) for point in leaf]
        green = np.array([70, 112, 54]) * rng.uniform(0.7, 1.35) + (rng.uniform(0, 25), 0, 0)
        ImageDraw.Draw(color).polygon(points, tuple(green.astype(int).tolist()))
        ImageDraw.Draw(mask).polygon(points, 255)
    color.putalpha(mask)
    return np.dstack([np.asarray(band.reduce(2)) / 255 for band in color.split()])


def flashlight() -> Field:
    """Paint a flashlight's cookie: a hot centre, the reflector's rings, and dirt on the lens."""
    rings = 0.05 * np.cos(34 * RADIUS) * ramp(RADIUS, 0.2, 0.5)
    rim = 0.13 * np.exp(-(((RADIUS - 0.72) / 0.05) ** 2))
    beam = 0.55 + 0.45 * ramp(RADIUS, 0.5, 0.15) + 0.4 * rings + rim + 0.012 * noise(18, 9)
    tint = blend((1, 1, 1), (1, 0.95, 0.86), ramp(RADIUS, 0.2, 0.8))
    return shaded(tint, beam * ramp(RADIUS, 1, 0.8))


def rose_window() -> Field:
    """Paint twelve petals of stained glass round a golden centre."""
    petal, across = np.divmod(ANGLE / (2 * np.pi) % 1 * 12, 1)
    aside = abs(across - 0.5) * 2 * np.pi / 12 * RADIUS
    tip = np.hypot(aside, np.maximum(RADIUS - 0.6, 0)) - 0.135
    inside = np.minimum.reduce([-tip, np.pi / 12 * RADIUS - aside - 0.02, RADIUS - 0.26])
    glass = np.array([(0.95, 0.25, 0.2), (0.25, 0.5, 1), (0.3, 0.85, 0.5)])[petal.astype(int) % 3]
    lights = shaded(glass, ramp(inside, 0, 0.012))
    lights = blend(lights, (1, 0.8, 0.35), ramp(RADIUS, 0.21, 0.2))
    rim = np.minimum(0.07 - abs(RADIUS - 0.86), aside - 0.015)
    return blend(lights, (1, 0.8, 0.35), ramp(rim, 0, 0.012))


PAINTERS: dict[str, Callable[[], Field]] = {
    "bricks.jpg": bricks,
    "bricks_normal.jpg": bricks_normal,
    "cobbles.jpg": cobbles,
    "cobbles_normal.jpg": cobbles_normal,
    "concrete.jpg": concrete,
    "crate.jpg": crate,
    "crate_specular.jpg": crate_specular,
    "fence.png": fence,
    "flashlight.png": flashlight,
    "floorboards.jpg": floorboards,
    "leaves.png": leaves,
    "limewash.jpg": limewash,
    "rose_window.png": rose_window,
    "sign.png": sign,
    "sky.png": sky,
    "steel.jpg": steel,
    "steel_normal.jpg": steel_normal,
    "twilight.png": twilight,
    "water_normal.jpg": water_normal,
    "wire.png": wire,
}


def main(folder: Path) -> None:
    for name, paint in PAINTERS.items():
        texels = (255 * paint().clip(0, 1)).round().astype(np.uint8)
        Image.fromarray(texels).save(folder / name, quality=90, optimize=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent)
