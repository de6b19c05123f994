"""MTL files."""

import bisect
import contextlib
import math
import re
from concurrent.futures import Executor, Future
from pathlib import Path

import numpy as np

from engine import limits
from engine.components import Material
from engine.errors import BadFileError
from engine.loaders.confinement import Confinement, OutsideFolderError, is_file
from engine.loaders.obj import maps
from engine.loaders.obj.statements import Statement, Statements, read_statements
from engine.loaders.reading import Reading, blame
from engine.resources.mesh import Mesh
from engine.resources.picture import Picture, pixel_count

_MAPS = ("map_kd", "map_ks", "map_ke", "map_d", "map_pr", "map_pm", "norm", "map_bump", "bump")
_FACTORS = ("kd", "ks", "ke", "ns", "d", "tr", "illum", "pr", "pm")
# Nearly every exporter writes these. Gloam's ambient light shows a surface's own colour, and it
# does not refract.
_WITHOUT_EFFECT = ("ka", "map_ka", "ni", "tf", "sharpness")
_UNPAINTED = 0.8

Entry = dict[str, Statement]  # one material's last statement with each keyword


class Library:
    """The materials of the files that an OBJ's `mtllib` lines name.

    The images of those that it uses are decoded in the pool, while its faces are read.
    """

    def __init__(self, file: dict[str, Statements], reading: Reading, pool: Executor) -> None:
        self._reading = reading
        self._entries: dict[str, tuple[Path, Entry]] = {}
        self._built: dict[tuple[str, bool, bool], Material] = {}
        self._is_whole = True
        lines = dict.fromkeys(file["mtllib"].texts)
        for name in (name for line in lines for name in _file_names(line, reading.confinement)):
            if path := _find_library(name, reading):
                with blame(path.name):
                    entries = _entries(path)
                self._entries |= {name: (path, entry) for name, entry in entries.items()}
            else:
                self._is_whole = False
        used = map(str.strip, ["", *file["usemtl"].texts])
        self._maps = {
            name: _map_lines(*self._entries[name], reading)
            for name in dict.fromkeys(used)
            if name in self._entries
        }
        images = {found.path for own in self._maps.values() for found in own.values()}
        limits.MODEL_PIXELS.check(sum(map(pixel_count, images)))
        self._decoding = {image: pool.submit(Picture.of, image, upright=False) for image in images}

    def get(self, name: str, mesh: Mesh) -> Material:
        key = name, mesh.mode == "triangles", mesh.colors is None
        if key not in self._built:
            material = Material(color=[_UNPAINTED if mesh.colors is None else 1] * 3)
            if name in self._entries:
                path, entry = self._entries[name]
                with blame(path.name):
                    material = _Builder(entry, self._maps[name], self._decoding).build()
            elif name and self._is_whole:
                self._reading.remark(f"no MTL file has the material {name!r}, so it is plain")
            material.double_sided = True  # the format has no word for it, and viewers draw both
            if mesh.mode != "triangles":
                material.shading = "unlit"
            self._built[key] = material
        return self._built[key]


def _file_names(line: str, confinement: Confinement) -> list[str]:
    """Split an `mtllib` line into file names. It may list several, and a name may hold spaces."""
    line = line.strip()
    with contextlib.suppress(BadFileError):
        if is_file(confinement.find(line)):
            return [line]
    return [name.strip('"') for name in re.split(r'(?i)(?<=\.mtl)"?\s+', line) if name]


def _find_library(name: str, reading: Reading) -> Path | None:
    """Return the MTL file of this name, or warn and return None if it cannot be read."""
    try:
        path = reading.confinement.find(name)
    except OutsideFolderError as error:
        reading.remark(f"its materials are plain: {error}")
        return None
    if is_file(path):
        return path
    reading.remark(f"there is no {path}, so its materials are plain")
    return None


def _entries(path: Path) -> dict[str, Entry]:
    file = read_statements(path, lambda share: None)
    headings = file.pop("newmtl", Statements())
    names = ["", *map(str.strip, headings.texts)]
    entries: dict[str, Entry] = {name: {} for name in names[1:]}
    for keyword, statements in file.items():
        for line, text in zip(statements.lines, statements.texts, strict=True):
            if text.strip():
                owner = names[bisect.bisect(headings.lines, line)]
                entries.setdefault(owner, {})[keyword] = Statement(line, text.strip())
    return entries


def _map_lines(path: Path, entry: Entry, reading: Reading) -> dict[str, maps.MapLine]:
    if others := sorted(entry.keys() - {*_MAPS, *_FACTORS, *_WITHOUT_EFFECT}):
        reading.remark(f"{path.name} is drawn without its {', '.join(others[:8])[:200]}")
    with blame(path.name):
        found = {key: maps.read_map(entry[key], path, reading) for key in _MAPS if key in entry}
    return {key: line for key, line in found.items() if line}


class _Builder:
    def __init__(
        self, entry: Entry, lines: dict[str, maps.MapLine], decoding: "dict[Path, Future[Picture]]"
    ) -> None:
        self._entry, self._lines = entry, lines
        self._maps = {key: line.texture(decoding[line.path]) for key, line in lines.items()}

    def build(self) -> Material:
        """Phong, unless it has the statements of the PBR extension."""
        is_pbr = not self._entry.keys().isdisjoint(("pr", "pm", "map_pr", "map_pm"))
        emissive = self._color("ke", 0)
        brightest = max(*emissive, 1)
        material = Material(
            "pbr" if is_pbr else "phong",
            np.minimum(self._color("kd", _UNPAINTED), 1).tolist(),
            emissive=np.divide(emissive, brightest).tolist(),
            emissive_map=self._maps.get("map_ke"),
            emissive_strength=brightest,
            opacity=self._number("d", 1 - self._number("tr", 0) or 1),  # MeshLab's "Tr 1" is solid
        )
        material.color_map, material.alpha_mode = maps.with_alpha(
            self._maps.get("map_kd"), self._maps.get("map_d")
        )
        if bumps := next((key for key in ("norm", "map_bump", "bump") if key in self._maps), None):
            material.normal_map = (
                self._maps[bumps] if bumps == "norm" else maps.as_normals(self._maps[bumps])
            )
            material.normal_scale = self._lines[bumps].strength
        if is_pbr:
            rough, metal = self._maps.get("map_pr"), self._maps.get("map_pm")
            material.roughness = 1 if rough else self._number("pr", 0.5)
            material.metallic = 1 if metal else self._number("pm", 0)
            material.metallic_roughness_map = maps.packed(rough, metal)
        else:
            shines = self._number("illum", 2, high=math.inf) >= 2 and self._number("ns", 1) > 0
            material.specular = (np.minimum(self._color("ks", 0), 1) * shines).tolist()
            material.specular_map = self._maps.get("map_ks")
            material.shininess = max(self._number("ns", 32, high=1e4), 1)
        return material

    def _color(self, keyword: str, default: float) -> list[float]:
        """With a map, exporters leave the factor out or write black, and mean white."""
        is_mapped = f"map_{keyword}" in self._maps
        if keyword not in self._entry:
            return [1 if is_mapped else default] * 3
        levels = [min(max(level, 0), 1e6) for level in self._entry[keyword].numbers()]
        color = levels[:3] if len(levels) >= 3 else levels[:1] * 3
        return color if any(color) or not is_mapped else [1] * 3

    def _number(self, keyword: str, default: float, high: float = 1) -> float:
        if keyword not in self._entry:
            return default
        return min(max(self._entry[keyword].numbers()[0], 0), high)
