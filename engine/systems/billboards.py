"""Gives each Sprite and Label the mesh and the material that it is drawn with."""

import functools
from collections.abc import Callable
from typing import Any

import esper
import numpy as np
from PIL import features

from engine.components import Label, Material, MeshRef, Sprite
from engine.components.billboards import ALIGNMENTS
from engine.components.hud import ANCHORS
from engine.components.record import fields_of, table_of
from engine.core.errors import WarnOnce, WorldError
from engine.maths.arrays import Floats, Ints, grown
from engine.render.overlay.label_raster import lettering
from engine.render.overlay.text_layout import missing_characters
from engine.render.overlay.text_raster import needs_shaping
from engine.resources.font import Font, default_font
from engine.resources.image_data import ImageData
from engine.resources.quad_mesh import QuadMesh, Rectangle
from engine.resources.texture_map import TextureMap
from engine.world.changes import Changes
from engine.world.instances import DrawnAs
from engine.world.scene import Scene

_FRAME = (Sprite, "frame")
_MOST_ANISOTROPY = 64
_SHOWN = np.dtype([("is_drawn", bool), ("frame", np.int32), ("anisotropy", np.float32)])
_Frames = Callable[[int, float], QuadMesh]  # gives the mesh of a frame, for an anisotropy


class BillboardSystem(esper.Processor):
    """Keeps a `DrawnAs` on each entity that has a Sprite or a Label, and plays sprite sheets."""

    def __init__(self, scene: Scene, warn_once: WarnOnce) -> None:
        self._scene, self._warn_once = scene, warn_once
        self._follower = scene.follow(Sprite, Label, _FRAME)
        self._shown = np.zeros(0, _SHOWN)  # by slot
        self._sheets: dict[int, tuple[MeshRef, _Frames]] = {}  # of the drawn sprites, by slot
        # Entities that look alike share a mesh and a map, and so a draw call.
        self._quad = functools.lru_cache(1024)(QuadMesh)
        self._frame = functools.lru_cache(1024)(_frame_mesh)
        self._map = functools.lru_cache(32)(_texture_map)
        self._text = functools.lru_cache(32)(self._draw_text)

    def process(self, dt: float) -> None:
        scene = self._scene
        if not (len(self._shown) or len(scene.slots_with(Sprite)) or len(scene.slots_with(Label))):
            return
        self._play_sheets(dt)
        errors = []
        changes = self._follower.take()
        slots = self._out_of_date(changes)
        is_edited = changes.written[Sprite][slots] | changes.added[slots] | changes.removed[slots]
        shapes = self._shown[slots].tolist()
        for slot, edited, (_, *shape) in zip(slots.tolist(), is_edited, shapes, strict=True):
            try:
                if edited or not (sheet := self._sheets.get(slot)):
                    self._update(slot, *shape)
                else:  # only its frame or its scale has changed
                    sheet[0].mesh = sheet[1](*shape)
            except (ValueError, WorldError) as error:  # the others' changes must not be lost
                errors.append(error)
        if not (len(scene.slots_with(Sprite)) or len(scene.slots_with(Label))):
            self._shown = self._shown[:0]
        if errors:
            raise errors[0]

    def _play_sheets(self, dt: float) -> None:
        scene, table = self._scene, table_of(Sprite)
        rows = scene.rows(Sprite)[scene.slots_with(Sprite)]
        if dt and len(rows := rows[table.columns["fps"][rows] > 0]):
            frames = table.columns["frame"][rows] + dt * table.columns["fps"][rows]
            table.write("frame", rows, frames % table.columns["sheet"][rows].prod(axis=1))

    def _out_of_date(self, changes: Changes) -> Ints:
        """Return the slots whose meshes or materials must change, and note what they will show."""
        scene = self._scene
        if changes.reset:
            self._sheets.clear()
        if changes.reset or len(self._shown) < len(scene):
            self._shown = grown(self._shown[: 0 if changes.reset else None], len(scene))
        slots = np.append(scene.slots_with(Sprite), scene.slots_with(Label))
        if changes.only_moves and not changes.reshaped[slots].any():
            return slots[:0]
        sprites, rows = table_of(Sprite).columns, scene.rows(Sprite)[slots]
        wanted = np.ones(len(slots), _SHOWN)
        # A sum of frame times may fall just short of a whole number.
        wanted["frame"] = (sprites["frame"][rows] + 1e-9) % sprites["sheet"][rows].prod(axis=1)
        wanted["anisotropy"] = _anisotropy(scene.matrices[slots])
        is_stale = changes.added[slots] | (wanted != self._shown[slots])
        is_stale |= changes.written[Sprite][slots] | changes.written[Label][slots]
        lost = np.flatnonzero(changes.removed & self._shown["is_drawn"])
        self._shown[lost], self._shown[slots] = 0, wanted
        return np.union1d(lost, slots[is_stale])

    def _update(self, slot: int, frame: int, anisotropy: float) -> None:
        self._sheets.pop(slot, None)
        scene, entity = self._scene, int(self._scene.entities[slot])
        kinds: tuple[Any, ...] = Sprite, Label, MeshRef, Material
        found = [it for kind in kinds if entity and (it := scene.component(slot, kind))]
        drawn = esper.try_component(entity, DrawnAs) if esper.entity_exists(entity) else None
        source = found[0] if found and isinstance(found[0], Sprite | Label) else None
        if source is None or len(found) > 1:
            if drawn:
                esper.remove_component(entity, DrawnAs)
            if source is None:
                return
            first, second = (type(it).__name__ for it in found[:2])
            raise WorldError(
                f"entity {entity} has both a {first} and a {second}: put the {first} on a child"
            )
        if isinstance(source, Sprite):
            frames, image = self._of_sprite(source)
            mesh = frames(frame, anisotropy)
        else:
            mesh, image = self._of_label(source, anisotropy)
        if not (drawn and drawn.source is source):
            material = Material(alpha_mode="blend", double_sided=True, roughness=1)
            esper.add_component(entity, drawn := DrawnAs(MeshRef(mesh), material, source))
        drawn.mesh.mesh, material = mesh, drawn.material
        material.shading = "pbr" if source.lit else "unlit"
        material.color, material.opacity = source.color, source.opacity
        if material.color_map is not image:
            material.color_map = image
        if isinstance(source, Sprite):
            self._sheets[slot] = drawn.mesh, frames

    def _of_sprite(self, sprite: Sprite) -> tuple[_Frames, TextureMap | None]:
        picture, (columns, rows) = _resource(sprite, "image"), sprite.sheet
        across, down = picture.size if picture else sprite.sheet
        size = sprite.size * (across / columns) / (down / rows), sprite.size
        # A filter must not reach the next frame.
        inset = tuple(
            0 if sprite.pixelated or n == 1 else 0.5 / it
            for n, it in [(columns, across), (rows, down)]
        )
        area = _area(size, sprite.anchor, 0)
        frames = functools.partial(self._frame, area, sprite.sheet, inset, sprite.billboard)
        return frames, picture and self._map(picture, sprite.pixelated)

    def _of_label(self, label: Label, anisotropy: float) -> tuple[QuadMesh, TextureMap]:
        font, size = _resource(label, "font") or default_font(), label.size
        width = label.width and label.width / size
        image, across, up, border = self._text(
            label.text, font, width, ALIGNMENTS[label.align], label.outline
        )
        area = _area((size * across, size * up), label.anchor, size * border)
        return self._quad(area, (0, 0, 1, 1), label.billboard, anisotropy, is_lettering=True), image

    def _draw_text(
        self, text: str, font: Font, width: float | None, align: float, outline: bool
    ) -> tuple[TextureMap, float, float, float]:
        drawn = lettering(text, font, width, align, outline)
        if lacking := missing_characters(text, font):
            message = f"no default font has {lacking!r}: give the Label a font that has"
            self._warn_once.warn(f"font {font.name}", message)
        elif needs_shaping(text) and not features.check("raqm"):
            message = f"{text[:20]!r} is drawn letter by letter: install FriBiDi to join them"
            self._warn_once.warn("shaping", message)
        return _texture_map(ImageData(drawn.image), False), *drawn[1:]


