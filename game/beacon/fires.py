"""The fires, and the bell that one of them sets loose to knock the drawbridge down."""

from abbey import ASSETS, SOUNDS, places
from engine import App, Collider, Joint, LightComponent, Material, Particles, RigidBody, Sound
from engine import Transform, Vector, turned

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


def spawn_fire(app: App, at: Vector, name: str) -> None:
    at = at + Vector(0, 1.6 if at in places("F") else 0, 0)
    iron = Material(color="#3a3430", metallic=0.5, roughness=0.6)
    app.spawn("cone", iron, Collider(), position=at + Vector(0, 0.4, 0), scale=(0.7, 0.8, 0.7))
    app.spawn("cone", iron, position=at + Vector(0, 0.7, 0), rotation=UP * UP, scale=(1, 0.4, 1))
    glow = LightComponent("point", "#ff9a48", 5, attenuation=(1, 0, 0.3), range=11, enabled=False)
    crackle = Sound(SOUNDS / "fire.flac", loop=True, volume=0, radius=4)
    hearth = app.spawn(glow, crackle, position=at + Vector(0, 1.6, 0), name=name)
    app.spawn(flames(1, rate=0), parent=hearth, position=(0, -0.7, 0), rotation=UP, name="flames")


def spawn_drawbridge(app: App) -> None:
    """Latch the bridge upright, and tie a bell back from it with a rope over the high fire."""
    at, knot = places("b")[0], places("F")[0] + Vector(0, 2.5, 0)
    oak = Material(color_map=ASSETS / "floorboards.jpg", uv_scale=(1, 2))
    hinge = Joint("hinge", anchor=(0, -0.5, 0), axis=(1, 0, 0), limits=(-90, 0))
    pose = Transform(at + Vector(0, 3.1, -1.65), scale=(2.6, 6, 0.2))
    bridge = app.spawn("cube", oak, RigidBody(mass=150), hinge, pose, name="bridge")
    app.spawn(Joint("fixed", break_force=4000), parent=bridge)  # more than the hero can push

    bronze, back = Material(color="#e0aa58", metallic=0.7, roughness=0.35), turned(-55, (1, 0, 0))
    pose = Transform(at + Vector(0, 5.9, 0.6) + back * (0, -4.6, 0), back)
    swing = Joint("hinge", anchor=(0, 4.6, 0), axis=(1, 0, 0))
    bell = app.spawn(RigidBody(mass=260, damping=0.4), swing, pose, name="bell")
    app.spawn("capsule", bronze, Collider(), parent=bell, scale=(1.8, 1.3, 1.8))
    app.spawn("cone", bronze, parent=bell, position=(0, -0.1, 0), scale=(1.4, 1.2, 1.4))
    hollow = Material(color="#181008")
    app.spawn("cylinder", hollow, parent=bell, position=(0, -0.7, 0), scale=(1.25, 0.02, 1.25))
    app.spawn("sphere", bronze, parent=bell, position=(0, -0.75, 0), scale=0.3)
    app.spawn("cylinder", oak, parent=bell, position=(0, 2.6, 0), scale=(0.1, 4, 0.1))
    app.spawn(Joint("rope", app.find("fire 2")), parent=bell, tags=["rope"])
    rope = Transform((pose.position + knot) / 2, scale=(0.05, 0.05, (pose.position - knot).length))
    app.spawn("cube", oak, rope, look_at=knot, tags=["rope"])
