"""Reads the materials of an OBJ model from its MTL files."""

import bisect
import contextlib
import functools
import re
from concurrent.futures import Executor, Future
from pathlib import Path
from unicodedata import normalize

import numpy as np

from engine.components import Material
from engine.core import limits
from engine.core.errors import BadFileError
from engine.loaders.confinement import Confinement, OutsideFolderError, is_file
from engine.loaders.factors import UNPAINTED, Warn, color_in_range, is_in_bytes, number_in_range
from engine.loaders.load_context import LoadContext, error_context
from engine.loaders.map_conversion import as_normals, packed, with_alpha
from engine.loaders.obj import maps
from engine.loaders.obj.statements import (
    Statement,
    Statements,
    encoding_advice,
    read_statements,
    without_comment,
)
from engine.resources.image_data import ImageData, pixel_count
from engine.resources.mesh import Mesh

_MAPS = ("map_kd", "map_ks", "map_ke", "map_d", "map_pr", "map_pm", "norm", "map_bump", "bump")
_FACTORS = ("kd", "ks", "ke", "ns", "d", "tr", "illum", "pr", "pm", "ps", "pc", "pcr")
# Nearly every exporter writes these, so they get no warning. They have no effect because ambient
# light uses the diffuse colour, and there is no refraction.
_WITHOUT_EFFECT = ("ka", "map_ka", "ni", "tf", "sharpness")
_ANISOTROPY = ("aniso", "anisor")  # Blender writes them for every PBR material, mostly as 0
_BRIGHTEST = 1e6  # of Ke
_MOST_RANGE_WARNINGS = 5

Entry = dict[str, Statement]  # a material's statements by keyword; the last of each wins


class Library:
    """The materials of the files that an OBJ's `mtllib` lines name.

    The images of the materials in use are decoded in `pool` while the OBJ's faces are read.
    """

    def __init__(self, file: dict[str, Statements], context: LoadContext, pool: Executor) -> None:
        self._context = context
        self._entries: dict[str, tuple[Path, Entry]] = {}
        self._built: dict[tuple[str, bool, bool], Material] = {}
        self._out_of_range: dict[str, None] = {}
        self._is_whole = True  # whether every MTL file was found
        lines = dict.fromkeys(file["mtllib"].texts)
        for name in (name for line in lines for name in _file_names(line, context.confinement)):
            if path := _find_library(name, context):
                with error_context(path.name):
                    entries = _entries(path)
                self._entries |= {name: (path, entry) for name, entry in entries.items()}
            else:
                self._is_whole = False
        used = dict.fromkeys(map(str.strip, ["", *file["usemtl"].texts]))
        alike = {_loosely(name): entry for name, entry in self._entries.items()}
        for name in used.keys() - self._entries.keys():
            if entry := alike.get(_loosely(name)):
                self._entries[name] = entry
        self._maps = {
            name: _map_lines(*self._entries[name], context)
            for name in used
            if name in self._entries
        }
        images = {found.path for own in self._maps.values() for found in own.values()}
        limits.MODEL_PIXELS.check(sum(map(pixel_count, images)))
        self._decoding = {
            image: pool.submit(ImageData.of, image, upright=False) for image in images
        }

    def get(self, name: str, mesh: Mesh) -> Material:
        """Return the named material as it applies to `mesh`, or a plain one if no file has it."""
        key = name, mesh.mode == "triangles", mesh.colors is None
        if key not in self._built:
            material = Material(color=[UNPAINTED if mesh.colors is None else 1] * 3)
            if name in self._entries:
                path, entry = self._entries[name]
                warn = functools.partial(self._warn_of_range, path)
                with error_context(path.name):
                    material = _Builder(entry, self._maps[name], self._decoding, warn).build()
            elif name and self._is_whole:
                advice = encoding_advice(name) or encoding_advice("".join(self._entries))
                self._context.warn(f"no MTL file has the material {name!r}, so it is plain{advice}")
            material.double_sided = True  # MTL cannot say, and viewers draw both sides
            if mesh.mode != "triangles":
                material.shading = "unlit"
            self._built[key] = material
        return self._built[key]

    def _warn_of_range(self, path: Path, message: str) -> None:
        """Warn of a value out of range. Exporters repeat a mistake, so only a few are named."""
        self._out_of_range[f"{path.name}: {message}"] = None
        if len(self._out_of_range) <= _MOST_RANGE_WARNINGS:
            self._context.warn(f"{path.name}: {message}")
        else:
            self._context.warn(f"{path.name} has more values that are out of range")


def _loosely(name: str) -> str:
    """Return what a material's name is matched by when the two files spell it differently.

    This ignores a comment after it, and how accents and spaces are encoded. The "#" in 3ds Max's
    "Material #25" starts no comment.
    """
    return normalize("NFKC", name).partition(" # ")[0].strip()


def _file_names(line: str, confinement: Confinement) -> list[str]:
    """Split an `mtllib` line into file names. It may list several, and a name may hold spaces."""
    line = without_comment(line).strip()
    with contextlib.suppress(BadFileError):
        if is_file(confinement.find(line)):
            return [line]
    return [name.strip('"') for name in re.split(r'(?i)(?<=\.mtl)"?\s+', line) if name]


def _find_library(name: str, context: LoadContext) -> Path | None:
    """Return the MTL file of this name, or warn and return None if it cannot be read."""
    try:
        path = context.confinement.find(name)
    except OutsideFolderError as error:
        context.warn(f"its materials are plain: {error}")
        return None
    if is_file(path):
        return path
    context.warn(f"there is no {path}, so its materials are plain{encoding_advice(name)}")
    return None


