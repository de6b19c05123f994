"""Play with `gloam run main.py`. Save this file while it runs, and the change shows."""

from engine import App, Camera, Character, Collider, Crosshair, FirstPerson, Flashlight, HudText
from engine import LightComponent, Material, RigidBody


def setup(app: App) -> None:
    app.settings.ambient = "#3a4058"
    app.spawn(Camera(), FirstPerson(), Character(), position=(0, 1.7, 3))
    app.spawn(LightComponent("spot", intensity=3, inner_angle=18, outer_angle=28), Flashlight())
    hint = f"{app.input.label('e')} opens the door"
    app.spawn(Crosshair(), HudText(hint, anchor="bottom", offset=(0, 24)))

    stone, wood = Material(color="#8d8a84"), Material(color="#b9803f")
    app.spawn("plane", stone, Collider(), scale=40)
    for x, z, width, depth in (-2.8, -3, 4.4, 0.3), (2.8, -3, 4.4, 0.3), (0, 5, 10, 0.3):
        app.spawn("cube", stone, Collider(), position=(x, 1.5, z), scale=(width, 3, depth))
    for x in -5, 5:
        app.spawn("cube", stone, Collider(), position=(x, 1.5, 1), scale=(0.3, 3, 8.3))
    app.spawn("cube", wood, RigidBody(), position=(1.4, 0.4, -1), scale=0.8)
    app.spawn(LightComponent(color="#ffb469", intensity=3), position=(1, 2, -6))
    door = app.spawn("cube", wood, Collider(), position=(0, 1.5, -3), scale=(1.2, 3, 0.1))

    def use() -> None:
        hit = app.looking_at(reach=3)
        if hit and hit.entity == door:
            app.tween(door, 1, position=(1.2, 1.5, -3))

    app.input.on_press("e", use)
