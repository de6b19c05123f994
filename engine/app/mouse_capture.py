"""Decides whether the window holds the mouse."""

from engine.components import Camera, FirstPerson, ThirdPerson
from engine.core.overlay import Overlay
from engine.hud.layout import HudLayout
from engine.platform import Window
from engine.scripting.level import CurrentLevel
from engine.world import active_cameras
from engine.world.engine_owned import is_engine_owned
from engine.world.scene import Scene


class MouseCapture:
    """Weighs the wishes of the game's script, its camera and the player. It needs no window."""

    def __init__(
        self,
        scene: Scene,
        current: CurrentLevel,
        overlay: Overlay,
        window: Window | None,
        hud: HudLayout,
    ) -> None:
        self._scene, self._current, self._overlay, self._window = scene, current, overlay, window
        self._hud = hud

    def is_wanted(self) -> bool:
        """Return whether the game wants the mouse, whether or not the player has freed it."""
        scene, level = self._scene, self._current.level
        if level.paused or self._overlay.sandbox or self._hud.modal:
            return False
        if level.captures_mouse is not None:
            return level.captures_mouse
        camera = active_cameras.camera_slot(scene)
        if camera is None:
            return False
        if is_engine_owned(scene.entities.item(camera), Camera) and self._hud.has_controls:
            return False  # a title menu needs no camera of its own
        kinds = FirstPerson, ThirdPerson
        return any(scene.rows(kind)[camera] for kind in kinds)

    def is_captured(self) -> bool:
        self._hud.catch_up()
        return self.is_wanted() and not (self._window and self._window.player_freed_mouse)

    def request(self, captured: bool | None) -> None:
        self._current.level.captures_mouse = captured
        if captured and self._window:
            self._window.reclaim_mouse()