def _entries(path: Path) -> dict[str, Entry]:
    file = read_statements(path, lambda fraction: None)
    headings = file.pop("newmtl", Statements())
    names = ["", *map(str.strip, headings.texts)]
    starts = headings.lines.tolist()
    entries: dict[str, Entry] = {name: {} for name in names[1:]}
    for keyword, statements in file.items():
        for line, text in zip(statements.lines.tolist(), statements.texts, strict=True):
            if text.strip():
                owner = names[bisect.bisect(starts, line)]
                entries.setdefault(owner, {})[keyword] = Statement(line, text.strip())
    return entries


def _map_lines(path: Path, entry: Entry, context: LoadContext) -> dict[str, maps.MapLine]:
    unused = [key for key in _ANISOTROPY if key in entry and not entry[key].text.strip("0.")]
    if others := sorted(entry.keys() - {*_MAPS, *_FACTORS, *_WITHOUT_EFFECT, *unused}):
        context.warn(f"{path.name} is drawn without its {', '.join(others[:8])[:200]}")
    with error_context(path.name):
        found = {key: maps.read_map(entry[key], path, context) for key in _MAPS if key in entry}
    return {key: line for key, line in found.items() if line}


class _Builder:
    """Builds one Material from its MTL statements."""

    def __init__(
        self,
        entry: Entry,
        lines: dict[str, maps.MapLine],
        decoding: "dict[Path, Future[ImageData]]",
        warn: Warn,
    ) -> None:
        self._entry, self._lines, self._warn = entry, lines, warn
        self._maps = {key: line.texture(decoding[line.path]) for key, line in lines.items()}

    def build(self) -> Material:
        """Return a Phong material, or a PBR one if it has statements of MTL's PBR extension."""
        has_layers = any(self._levels("ps", 0)) or self._number("pc", 0) > 0
        is_pbr = has_layers or not self._entry.keys().isdisjoint(("pr", "pm", "map_pr", "map_pm"))
        emissive = self._emission()
        brightest = max(*emissive, 1)
        material = Material(
            "pbr" if is_pbr else "phong",
            self._color("kd", UNPAINTED),
            emissive=np.divide(emissive, brightest).tolist(),
            emissive_map=self._maps.get("map_ke"),
            emissive_strength=brightest,
            # MeshLab writes "Tr 1" for an opaque material.
            opacity=self._number("d", 1) if "d" in self._entry else 1 - self._number("tr", 0) or 1,
        )
        material.color_map, material.alpha_mode = with_alpha(
            self._maps.get("map_kd"), self._maps.get("map_d")
        )
        if bumps := next((key for key in ("norm", "map_bump", "bump") if key in self._maps), None):
            material.normal_map = (
                self._maps[bumps] if bumps == "norm" else as_normals(self._maps[bumps])
            )
            material.normal_scale = self._lines[bumps].strength
        if is_pbr:
            rough, metal = self._maps.get("map_pr"), self._maps.get("map_pm")
            material.roughness = 1 if rough else self._number("pr", 0.5)
            material.metallic = 1 if metal else self._number("pm", 0)
            material.metallic_roughness_map = packed(rough, metal)
            material.sheen = self._color("ps", 0)
            material.clearcoat = self._number("pc", 0)
            material.clearcoat_roughness = self._number("pcr", 0)
        else:
            shininess = self._number("ns", 32, high=1e4)
            shines = self._number("illum", 2, high=10) >= 2 and shininess > 0
            material.specular = self._color("ks", 0) if shines else (0, 0, 0)
            material.specular_map = self._maps.get("map_ks")
            material.shininess = max(shininess, 1)
        return material

    def _levels(self, keyword: str, default: float) -> list[float]:
        """Return a colour as it is written. With a map, a black or absent one means white."""
        is_mapped = f"map_{keyword}" in self._maps
        if keyword not in self._entry:
            return [1 if is_mapped else default] * 3
        line, _ = statement = self._entry[keyword]
        levels = statement.numbers()
        if len(levels) == 2:
            raise ValueError(f"line {line}: a colour needs three numbers, or one for a grey")
        color = levels[:3] if len(levels) >= 3 else levels * 3
        return color if any(color) or not is_mapped else [1] * 3

    def _color(self, keyword: str, default: float) -> list[float]:
        return color_in_range(self._levels(keyword, default), self._place(keyword), self._warn)

    def _emission(self) -> list[float]:
        """Return Ke. Above 1 it is a brightness, unless both it and Kd run from 0 to 255."""
        levels = self._levels("ke", 0)
        if is_in_bytes(levels) and is_in_bytes(self._levels("kd", 0)):
            return self._color("ke", 0)
        return [number_in_range(it, self._place("ke"), self._warn, _BRIGHTEST) for it in levels]

    def _number(self, keyword: str, default: float, high: float = 1) -> float:
        if keyword not in self._entry:
            return default
        value = self._entry[keyword].numbers()[0]
        return number_in_range(value, self._place(keyword), self._warn, high)

    def _place(self, keyword: str) -> str:
        """Return the line and the keyword of a statement, for a warning."""
        line = self._entry[keyword].line if keyword in self._entry else 0
        return f"line {line}: {keyword if keyword in ('d', 'illum') else keyword.title()}"
