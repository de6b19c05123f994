"""Converts an FBX node's geometry to one mesh for each of its materials."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from engine.core import limits
from engine.loaders.fbx import deformers
from engine.loaders.fbx.deformers import BlendChannel, Skinning
from engine.loaders.fbx.document import Document, Object
from engine.loaders.fbx.geometry import Geometry
from engine.loaders.fbx.materials import Materials, Paint
from engine.loaders.fbx.poses import geometric_matrix
from engine.loaders.map_coordinates import origin_of
from engine.loaders.welding import weld
from engine.maths.arrays import Floats, Ints, unit
from engine.resources.deforming import DeformingMesh, joint_boxes
from engine.resources.mesh import Mesh, smooth_normals


class Piece(NamedTuple):
    """The triangles of a node that have one material."""

    mesh: Mesh
    paint: Paint
    second_uv_set: str | None  # the name of the set that is the mesh's `second_uvs`


class Shape(NamedTuple):
    """All that a node draws."""

    pieces: list[Piece]
    channels: list[BlendChannel]
    skinning: Skinning | None = None
    boxes: Floats | None = None  # of the skin's joints
    origin: Sequence[float] = (0, 0, 0)  # of the meshes, in the node's space


class Meshes:
    """Builds the shapes of nodes. Nodes that have the same geometry share its meshes."""

    def __init__(self, document: Document, materials: Materials) -> None:
        self._document, self._materials = document, materials
        self._built: dict[object, Shape] = {}

    def shape_of(self, model: Object, source: Object, metres_a_unit: float) -> Shape:
        """Return the shape of the geometry `source`, with a node's materials and in metres."""
        matrix = geometric_matrix(model) * metres_a_unit
        materials, textures = model.connected("Material"), model.connected("Texture")
        key = source, matrix.tobytes(), tuple(materials), tuple(textures)
        if key not in self._built:
            geometry = Geometry(source, self._document)
            self._built[key] = self._build(source, geometry, matrix, materials, textures)
        return self._built[key]

    def _build(
        self,
        source: Object,
        geometry: Geometry,
        matrix: Floats,
        materials: list[Object],
        textures: list[Object],
    ) -> Shape:
        if not len(geometry.triangles):
            return Shape([], [])
        builder = _Builder(source, geometry, matrix, self._document)
        # FBX 6 gives polygons their textures apart from their materials.
        slots = (1 + geometry.slots("LayerElementMaterial", "Materials", len(materials))) * (
            1 + len(textures)
        ) + (1 + geometry.slots("LayerElementTexture", "TextureId", len(textures)))
        order = np.argsort(slots, kind="stable")
        used, firsts = np.unique(slots[order], return_index=True)
        limits.ENTITIES.check(len(used))
        pieces = []
        for slot, own in zip(used.tolist(), np.split(order, firsts[1:]), strict=True):
            material, texture = divmod(slot, 1 + len(textures))
            paint = Paint(
                materials[max(material - 1, 0)] if materials else None,
                textures[texture - 1] if texture else None,
            )
            named = self._materials.uv_sets(paint)
            later = [i for i, name in enumerate(geometry.uv_names) if i and name in named]
            if len(later) > 1:
                self._document.context.warn(
                    f"{paint.material} reads over two UV sets, and gets two"
                )
            second = (
                later[0] if later and geometry.uv_names[0] != geometry.uv_names[later[0]] else 0
            )
            # Games keep masks in the vertex colours of textured models.
            mesh = builder.mesh(own, second, is_colored=not self._materials.is_textured(paint))
            has_second = mesh.second_uvs is not None
            pieces.append(Piece(mesh, paint, geometry.uv_names[second] if has_second else None))
        if not (skinning := builder.skinning):
            return Shape(pieces, builder.channels, origin=builder.origin)
        meshes = [it.mesh for it in pieces if isinstance(it.mesh, DeformingMesh)]
        boxes = joint_boxes(meshes, len(skinning.bones) + 1)
        return Shape(pieces, builder.channels, skinning, boxes)


