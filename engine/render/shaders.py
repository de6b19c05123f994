"""Assembles the files in shaders/ into programs, one for each set of features."""

import contextlib
import functools
import operator
import re
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from engine.components.light import FILTERS
from engine.components.settings import VIEWS
from engine.core import paths, shader_layout
from engine.core.errors import GloamError, GraphicsError, MissingFileError, unknown
from engine.extract.batch_keys import MAPS
from engine.extract.material_extensions import LAYERED_MAPS, Extension
from engine.gpu.compiler import Compiler
from engine.gpu.device import Device
from engine.gpu.linkers import PendingProgram
from engine.gpu.programs import Program, Source
from engine.lighting import bounce_lights, cascades, clusters, probe_grid, reflectance
from engine.lighting.light_variant import MOST_TILES, MOST_UNROLLED, LightFeature, LightVariant
from engine.render import user_glsl
from engine.render.slots import ENGINE_SLOTS
from engine.resources import sky
from engine.resources.glsl.code import Line, ShaderCode
from engine.resources.resource import serial_of
from engine.resources.shader_file import ShaderFile


def view_feature(view: str) -> str:
    """Return the name of a debug view's shader feature, such as "LIGHT_COUNT_VIEW"."""
    return f"{view.replace('-', '_').upper()}_VIEW"


# Each is a `const bool` in every shader. The compiler drops the code behind a false one. A pass
# may name others, each either on or, with the prefix `OFF`, off.
OFF = "!"
FEATURES = (
    *("PBR", "PHONG", "MASKED", "BLENDED", "SEE_THROUGH", "UV_TRANSFORMS"),  # a material's
    *(*map(str.upper, MAPS), *Extension.__members__, "LAYERED_MAPS", "SHARED_ARRAYS"),
    *("CUSTOM_VERTEX", "CUSTOM_SURFACE", "CUSTOM_ALPHA", "CUSTOM_CUT", "CUSTOM_LIGHT"),
    *("COLORED", "TANGENTS", "SKINNED", "EIGHT_JOINTS", "MORPHED", "LINES"),  # a mesh's
    *("BILLBOARD", "UPRIGHT", "LETTERING"),  # a QuadMesh's
    *("HDR", "MULTISAMPLED", "ORTHOGRAPHIC", "ONE_TAP", "FOG", "TINTED_SHADOWS"),  # the view's
    *("SKY", "BLOOM", "HDR_TARGET", "SHADER_ANISOTROPY"),
    *(slot.define for slot in ENGINE_SLOTS if slot.define),
    *map(view_feature, VIEWS[1:]),
)
_CONSTANTS = {
    "DATA_WIDTH": shader_layout.DATA_WIDTH,
    "MATERIAL_TEXELS": shader_layout.texels(shader_layout.MATERIAL),
    "LIGHT_TEXELS": shader_layout.texels(shader_layout.LIGHT),
    "TILE_TEXELS": shader_layout.texels(shader_layout.TILE),
    "PARTICLE_TEXELS": shader_layout.texels(shader_layout.PARTICLE),
    "EMITTER_TEXELS": shader_layout.texels(shader_layout.EMITTER),
    "CURVE_KEYS": shader_layout.CURVE_KEYS,
    "UNROLLED_TEXELS": MOST_UNROLLED * shader_layout.texels(shader_layout.LIGHT),
    "UNROLLED_TILE_TEXELS": MOST_UNROLLED * MOST_TILES * shader_layout.texels(shader_layout.TILE),
    "MOST_TILES": MOST_TILES,
    "AUTOMATIC_FILTER": FILTERS.index(None),
    "NO_FILTER": FILTERS.index("none"),
    "CLUSTER_COLUMNS": clusters.COLUMNS,
    "CLUSTER_ROWS": clusters.ROWS,
    "CLUSTER_SLICES": clusters.SLICES,
    "MOST_PROBES": probe_grid.MOST_PROBES,
    "PROBE_LEVELS": probe_grid.LEVELS,
    "LATTICE_SIDE": probe_grid.LATTICE_SIDE,
    "PROBE_PHASES": probe_grid.PHASES,
    "RAYS_PER_PHASE": probe_grid.RAYS_PER_PHASE,
    "HARMONICS": probe_grid.HARMONICS,
    "REQUEST_SIDE": probe_grid.REQUEST_SIDE,
    "VOLUME_SIDE": probe_grid.VOLUME_SIDE,
    "VOLUME_SLICES": probe_grid.VOLUME_SLICES,
    "PHOTONS": bounce_lights.PHOTONS,
    "PHOTON_COLUMNS": bounce_lights.PHOTON_COLUMNS,
    "SLABS": bounce_lights.SLABS,
    "SKY_BLURS": sky.BLURS,
    "REFLECTANCE_SIDE": reflectance.SIDE,
    "UV_TRANSFORM_ROWS": 2 * len(MAPS),
    **{f"{name.upper()}_INDEX": index for index, name in enumerate(MAPS)},
    "LAYERED_MAP_COUNT": len(LAYERED_MAPS),
    **{f"{name.upper()}_LAYER": index for index, name in enumerate(LAYERED_MAPS)},
    **{f"{slot.name.upper()}_LAYER": slot.layer[1] for slot in ENGINE_SLOTS if slot.layer},
    **{f"{feature.name}_FEATURE": feature.value for feature in LightFeature},
}
_ACCESSORS = {
    "material": shader_layout.glsl_accessors("material", shader_layout.MATERIAL, "uint"),
    "light": shader_layout.glsl_accessors("light", shader_layout.LIGHT, "Light"),
    "tile": shader_layout.glsl_accessors("tile", shader_layout.TILE, "Tile"),
    "particle": shader_layout.glsl_accessors("particle", shader_layout.PARTICLE, "uint"),
    "emitter": shader_layout.glsl_accessors("emitter", shader_layout.EMITTER, "int"),
}
UNLIT = LightVariant()
# What stands in for the depth shaders where a material's shader cuts holes.
_FOR_CUTS = {"depth.vert": "mesh.vert", "depth.frag": "depth_surface.frag"}
_ENDINGS = (".vert", ".frag", ".glsl")
_INCLUDE = re.compile(r'#include (?:"(.+)"|<(\w+) accessors>|<hooks: (.+)>)')

