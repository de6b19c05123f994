"""Click to send a crowd anywhere: through the gate, up the stairs, or off the terrace."""

from engine import (
    App,
    Camera,
    Character,
    Collider,
    HudText,
    LightComponent,
    Material,
    NavAgent,
    Transform,
)

COATS = "#e8604c", "#f2b544", "#4cb8a8", "#5c8ce0"


def block(app: App, x: float, z: float, size: tuple[float, float, float], color: str) -> int:
    place = Transform((x, size[1] / 2, z), scale=size)
    return app.spawn("cube", Material(color=color), Collider(), place)


def build_yard(app: App) -> None:
    app.settings.ambient, app.settings.background = "#6c7898", "#1c2438"
    app.spawn(Camera(fov=36), position=(4, 15, 17), look_at=(0, 0, 0.3))
    app.spawn(LightComponent("directional", "#ffe2b8", 2.4), look_at=(3, -4, -1.5))
    grass = Material(color="#7c9c68")
    app.spawn("cube", grass, Collider(), position=(0, -0.5, 0), scale=(20, 1, 12))
    block(app, -2, -2.8, (0.5, 1.6, 6.4), "#c8b8a0")
    block(app, -2, 3.9, (0.5, 1.6, 4.2), "#c8b8a0")
    block(app, 6.5, -3.5, (7, 1.5, 5), "#d8c8b0")
    for step in range(5):
        block(app, 8, -0.8 + 0.4 * step, (2.4, 1.25 - 0.25 * step, 0.4), "#d8c8b0")
    for x, z in [(1.5, 2.5), (4, 3.2), (0.8, -2.5)]:
        block(app, x, z, (1, 1, 1), "#a87848")


def setup(app: App) -> None:
    build_yard(app)
    gate = app.get(block(app, -2, 1.1, (0.2, 1.4, 1.4), "#784830"), Transform)
    gate.position.z = 2.6
    glow = Material(emissive="#ff70c0", emissive_strength=3)
    flag = app.spawn("sphere", glow, position=(5, 1.7, -4), scale=0.4, name="flag")
    for index in range(16):
        coat, body = Material(color=COATS[index % 4]), Character(height=1.2)
        place = -8 + index % 4 * 1.3, 0.6, -3 + index // 4 * 1.8
        app.spawn("capsule", coat, body, NavAgent(flag), position=place, scale=1.2, tags=["walker"])
    keys = "Click: move the flag     G: shut or open the gate     N: show the mesh"
    app.spawn(HudText(keys, "bottom", offset=(0, 16)))

    def move_flag() -> None:
        if hit := app.pointing_at(60, ignore=app.tagged("walker")):
            app.get(flag, Transform).position = hit.point + 0.2 * hit.normal

    def move_gate() -> None:
        app.tween(gate, 0.5, position=(-2, 0.7, 1.1 if gate.position.z > 2 else 2.6))

    def show_mesh() -> None:
        app.overlay.navigation = not app.overlay.navigation

    app.on("mouse_left", move_flag)
    app.on("g", move_gate)
    app.on("n", show_mesh)
