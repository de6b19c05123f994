"""Works out which cameras draw in a frame, what each sees, and where its picture goes."""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np
from pyglm import glm

from engine.components import Camera
from engine.components.record import table_of
from engine.core.editor_overrides import CameraPreview, EditorCamera
from engine.core.errors import WorldError
from engine.maths import glm_helpers
from engine.maths.arrays import Floats
from engine.maths.camera_view import CameraView, Lens
from engine.resources.render_texture import RenderTexture
from engine.world import active_cameras
from engine.world.scene import Scene

Rect = tuple[int, int, int, int]  # left, bottom, width and height, in pixels

# How many near-plane distances the camera may stray from the origin that all is drawn relative to.
# 32-bit positions are then good to a ten-thousandth of the nearest thing that can be seen.
_ORIGIN_RANGE = 2048
# The same for the other cameras, which share that origin. Further out, shadows begin to speckle.
_PRECISE_RANGE = 500_000
EDITOR_TAN_Y = math.tan(math.radians(30))  # if the player's camera is orthographic


class PlacedCamera(NamedTuple):
    """One camera's frustum, and the rectangle of the window or of `target` that it draws."""

    entity: int
    view: CameraView
    viewport: Rect
    target: RenderTexture | None

    @property
    def is_imprecise(self) -> bool:
        """Whether the camera is so far from the origin that 32-bit positions spoil its picture."""
        view = self.view
        return math.hypot(*view.position) > _PRECISE_RANGE * (2 * view.half_y or view.near)

    def holds(self, x: float, y: float) -> bool:
        """Return whether a place, in pixels from the bottom left, is inside the viewport."""
        left, bottom, width, height = self.viewport
        return 0 <= x - left < width and 0 <= y - bottom < height

    def project(self, point: Floats) -> Floats | None:
        """Return the pixel at which a point shows, or None if it is behind the near plane."""
        ndc = self.view.project(point)
        return None if ndc is None else (ndc + 1) / 2 * self.viewport[2:] + self.viewport[:2]

    def ray(self, pixel: Floats) -> tuple[Floats, Floats]:
        """Return the origin and unit direction of the ray through a pixel."""
        return self.view.ray(2 * (pixel - self.viewport[:2]) / self.viewport[2:] - 1)


class CameraSet(NamedTuple):
    """The cameras that draw in one frame. Their views are relative to `origin`."""

    origin: Floats
    drawn: list[PlacedCamera]  # in the order of drawing: textures, the plain camera, viewports
    main: PlacedCamera  # `App.camera`, or the largest viewport if viewports hide all of that
    window: tuple[int, int]  # its size in pixels

    def at(self, pixel: Floats) -> PlacedCamera | None:
        """Return the topmost camera at a pixel of the window, or None if none draws there.

        A pixel outside the window goes to the camera at the nearest edge.
        """
        x, y = np.clip(pixel, 0, np.subtract(self.window, 1))
        on_window = [it for it in self.drawn if it.target is None]
        return next((it for it in on_window[::-1] if it.holds(x, y)), None)


class _Mount(NamedTuple):
    """All of a `PlacedCamera` that does not follow from its pose."""

    slot: int
    entity: int
    lens: Lens
    viewport: Rect
    target: RenderTexture | None

    def placed(self, scene: Scene, origin: Floats) -> PlacedCamera:
        slot, entity, lens, viewport, target = self
        view = _view_of(scene.matrices[slot].tobytes(), origin.tobytes(), lens)
        return PlacedCamera(entity, view, viewport, target)


class CameraLineup:
    """Holds which cameras draw, and where. It serves for as long as they only move."""

    def __init__(self, scene: Scene, slot: int, window: tuple[int, int]) -> None:
        """Take the slot of `App.camera`."""
        to_textures, to_viewports = active_cameras.other_camera_slots(scene)
        plain = [] if slot in to_viewports else [slot]
        if plain and to_viewports:
            areas = [_pixels(_camera(scene, it).viewport, window) for it in to_viewports]
            if _covers(areas, window):
                plain, slot = [], to_viewports[np.argmax([w * h for _, _, w, h in areas])]
        slots = [*to_textures, *plain, *to_viewports]
        self._scene, self._window = scene, window
        self._mounts, self._main = [_mount(scene, it, window) for it in slots], slots.index(slot)
        lens = self._mounts[self._main].lens
        self._origin_range = _ORIGIN_RANGE * (2 * lens.half_y or lens.near)

    def placed(self, origin: Floats) -> CameraSet:
        """Return the cameras where they are now, given the last frame's origin.

        The origin stays the same array until the main camera has strayed too far from it.
        """
        scene, mount, most = self._scene, self._mounts[self._main], self._origin_range
        main = mount.placed(scene, origin)
        x, y, z = main.view.eye.to_list()
        if not (abs(x) <= most and abs(y) <= most and abs(z) <= most):
            origin = scene.matrices[mount.slot, :, 3].copy()
            main = mount.placed(scene, origin)
        drawn = [main if it is mount else it.placed(scene, origin) for it in self._mounts]
        return CameraSet(origin, drawn, main, self._window)