Stage = str | ShaderFile  # the name of a file in shaders/, or a game's whole shader


class _Key(NamedTuple):
    """Names a program. A game's shader is given by its serial number, so that it can be freed."""

    vertex: str | int
    fragment: str | int
    features: frozenset[str]
    variant: LightVariant
    hooks: int | None


class Sources(dict[str, str]):
    """Holds the text of each shader file as it was read, so that a failed reload can keep it."""

    def __init__(self) -> None:
        files = [file for file in paths.SHADERS.iterdir() if file.suffix in _ENDINGS]
        paths.record_read(*files)
        super().__init__({file.name: file.read_text("utf-8-sig") for file in files})

    def __missing__(self, name: str) -> str:
        raise MissingFileError(f"{paths.SHADERS}: {unknown('shader', name, self)}")

    def included_by(self, code: ShaderCode) -> list[str]:
        """Return the names of the files that a game's shader includes as `<engine/name>`."""
        for include in code.engine_includes:
            if include.text not in self:
                files = sorted(name for name in self if name.endswith(".glsl"))
                raise include.error(unknown("file of the engine's", include.text, files))
        return [include.text for include in code.engine_includes]


def assemble(
    sources: Sources,
    file: str | ShaderCode,
    features: Iterable[str],
    variant: LightVariant,
    hooks: ShaderCode | None = None,
) -> Source:
    """Return a shader with its constants and includes in place. A file is included only once.

    `hooks` is the game's shader that `#include <hooks: ...>` stands for: see user_glsl.py.
    """
    chosen = set(features)
    switches = {
        name.lstrip(OFF): name.lstrip(OFF) in chosen for name in (*FEATURES, *sorted(chosen))
    }
    if isinstance(file, str):
        drawn = _FOR_CUTS.get(file, file) if "CUSTOM_CUT" in chosen else file
        lines = [Line(text, file, 1) for text in (f"// {file}", *_head(switches, variant))]
        _include(sources, [drawn], lines, hooks)
        return _source(str(hooks.file) if hooks else file, lines)
    lines = [user_glsl.title(file)]
    if names := sources.included_by(file):
        lines += [lines[0]._replace(text=text) for text in _head(switches, variant)]
        _include(sources, names, lines, hooks)
    else:  # it gets only the switches that it asks about, so that all other names are its own
        asked = file.words - {name for it in file.declarations for name in it.names}
        chosen_switches = {name: is_on for name, is_on in switches.items() if name in asked}
        lines += [lines[0]._replace(text=text) for text in _switch_lines(chosen_switches)]
    return _source(str(file.file), lines + user_glsl.whole_shader(file, lines))


