"""Gives a level that is being edited a grid, a preview light and a first view."""

from engine.components import Camera
from engine.sandbox.commands import Command
from engine.sandbox.document.grid import Grid
from engine.sandbox.document.play_mode import PlayMode
from engine.sandbox.viewport.fly_camera import FIRST_VIEW
from engine.world import active_cameras, engine_owned


class PreviewEnvironment:
    """Shows the grid and the preview light while the sandbox is open and nothing is playing."""

    def __init__(self, play: PlayMode) -> None:
        self._play, self._host = play, play.edited.host
        self._grid = Grid()
        self._wants_grid: bool | None = None  # None for a grid in all but a running game
        self._wants_light = True

    @property
    def _has_grid(self) -> bool:
        return not self._play.is_live if self._wants_grid is None else self._wants_grid

    def commands(self) -> list[Command]:
        """Return the View menu's switches."""
        grid, light = self._has_grid, self._wants_light
        return [
            Command("Grid", "", lambda: setattr(self, "_wants_grid", not grid), grid),
            Command("Preview light", "", lambda: setattr(self, "_wants_light", not light), light),
        ]

    def update(self) -> None:
        is_editing = self._host.overlay.sandbox and not self._play.is_playing
        self._grid.show(is_shown=is_editing and self._has_grid)
        is_lit = is_editing and self._wants_light and not self._play.is_live
        self._host.overrides.preview_light = is_lit

    def choose_first_view(self) -> None:
        """Look down on the origin, if the level has never run and has no camera of its own."""
        scene = self._host.scene
        slot = active_cameras.ensure_camera(scene)
        camera = int(scene.entities[slot])
        is_editing = not (self._play.is_live or self._play.is_playing)
        if is_editing and engine_owned.is_engine_owned(camera, Camera):
            self._host.overrides.camera = FIRST_VIEW
