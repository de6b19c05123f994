"""The drawbridge, which is latched upright, and the bell that is tied back to knock it down."""

from abbey import ASSETS, SOUNDS, places
from engine import App, Collider, Joint, Material, RigidBody, Transform, Vector, turned
from fires import sparks


def spawn(app: App) -> None:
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
    app.spawn(Joint("rope", app.find("fire 2")), parent=bell, tags=["fire 2"])
    rope = Transform((pose.position + knot) / 2, scale=(0.05, 0.05, (pose.position - knot).length))
    app.spawn("cube", oak, rope, look_at=knot, tags=["fire 2"])


def toll(app: App, speed: float, point: Vector) -> None:
    app.play(SOUNDS / "bell.flac", app.find("bell"), volume=min(speed / 2, 1), radius=12)
    sparks(app, point, round(20 * speed))
