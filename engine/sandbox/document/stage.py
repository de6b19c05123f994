"""Gives a level that is being edited a grid, a preview light and a first view."""

import numpy as np

from engine.components import Camera
from engine.core.editor_overrides import EditorCamera
from engine.maths import geometry
from engine.sandbox.commands import Command
from engine.sandbox.document.grid import Grid
from engine.sandbox.document.play_mode import PlayMode
from engine.world import engine_owned

_FIRST_VIEW = np.array([5.0, 4.0, 7.0])  # where the camera starts, looking at the origin


class Stage:
    """Shows the grid and the preview light while the sandbox is open and nothing is playing."""

    def __init__(self, play: PlayMode) -> None:
        self._play, self._host = play, play.edited.host
        self._grid = Grid(self._host.frame_state)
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
        slot = scene.ensure_camera()
        camera = int(scene.entities[slot])
        is_editing = not (self._play.is_live or self._play.is_playing)
        if is_editing and engine_owned.is_engine_owned(camera, Camera):
            basis = geometry.basis_facing(_FIRST_VIEW[None] / np.linalg.norm(_FIRST_VIEW))[0]
            self._host.overrides.camera = EditorCamera(_FIRST_VIEW, basis, culls_for_player=False)
