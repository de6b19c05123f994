"""One model: blended from idle to a run, waving as it goes, and carried round by root motion."""

import math

from engine import (
    AnimationLayer,
    Animator,
    App,
    Camera,
    LightComponent,
    Material,
    Transform,
    turned,
)

WANDERER = "../../assets/wanderer.glb"
GAITS = {"idle": 0, "walk": 1.5, "run": 4.5}  # the speed of each clip, in metres a second
STEPS = [("travel", 0, "left"), ("travel", 0.4, "right")]
COATS = "#2f7f86", "#8a9a3c", "#c9862f", "#9c3f5e"


def setup(app: App) -> None:
    app.settings.sky, app.settings.bounce = ("#5b7fc4", "#f3d6bb", "#6b6258"), False
    app.spawn(Camera(fov=30), position=(0, 3, 8.6), look_at=(0, 0.75, 0))
    app.spawn(LightComponent("directional", "#ffe7c8", 1.9), look_at=(3, -4, -4))
    app.spawn("plane", Material(color="#c9b596", roughness=1), scale=400)

    for place, coat in enumerate(COATS):  # the same clips at four values of `blend`
        animator, layer = Animator(GAITS, blend=1.5 * place), AnimationLayer(bone="arm.L")
        it = app.spawn(WANDERER, animator, layer, position=(1.7 * place - 2.55, 0, -1.2))
        app.get(it, Transform).rotation = turned(20 + 12 * place)
        app.get(app.find("coat", under=it), Material).color = coat
        app.start(wave_now_and_then(app, layer, after=0.9 * place))

    marching = Animator("travel", events=STEPS, root_motion="hips")
    hero = app.spawn(WANDERER, marching, AnimationLayer("hold", "arm.R"), position=(-4, 0, 0))
    flame = Material(color="#000000", emissive="#ffb050", emissive_strength=6)
    hand = app.find("hand.R", under=hero)
    app.spawn("sphere", flame, parent=hand, position=(0, 0.13, 0.03), scale=0.13, shadow=False)
    app.on("left", lambda _: app.start(footprint(app, app.find("foot.L", under=hero))))
    app.on("right", lambda _: app.start(footprint(app, app.find("foot.R", under=hero))))
    body = app.get(hero, Transform)

    def steer(dt: float) -> None:  # round an oval: the script only turns it, and the clip moves it
        x, _, z = body.position
        outward = math.atan2(x / 16, (z + 1.2) / 7.3)
        astray = math.hypot(x / 4, (z + 1.2) / 2.7) - 1
        body.rotation = turned(math.degrees(outward + math.atan(3 * astray)) + 90)

    app.on("update", steer)


async def wave_now_and_then(app: App, layer: AnimationLayer, after: float) -> None:
    await app.wait(after)
    while True:
        layer.play("wave", loop=False)
        await app.wait(3.6)


async def footprint(app: App, foot: int) -> None:
    x, _, z = app.get(foot, Transform).world_position
    mark = Material(color="#8f7a5c", roughness=1)
    it = app.spawn("cylinder", mark, position=(x, 0, z), scale=(0.17, 0.004, 0.17), shadow=False)
    await app.wait(4)
    app.destroy(it)
