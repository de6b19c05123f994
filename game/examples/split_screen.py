"""Two players share the window, and a minimap shows both from above."""

import random

from engine import App, Camera, HudText, LightComponent, Material, Transform, turned

SPEED, TURN = 6, 120  # metres and degrees a second


def build_park(app: App) -> None:
    app.settings.sky = "#4f86d0", "#d5e3ee", "#7d8a6a"
    app.settings.sky_intensity, app.settings.fog_color = 0.7, "#d5e3ee"
    app.spawn(LightComponent("directional", "#fff0d8", 1.5), look_at=(-1, -0.9, -0.5))
    app.spawn("plane", Material(color="#86a860", roughness=1), scale=900)
    app.spawn("cylinder", Material(color="#d8ccb0"), scale=(13, 0.04, 13))
    app.spawn("cone", Material(color="#f0ece4"), position=(0, 3, 0), scale=(1.6, 6, 1.6))
    rng, bark = random.Random(4), Material(color="#70503a")
    for _ in range(70):
        x, _, z = turned(rng.uniform(0, 360)) * (rng.uniform(13, 40), 0, 0)
        size, leaves = rng.uniform(2, 3.4), Material(color=(0.2, rng.uniform(0.42, 0.56), 0.3))
        app.spawn("cylinder", bark, position=(x, 0.6, z), scale=(0.4, 1.2, 0.4))
        app.spawn("cone", leaves, position=(x, 1 + size, z), scale=(size, 2 * size, size))


def add_player(
    app: App, left: float, color: str, start: tuple[float, ...], keys: list[str]
) -> None:
    player = app.spawn(position=start, look_at=(0, 0, 0))
    app.spawn("capsule", Material(color=color), position=(0, 0.8, 0), scale=1.6, parent=player)
    behind = Transform((1.2, 2.6, 6), turned(-6, (1, 0, 0)), parent=player)
    app.spawn(Camera(viewport=(left, 0, 0.497, 1)), behind)
    corner = "bottom-right" if left else "bottom-left"
    hint = " ".join(map(app.input.label, keys))
    app.spawn(HudText(hint, corner, offset=(-16 if left else 16, 12), size=16))

    def drive(dt: float) -> None:
        ahead, turn_left, back, turn_right = map(app.input.amount, keys)
        body = app.get(player, Transform)
        if turn := turn_left - turn_right:
            body.rotation = turned(turn * TURN * dt) * body.rotation
        if way := ahead - back:
            body.position += body.forward * (way * SPEED * dt)

    app.on("update", drive)


def setup(app: App) -> None:
    build_park(app)
    app.overlay.keys = False
    add_player(app, 0, "#e0483c", (-3, 0, 5), ["w", "a", "s", "d"])
    add_player(app, 0.503, "#3c78e0", (4.5, 0, -2.5), ["up", "left", "down", "right"])

    minimap = Camera(height=22, viewport=(0.41, 0.02, 0.18, 0.32))  # the newest, so it is on top
    app.spawn(minimap, position=(0, 40, 0), rotation=turned(-90, (1, 0, 0)))
