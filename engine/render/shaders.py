"""Assembles the files in shaders/ into programs, one for each set of features."""

import re
from collections.abc import Iterable

from engine.components.light import FILTERS
from engine.components.settings import VIEWS
from engine.core import paths, shader_layout
from engine.core.errors import GloamError, GraphicsError, MissingFileError, unknown
from engine.extract.batch_keys import SAMPLERS
from engine.gpu.device import Device
from engine.gpu.placeholders import Placeholders
from engine.gpu.programs import Program, Source
from engine.lighting import clusters, reflectance
from engine.lighting.light_variant import MOST_TILES, MOST_UNROLLED, LightFeature, LightVariant
from engine.resources import sky


def view_feature(view: str) -> str:
    """Return the name of a debug view's shader feature, such as "LIGHT_COUNT_VIEW"."""
    return f"{view.replace('-', '_').upper()}_VIEW"


# Each is a `const bool` in every shader. The compiler drops the code behind a false one.
FEATURES = (
    *("PBR", "PHONG", "MASKED", "BLENDED", "UV_TRANSFORMS"),  # a material's
    *map(str.upper, SAMPLERS),
    *("COLORED", "TANGENTS", "SKINNED", "EIGHT_JOINTS", "MORPHED", "LINES"),  # a mesh's
    *("HDR", "MULTISAMPLED", "ORTHOGRAPHIC", "ONE_TAP", "FOG", "SCATTERING"),  # the frame's
    *("SKY", "OCCLUSION", "BLOOM", "HDR_TARGET", "SHADER_ANISOTROPY", "REDUCED_SHADING"),
    *map(view_feature, VIEWS[1:]),
)
_CONSTANTS = {
    "DATA_WIDTH": shader_layout.DATA_WIDTH,
    "MATERIAL_TEXELS": shader_layout.texels(shader_layout.MATERIAL),
    "LIGHT_TEXELS": shader_layout.texels(shader_layout.LIGHT),
    "TILE_TEXELS": shader_layout.texels(shader_layout.TILE),
    "UNROLLED_TEXELS": MOST_UNROLLED * shader_layout.texels(shader_layout.LIGHT),
    "UNROLLED_TILE_TEXELS": MOST_UNROLLED * MOST_TILES * shader_layout.texels(shader_layout.TILE),
    "MOST_TILES": MOST_TILES,
    "AUTOMATIC_FILTER": FILTERS.index(None),
    "NO_FILTER": FILTERS.index("none"),
    "CLUSTER_COLUMNS": clusters.COLUMNS,
    "CLUSTER_ROWS": clusters.ROWS,
    "CLUSTER_SLICES": clusters.SLICES,
    "SKY_BLURS": sky.BLURS,
    "REFLECTANCE_SIDE": reflectance.SIDE,
    "UV_TRANSFORM_ROWS": 2 * len(SAMPLERS),
    **{f"{sampler.upper()}_INDEX": index for index, sampler in enumerate(SAMPLERS)},
    **{f"{feature.name}_FEATURE": feature.value for feature in LightFeature},
}
_ACCESSORS = {
    "material": shader_layout.glsl_accessors("material", shader_layout.MATERIAL, "uint"),
    "light": shader_layout.glsl_accessors("light", shader_layout.LIGHT, "Light"),
    "tile": shader_layout.glsl_accessors("tile", shader_layout.TILE, "Tile"),
}
UNLIT = LightVariant()
_ENDINGS = (".vert", ".frag", ".glsl")
_INCLUDE = re.compile(r'#include (?:"(.+)"|<(\w+) accessors>)')

_Key = tuple[str, str, frozenset[str], LightVariant]


class Sources(dict[str, str]):
    """Holds the text of each shader file as it was read, so that a failed reload can keep it."""

    def __init__(self) -> None:
        files = [file for file in paths.SHADERS.iterdir() if file.suffix in _ENDINGS]
        paths.record_read(*files)
        super().__init__({file.name: file.read_text("utf-8-sig") for file in files})

    def __missing__(self, name: str) -> str:
        raise MissingFileError(f"{paths.SHADERS}: {unknown('shader', name, self)}")


def assemble(sources: Sources, file: str, features: Iterable[str], variant: LightVariant) -> Source:
    """Return a shader with its constants and includes in place. A file is included only once."""
    chosen = set(features)
    assert chosen <= set(FEATURES), chosen
    lines = ["#version 330 core", f"// {file}"]
    lines += [f"const bool {name} = {str(name in chosen).lower()};" for name in FEATURES]
    unrolled = dict(enumerate(variant.unrolled))
    constants = _CONSTANTS | {
        f"UNROLLED_{slot}": unrolled.get(slot, 0) for slot in range(MOST_UNROLLED)
    }
    constants |= {
        "UNROLLED_COUNT": len(unrolled),
        "LOOPED_SUNS": variant.suns,
        "LOOPED_LOCAL_LIGHTS": variant.local_lights,
    }
    lines += [f"const int {name} = {value:d};" for name, value in constants.items()]
    # GLSL 3.30 takes only a literal for a location.
    lines += [
        f"#define {name.upper()}_LOCATION {at}" for name, at in shader_layout.LOCATIONS.items()
    ]
    files: list[str] = []

    def add(name: str) -> None:
        number = len(files)
        files.append(name)
        lines.append(f"#line 1 {number}")
        for index, line in enumerate(sources[name].splitlines(), 1):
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
    """Caches programs, and compiles each when it is first asked for."""

    def __init__(self, device: Device) -> None:
        self._device, self._sources = device, Sources()
        self._placeholders = Placeholders(device)
        self._programs: dict[_Key, Program] = {}

    def program(
        self,
        vertex: str,
        fragment: str,
        features: Iterable[str] = (),
        variant: LightVariant = UNLIT,
    ) -> Program:
        """Return the program of two shader files, for these features and lights."""
        key = (vertex, fragment, frozenset(features), variant)
        if key not in self._programs:
            self._programs[key] = Program(
                self._device, self._placeholders, *_stages(self._sources, key)
            )
        return self._programs[key]

    def reload(self, supplied: Iterable[str]) -> None:
        """Read the files again, and compile what changed. If any fails, all stay as they were.

        `supplied` names the uniforms that the engine sets. A new one that it does not set is an
        error.
        """
        sources, fresh = Sources(), dict[_Key, Program]()
        try:
            for key, old in self._programs.items():
                if (stages := _stages(sources, key)) != _stages(self._sources, key):
                    fresh[key] = Program(self._device, self._placeholders, *stages)
                    if unset := sorted(fresh[key].uniforms - old.uniforms - set(supplied)):
                        raise GraphicsError(f"{key[1]}: the engine sets no uniform {unset[0]}")
        except GloamError:
            for program in fresh.values():
                program.delete()
            raise
        for key in fresh:
            self._programs[key].delete()
        self._programs |= fresh
        self._sources = sources


def _stages(sources: Sources, key: _Key) -> tuple[Source, Source]:
    vertex, fragment, features, variant = key
    return assemble(sources, vertex, features, UNLIT), assemble(
        sources, fragment, features, variant
    )
