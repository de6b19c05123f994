"""From above: reach the gold without stepping into a guard's torch. Shadows are safe."""

import math

from engine import (
    App,
    Camera,
    Character,
    Collider,
    HudText,
    LightComponent,
    Material,
    Script,
    Transform,
    turned,
)

PLAN = (
    "#################",
    "#       #      G#",
    "# ## ## # ##### #",
    "#  #          # #",
    "#    ## # ##    #",
    "# #     #    ## #",
    "# # ### ### ##  #",
    "#P              #",
    "#################",
)
PATROLS = ([(1, 1), (7, 1), (7, 3), (4, 3), (4, 1)], [(15, 7), (7, 7)], [(15, 2), (15, 4), (13, 4)])
TILE, SPEED = 1.5, 3.2


def at(column: float, row: float, height: float = 0) -> tuple[float, float, float]:
    return (column - len(PLAN[0]) // 2) * TILE, height, (row - len(PLAN) // 2) * TILE


def tiles(mark: str) -> list[tuple[int, int]]:
    return [(x, z) for z, line in enumerate(PLAN) for x, it in enumerate(line) if it == mark]


def setup(app: App) -> None:
    app.settings.ambient, app.settings.background = "#30364e", "#0a0c14"
    app.spawn(Camera(height=15), position=(0, 20, 7.3), rotation=turned(-70, (1, 0, 0)))
    app.spawn("plane", Material(color="#9a9da6"), Collider(), scale=(25.5, 1, 13.5))
    moon = LightComponent("directional", "#9db4ff", 0.22)
    app.spawn(moon, rotation=turned(140) * turned(-55, (1, 0, 0)))
    stone = Material(color="#d9d2c4")
    for wall in tiles("#"):
        app.spawn("cube", stone, Collider(), position=at(*wall, 0.7), scale=(TILE, 1.4, TILE))
    for route in PATROLS:
        add_guard(app, route)

    start, [vault] = at(*tiles("P")[0], 0.5), tiles("G")
    cloak, body = Material(color="#4fd0c0", emissive="#2f9c90"), Character(height=1, radius=0.25)
    thief = app.spawn("capsule", cloak, body, Script(sneak), position=start, name="thief")
    shine = Material(color="#ffd27a", emissive="#ffb040"), LightComponent(color="#ffb040", range=2)
    gold = app.spawn("sphere", *shine, Collider(trigger=True), position=at(*vault, 0.5), scale=0.5)
    app.spawn(news := HudText("W A S D: reach the gold unseen", anchor="top", offset=(0, -10)))

    def seen() -> None:
        app.get(thief, Transform).position, news.text = start, "Seen! Keep to the shadows"

    def take(gold: int, finder: int) -> None:
        if finder == thief:
            app.destroy(gold)
            news.text = f"Yours, in {app.time:.0f} seconds"

    app.on("seen", seen)
    app.on("touch", take, gold)


def add_guard(app: App, route: list[tuple[int, int]]) -> None:
    async def patrol(app: App, guard: int) -> None:
        place = app.get(guard, Transform)
        while True:
            for stop in (*route[1:], *route[-2::-1]):
                goal = at(*stop, 0.6)
                heading = math.atan2(place.position.x - goal[0], place.position.z - goal[2])
                await app.tween(guard, 0.6, rotation=turned(math.degrees(heading)))
                await app.tween(
                    guard, math.dist(place.position, goal) / 1.4, ease="linear", position=goal
                )

    coat = Material(color="#e0584a", emissive="#a0352a")
    guard = app.spawn("capsule", coat, Script(patrol), position=at(*route[0], 0.6), scale=1.2)
    torch = LightComponent("spot", "#ffe2b0", 9, range=6, inner_angle=24, outer_angle=32)
    held = Transform((0, 0.3, -0.3), turned(-22, (1, 0, 0)), parent=guard)
    app.spawn(torch, held, tags=["torch"])


def sneak(app: App, thief: int, dt: float) -> None:
    amount = app.input.amount
    east, south = (
        amount("strafe_right") - amount("strafe_left"),
        amount("backward") - amount("forward"),
    )
    pace = SPEED / max(math.hypot(east, south), 1)
    app.get(thief, Character).walk = east * pace, 0, south * pace
    lights = app.light_at(thief).lights
    if any(level > 0.3 and app.has_tag(light, "torch") for light, level in lights.items()):
        app.emit("seen")
