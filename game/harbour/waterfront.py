"""Builds what is out of reach: the sky, the water, a crane and the far shore."""

import functools

import numpy as np

from engine import App, LightComponent, Material, Mesh, Script, Transform, turned
from harbour.builder import Builder
from harbour.palette import ASSETS, SOUNDS, glowing
from harbour.solids import slab

_TO_MOON = np.array([0.922, 0.361, 0.140])  # where sky.png has its halo
_SKY_RADIUS = 150
_QUAY_EDGE, _WATER_LEVEL = 14.5, -1.4


def build(level: Builder) -> None:
    app, rng = level.app, np.random.default_rng(3)
    _sky(level, rng)
    water = Material(color="#060c14", roughness=0.22, uv_scale=36)
    water.normal_map = ASSETS / "water_normal.jpg"
    middle = _QUAY_EDGE + _SKY_RADIUS, _WATER_LEVEL, 0
    app.spawn("plane", water, position=middle, scale=2 * _SKY_RADIUS, shadow=False)
    for z in (-12, 9):
        app.play(SOUNDS / "water.flac", (_QUAY_EDGE, 0, z), loop=True, volume=0.3, radius=6)

    level.ground((12.4, _QUAY_EDGE), (-3, 0.05), (-60, 60), level.concrete)
    for z in range(-8, 24, 5):
        level.shape("cylinder", (13.9, 0.3, z), (0.3, 0.5, 0.3), level.iron)
        level.shape("cylinder", (13.9, 0.56, z), (0.44, 0.1, 0.44), level.iron)
    level.ground((_QUAY_EDGE, 48), (-3, 0), (-17, -9), level.concrete)
    _crane(level, 37, -13)
    _far_shore(level, rng)


def _sky(level: Builder, rng: np.random.Generator) -> None:
    app = level.app
    app.settings.sky = ASSETS / "sky.png"
    place = (_TO_MOON * _SKY_RADIUS).tolist()
    moon = LightComponent("directional", color="#aec4ff", intensity=1.3, size=0.3)
    app.spawn(moon, position=place, look_at=(0, 0, 0), name="moon")
    heavens = app.spawn(Script(_stay_overhead))
    disc = glowing("#f2f4ff", 9)
    app.spawn("sphere", disc, position=place, scale=5.5, parent=heavens, shadow=False)
    directions = rng.normal(size=(600, 1, 3))
    directions[..., 1] = np.abs(directions[..., 1]) + 0.25
    directions *= _SKY_RADIUS / np.linalg.norm(directions, axis=2, keepdims=True)
    specks = rng.normal(size=(len(directions), 3, 3)) * (
        0.05 + 0.08 * rng.random((len(directions), 1, 1)) ** 4
    )
    starlight = glowing("#dfe6ff", 3)
    starlight.double_sided = True
    app.spawn(Mesh((directions + specks).reshape(-1, 3)), starlight, parent=heavens, shadow=False)


def _stay_overhead(app: App, heavens: int, dt: float) -> None:
    """Keep the moon and the stars centred on the player, so the moon stays in the sky's halo."""
    place, player = app.get(heavens, Transform), app.get(app.find("player"), Transform)
    if place.position != player.position:
        place.position = player.position


def _crane(level: Builder, x: float, z: float) -> None:
    def leg(east: int, south: int, height: float) -> tuple[float, float, float]:
        spread = 2.6 - height / 9
        return x + east * spread, height, z + south * spread

    bar = functools.partial(level.bar, shadow=False)  # its shadow would fall where nobody goes
    corners = (1, 1), (1, -1), (-1, -1), (-1, 1)
    for corner, beside in zip(corners, (*corners[1:], corners[0]), strict=True):
        bar(leg(*corner, 0), leg(*corner, 12), 0.3)
        for height in (4, 8):
            bar(leg(*corner, height), leg(*beside, height), 0.16)
            bar(leg(*corner, height), leg(*beside, height + 4), 0.12)
    bar((x, 13.2, z - 3), (x, 13.2, z + 2), 2.6)
    peak, tip = (x, 19, z - 1), np.array([x, 21, z + 15])
    upper, lower = (np.linspace((x, y, z + 1.5), tip, 9).tolist() for y in (15, 13))
    for start, end, width in (
        *((chord[0], chord[-1], 0.22) for chord in (upper, lower)),
        *((lower[bay], upper[bay + 1], 0.1) for bay in range(7)),
        *((lower[bay], upper[bay], 0.1) for bay in range(7)),
        *(((x, 14, z + side), peak, 0.18) for side in (-2.8, 1.2)),
        (peak, upper[-1], 0.07),
        (upper[-1], (x, 11, z + 15), 0.06),
    ):
        bar(start, end, width)
    bar((x, 10.2, z + 15), (x, 11, z + 15), 0.4)


def _far_shore(level: Builder, rng: np.random.Generator) -> None:
    """Build roofs and chimneys as one flat silhouette."""
    xs, heights, x = [], [], -170.0
    while x < 170:
        width, eaves = rng.uniform(5, 15), rng.uniform(1.5, 6)
        ridge = eaves + rng.choice([0, 1.5, 2.5])
        if rng.random() < 0.13:
            width, eaves, ridge = 1.1, 13, 13
        xs += [x, x + width / 2, x + width - 0.01]
        heights += [eaves, ridge, eaves]
        x += width
    mesh = slab(xs, _WATER_LEVEL, heights, (0, 1))
    dark = Material("unlit", color="#05080f")
    level.app.spawn(mesh, dark, position=(125, 0, 0), rotation=turned(90), shadow=False)
