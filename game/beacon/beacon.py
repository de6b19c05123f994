"""Beacon: carry a flame through a drowned abbey, past shades that hunt whatever is lit."""

import esper

import abbey
import bell
import fires
import hero
import shades
from engine import App, Camera, LightComponent, Particles, Sound, ThirdPerson, Transform, Vector
from screens import GOLD, Hud, restart, show_title

TICK = 0.1  # seconds between the shades' glances
GOALS = (  # one for each fire
    "Hold your lantern to the brazier.  {lantern} opens and shuts it",
    "Light the cloister's fire.  The shades see whatever is lit.  {sprint} runs",
    "Burn the rope that holds the bell.  Find something to stand on",
    "Light the fire in the nave.  Lure the shades off, or wait your chance",
    "Light the beacon.  Your lantern shows the way over the water",
)


def setup(app: App) -> None:
    app.register(shades.Shade)
    app.input.bind("lantern", "f", "mouse_left", "pad_y")
    app.overlay.keys = False
    abbey.build(app)
    if (screen := app.memory.pop("screen", "title")) == "continue":
        app.load(app.user_folder / "save.json")
    else:
        for stage, at in enumerate(reversed(abbey.places("fF"))):
            fires.spawn(app, at, f"fire {stage}")
        bell.spawn(app)
        shades.spawn(app)
    if screen == "new":
        orbit = ThirdPerson(distance=4.5, shoulder=0.5, speed=2.4, ignores=["shade", "column"])
        orbit.target = hero.spawn(app)
        app.spawn(Camera(fov=55), orbit, look_at=(0, -0.1, -1))
    if screen == "title":
        app.spawn(Camera(fov=50), position=(7, 0.8, 74), look_at=(3, 7, 30))
        show_title(app)
    else:
        app.start(play(app, Hud(app)))


async def play(app: App, hud: Hud) -> None:
    app.input.on_press("lantern", lambda: hero.switch_lantern(app), "lantern")
    app.on("update", lambda dt: hero.animate(app, dt))
    app.on("step", lambda _: app.play(abbey.SOUNDS / "step_on_stone.flac", volume=0.15))
    app.on("impact", lambda _, other, speed, at: bell.toll(app, speed, at), app.find("bell"))
    app.on("joint_broke", lambda *_: app.play(abbey.SOUNDS / "creak.flac", pitch=0.5))
    story = app.start(tell_story(app, hud))
    hud.banner.text = await app.wait_for("lost")
    story.cancel()
    app.play(abbey.SOUNDS / "fright.flac", volume=0.6)
    await app.tween(hud.curtain, 1.2, opacity=1)
    restart(app, "continue")


async def tell_story(app: App, hud: Hud) -> None:
    """Go on from the first fire that is dark, so that a save needs no other record of progress."""
    keys = {action: app.input.label(action) for action in ("lantern", "sprint")}
    for stage, goal in enumerate(GOALS):
        if not app.get(fire := app.find(f"fire {stage}"), LightComponent).enabled:
            app.save(app.user_folder / "save.json")
            hud.goal.text = goal.format(**keys)
            await kindle(app, hud, fire, shade_speed=2.4 + 0.4 * stage)
            for burnt in app.tagged(f"fire {stage}"):  # the rope, or the shades
                app.destroy(burnt)
    hud.goal.text, hud.heart.volume, hud.meter.visible = "", 0, False
    app.play(abbey.SOUNDS / "dawn.flac")
    fires.light_beacon(app, top := abbey.places("T")[0] + Vector(0, 16.4, 0))
    esper.remove_component(app.camera, ThirdPerson)
    (view := Transform((1, 1.5, 12))).look_at(top - Vector(0, 8.5, -4))
    await app.tween(app.camera, 6, position=view.position, rotation=view.rotation)
    hud.banner.text = "The beacon burns, and the boats come home"
    await app.wait(6)
    await app.tween(hud.curtain, 2, opacity=1)
    restart(app)


async def kindle(app: App, hud: Hud, fire: int, shade_speed: float) -> None:
    """Play until the open lantern has been by this fire for long enough to light it."""
    heat, hearth, player = 0.0, app.get(fire, Transform).position, app.find("hero")
    while heat < 1:
        await app.wait(TICK)
        feet = app.get(player, Transform).position
        hud.meter.value = light = min(app.light_at(player).level, 1)
        is_hunted = shades.hunt(app, feet, 2 + 12 * light, shade_speed, TICK)
        hud.heart.volume, hud.meter.color = (0.8, shades.ANGRY) if is_hunted else (0, GOLD)
        if feet.y < -1.5:
            app.emit("lost", "The sea has you")
        is_open = app.get(app.find("lantern"), LightComponent).enabled
        heat = max(heat + (TICK / 2 if is_open and (hearth - feet).length < 2.8 else -TICK), 0)
        app.get(app.find("flames", under=fire), Particles).rate = 15 + 200 * heat**2
        app.get(fire, Sound).volume = 0.5 * heat
    app.get(fire, LightComponent).enabled = True
    app.play(abbey.SOUNDS / "flare.flac")
    fires.sparks(app, hearth, 250)
    shades.scatter(app)
