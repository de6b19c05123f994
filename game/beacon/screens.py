"""The title screen, and the HUD and the pause menu of a game."""

from abbey import SOUNDS
from engine import App, HudBar, HudBox, HudButton, HudImage, HudText, PauseMenu, Sound, Transient

GOLD = "#ffd9a0"


def restart(app: App, screen: str = "title") -> None:
    app.memory["screen"] = screen
    app.switch_level("beacon.py")


def show_title(app: App) -> None:
    box = app.spawn(HudBox(anchor="left", offset=(70, 0), width=240, modal=True), Transient())
    app.spawn(HudText("Beacon", size=64, color=GOLD), parent=box)
    saved = (app.user_folder / "save.json").exists()
    app.spawn(HudButton("Continue", lambda: restart(app, "continue"), enabled=saved), parent=box)
    app.spawn(HudButton("New game", lambda: restart(app, "new")), parent=box)
    app.spawn(HudButton("Settings", PauseMenu(app, enabled=False).open_settings), parent=box)
    app.spawn(HudButton("Quit", app.quit), parent=box)


class Hud:
    def __init__(self, app: App) -> None:
        self.heart = Sound(SOUNDS / "heartbeat.flac", loop=True, volume=0)
        self.curtain = HudImage(color=(0, 0, 0), fill=True)
        self.goal = HudText("", "top", (0, -24), color=GOLD, wrap=True)
        self.banner = HudText("", "bottom", (0, 70), size=32, color=GOLD, wrap=True)
        self.meter = HudBar(0, 1, "bottom", (0, 28), width=160, height=6)
        meter = app.spawn(self.meter, Transient())
        app.spawn(HudText("Light on you", offset=(0, 16), size=14, color=GOLD), parent=meter)
        for part in self.heart, self.goal, self.curtain, self.banner:
            app.spawn(part, Transient())
        app.tween(self.curtain, 0.8, opacity=0)
        buttons = {"Last fire": lambda: restart(app, "continue"), "Title": lambda: restart(app)}
        PauseMenu(app, buttons=buttons)
