"""Assembling the files in shaders/ into programs, one for each set of features."""

import re
from collections.abc import Iterable

from engine import layout, paths
from engine.gpu.device import Device
from engine.gpu.programs import Program, Source
from engine.lighting import clusters, packing
from engine.settings import VIEWS


def view_feature(view: str) -> str:
    return f"{view.replace('-', '_').upper()}_VIEW"


# Each is a `const bool` in every shader. The compiler drops the code behind a false one.
FEATURES = (
    *("PBR", "PHONG", "COLOR_MAP", "SPECULAR_MAP", "MASKED"),  # of a material
    *("SUNS", "LAMPS", "SPOTS", "AMBIENT_SHARES", "COOKIES", "MANY_LIGHTS"),  # of the lights
    *("SUN_SHADOWS", "LAMP_SHADOWS", "CUBE_SHADOWS", "SOFT_SHADOWS", "SHADOW_OVERRIDES"),
    *("HDR", "MULTISAMPLED", "FOG", "SCATTERING"),  # of the frame
    *map(view_feature, VIEWS[1:]),
)
_CONSTANTS = {
    "DATA_WIDTH": layout.DATA_WIDTH,
    "FEW_LIGHT_TEXELS": packing.FEW_LIGHTS * layout.texels(layout.LIGHT),
    "FEW_TILE_TEXELS": packing.FEW_TILES * layout.texels(layout.TILE),
    "CLUSTER_COLUMNS": clusters.COLUMNS,
    "CLUSTER_ROWS": clusters.ROWS,
    "CLUSTER_SLICES": clusters.SLICES,
}
_ACCESSORS = {
    "surface": layout.glsl_accessors("surface", layout.SURFACE),
    "light": layout.glsl_accessors("light", layout.LIGHT),
    "tile": layout.glsl_accessors("tile", layout.TILE),
}
_INCLUDE = re.compile(r'#include (?:"(.+)"|<(\w+) accessors>)')


def assemble(file: str, features: Iterable[str]) -> Source:
    """A shader with its constants and includes in place. A file is included only once."""
    chosen = set(features)
    assert chosen <= set(FEATURES), chosen
    lines = ["#version 330 core", f"// {file}"]
    lines += [f"const bool {name} = {str(name in chosen).lower()};" for name in FEATURES]
    lines += [f"const int {name} = {value};" for name, value in _CONSTANTS.items()]
    files: list[str] = []

    def add(name: str) -> None:
        number = len(files)
        files.append(name)
        paths.require_file(paths.SHADERS / name, "shader")
        lines.append(f"#line 1 {number}")
        for index, line in enumerate((paths.SHADERS / name).read_text("utf-8").splitlines(), 1):
            include = _INCLUDE.match(line)
            if not include:
                lines.append(line)
                continue
            if include[2]:
                lines.append(_ACCESSORS[include[2]])
            elif include[1] not in files:
                add(include[1])
            lines.append(f"#line {index + 1} {number}")

    add(file)
    return Source("\n".join(lines) + "\n", tuple(files))


class Shaders:
    """Compiles a program when it is first asked for."""

    def __init__(self, device: Device) -> None:
        self._device = device
        self._programs: dict[tuple[str, str, frozenset[str]], Program] = {}

    def program(self, vertex: str, fragment: str, features: Iterable[str] = ()) -> Program:
        key = (vertex, fragment, frozenset(features))
        if key not in self._programs:
            sources = assemble(vertex, key[2]), assemble(fragment, key[2])
            self._programs[key] = Program(self._device, *sources)
        return self._programs[key]
