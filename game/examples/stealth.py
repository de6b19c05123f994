"""Cross the moonlit garden to the gem, and keep out of the guards' torchlight."""

import random
from itertools import cycle

from pyglm import glm

from engine import (
    App,
    Camera,
    Character,
    Collider,
    HudText,
    LightComponent,
    Material,
    NavAgent,
    Particles,
    Transform,
    Transient,
)

# A hedge is #, a pillar o, the player @ and the gem *. A guard paces between two like letters.
GARDEN = """
#####################
#.............#.d...#
#.a.......a...#...*.#
#..o...###....#.....#
#..........o..#.....#
#....#.b.....b#..o..#
#....#..o...........#
#....#.....###..d...#
#.@..#..c.........c.#
#....#..............#
#####################
"""
PLAYER_SPEED, GUARD_SPEED = 3.5, 1.2
ENOUGH_LIGHT_TO_SEE = 0.3


def places(marks: str) -> list[glm.vec3]:
    cells = ((x, z, mark) for z, row in enumerate(GARDEN.split()) for x, mark in enumerate(row))
    return [glm.vec3(x, 0.6, z) for x, z, mark in cells if mark in marks]


def facing(direction: glm.vec3) -> glm.quat:
    return glm.quatLookAt(glm.normalize(direction), glm.vec3(0, 1, 0))


def build_garden(app: App) -> None:
    app.settings.ambient, app.settings.background = "#5c6890", "#0d1120"
    app.spawn(Camera(fov=24), position=(10, 30, 12.4), look_at=(10, 0, 4.9))
    app.spawn(LightComponent("directional", "#9db4ff", 0.3), look_at=(1, -3, 1))
    app.spawn(Collider("box", size=(60, 1, 60)), position=(0, -0.5, 0))
    rng = random.Random(1)
    for x, _, z in places(".o@*abcd"):
        slab = Material(color=glm.vec3(rng.uniform(0.48, 0.52) + (x + z) % 2 * 0.07))
        app.spawn("plane", slab, position=(x, 0, z))
    for place in places("#"):
        leaves = Material(color=(0.3, rng.uniform(0.56, 0.62), 0.44))
        app.spawn("cube", leaves, Collider(), position=place, scale=(1, 1.2, 1))
    for place in places("o"):
        app.spawn("cylinder", Collider(), position=place, scale=(0.8, 1.8, 0.8))


def light_torch(app: App, guard: int) -> int:
    flame = Material(emissive="#ffb860", emissive_strength=4)
    beam = LightComponent("spot", "#ffb860", intensity=8, range=7, inner_angle=26, outer_angle=33)
    hand = Transform((0, 0.35, -0.4), facing(glm.vec3(0, -1, -2.2)), scale=0.2, parent=guard)
    return app.spawn("sphere", flame, beam, hand)


def post_guard(app: App, start: glm.vec3, end: glm.vec3) -> int:
    async def patrol() -> None:
        for here, there in cycle([(start, end), (end, start)]):
            agent.goal = there
            while not agent.arrived:
                await app.wait()
            await app.tween(guard, 2, rotation=facing(here - there))

    coat, body = Material(color="#e0483c", emissive="#802018"), Character(1.2, layer="guard")
    agent = NavAgent(speed=GUARD_SPEED)
    app.find_path(start, end, height=body.height)  # or it would wait for the mesh to be built
    guard = app.spawn("capsule", coat, body, agent, position=start, look_at=end, scale=1.2)
    app.start(patrol())
    return guard


async def setup(app: App) -> None:
    build_garden(app)
    app.overlay.keys = False
    torches = [light_torch(app, post_guard(app, *places(letter))) for letter in "abcd"]
    keys = " ".join(map(app.input.label, "wasd"))
    banner = HudText(f"{keys}: reach the gem, and stay out of the light", "top", offset=(0, -16))
    app.spawn(banner, Transient(), name="banner")
    cloak, body = Material(color="#7fe8ff", emissive="#30a8d0"), Character(height=1.2)
    player = app.spawn("capsule", cloak, body, position=places("@")[0], scale=1.2, name="player")
    pink, glow = Material(emissive="#d840b0"), LightComponent("point", "#ff60d0", 1.5, range=2.5)
    reach = Collider(trigger=True, ignores=["guard"])
    gem = app.spawn("cube", pink, glow, reach, position=places("*")[0], scale=0.5)
    app.get(gem, Transform).rotation = facing(glm.vec3(1, 1, 1))
    glitter = Particles(rate=25, spread=180, size=(0.14, 0), color="#ff90e0", blend="add")
    app.spawn(glitter, parent=gem)

    def sneak(dt: float) -> None:
        key = app.input.amount
        east, south = key("strafe_right") - key("strafe_left"), key("backward") - key("forward")
        direction = glm.vec3(east, 0, south)
        body.walk = PLAYER_SPEED * direction / max(1, glm.length(direction))
        lit_by = app.light_at(player).lights  # Only torches count: not the moon, nor the gem.
        if any(lit_by.get(torch, 0) > ENOUGH_LIGHT_TO_SEE for torch in torches):
            app.emit("game over", "Caught!")

    stop_sneaking = app.on("update", sneak)
    app.on("touch", lambda *_: app.emit("game over", "The gem is yours!"), gem)
    app.on("touch", lambda *_: glitter.emit(300), gem)
    banner.text = await app.wait_for("game over")
    stop_sneaking()
    body.walk = (0, 0, 0)
    await app.tween(banner, 0.3, size=40)
    await app.wait(2)
    app.switch_level(__file__)
