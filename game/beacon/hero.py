"""The hero, and the lantern that shows the way but draws the shades."""

from abbey import NORTH, SOUNDS, WANDERER, places
from engine import AnimationLayer, Animator, App, Character, LightComponent, Material, Transform


def spawn(app: App) -> int:
    steps = ("walk", 0, "step"), ("walk", 0.4, "step"), ("run", 0, "step"), ("run", 0.3, "step")
    parts = Character(layer="hero"), AnimationLayer("hold", bone="arm.R"), Animator(events=steps)
    hero = app.spawn(WANDERER, *parts, position=places("@")[0], rotation=NORTH, name="hero")
    flame = LightComponent("point", "#ffb060", 3, attenuation=(1, 0, 0.35), range=9, enabled=False)
    glass = Material(color="#201810", emissive="#ffb860")
    grip = Transform((0, -0.19, 0.04), scale=(0.12, 0.18, 0.12))
    app.spawn("cylinder", glass, flame, grip, parent=app.find("hand.R", under=hero), name="lantern")
    return hero


def switch_lantern(app: App) -> None:
    if not app.paused:
        flame = app.get(app.find("lantern"), LightComponent)
        flame.enabled = not flame.enabled
        app.play(SOUNDS / "clunk.flac", volume=0.15, pitch=2.5)


def animate(app: App, dt: float) -> None:
    hero, is_open = app.find("hero"), app.get(app.find("lantern"), LightComponent).enabled
    gaits, body = app.get(hero, Animator), app.get(hero, Character)
    gaits.clip = "jump" if body.velocity.y else {"idle": 0, "walk": 1.5, "run": 4.5}
    gaits.blend += (body.walk.length - gaits.blend) * min(12 * dt, 1)
    app.get(app.find("lantern"), Material).emissive_strength = 6 if is_open else 0.1
    stones = app.get(app.find("stones"), Material).params
    stones["lantern"] = app.get(hero, Transform).position
    stones["reach"] += (7 * is_open - stones["reach"]) * min(4 * dt, 1)
