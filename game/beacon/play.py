"""The rules: the hero and the lantern, lighting the fires, losing, and the ending."""

import esper

import fires
import shades
from abbey import ASSETS, SOUNDS, places
from engine import AnimationLayer, Animator, App, Camera, Character, HudBar, HudImage, HudText
from engine import LightComponent, Material, Particles, Sound, ThirdPerson, Transform, Transient
from engine import Vector, turned

GOLD = "#ffd9a0"
TICK = 0.1  # seconds between the shades' glances
GOALS = (  # one for each fire
    "Hold your lantern to the brazier.  {lantern} opens and shuts it",
    "Light the cloister's fire.  The shades see whatever is lit.  {sprint} runs",
    "Burn the rope that holds the bell.  Find something to stand on",
    "Light the fire in the nave.  Lure the shades off, or wait your chance",
    "Light the beacon.  Your lantern shows the way over the water",
)


def restart(app: App, screen: str = "title") -> None:
    app.memory["screen"] = screen
    app.switch_level("beacon.py")


def spawn_hero(app: App) -> None:
    steps = ("walk", 0, "step"), ("walk", 0.4, "step"), ("run", 0, "step"), ("run", 0.3, "step")
    parts = Character(layer="hero"), AnimationLayer("hold", bone="arm.R"), Animator(events=steps)
    hero = app.spawn(ASSETS / "wanderer.glb", *parts, position=places("@")[0], name="hero")
    app.get(hero, Transform).rotation = turned(180)
    orbit = ThirdPerson(hero, 4.5, shoulder=0.5, speed=2.4, ignores=["shade", "column"])
    app.spawn(Camera(fov=55), orbit, look_at=(0, -0.1, -1))
    flame = LightComponent("point", "#ffb060", 3, attenuation=(1, 0, 0.35), range=9, enabled=False)
    glass = Material(color="#201810", emissive="#ffb860")
    grip = Transform((0, -0.19, 0.04), scale=(0.12, 0.18, 0.12))
    app.spawn("cylinder", glass, flame, grip, parent=app.find("hand.R", under=hero), name="lantern")


