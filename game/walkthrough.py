"""A night walk with a flashlight: a moonlit yard, a lamp-lit room and a dark room."""

import itertools

import esper

from engine import App, Camera, FirstPerson, Flashlight, LightComponent, ShadowCaster, Transform
from level import dark_room, house, lamp_room, yard
from level.builder import ASSETS, Builder
from level.walls import Walls

EYE_HEIGHT = 1.7
VIEWPOINTS = (  # where the player stands (x, z), and the point looked at
    ((-3.6, 10.4), (1.4, 1.25, 3.4)),
    ((-1.2, -1.4), (-4.4, 1.0, -5.2)),
    ((2.6, -1.9), (6.4, 1.3, -5.4)),
    ((-1.2, 8.6), (6, 2.0, 5.8)),
)
# Fog density, and how much moonlight it scatters. The dark room is full of dust.
OPEN_AIR, DUST = (0.018, 0.022), (0.08, 0.4)


class Atmosphere(esper.Processor):
    """Runs the level's animations, and thickens the air as the player enters the dark room."""

    def __init__(self, app: App, level: Builder, player: Transform, moon: LightComponent) -> None:
        self._settings, self._level, self._player, self._moon = app.settings, level, player, moon
        self._time = self._indoor_time = 0.0

    def process(self, dt: float) -> None:
        self._time += dt
        for animate in self._level.animations:
            animate(self._time)
        x, _, z = self._player.position
        if z < 3:  # from further off they stand still, and so their shadows are not redrawn
            self._indoor_time += dt
            for animate in self._level.indoor_animations:
                animate(self._indoor_time)
        inside = min(max((x - dark_room.WEST + 1.5) / 2, 0), 1) * min(max(-z - 0.2, 0) * 4, 1)
        air = (
            outer + (inner - outer) * inside for outer, inner in zip(OPEN_AIR, DUST, strict=True)
        )
        self._settings.fog_density, self._moon.scatter = air


def setup(app: App) -> None:
    app.settings.background = app.settings.fog_color = "#0a0e1a"
    app.settings.ambient = "#262c40"
    level = Builder()
    moon = yard.build(level)
    for part in (house, lamp_room, dark_room):
        part.build(level)

    player = Transform()
    esper.create_entity(player, Camera(fov=62, near=0.08, far=140), FirstPerson(speed=2.6))
    beam = LightComponent("spot", color="#fff4e0", intensity=7, attenuation=(1, 0.1, 0.12))
    beam.inner_angle, beam.outer_angle, beam.range = 22, 26, 30
    beam.cookie, beam.scatter = ASSETS / "flashlight.png", 0.06
    esper.create_entity(Transform(), beam, Flashlight(), ShadowCaster())

    walls, viewpoints = Walls(player, level.footprints), itertools.cycle(VIEWPOINTS)

    def next_viewpoint() -> None:
        (x, z), target = next(viewpoints)
        player.position = x, EYE_HEIGHT, z
        player.look_at(target)
        walls.teleported()

    next_viewpoint()
    app.input.on_press("n", next_viewpoint, "next viewpoint")
    app.add_system(walls, after="input")
    app.add_system(Atmosphere(app, level, player, moon))
