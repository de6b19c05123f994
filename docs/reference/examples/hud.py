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
    panel = app.spawn(HudBox(gap=12, padding=20, background="#10131b", modal=True, layer=5))
    app.spawn(HudText("Leave the game?"), parent=panel)
    row = app.spawn(HudBox(direction="row", align="center"), parent=panel)
    app.spawn(HudButton("Stay", lambda: app.destroy(panel)), parent=row)
    app.spawn(HudButton("Leave", app.quit), parent=row)

    log = HudBox(anchor="bottom-left", offset=(16, 16), width=300, height=120, visible=False)
    log.scroll = 1e6  # so it shows its last lines
    app.spawn(HudText("You wake in the dark."), parent=app.spawn(log))

    bubble = HudBox(above=1, through_walls=False, background="#000000", opacity=0.6, padding=6)
    app.spawn(HudText("Who goes there?"), parent=app.spawn(bubble, parent=app.spawn("capsule")))


def hud_bar(app):
    """HudBar"""
    health = HudBar(100, high=100, anchor="top-left", offset=(16, -16), width=200, height=16)
    health.color, health.background, health.layer = "#e05050", "#301010", 1
    app.spawn(health)

    enemy_health = HudBar(width=60, above=1, through_walls=False, opacity=0.8, visible=False)
    app.spawn(enemy_health, parent=app.spawn("cube"))
    enemy_health.value, enemy_health.visible = 0.75, True  # at the first hit


def hud_button(app):
    """HudButton"""
    leave = HudButton(text="Quit", on_click=app.quit, anchor="bottom", offset=(0, 20), layer=1)
    leave.size, leave.width, leave.font, leave.opacity = 24, 200, None, 0.9
    leave.color, leave.background, leave.accent = "#ffffff", "#502020", "#ff8060"
    app.spawn(leave)

    # This one floats over a chest, and its handler is an event's name, which a scene file can hold.
    lid = HudButton("Open", "open", above=1, through_walls=False, focusable=False, visible=True)
    app.spawn(lid, parent=app.spawn("cube"))
    app.on("open", lambda button: app.destroy(button))
    lid.enabled = app.memory.get("has the key", False)


def hud_slider(app):
    """HudSlider"""

    def expose(value):
        app.settings.exposure = value

    slider = HudSlider(text="Brightness", value=1, on_change=expose, low=0.5, high=2, step=0.1)
    slider.unit, slider.size, slider.font, slider.width = "%", 16, None, 320
    slider.anchor, slider.offset, slider.layer, slider.opacity = "bottom", (0, 20), 1, 0.9
    slider.color, slider.background, slider.accent = "#ffffff", "#203040", "#60c0ff"
    slider.visible, slider.enabled, slider.focusable = True, True, False  # for the mouse only
    app.spawn(slider)


def hud_toggle(app):
    """HudToggle"""

    def switch_fog(is_on):
        app.settings.fog_density = 0.05 if is_on else 0

    toggle = HudToggle(text="Fog", value=False, on_change=switch_fog, size=16, font=None, width=160)
    toggle.anchor, toggle.offset, toggle.layer, toggle.opacity = "top-right", (-20, -20), 1, 0.9
    toggle.color, toggle.background, toggle.accent = "#ffffff", "#203040", "#60c0ff"
    toggle.visible, toggle.focusable = True, True
    toggle.enabled = app.settings.pipeline == "hdr"  # fog needs it
    app.spawn(toggle)


def hud_choice(app):
    """HudChoice"""
    choice = HudChoice(text="Difficulty", options=["Easy", "Fair", "Hard"], on_change=print)
    choice.size, choice.font, choice.width = 24, None, 400
    choice.anchor, choice.offset, choice.layer, choice.opacity = "top", (0, -40), 1, 0.9
    choice.color, choice.background, choice.accent = "#ffffff", "#203040", "#60c0ff"
    choice.visible, choice.enabled, choice.focusable = True, True, True
    app.spawn(choice)
    app.input.press("right")
    app.step()
    assert choice.value == "Fair"


def hud_entry(app):
    """HudEntry"""
    greeting = HudText(anchor="top")

    def greet(name):
        greeting.text = f"Hello, {name}"

    def finish(name):
        app.memory["name"], entry.visible = name, False

    entry = HudEntry(text="Name", value="", on_change=greet, on_submit=finish, limit=16)
    entry.placeholder, entry.size, entry.font, entry.width = "Who are you?", 24, None, 400
    entry.anchor, entry.offset, entry.layer, entry.opacity = "bottom", (0, 40), 1, 0.9
    entry.color, entry.background, entry.accent = "#ffffff", "#203040", "#60c0ff"
    entry.enabled, entry.focusable = True, True
    app.spawn(greeting)
    app.spawn(entry)


def focus(app):
    """App.focus"""
    app.focus = app.spawn(name := HudEntry("Name"))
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
