"""The moonlit yard: leaves and a trellis that cast their shapes, and dozens of small lights."""

import itertools

import esper
import numpy as np

from engine import LightComponent, Material, MeshRef, ShadowCaster, Transform, Transforms
from level.builder import ASSETS, Builder, Point, aimed, turned

_TO_MOON = np.array([0.82, 0.50, -0.26])
_SKY_RADIUS = 90


def build(level: Builder) -> LightComponent:
    """Returns the moon's light."""
    rng = np.random.default_rng(3)
    cobbles = Material(color_map=ASSETS / "cobbles.jpg", uv_scale=0.45, roughness=0.92)
    bricks = Material(color_map=ASSETS / "bricks.jpg", uv_scale=0.62, roughness=0.9)
    level.block((-9, 9), (-0.2, 0), (0, 15), cobbles)
    grass = Material(color="#26331f", roughness=1)
    esper.create_entity(Transform((0, -0.1, 0), scale=2 * _SKY_RADIUS), MeshRef("plane"), grass)
    level.wall((-9.3, -9), (0, 2.3), (-0.2, 15), bricks)
    level.wall((-9.3, 9.3), (0, 2.3), (15, 15.3), bricks)
    _trellis(level)
    foliage = Material(color_map=ASSETS / "leaves.png", alpha_mode="mask", double_sided=True)
    foliage.roughness = 1
    for x, z, height in ((6.4, 5.2, 4.6), (13.5, 9, 5.5), (-12, 3, 6)):
        _tree(level, rng, x, z, height, foliage)

    level.crate(-6.9, 1.1, 1.1, turn=8)
    level.crate(-7.0, 1.1, 0.7, turn=35, base=1.1)
    level.crate(-5.6, 1.5, 0.8, turn=-20)
    level.crate(1.6, 6.4, 0.9, turn=25)
    level.crate(2.5, 7.1, 0.6, turn=-10)
    for x, z in ((1.9, 0.7), (2.7, 0.9), (-8.3, 5.2), (0.7, 5.5)):
        level.barrel(x, z)

    _porch_lamp(level)
    _festoon(level, (-9, 3.1, 7.5), (-4.4, 3.5, 0.1))
    _festoon(level, (5.9, 3.0, 5.0), (1.2, 3.5, 0.1))
    level.shape("cylinder", (-8.9, 1.6, 7.5), (0.1, 3.2, 0.1), level.timber)
    _fireflies(level, rng)
    return _sky(rng)


def _sky(rng: np.random.Generator) -> LightComponent:
    starlight = Material("unlit", emissive="#dfe6ff", emissive_strength=3)
    for direction in rng.normal(size=(300, 3)):
        direction[1] = abs(direction[1]) + 0.15
        place = direction * _SKY_RADIUS / np.linalg.norm(direction)
        size = 0.07 + 0.15 * rng.random() ** 3
        esper.create_entity(Transform(place, scale=size), MeshRef("cube"), starlight)
    moon = LightComponent("directional", color="#a9c0ff", intensity=0.75, size=0.4)
    transform = aimed((_TO_MOON * _SKY_RADIUS).tolist(), (0, 0, 0))
    esper.create_entity(transform, moon, ShadowCaster())
    disc = Material("unlit", emissive="#f2f4ff", emissive_strength=8)
    esper.create_entity(Transform(transform.position, scale=4), MeshRef("sphere"), disc)
    return moon


def _trellis(level: Builder) -> None:
    laths = Material(
        color_map=ASSETS / "fence.png", uv_scale=(3, 20), alpha_mode="mask", double_sided=True
    )
    level.shape("plane", (9, 1.1, 7.5), (2.2, 1, 15), laths, turned(90, (0, 0, 1)))
    level.block((8.95, 9.05), (2.2, 2.28), (0, 15), level.timber)
    for z in range(3, 16, 3):
        level.block((8.92, 9.08), (0, 2.45), (z - 0.16, z), level.timber)


def _tree(
    level: Builder, rng: np.random.Generator, x: float, z: float, height: float, foliage: Material
) -> None:
    bark = Material(color="#4b3c30", roughness=1)
    level.shape("cone", (x, height * 0.6, z), (0.55, height * 1.2, 0.55), bark)
    for heading in np.arange(7) * 137.5:
        fork = Transform((x, height * rng.uniform(0.5, 0.8), z))
        fork.rotation = turned(heading) * turned(rng.uniform(40, 65), (1, 0, 0))
        bough = esper.create_entity(fork)
        level.shape("cone", (0, 1.2, 0), (0.16, 2.4, 0.16), bark, parent=bough)
        for _ in range(11):
            place = rng.normal((0, 1.9, 0), 0.45).tolist()
            level.shape("plane", place, 1.5, foliage, rng.normal(size=4), parent=bough)


def _porch_lamp(level: Builder) -> None:
    level.block((-2.53, -2.47), (3.22, 3.27), (0, 0.85), level.iron)
    level.shape("cone", (-2.5, 3.14, 0.8), (0.42, 0.2, 0.42), level.iron)
    light = LightComponent("spot", color="#ffcf94", intensity=6, attenuation=(1, 0, 0.7), range=8)
    light.inner_angle, light.outer_angle, light.scatter = 25, 50, 1.2
    lamp = level.bulb((-2.5, 3.02, 0.8), 0.11, light)
    esper.component_for_entity(lamp, Transform).look_at((-2.5, 0, 1.3))
    esper.add_component(lamp, ShadowCaster())


def _festoon(level: Builder, start: Point, end: Point) -> None:
    """Coloured bulbs on a sagging wire. They are too faint to need shadows."""
    along = np.linspace(0, 1, 13)[:, None]
    points = (start + along * np.subtract(end, start) - along * (1 - along) * (0, 2.2, 0)).tolist()
    colors = ("#ffb35c", "#ff7a66", "#ffe08a", "#7fd0ff")
    for index, (here, there) in enumerate(itertools.pairwise(points)):
        wire = aimed(np.mean([here, there], axis=0).tolist(), there)
        wire.scale = 0.012, 0.012, float(np.linalg.norm(np.subtract(there, here)))
        esper.create_entity(wire, MeshRef("cube"), level.iron)
        if index:
            reach = min(3.4, here[2] + 0.25)  # with no shadow, only its range keeps it outdoors
            light = LightComponent(color=colors[index % 4], intensity=0.9, range=reach)
            light.attenuation = 1, 0, 1
            level.bulb((here[0], here[1] - 0.05, here[2]), 0.075, light)


def _fireflies(level: Builder, rng: np.random.Generator) -> None:
    homes = rng.uniform((2.5, 0.4, 2.2), (8, 1.3, 10), (16, 3))
    rates, phases = rng.uniform(0.3, 0.9, homes.shape), rng.uniform(0, 7, homes.shape)
    glow = LightComponent(color="#d4ff7a", intensity=0.25, attenuation=(1, 0, 12), range=1.1)
    swarm = Transforms(level.bulb(home, 0.02, glow) for home in homes.tolist())

    def drift(time: float) -> None:
        swarm.positions = homes + np.sin(rates * time + phases) * (0.6, 0.25, 0.6)

    level.animations.append(drift)