def _resource(component: Sprite | Label, name: str) -> Any:
    field: Any = fields_of(component)[name]
    return field.resource(component)


def _frame_mesh(
    area: Rectangle,
    sheet: tuple[int, int],
    inset: tuple[float, float],
    billboard: bool | str,
    frame: int,
    anisotropy: float,
) -> QuadMesh:
    (columns, rows), (u, v), (row, column) = sheet, inset, divmod(frame, sheet[0])
    texels = column / columns + u, row / rows + v, (column + 1) / columns - u, (row + 1) / rows - v
    return QuadMesh(area, texels, billboard, anisotropy, is_lettering=False)


def _texture_map(picture: Any, pixelated: bool) -> TextureMap:
    return TextureMap(picture, wrap="clamp", magnify="nearest" if pixelated else "linear")


def _area(size: tuple[float, float], anchor: str, border: float) -> Rectangle:
    """Return a rectangle that has its anchor at the origin, and then a border added."""
    (width, height), (x, y) = size, ANCHORS[anchor]
    return (
        -x * width - border,
        -y * height - border,
        (1 - x) * width + border,
        (1 - y) * height + border,
    )


def _anisotropy(matrices: Floats) -> Floats:
    """Return the ratio of each greatest scale to the least, rounded up to a power of 2."""
    scales = np.linalg.norm(matrices[:, :, :3], axis=1)
    ratios = scales.max(axis=1) / np.maximum(scales.min(axis=1), 1e-30)
    return np.asarray(np.exp2(np.ceil(np.log2(np.clip(ratios, 1, _MOST_ANISOTROPY)) - 1e-6)))
