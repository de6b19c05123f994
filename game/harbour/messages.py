"""Shows the game's text on screen."""

from engine import App, Crosshair, HudImage, HudText, Task

PAPER, AMBER = "#e6e9f0", "#ffc98a"


class Messages:
    """The HUD: the goal, the prompt, passing remarks, and a curtain for fading to black."""

    def __init__(self, app: App) -> None:
        self._app = app
        self.goal = HudText(anchor="top-left", offset=(28, -24), size=17, color=AMBER)
        self.prompt = HudText(offset=(0, -56), size=18, color=PAPER)
        self.curtain = HudImage(color=(0, 0, 0), fill=True, opacity=0, layer=-1)
        self._remark = HudText(anchor="bottom", offset=(0, 70), size=19, color=PAPER, opacity=0)
        self._title = HudText(anchor="top", offset=(0, -100), size=54, color=AMBER, opacity=0)
        self._fading: Task | None = None
        self._dot = Crosshair("dot", size=4, opacity=0.55)
        app.on("update", self._hide_title_while_paused)
        widgets = self.goal, self.prompt, self.curtain, self._remark, self._title, self._dot
        self._entities = [app.spawn(widget) for widget in widgets]

    def say(self, text: str, seconds: float = 5, title: str = "") -> None:
        """Fade a remark and an optional title in, and out again after `seconds`."""
        if self._fading:
            self._fading.cancel()
        self._remark.text, self._title.text = text, title
        self._fading = self._app.start(self._fade(seconds))

    def remove(self) -> None:
        for entity in self._entities:
            self._app.destroy(entity)

    def _hide_title_while_paused(self, dt: float) -> None:
        if self._app.paused and self._title.text:  # it would show through the menu
            self._title.text = ""

    async def _fade(self, seconds: float) -> None:
        for opacity, hold in (1, seconds), (0, 0):
            self._app.tween(self._title, 0.8, opacity=opacity)
            await self._app.tween(self._remark, 0.4, opacity=opacity)
            await self._app.wait(hold)


def key_of(app: App, action: str) -> str:
    """Return the label of the action's key, in the player's keyboard layout."""
    return app.input.label(action) or "no key"