def place_camera(scene: Scene, slot: int, window: tuple[int, int], origin: Floats) -> PlacedCamera:
    """Return the camera in a slot, active or not, with its view relative to `origin`."""
    return _mount(scene, slot, window).placed(scene, origin)


def _mount(scene: Scene, slot: int, window: tuple[int, int]) -> _Mount:
    fields, row = table_of(Camera).buffers, scene.rows(Camera).item(slot)  # quicker than `Camera`
    near, far, height = fields["near"][row], fields["far"][row], fields["height"][row]
    if near >= far:  # checked here, since the two are assigned one at a time
        raise WorldError(f"Camera.near must be less than Camera.far, not {near:g} and {far:g}")
    target, viewport = None, (0, 0, *window)
    if fields["target"][row] or fields["viewport"][row, 2]:
        camera = _camera(scene, slot)
        target = camera.target
        viewport = _pixels(camera.viewport, target.size if target else window)
    aspect, half_y = viewport[2] / viewport[3], 0 if math.isnan(height) else height / 2
    tan_y = 0 if half_y else math.tan(math.radians(fields["fov"][row]) / 2)
    lens = Lens(tan_y * aspect, tan_y, near, far, half_y * aspect, half_y)
    return _Mount(slot, scene.entities.item(slot), lens, viewport, target)


@functools.lru_cache(maxsize=16)  # so that a camera that stands still keeps its view
def _view_of(matrix: bytes, origin: bytes, lens: Lens) -> CameraView:
    columns = glm.transpose(glm.dmat3x4.from_bytes(matrix))
    axes = glm_helpers.basis_facing(glm.dvec3(columns[2]), glm.dvec3(columns[1]))
    return CameraView(glm.dvec3(columns[3]) - glm.dvec3.from_bytes(origin), axes, lens)


def seen_by_editor(cameras: CameraSet, editor: EditorCamera) -> CameraSet:
    """Return the cameras with the editor's in place of all that draw in the window."""
    (width, height), player = cameras.window, cameras.main.view
    eye = glm.dvec3(*(editor.position - cameras.origin).tolist())
    axes = glm_helpers.from_array(editor.basis)
    if editor.height:
        eye += editor.reach * axes[2]
        near = min(player.near, editor.reach / 64)  # the player's may lie past the whole scene
        lens = Lens(0, 0, near, 2 * editor.reach, 0, editor.height / 2)
    else:
        far = player.far + glm.distance(eye, player.eye)
        lens = Lens(0, player.tan_y or EDITOR_TAN_Y, player.near, far)
    view = CameraView(eye, axes, lens.with_aspect(width / height))
    main = PlacedCamera(0, view, (0, 0, width, height), None)
    return cameras._replace(drawn=[*(it for it in cameras.drawn if it.target), main], main=main)


def with_preview(scene: Scene, cameras: CameraSet, preview: CameraPreview) -> CameraSet:
    """Return the cameras with one more, unless that is gone or has a picture of its own already."""
    slot, (width, height) = scene.slot_of(preview.entity), preview.target.size
    others = (it.entity for it in cameras.drawn if it is not cameras.main)
    if slot is None or not scene.rows(Camera)[slot] or preview.entity in others:
        return cameras
    lens = _mount(scene, slot, (width, height)).lens.with_aspect(width / height)
    extra = _Mount(slot, preview.entity, lens, (0, 0, width, height), preview.target)
    return cameras._replace(drawn=[extra.placed(scene, cameras.origin), *cameras.drawn])


def _covers(areas: list[Rect], size: tuple[int, int]) -> bool:
    """Return whether some rectangles leave no pixel of a picture uncovered."""
    # The bottom left pixel of any gap is at the picture's edge or just past a rectangle's.
    columns = {0, *(left + width for left, _, width, _ in areas)} - {size[0]}
    rows = {0, *(bottom + height for _, bottom, _, height in areas)} - {size[1]}
    return all(
        any(0 <= x - left < width and 0 <= y - low < height for left, low, width, height in areas)
        for x, y in itertools.product(columns, rows)
    )


def _camera(scene: Scene, slot: int) -> Camera:
    camera = scene.component(slot, Camera)
    assert camera is not None
    return camera


def _pixels(viewport: tuple[float, ...] | None, size: tuple[int, int]) -> Rect:
    """Return a viewport in whole pixels. Each edge is rounded, so neighbours leave no gap."""
    if viewport is None:
        return 0, 0, *size
    x, y, width, height = viewport
    (left, columns), (bottom, rows) = _span(x, width, size[0]), _span(y, height, size[1])
    return left, bottom, columns, rows


def _span(start: float, length: float, pixels: int) -> tuple[int, int]:
    # A little over a half, so that 0.1 + 0.2 and 0.3 round alike at the middle of a pixel.
    first, end = (int(edge * pixels + 0.500001) for edge in (start, start + length))
    first = min(first, pixels - 1)
    return first, max(min(end, pixels) - first, 1)
