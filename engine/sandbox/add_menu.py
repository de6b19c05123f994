"""The Add menu: ready-made things, models and sounds, which land on a surface."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from engine.components import Camera, Collider, MeshRef, Sound, Transform
from engine.components.model import PREFAB_SUFFIX, SUFFIXES
from engine.components.transform import rotation_towards, transform_of
from engine.maths import glm_helpers
from engine.sandbox.commands import SEPARATOR, Command
from engine.sandbox.document.prefabs import check_placeable
from engine.sandbox.editor_state import EditorState
from engine.sandbox.file_commands import FileCommands
from engine.sandbox.files.importing import offer_to_copy
from engine.sandbox.files.kinds import SOUND_SUFFIXES
from engine.sandbox.placing import openings, presets, rooms
from engine.sandbox.placing.surfaces import Ray
from engine.sandbox.viewport.viewport import Viewport


class AddMenu:
    """Adds things where a ray meets a surface."""

    def __init__(self, state: EditorState, files: FileCommands, viewport: Viewport) -> None:
        self._state, self._files, self._viewport = state, files, viewport

    def commands(self, find_ray: Callable[[], Ray]) -> list[Command]:
        def command(preset: presets.Preset) -> Command:
            return Command(preset.label, "", lambda: self.add(preset, find_ray()))

        def section(*items: presets.Preset) -> list[Command]:
            return list(map(command, items))

        def chooser(label: str, suffixes: tuple[str, ...]) -> Command:
            def add(path: Path) -> None:
                ray = find_ray()
                offer_to_copy(self._state, files, [path], lambda it: self.add_file(it, ray))

            files = self._files
            return Command(
                label, "", lambda: files.file_dialog.open("Add", files.folder, suffixes, add)
            )

        return [
            Command("Room", "", lambda: self._add_room(find_ray())),
            *section(*presets.BUILDING),
            chooser("Model", SUFFIXES),
            chooser("Scene", (PREFAB_SUFFIX,)),
            SEPARATOR,
            *section(*presets.SHAPES),
            SEPARATOR,
            *section(*presets.LIGHTS),
            SEPARATOR,
            *section(*presets.CHARACTERS),
            Command("Camera", "", self._add_camera),
            SEPARATOR,
            chooser("Sound", SOUND_SUFFIXES),
            *section(*presets.OTHERS),
            Command("On the screen", "", None, items=section(*presets.WIDGETS)),
        ]

    def add(self, preset: presets.Preset, ray: Ray) -> None:
        """Add a ready-made thing, turned to suit the view."""
        viewport, label = self._viewport, f"add {preset.label.lower()}"
        heading = presets.heading_of(viewport.view.camera.basis)
        viewport.camera.stay()  # or a new camera would take the view
        if preset is presets.FLOOR:
            viewport.surfaces.add(label, lambda: self._laid(preset.make(heading), ray), None)
            return
        if preset in presets.DOORS and openings.cut_doorway(self._state, viewport.surfaces, ray):
            return
        edits = self._state.edits
        with edits.history.group(label):
            made = viewport.surfaces.add(
                label, lambda: preset.make(heading), ray, stands=preset.stands, lift=preset.lift
            )
            if (player := presets.newest_player()) in made and (idle := presets.idle_enemies()):
                edits.assign_all(idle, "goal", player)

    def add_file(self, path: Path, ray: Ray) -> None:
        """Add a sound that loops, a prefab, or a model, which is solid unless it is animated."""
        check_placeable(self._state, path)
        parts: list[object]
        if path.suffix.lower() in SOUND_SUFFIXES:
            parts = [Sound(path, loop=True), Transform()]
        else:
            is_bare = bool((mesh := MeshRef(path)).clips) or path.suffix.lower() == PREFAB_SUFFIX
            parts = [mesh] if is_bare else [mesh, Collider()]
        self._viewport.camera.stay()
        self._viewport.surfaces.add(
            f"add {path.stem}", lambda: presets.spawn(path.stem, *parts), ray
        )

    def _laid(self, floor: list[int], ray: Ray) -> list[int]:
        """Place a floor. On the ground plane its top is level with that, so that floors join."""
        surfaces, entities = self._viewport.surfaces, np.array(floor)
        transform = transform_of(floor[0])
        assert transform is not None
        position = surfaces.shift_onto(entities, ray, stands=True)
        surface = surfaces.looked_at(ray, surfaces.others_than(entities))
        if not surface.is_mesh:
            position = np.round(position) * (1, 0, 1)
            position[1] = surface.point[1] - transform.scale.y / 2
        transform.position = position.round(6) + 0.0
        return floor

    def _add_room(self, ray: Ray) -> None:
        viewport = self._viewport
        place = rooms.place_for_room(viewport.surfaces, ray, viewport.view.camera.basis[:, 0])
        viewport.camera.stay()
        viewport.surfaces.add("add room", lambda: rooms.make_room(place), None)

    def _add_camera(self) -> None:
        """Add a camera that sees what the editor's does. It leaves the window to another."""
        view, transform = self._viewport.view, Transform()
        transform.position = self._viewport.camera.eye.round(3)
        transform.rotation = rotation_towards(transform, glm_helpers.from_array(view.camera.basis))
        camera = Camera(height=2 * view.camera.half_y or None, active=not presets.has_own_camera())
        self._viewport.camera.stay()
        self._viewport.surfaces.add(
            "add camera", lambda: presets.spawn("camera", transform, camera), None
        )
