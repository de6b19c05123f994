"""Cross a gorge on hinged planks, under lanterns that swing on ropes. E sends a gust of wind."""

import itertools
import math

import numpy as np

from engine import (
    Animator,
    App,
    Camera,
    Character,
    Joint,
    LightComponent,
    Material,
    RigidBody,
    Terrain,
    ThirdPerson,
    turned,
)

ASSETS = "../../assets/"
SPAN, PLANKS = 14, 28
GAITS = {"idle": 0, "walk": 1.5, "run": 4.5}


def gorge() -> Terrain:
    """Return hills with a gorge along z, and level ground at each end of the bridge."""
    z, x = np.mgrid[-90:90:241j, -90:90:241j]
    rng, hills = np.random.default_rng(4), np.zeros_like(x)
    for waves in 0.05 * 1.22 ** np.arange(20):  # ridges that get lower as they get narrower
        heading, phase = rng.uniform(0, 2 * np.pi, 2)
        hills += (
            0.2
            / waves
            * (0.64 - abs(np.sin(waves * (x * np.cos(heading) + z * np.sin(heading)) + phase)))
        )
    from_river = abs(x - 9 * np.sin(z / 25) ** 3)
    wild = np.clip((np.hypot(x / 2, z) - 4) / 9, 0, 1)
    depth = np.clip((SPAN / 2 - 0.25 - from_river) / 4, 0, 1)
    land = wild * (hills * np.minimum(from_river / 25, 1) + from_river / 9)
    return Terrain(land + depth * (hills - 11 + rng.normal(0, 0.4, x.shape)), size=180)


def string_bridge(app: App, wood: Material) -> None:
    """Hinge each plank to the last, along a curve that leaves some slack."""
    xs = np.linspace(-SPAN / 2, SPAN / 2, PLANKS + 1)
    points, plank = np.column_stack([xs, 0.8 * (2 * xs / SPAN) ** 2 - 0.8, 0 * xs]), None
    for start, way in zip(points, np.diff(points, axis=0), strict=False):
        plank = app.spawn(
            "cube",
            wood,
            RigidBody(mass=5),
            Joint("hinge", plank, anchor=(-0.625, 0, 0), axis=(0, 0, 1)),
            position=start + way / 2,
            rotation=turned(np.degrees(np.arctan2(way[1], way[0])), (0, 0, 1)),
            scale=(0.8 * np.linalg.norm(way), 0.07, 1.6),
        )
        for side in (-0.42, 0.42):  # the ropes under the planks
            app.spawn("cube", wood, parent=plank, position=(0, -0.7, side), scale=(1.3, 0.6, 0.03))
    app.spawn(Joint("hinge", axis=(0, 0, 1)), parent=plank, position=(0.625, 0, 0))


def string_lanterns(app: App, wood: Material, z: float) -> None:
    """Hang a chain between two posts, with a lantern fixed to every third link."""
    paper = Material(color="#000000", emissive="#ff8a30", emissive_strength=5)
    xs = np.linspace(-SPAN / 2 - 0.5, SPAN / 2 + 0.5, 16)
    points, link = np.column_stack([xs, 1.9 + 1.5 * (xs / xs[0]) ** 2, 0 * xs + z]), None
    for index, (start, end) in enumerate(itertools.pairwise(points)):
        joint, size = Joint("ball", link, (0, 0, 0.5)), (0.025, 0.025, math.dist(start, end))
        middle = (start + end) / 2
        link = app.spawn(
            "cube", wood, RigidBody(mass=0.3), joint, position=middle, look_at=end, scale=size
        )
        if index % 3 == 1:
            flame = LightComponent("point", "#ffa860", 0.7, range=7)
            hook = Joint("ball", link, anchor=(0, 0.7, 0))
            app.spawn(
                "sphere",
                paper,
                flame,
                RigidBody(damping=0.3),
                hook,
                position=middle - (0, 0.25, 0),
                scale=0.35,
                shadow=False,
                tags=["lantern"],
            )
    app.spawn(Joint("ball"), parent=link, position=(0, 0, -0.5))
    for x, top, _ in points[[0, -1]]:
        app.spawn("cylinder", wood, position=(x, top / 2, z), scale=(0.2, top + 0.4, 0.2))


def setup(app: App) -> None:
    app.settings.sky, app.settings.bounce = ("#15275e", "#f09a70", "#1c2236"), False
    app.settings.bloom = 0.15
    app.settings.fog_density, app.settings.fog_color = 0.004, "#56558a"
    app.spawn(LightComponent("directional", "#b4c4ff", 0.9), look_at=(4, -3, 2))
    app.spawn(gorge(), Material(color="#5f8068", roughness=1))
    app.spawn("plane", Material(color="#27506b", roughness=0.08), position=(0, -8, 0), scale=180)
    wood = Material(color="#8c7458", roughness=0.8)
    string_bridge(app, wood)
    for z in (-1.1, 1.1):
        string_lanterns(app, wood, z)
    legs, animator = Character(height=1.7), Animator(GAITS)
    hero = app.spawn(
        ASSETS + "wanderer.glb", legs, animator, position=(-2, -0.7, 0), rotation=turned(90)
    )
    app.spawn(Camera(fov=50), ThirdPerson(hero, distance=11, speed=2), look_at=(0.3, -0.17, -1))
    app.on("update", lambda dt: setattr(animator, "blend", np.linalg.norm(legs.velocity)))

    def gust() -> None:
        for lantern in app.tagged("lantern"):
            app.get(lantern, RigidBody).push((0.5, 0, -3))

    app.input.on_press("e", gust, "a gust of wind")
