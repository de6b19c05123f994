"""Reads an FBX geometry's polygons, and the layers that give their corners other values."""

import numpy as np

from engine.core import limits
from engine.loaders.fbx.document import Document, Object
from engine.loaders.fbx.records import Record
from engine.loaders.polygons import creased_normals, triangulate
from engine.maths.arrays import Floats, Ints
from engine.resources.mesh import has_length

_BY_POINT = ("ByVertice", "ByVertex", "ByControlPoint")


class Geometry:
    """A geometry's points and triangles. Its normals, UVs and colours have a row for each corner.

    `corners` holds each corner's point, and `triangles` holds corners. Corners of the lines and
    points that the file lists as polygons are left out.
    """

    def __init__(self, source: Object, document: Document) -> None:
        self._record, self._name, self._warn = source.record, source, document.context.warn
        declared = max(self._record["Vertices"].length, self._record["PolygonVertexIndex"].length)
        limits.VERTICES.check(declared // 3)
        document.count(limits.VERTICES, declared // 24)  # reading takes time, even if none is drawn
        self.points = self._record["Vertices"].floats(3)
        indices = self._record["PolygonVertexIndex"].ints()
        if not (np.abs(self.points) < limits.LARGEST).all():
            raise ValueError("its Vertices must be finite, and under 1e12")
        is_last = indices < 0  # a polygon's last index has its bits inverted
        indices[is_last] = ~indices[is_last]
        is_last[-1:] = True
        if len(indices) and indices.max() >= len(self.points):
            raise ValueError(f"an index is {indices.max()}, of {len(self.points)} vertices")
        sizes = np.diff(np.flatnonzero(is_last), prepend=-1)
        self._stored_corners, self._stored_polygons = len(indices), len(sizes)
        self._polygons = np.flatnonzero(sizes >= 3)
        self._kept = np.flatnonzero((sizes >= 3).repeat(sizes))
        if len(self._polygons) < len(sizes):
            self._warn("polygons of fewer than three corners are left out")
        self.corners, self._sizes = indices[self._kept].astype(np.int32), sizes[self._polygons]
        self.triangles, self._facing = triangulate(self.points, self.corners, self._sizes)
        self._uv_layers = list(self._record.all("LayerElementUV"))
        self.uv_names = [layer["Name"].text() for layer in self._uv_layers]

    def normals(self) -> Floats:
        """Return the normals, with a computed one for each that is missing, zero or not finite."""
        given = self._layer(self._record["LayerElementNormal"], "Normals", 3)
        normals = np.zeros((len(self.corners), 3), np.float32) if given is None else given
        is_lacking = ~(has_length(normals) & np.isfinite(normals).all(axis=1))
        if is_lacking.any():
            computed = creased_normals(self._facing, self.corners, self._sizes)
            normals[is_lacking] = computed[is_lacking]
        return normals

    def uvs(self, number: int) -> Floats | None:
        """Return one set of UVs, with v counted from the top, or None if there is no such set."""
        uvs = self._layer(self._uv_layers[number], "UV", 2) if number < len(self.uv_names) else None
        if uvs is not None:
            uvs[~(np.abs(uvs) < limits.LARGEST)] = 0  # exporters write NaN where nothing is mapped
            uvs[:, 1] = 1 - uvs[:, 1]
        return uvs

    def colors(self) -> Floats | None:
        """Return the RGB colours, or None if there are none, or all are black."""
        colors = self._layer(self._record["LayerElementColor"], "Colors", 4, "ColorIndex")
        rgb = None if colors is None else np.nan_to_num(colors[:, :3]).clip(0, 1)
        return rgb if rgb is not None and rgb.any() else None

    def slots(self, layer_name: str, name: str, count: int) -> Ints:
        """Return each triangle's index into a node's `count` materials or textures, or -1."""
        layer = self._record[layer_name]
        stored = np.append(layer[name].ints(), 0)
        if layer["MappingInformationType"].text() == "ByPolygon":
            slots = stored.take(self._polygons, mode="clip").repeat(self._sizes - 2)
        else:
            slots = np.full(len(self.triangles), stored[0])
        return np.where((slots >= 0) & (slots < count), slots, -1)

    def _layer(self, layer: Record, name: str, width: int, index_name: str = "") -> Floats | None:
        """Return a layer's row for each corner, or None if it has none or does not fit."""
        values = layer[name].floats(width).astype(np.float32)
        if not len(values):
            return None
        mapping = layer["MappingInformationType"].text()
        rows: Ints | None = None
        indices = layer[index_name or f"{name}Index"]
        is_indexed = indices and layer["ReferenceInformationType"].text() != "Direct"
        chosen = indices.ints() if is_indexed else np.arange(len(values))
        if mapping == "ByPolygonVertex" and len(chosen) >= self._stored_corners:
            rows = self._kept
        elif mapping in (*_BY_POINT, "ByPolygonVertex") and len(chosen) >= len(self.points):
            rows = self.corners if mapping in _BY_POINT or len(chosen) == len(self.points) else None
        elif mapping == "ByPolygon" and len(chosen) >= self._stored_polygons:
            rows = self._polygons.repeat(self._sizes)
        elif mapping == "AllSame" and len(chosen):
            rows = np.zeros(len(self.corners), np.intp)
        if rows is None or chosen.max(initial=0) >= len(values):
            self._warn(f"the {layer.name} of {self._name} does not fit it, and is left out")
            return None
        return values.take(chosen.take(rows), axis=0, mode="clip")  # -1 stands for no value