class _Builder:
    """Builds meshes from the triangles of one geometry, moved by `matrix`."""

    def __init__(
        self, source: Object, geometry: Geometry, matrix: Floats, document: Document
    ) -> None:
        self._geometry, self._document, self._linear = geometry, document, matrix[:, :3]
        self._points = geometry.points @ self._linear.T + matrix[:, 3]
        handedness = -1 if np.linalg.det(self._linear) < 0 else 1
        self._triangles = geometry.triangles[:, ::handedness]
        x, y, z = self._linear.T / (np.abs(self._linear).max() or 1)
        cofactors = handedness * np.cross([y, z, x], [z, x, y])
        self._normals = unit(geometry.normals() @ cofactors, (0, 1, 0)).astype(np.float32)
        self._colors, self._uv_sets = geometry.colors(), {0: geometry.uvs(0)}
        self.skinning = deformers.read_skinning(source, len(self._points), document.context.warn)
        self.origin = origin_of(self._points)
        if not self.skinning:
            self._points -= self.origin
        elif any(self.origin):
            document.context.warn(f"{source} is skinned far from its origin, so it loses detail")
        self.channels = deformers.read_blend_channels(source)
        self._targets = self._read_targets()

    def mesh(self, triangles: Ints, second_uv_set: int, *, is_colored: bool) -> Mesh:
        """Return the mesh of some triangles. A `second_uv_set` of 0 means none."""
        if second_uv_set not in self._uv_sets:
            self._uv_sets[second_uv_set] = self._geometry.uvs(second_uv_set)
        layers = {
            "normals": self._normals,
            "uvs": self._uv_sets[0],
            "second_uvs": self._uv_sets[second_uv_set] if second_uv_set else None,
            "colors": self._colors if is_colored else None,
        }
        corners = self._triangles[triangles].ravel()
        arrays = {name: it.take(corners, axis=0) for name, it in layers.items() if it is not None}
        points = self._geometry.corners.take(corners)
        samples, indices = weld(points, list(arrays.values()))
        points, arrays = points[samples], {name: it[samples] for name, it in arrays.items()}
        copies = 1 if self._targets is None else 1 + self._targets.shape[1]
        self._document.count(limits.VERTICES, max(len(points), len(corners) // 6) * copies)
        mesh = (DeformingMesh if self.skinning or self.channels else Mesh)(
            self._points[points],
            indices,
            arrays["normals"],
            arrays.get("uvs"),
            second_uvs=arrays.get("second_uvs"),
            colors=arrays.get("colors"),
        )
        if isinstance(mesh, DeformingMesh):
            mesh.targets = None if self._targets is None else self._targets[points]
            if self.skinning:
                mesh.joints = self.skinning.joints[points]
                mesh.joint_weights = self.skinning.weights[points]
        return mesh

    def _read_targets(self) -> Floats | None:
        """Return how each blend shape moves each point, and compute how it turns its normal."""
        shapes = [shape for channel in self.channels for shape in channel.shapes]
        if not shapes:
            return None
        points, triangles = self._points, self._geometry.corners[self._triangles]
        limits.VERTICES.check(max(len(points), len(triangles) // 2) * (1 + len(shapes)))
        targets = np.zeros((len(points), len(shapes), 2, 3), np.float32)
        normals = smooth_normals(points, triangles)
        for number, shape in enumerate(shapes):
            offsets = deformers.shape_offsets(shape, len(points), self._document.context.warn)
            targets[:, number, 0] = offsets = offsets @ self._linear.T
            targets[:, number, 1] = smooth_normals(points + offsets, triangles) - normals
        if not np.abs(targets).max() < limits.LARGEST:
            raise ValueError("a blend shape moves a vertex by over 1e12")
        return targets
