"""Builds the fuses, and the switchboard that they go into."""

from engine import App, Collider, LightComponent, Material, Particles, Transform, Transient, turned
from harbour.builder import Builder, Point
from harbour.palette import glowing

PLACE = (0, 1.42, -21.6)
LEVER_OFF, LEVER_ON = turned(-50, (1, 0, 0)), turned(50, (1, 0, 0))


def build(level: Builder) -> None:
    """Build the desk on a dais, facing north, so that the player looks down the hall over it."""
    app, (x, y, z) = level.app, PLACE
    level.block((-2, 2), (0, 0.3), (-23.7, -21), level.timber)
    enamel = Material(color="#3e5a52", roughness=0.35)
    level.shape("cube", (x, 0.78, z), (1.4, 0.96, 0.55), enamel, Collider())
    level.shape("cube", (x, 1.28, z), (1.48, 0.04, 0.63), level.iron)
    for index in range(3):
        for end in (-0.1, 0.1):
            socket = socket_place(index)
            level.shape("cube", (socket[0], 1.32, z + end), (0.09, 0.05, 0.03), level.brass)
    lever = app.spawn(position=(-0.4, 1.3, z), rotation=LEVER_OFF, name="lever")
    level.shape("cube", (-0.4, 1.32, z), (0.2, 0.06, 0.24), level.brass)
    level.shape("cylinder", (0, 0.17, 0), (0.03, 0.34, 0.03), level.iron, parent=lever)
    level.shape(level.ball, (0, 0.36, 0), 0.09, Material(color="#b8322a"), parent=lever)
    pilot = LightComponent(color="#ff4a30", intensity=0.8, attenuation=(1, 0, 5), range=1.8)
    glass = glowing("#ff4a30", 4)
    place = Transform((0.62, y, z + 0.2), scale=0.06)
    app.spawn(level.ball, pilot, glass, place, name="pilot lamp", shadow=False)
    level.bar((0.62, 1.3, z + 0.2), (0.62, y - 0.02, z + 0.2), 0.025)
    app.spawn(position=PLACE, name="switchboard")


def spark(app: App, count: int) -> None:
    sparks = Particles(burst=count, lifetime=(0.3, 1), speed=(1, 4), spread=60, gravity_scale=1)
    sparks.size, sparks.stretch, sparks.despawn = 0.006, 0.02, True
    sparks.color, sparks.blend, sparks.intensity = ("#e0f0ff", "#ffb050", "#ff500000"), "add", 8
    app.spawn(sparks, Transient(), position=socket_place(1), rotation=turned(90, (1, 0, 0)))


def socket_place(index: int) -> Point:
    return 0.4 - 0.2 * index, 1.36, PLACE[2]


def fuse(level: Builder, place: Point, name: str) -> int:
    """Spawn a fuse, which glows so that it can be found in the dark."""
    app = level.app
    glow = LightComponent(color="#ffb040", intensity=0.9, attenuation=(1, 0, 9), range=1.1)
    entity = app.spawn(glow, position=place, name=name, shadow=False)
    tube = glowing("#ffab3d", 2.5)  # no caster, or it would give off the same light a second time
    level.shape("cylinder", (0, 0, 0), (0.055, 0.17, 0.055), tube, parent=entity, shadow=False)
    for end in (-0.1, 0.1):
        level.shape("cylinder", (0, end, 0), (0.07, 0.045, 0.07), level.brass, parent=entity)
    return entity