def _switch_lines(switches: dict[str, bool]) -> list[str]:
    return [f"const bool {name} = {str(is_on).lower()};" for name, is_on in switches.items()]


def _head(switches: dict[str, bool], variant: LightVariant) -> list[str]:
    """Return the constants that the engine's files use."""
    head = _switch_lines(switches)
    unrolled = dict(enumerate(variant.unrolled))
    constants = _CONSTANTS | {
        f"UNROLLED_{slot}": unrolled.get(slot, 0) for slot in range(MOST_UNROLLED)
    }
    constants |= {
        "UNROLLED_COUNT": len(unrolled),
        "LOOPED_SUNS": variant.suns,
        "LOOPED_LOCAL_LIGHTS": variant.local_lights,
    }
    head += [f"const int {name} = {value:d};" for name, value in constants.items()]
    head += [f"const float CASCADE_BLEND = {cascades.BLEND};"]
    sampler, at = ("sampler2DArray", "vec3") if switches["SHARED_ARRAYS"] else ("sampler2D", "vec2")
    head += [f"#define MAP_SAMPLER {sampler}", f"#define MAP_COORDINATE {at}"]
    # GLSL 3.30 takes only a literal for a location.
    head += [
        f"#define {name.upper()}_LOCATION {at}" for name, at in shader_layout.LOCATIONS.items()
    ]
    return head


def _include(
    sources: Sources, names: list[str], lines: list[Line], hooks: ShaderCode | None
) -> None:
    """Append some of the engine's files to `lines`, with all that they include."""
    included = set[str]()

    def add(name: str) -> None:
        included.add(name)
        for plain, include, number in _split_at_includes(name, sources[name]):
            lines.extend(plain)
            if not include:
                break
            if include[2]:
                lines.extend(Line(it, name, number) for it in _ACCESSORS[include[2]].splitlines())
            elif include[3]:
                lines.extend(user_glsl.hooks(hooks, Line(include[3], name, number), lines))
            elif include[1] not in included:
                add(include[1])

    for name in names:
        if name not in included:
            add(name)


@functools.lru_cache(maxsize=256)
def _split_at_includes(name: str, text: str) -> list[tuple[list[Line], re.Match[str] | None, int]]:
    """Return each run of a file's plain lines, the #include that ends it, and that one's number."""
    runs: list[tuple[list[Line], re.Match[str] | None, int]] = []
    plain: list[Line] = []
    for number, line in enumerate(text.splitlines(), 1):
        if include := _INCLUDE.match(line):
            runs.append((plain, include, number))
            plain = []
        else:
            plain.append(Line(line, name, number))
    return [*runs, (plain, None, 0)]


def _source(name: str, lines: list[Line]) -> Source:
    text = "\n".join(["#version 330 core", *map(operator.attrgetter("text"), lines), ""])
    return Source(text, (name,), ((name, 1), *map(operator.attrgetter("file", "number"), lines)))


