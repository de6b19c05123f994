"""Does what a file that is dropped means, whether it comes from the panel or from the desktop."""

import collections
import functools
import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image
from slimgui import imgui

from engine.components import Material
from engine.resources import cube_cross
from engine.sandbox import theme
from engine.sandbox.add_menu import AddMenu
from engine.sandbox.editor_state import EditorState
from engine.sandbox.file_commands import FileCommands
from engine.sandbox.files.importing import offer_to_copy
from engine.sandbox.files.kinds import HDR_SUFFIXES, KINDS, kind_of
from engine.sandbox.files.listing import game_folder_of
from engine.sandbox.files.offer import Offer
from engine.sandbox.gui import printable
from engine.sandbox.outliner_rows import label_of
from engine.sandbox.placing.surfaces import Ray
from engine.sandbox.viewport.projection import Area
from engine.sandbox.viewport.viewport import Viewport
from engine.world.journal import component_of

Point = tuple[float, float]

_NORMAL_MAP = re.compile(r"(?i)[ _.-](normal(gl|map)?|nor|nrm)([ _.-]|$)")
_TURN = np.linspace(0, 2 * np.pi, 33).repeat(2)[1:-1]
_RING = 16  # points
_AS_SKY = "Make it the sky"


class _Outcome(NamedTuple):
    """What a drop would do. With no `action`, `words` says why it does nothing."""

    words: str
    action: Callable[[], object] | None = None


class Drops:
    """Offers one file a frame to the inspector's fields, and then to the view."""

    def __init__(self, state: EditorState, files: FileCommands, viewport: Viewport) -> None:
        self._state, self._files, self._viewport = state, files, viewport
        self._add = AddMenu(state, files, viewport)
        self._dropped = collections.deque[Offer]()
        self._sky_test: tuple[Path | None, bool] = None, False

    @property
    def game_folder(self) -> Path:
        return game_folder_of(self._files.path or self._state.level.file)

    def add_ahead(self, path: Path) -> None:
        self._add.add_file(path, self._viewport.ray_ahead())

    def take_from_desktop(self, paths: list[Path], point: Point, folder: Path | None) -> None:
        """Ask what needs asking about files from the desktop. Copies go into `folder`."""
        if unknown := [it for it in paths if not kind_of(it)]:
            message = f"{unknown[0].name} is no {', '.join(KINDS[:-1])} or {KINDS[-1]}"
            self._state.set_status(message, is_error=True)
        paths = [it for it in paths if it not in unknown]
        place = functools.partial(self._offer_copies, paths, point, folder or self.game_folder)
        if len(paths) == 1 and kind_of(paths[0]) == "scene":
            answers: dict[str, Callable[[], object]] = {
                "Open": lambda: self._files.open(paths[0]),
                "Place": place,
                "Cancel": lambda: None,
            }
            text = f"Open {paths[0].name}, or place it in this level as a prefab?"
            self._files.ask("A scene", text, answers)
        else:
            place()

    def next_offer(self, dragged: Path | None) -> Offer | None:
        """Return this frame's file: one from the desktop, or else the one that the mouse holds."""
        if self._dropped and not self._files.is_asking:
            return self._dropped.popleft()
        is_dropped = not imgui.is_mouse_down(imgui.MouseButton.LEFT)
        return Offer(dragged, imgui.get_mouse_pos(), is_dropped) if dragged else None

    def finish(self, offer: Offer, area: Area, *, is_dragged: bool) -> str:
        """Show or make a drop that no field took, and return what it does, in a few words."""
        (x, y), state = offer.point, self._state
        if offer.is_on_field:
            return "Set this field"
        is_in_view = area.left <= x < area.right and area.top <= y < area.bottom
        if is_dragged and not is_in_view:
            return ""
        ray = self._viewport.ray_at(offer.point) if is_in_view else self._viewport.ray_ahead()
        outcome = self._outcome(offer.path, ray, is_in_view=is_in_view)
        if offer.is_dropped and outcome.action:
            with state.showing_errors():
                outcome.action()
        elif offer.is_dropped:
            state.set_status(f"{offer.path.name}: {outcome.words}", is_error=True)
        elif outcome.action and outcome.words != _AS_SKY:
            self._mark(ray)
        return outcome.words

    def _offer_copies(self, paths: list[Path], point: Point, folder: Path) -> None:
        def drop(file: Path) -> None:
            self._dropped.append(Offer(file, point, is_dropped=True))

        offer_to_copy(self._state, self._files, paths, drop, folder)

    def _outcome(self, path: Path, ray: Ray, *, is_in_view: bool) -> _Outcome:
        kind, state = kind_of(path), self._state
        if kind in ("model", "scene", "sound"):
            words = "Add a source of this sound" if kind == "sound" else "Place it here"
            return _Outcome(words, lambda: self._add.add_file(path, ray))
        if kind == "font":
            return _Outcome("Drop a font on a text's font field")
        is_hdr = path.suffix.lower() in HDR_SUFFIXES
        if is_in_view and not is_hdr and (entity := self._mesh_along(ray)):
            is_normal_map = _NORMAL_MAP.search(path.stem)
            name = "shader" if kind == "shader" else "normal_map" if is_normal_map else "color_map"
            words = f"Set the {name} of {printable(label_of(entity))}"
            return _Outcome(words, lambda: self._paint(entity, name, path))
        if kind == "texture" and (is_hdr or self._has_sky_shape(path)):
            settings = state.host.settings_sources.settings
            return _Outcome(_AS_SKY, lambda: state.edits.assign(settings, "sky", path))
        return _Outcome(f"Drop a {kind} on a mesh or on a field")

    def _mesh_along(self, ray: Ray) -> int | None:
        state = self._state
        among = self._viewport.surfaces.others_than(np.zeros(0, np.int64))
        slot = self._viewport.surfaces.slot_along(ray, among & ~state.locked.family_mask())
        return None if slot is None else int(state.scene.entities[slot])

    def _paint(self, entity: int, name: str, path: Path) -> None:
        edits = self._state.edits
        with edits.history.group(f"Material.{name}"):
            if not (material := component_of(entity, Material)):
                edits.put(entity, Material, material := Material())
            if name == "color_map" and material.color_map is None and min(material.color) < 1:
                edits.assign(material, "color", (1, 1, 1))  # which would tint the image
            if name == "shader":
                edits.assign_shader(material, path)
            else:
                edits.assign(material, name, path)
        self._state.selected = entity

    def _has_sky_shape(self, path: Path) -> bool:
        if self._sky_test[0] != path:
            try:
                with Image.open(path) as image:
                    width, height = image.size
                is_sky = abs(width - 2 * height) <= 0.02 * width
                self._sky_test = path, is_sky or cube_cross.has_cross_shape(width, height)
            except Exception:  # Pillow raises many kinds, and the field will name the cause
                self._sky_test = path, True
        return self._sky_test[1]

    def _mark(self, ray: Ray) -> None:
        """Draw a ring on the surface that a ray meets."""
        surfaces, view = self._viewport.surfaces, self._viewport.view
        point, normal, _ = surfaces.looked_at(ray, surfaces.others_than(np.zeros(0, np.int64)))
        along = np.cross(normal, np.eye(3)[np.abs(normal).argmin()])
        along *= _RING * view.metres_per_point(point) / np.linalg.norm(along)
        ring = np.outer(np.cos(_TURN), along) + np.outer(np.sin(_TURN), np.cross(normal, along))
        view.draw_lines((point + ring).reshape(-1, 2, 3), theme.ACCENT, 2)
