"""Adds the pause menu, with the game's own options."""

from engine import App, Camera, HudSlider, HudToggle, PauseMenu


def add_menu(app: App) -> None:
    camera = app.get(app.find("player"), Camera)

    def widen(degrees: float) -> None:
        camera.fov = degrees

    def switch_bounce(is_on: bool) -> None:
        app.settings.bounce = is_on

    def follow_bounce_key(dt: float) -> None:
        bounce.value = app.settings.bounce

    view = HudSlider("Field of view", camera.fov, widen, low=42, high=102, step=4, unit="°")
    bounce = HudToggle("Bounce light, at high quality", app.settings.bounce, switch_bounce)
    app.on("update", follow_bounce_key)
    PauseMenu(
        app,
        buttons={"Start again": lambda: app.switch_level("walkthrough")},
        options={"field of view": view, "bounce": bounce},
    )