class Play:
    """Runs a game that was just started or loaded. All that it must remember is in the world."""

    def __init__(self, app: App) -> None:
        self.app, self.hero = app, app.find("hero")
        self.lantern = app.get(app.find("lantern"), LightComponent)
        self.heart = Sound(SOUNDS / "heartbeat.flac", loop=True, volume=0)
        self.curtain = HudImage(color=(0, 0, 0), fill=True)
        self.goal = HudText("", "top", (0, -24), color=GOLD, wrap=True)
        self.banner = HudText("", "bottom", (0, 70), size=32, color=GOLD, wrap=True)
        self.meter = HudBar(0, 1, "bottom", (0, 28), width=160, height=6)
        meter = app.spawn(self.meter, Transient())
        app.spawn(HudText("Light on you", offset=(0, 16), size=14, color=GOLD), parent=meter)
        for part in self.heart, self.goal, self.curtain, self.banner:
            app.spawn(part, Transient())
        app.tween(self.curtain, 0.8, opacity=0)
        app.input.on_press("lantern", self.switch_lantern, "lantern")
        app.on("step", lambda _: app.play(SOUNDS / "step_on_stone.flac", volume=0.15))
        app.on("impact", self.toll, app.find("bell"))
        app.on("joint_broke", lambda *_: app.play(SOUNDS / "creak.flac", pitch=0.5))
        app.on("update", self.animate)
        app.on("lost", self.lose)
        self.rules = app.start(self.run())

    def switch_lantern(self) -> None:
        if not self.app.paused:
            self.lantern.enabled = not self.lantern.enabled
            self.app.play(SOUNDS / "clunk.flac", volume=0.15, pitch=2.5)

    def toll(self, bell: int, other: int, speed: float, point: Vector) -> None:
        self.app.play(SOUNDS / "bell.flac", bell, volume=min(speed / 2, 1), radius=12)
        fires.sparks(self.app, point, round(20 * speed))

    def animate(self, dt: float) -> None:
        app, is_open = self.app, self.lantern.enabled
        gaits, body = app.get(self.hero, Animator), app.get(self.hero, Character)
        gaits.clip = "jump" if body.velocity.y else {"idle": 0, "walk": 1.5, "run": 4.5}
        gaits.blend += (body.walk.length - gaits.blend) * min(12 * dt, 1)
        app.get(app.find("lantern"), Material).emissive_strength = 6 if is_open else 0.1
        stones = app.get(app.find("stone"), Material).params
        stones["lantern"] = app.get(self.hero, Transform).position
        stones["reach"] += (7 * is_open - stones["reach"]) * min(4 * dt, 1)

    async def run(self) -> None:
        keys = {action: self.app.input.label(action) for action in ("lantern", "sprint")}
        for stage, goal in enumerate(GOALS):
            fire = self.app.find(f"fire {stage}")
            if not self.app.get(fire, LightComponent).enabled:
                self.app.save(self.app.user_folder / "save.json")
                self.goal.text = goal.format(**keys)
                await self.kindle(fire, shade_speed=2.4 + 0.4 * stage)
        await self.win()

    async def kindle(self, fire: int, shade_speed: float) -> None:
        """Play until the open lantern has been by this fire for long enough to light it."""
        app, heat, hearth = self.app, 0.0, self.app.get(fire, Transform).position
        while heat < 1:
            await app.wait(TICK)
            feet = app.get(self.hero, Transform).position
            self.meter.value = light = min(app.light_at(self.hero).level, 1)
            is_hunted = shades.hunt(app, feet, 2 + 12 * light, shade_speed, TICK)
            self.heart.volume, self.meter.color = (0.8, shades.ANGRY) if is_hunted else (0, GOLD)
            if feet.y < -1.5:
                app.emit("lost", "The sea has you")
            is_warmed = self.lantern.enabled and (hearth - feet).length < 2.8
            heat = max(heat + (TICK / 2 if is_warmed else -TICK), 0)
            app.get(app.find("flames", under=fire), Particles).rate = 15 + 200 * heat**2
            app.get(fire, Sound).volume = 0.5 * heat
        app.get(fire, LightComponent).enabled = True
        app.play(SOUNDS / "flare.flac")
        fires.sparks(app, hearth, 250)
        shades.scatter(app)
        if fire == app.find("fire 2"):
            for part in app.tagged("rope"):
                app.destroy(part)

    async def lose(self, why: str) -> None:
        self.rules.cancel()
        self.banner.text = why
        self.app.play(SOUNDS / "fright.flac", volume=0.6)
        await self.app.tween(self.curtain, 1.2, opacity=1)
        restart(self.app, "continue")

    async def win(self) -> None:
        app, top = self.app, places("T")[0] + Vector(0, 16.4, 0)
        self.goal.text, self.heart.volume, self.meter.visible = "", 0, False
        for shade, _ in esper.get_component(shades.Shade):
            app.destroy(shade)
        app.play(SOUNDS / "dawn.flac")
        app.spawn(fires.flames(4, rate=400), position=top, rotation=fires.UP)
        blaze = LightComponent("point", "#ffb060", 0, attenuation=(1, 0, 0.01), scatter=0.1)
        app.spawn(blaze, position=top + Vector(0, 3, 0), shadow=False)
        app.tween(blaze, 4, intensity=12)
        esper.remove_component(app.camera, ThirdPerson)
        view = Transform((1, 1.5, 12))
        view.look_at(top - Vector(0, 8.5, -4))
        await app.tween(app.camera, 6, position=view.position, rotation=view.rotation)
        self.banner.text = "The beacon burns, and the boats come home"
        await app.wait(6)
        await app.tween(self.curtain, 2, opacity=1)
        restart(app)
