"""Examples for the HUD's boxes and controls. Each docstring lists the entries that show it."""

from engine import (
    HudBar,
    HudBox,
    HudButton,
    HudChoice,
    HudEntry,
    HudSlider,
    HudText,
    HudToggle,
    PauseMenu,
)


def hud_box(app):
    """HudBox"""
    panel = app.spawn(HudBox(gap=12, padding=20, width=320, background="#10131b", modal=True))
    app.spawn(HudText("Leave the game?"), parent=panel)
    row = app.spawn(HudBox("row"), parent=panel)
    app.spawn(HudButton("Stay", lambda: app.destroy(panel)), parent=row)
    app.spawn(HudButton("Leave", app.quit), parent=row)


def hud_bar(app):
    """HudBar"""
    health = HudBar(100, high=100, width=60, height=8, color="#e05050", above=1)
    app.spawn(health, parent=app.spawn("cube"))
    health.value -= 25


def hud_button(app):
    """HudButton"""
    app.spawn(HudButton("Quit", app.quit, anchor="bottom", offset=(0, 20)))
    app.spawn(HudButton("Play", "play"))  # an event's name, which a scene file can hold
    app.on("play", lambda button: app.destroy(button))


def hud_slider(app):
    """HudSlider"""

    def expose(value):
        app.settings.exposure = value

    app.spawn(HudSlider("Brightness", 1, expose, low=0.5, high=2, step=0.1, unit="%"))


def hud_toggle(app):
    """HudToggle"""

    def switch_fog(is_on):
        app.settings.fog_density = 0.05 if is_on else 0

    app.spawn(HudToggle("Fog", on_change=switch_fog))


def hud_choice(app):
    """HudChoice"""
    app.spawn(difficulty := HudChoice("Difficulty", ["Easy", "Fair", "Hard"], "Fair"))
    app.input.press("right")
    app.step()
    assert difficulty.value == "Hard"


def hud_entry(app):
    """HudEntry App.focus"""
    app.focus = app.spawn(name := HudEntry("Name", placeholder="Who are you?", limit=16))
    app.input.type_text("Zoë")
    app.step()
    assert name.value == "Zoë"


def clipboard(app):
    """App.input.clipboard"""
    app.input.clipboard = "seed 4711"


def size_in_points(app):
    """App.size_in_points"""
    width, _ = app.size_in_points
    app.spawn(HudBar(anchor="top", width=width / 2))


def pause_menu(app):
    """PauseMenu App.user_folder"""

    def save():
        app.save(app.user_folder / "save.json")
        menu.close()

    menu = PauseMenu(app, buttons={"Save": save})


def open_the_menu(app):
    """PauseMenu.open PauseMenu.close PauseMenu.is_open"""
    menu = PauseMenu(app)
    menu.open()
    assert menu.is_open
    assert app.paused
    menu.close()


def title_menu(app):
    """PauseMenu.open_settings PauseMenu.enabled"""
    menu = PauseMenu(app, enabled=False)
    app.spawn(HudButton("Settings", menu.open_settings))


def click(app):
    """PuppetApp.click"""
    app.spawn(fog := HudToggle("Fog"))
    app.click("Fog")
    assert fog.value