class Shaders:
    """Caches programs, and compiles each when it is first asked for."""

    def __init__(self, device: Device) -> None:
        self.sources, self.revision = Sources(), 0  # that grows with each reload
        self._programs: dict[_Key, Program] = {}
        self.compiler = Compiler(device, self._programs, self._current_stages)
        self.checks_games_code = False  # whether a game's new shader is checked at once
        self._user_files = weakref.WeakValueDictionary[int, ShaderFile]()  # by serial number

    def program(
        self,
        vertex: Stage,
        fragment: Stage,
        features: Iterable[str] = (),
        variant: LightVariant = UNLIT,
        hooks: ShaderFile | None = None,
    ) -> Program | PendingProgram:
        """Return the program of two shaders, for these features and lights.

        `hooks` is a game's shader, whose functions the engine's files call.
        """
        parts: Any = (  # a plain tuple finds a `_Key`, and is quicker to make
            vertex if isinstance(vertex, str) else serial_of(vertex),
            fragment if isinstance(fragment, str) else serial_of(fragment),
            frozenset(features),
            variant,
            serial_of(hooks) if hooks else None,
        )
        if (program := self._programs.get(parts)) is None:
            key = _Key(*parts)
            files = (it for it in (vertex, fragment, hooks) if isinstance(it, ShaderFile))
            self._user_files.update({serial_of(it): it for it in files})
            if self.checks_games_code and self._has_new_code(key):
                self.compiler.check(key)
            return self.compiler.get(key)
        return program

    def check(self, vertex: str, fragment: str, hooks: ShaderFile) -> None:
        """Raise GraphicsError if the driver refuses a game's shader. In a window that is quick."""
        if self.compiler.linker:
            self._user_files[serial_of(hooks)] = hooks
            self.compiler.check(_Key(vertex, fragment, frozenset(), UNLIT, serial_of(hooks)))
        else:
            self.program(vertex, fragment, hooks=hooks)

    def is_ready(
        self, vertex: Stage, fragment: Stage, features: frozenset[str], variant: LightVariant
    ) -> bool:
        """Return whether a program of the engine's own files has been compiled."""
        return (vertex, fragment, features, variant, None) in self._programs

    def need_games_programs(self) -> None:
        """Make the compiler's next wait include every program that has a game's code."""
        for key, program in self.compiler.pending.items():
            program.is_needed |= bool(_user_serials(key))

    def reload(self, supplied: Iterable[str]) -> None:
        """Read the files again, and compile what changed. If any fails, all stay as they were.

        `supplied` names the uniforms that the engine sets. A new one that it does not set is an
        error.
        """
        self.compiler.wait(for_all=True)
        sources, codes = Sources(), self._codes()
        with _all_or_none() as fresh:
            for key, old in self._programs.items():
                stages = self._stages(sources, key, codes)
                if stages != self._stages(self.sources, key, codes):
                    fresh[key] = self.compiler.compile(stages)
                    if unset := sorted(fresh[key].uniforms - old.uniforms - set(supplied)):
                        raise GraphicsError(f"{key[1]}: the engine sets no uniform {unset[0]}")
        self._delete(fresh)
        self._programs |= fresh
        self.sources = sources
        self.revision += 1

    def reload_user_file(self, shader: ShaderFile) -> None:
        """Read a game's shader again, and use it. If it has a mistake, raise and change nothing."""
        self.compiler.wait(for_all=True)
        code, serial = shader.read(), serial_of(shader)
        for check in list(shader.checks.values()):
            check(code)
        codes = self._codes() | {serial: code}
        stale = [key for key in self._programs if serial in _user_serials(key)]
        with _all_or_none() as fresh:
            # Every variant has all the code, so the newest for each pair of files is test enough.
            for key in {(key.vertex, key.fragment): key for key in stale}.values():
                fresh[key] = self.compiler.compile(self._stages(self.sources, key, codes))
        self._delete(stale)
        self._programs |= fresh
        shader.code = code
        self.revision += 1

    def _has_new_code(self, key: _Key) -> bool:
        """Return whether a key names a game's shader that no other program has."""
        serials, known = _user_serials(key), (*self._programs, *self.compiler.pending)
        return bool(serials and serials.difference(*map(_user_serials, known)))

    def _current_stages(self, key: _Key) -> tuple[Source, Source]:
        return self._stages(self.sources, key, self._codes())

    def _codes(self) -> dict[int, ShaderCode]:
        """Return the games' shaders by serial number, and free the programs of those now gone."""
        codes = {serial: shader.code for serial, shader in self._user_files.items()}
        self._delete([key for key in self._programs if _user_serials(key) - codes.keys()])
        return codes

    def _delete(self, keys: Iterable[_Key]) -> None:
        for key in keys:
            self._programs.pop(key).delete()

    @staticmethod
    def _stages(sources: Sources, key: _Key, codes: dict[int, ShaderCode]) -> tuple[Source, Source]:
        stages = key.vertex, key.fragment
        vertex, fragment = (it if isinstance(it, str) else codes[it] for it in stages)
        hooks = codes[key.hooks] if key.hooks else None
        return (
            assemble(sources, vertex, key.features, UNLIT, hooks),
            assemble(sources, fragment, key.features, key.variant, hooks),
        )


@contextlib.contextmanager
def _all_or_none() -> Iterator[dict[_Key, Program]]:
    """Yield a dict for new programs, and delete them all if one fails."""
    fresh = dict[_Key, Program]()
    try:
        yield fresh
    except GloamError:
        for program in fresh.values():
            program.delete()
        raise


def _user_serials(key: _Key) -> set[int]:
    return {it for it in (key.vertex, key.fragment, key.hooks) if isinstance(it, int)}
