"""The fires, with their flames and sparks."""

from abbey import SOUNDS, places
from engine import App, Collider, LightComponent, Material, Particles, Sound, Vector, turned

UP = turned(90, (1, 0, 0))  # an emitter points along its -Z


def sparks(app: App, at: Vector, count: int, color: str = "#ffa040") -> None:
    burst = Particles(burst=count, lifetime=(0.5, 2), speed=(1, 7), spread=100, despawn=True)
    burst.size, burst.stretch, burst.drag, burst.gravity_scale = 0.025, 0.04, 1.2, 0.3
    burst.color, burst.blend, burst.intensity = (color, color, color + "00"), "add", 8
    app.spawn(burst, position=at, rotation=UP)


def flames(size: float, rate: float) -> Particles:
    fire = Particles(rate, lifetime=(0.4, 1), speed=(0, size), gravity_scale=-0.35 * size)
    fire.shape, fire.extent, fire.turbulence = "disc", (0.7 * size, 0.7 * size, 0), 0.15 * size
    fire.size, fire.stretch, fire.blend = (0.25 * size, 0.25 * size, 0), 0.15, "add"
    fire.color = "#ffd27a00", "#ffa038", "#ff5a14", "#c0200000"
    return fire


def spawn(app: App, at: Vector, name: str) -> None:
    at = at + Vector(0, 1.6 if at in places("F") else 0, 0)
    iron = Material(color="#3a3430", metallic=0.5, roughness=0.6)
    app.spawn("cone", iron, Collider(), position=at + Vector(0, 0.4, 0), scale=(0.7, 0.8, 0.7))
    app.spawn("cone", iron, position=at + Vector(0, 0.7, 0), rotation=UP * UP, scale=(1, 0.4, 1))
    glow = LightComponent("point", "#ff9a48", 5, attenuation=(1, 0, 0.3), range=11, enabled=False)
    crackle = Sound(SOUNDS / "fire.flac", loop=True, volume=0, radius=4)
    hearth = app.spawn(glow, crackle, position=at + Vector(0, 1.6, 0), name=name)
    app.spawn(flames(1, rate=0), parent=hearth, position=(0, -0.7, 0), rotation=UP, name="flames")


def light_beacon(app: App, top: Vector) -> None:
    app.spawn(flames(4, rate=400), position=top, rotation=UP)
    blaze = LightComponent("point", "#ffb060", 0, attenuation=(1, 0, 0.01), scatter=0.1)
    app.spawn(blaze, position=top + Vector(0, 3, 0), shadow=False)
    app.tween(blaze, 4, intensity=12)
