"""Shows the game's text on screen."""

from engine import App, Crosshair, HudImage, HudText, Task

PAPER, AMBER = "#e6e9f0", "#ffc98a"


class Messages:
    """The HUD: the goal, the prompt, passing remarks, and a curtain for fading to black."""

    def __init__(self, app: App) -> None:
        self._app = app
        self.goal = HudText(anchor="top-left", offset=(28, -24), size=17, color=AMBER, wrap=True)
        self.prompt = HudText(offset=(0, -56), size=18, color=PAPER)
        self.curtain = HudImage(color=(0, 0, 0), fill=True, opacity=0, layer=-1)
        self._remark = HudText("", "bottom", (0, 70), size=19, color=PAPER, opacity=0, wrap=True)
        self._title = HudText("", "top", (0, -100), size=54, color=AMBER, opacity=0, wrap=True)
        self._fading: Task | None = None
        self._root = app.spawn(name="messages")
        dot = Crosshair("dot", size=4, opacity=0.55)
        for widget in self.goal, self.prompt, self.curtain, self._remark, self._title, dot:
            app.spawn(widget, parent=self._root)

    def say(self, text: str, seconds: float = 5, title: str = "") -> None:
        """Fade a remark and an optional title in, and out again after `seconds`."""
        if self._fading:
            self._fading.cancel()
        self._remark.text, self._title.text = text, title
        self._fading = self._app.start(self._fade(seconds))

    def remove(self) -> None:
        self._app.destroy(self._root)

    async def _fade(self, seconds: float) -> None:
        for opacity, hold in (1, seconds), (0, 0):
            self._app.tween(self._title, 0.8, opacity=opacity)
            await self._app.tween(self._remark, 0.4, opacity=opacity)
            await self._app.wait(hold)


def key_of(app: App, action: str) -> str:
    """Return the label of the action's key, in the player's keyboard layout."""
    return app.input.label(action) or "no key"
