"""Defines `BatchKey`, which is what meshes must have in common to share a draw call."""

import bisect
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from engine.components.material import ALPHA_MODES, SHADINGS, Material
from engine.components.material_shader import params_numbered
from engine.components.record import table_of
from engine.components.table import Columns
from engine.extract.material_extensions import (
    EXTENSION_MAPS,
    LAYERED_MAPS,
    Extension,
    extensions_of,
)
from engine.maths.arrays import Ints
from engine.resources.deforming import DeformingMesh
from engine.resources.glsl.code import ShaderCode
from engine.resources.material_hooks import MaterialHooks, hooks_of
from engine.resources.merged_mesh import MergedMesh
from engine.resources.mesh import DENSE, Mesh
from engine.resources.mesh_layers import MANY_LAYERS, MeshLayers, layers_of
from engine.resources.quad_mesh import QuadMesh
from engine.resources.render_texture import RenderTexture
from engine.resources.resource import resource_numbered, serial_of
from engine.resources.shader_file import ShaderFile
from engine.resources.shader_params import BoundParams, bind
from engine.resources.shared_array import SharedArray
from engine.resources.small_array import SmallArray
from engine.resources.texture_map import Picture, TextureBinding, UvTransform, binding_numbered

# The maps that each shading reads, by the sampler that reads them.
_UNLIT_MAPS = {"color_map": "color_map", "emissive_map": "emissive_map"}
_LIT_MAPS = _UNLIT_MAPS | {"normal_map": "normal_map", "occlusion_map": "occlusion_map"}
_MAPS = {
    "unlit": _UNLIT_MAPS,
    "phong": _LIT_MAPS | {"specular_or_mr_map": "specular_map"},
    "pbr": _LIT_MAPS | {"specular_or_mr_map": "metallic_roughness_map"},
}
SAMPLERS = tuple(_MAPS["pbr"])
MAPS = (*SAMPLERS, *EXTENSION_MAPS)  # each has a feature, and a UV transform
_STATE = (
    "shading",
    "alpha_mode",
    "double_sided",
    *_MAPS["phong"].values(),
    "metallic_roughness_map",
    *EXTENSION_MAPS,
    "extensions",  # not a field, but `extensions_of` the fields
    "shader",
    "params",
    "cull_margin",  # as the bits of a 32-bit float
)
# When a shader may change a mesh's shadow, although nothing was written to its entity.
STILL, WITH_TIME, ALWAYS = range(3)
_MOST_MERGED_VERTICES = 1 << 16  # a larger mesh keeps the GPU busy for longer than its call takes
_NUMBERING = frozenset(("gl_VertexID", "gl_InstanceID", "gl_PrimitiveID"))

Maps = tuple[tuple[str, TextureBinding], ...]


@dataclass(frozen=True)
class BatchKey:
    """A mesh with the textures and the pipeline state that it is drawn with.

    Colours and other material factors are per-instance data, so they do not split a batch.
    """

    mesh: Mesh
    shading: str = "unlit"
    maps: Maps = ()  # by sampler
    alpha_mode: str = "opaque"
    double_sided: bool = False
    is_depth_only: bool = False
    shader: ShaderFile | None = None
    params: BoundParams = ()
    extensions: Extension = Extension(0)  # noqa: RUF009
    layered_maps: Maps = ()  # by name, in place of samplers
    cull_margin: float | None = None  # the furthest that its shader moves a vertex, if known
    part_layers: MeshLayers | None = None  # bounds for each part of a see-through `MergedMesh`

    @property
    def hooks(self) -> MaterialHooks | None:
        """What its shader does, if it has one."""
        return hooks_of(self.shader.code) if self.shader else None

    @cached_property
    def bound(self) -> dict[object, Any]:
        """A place for a renderer to keep the buffers and the uniforms that it draws it with."""
        return {}

    @cached_property
    def is_cut(self) -> bool:
        """Whether its shader may leave out some of the surface."""
        return bool(self.hooks and self.hooks.cuts)

    @cached_property
    def is_lit(self) -> bool:
        return self.shading != "unlit" or bool(self.hooks and self.hooks.light)

    @cached_property
    def needs_only_positions(self) -> bool:
        """Whether it draws just the depth of the mesh as that is, with no holes."""
        return self.is_depth_only and self.alpha_mode == "opaque" and not self.shader

    @property
    def masked(self) -> bool:
        return self.alpha_mode == "mask"

    @cached_property
    def features(self) -> frozenset[str]:
        """The shader defines that this mesh and material need."""
        mesh, maps = self.mesh, dict(self.maps + self.layered_maps)
        wanted = {
            "PBR": self.shading == "pbr",
            "PHONG": self.shading == "phong",
            "MASKED": self.masked,
            "BLENDED": self.alpha_mode == "blend",
            "SEE_THROUGH": self.is_see_through,
            **{sampler.upper(): True for sampler in maps},
            **{str(extension.name): True for extension in self.extensions},
            "LAYERED_MAPS": bool(self.layered_maps),
            "SHARED_ARRAYS": any(isinstance(it.picture, SharedArray) for it in maps.values()),
            "UV_TRANSFORMS": any(
                binding.uv_transform != UvTransform() for binding in maps.values()
            ),
            "COLORED": mesh.colors is not None and not self.needs_only_positions,
            "LINES": mesh.mode == "lines",
            "TANGENTS": mesh.tangents is not None
            and ("normal_map" in maps or "clearcoat_normal_map" in maps),
        }
        if isinstance(mesh, DeformingMesh):
            joints = 0 if mesh.joints is None else mesh.joints.shape[1]
            wanted |= {"SKINNED": joints > 0, "EIGHT_JOINTS": joints > 4}
            wanted["MORPHED"] = mesh.targets is not None
        if isinstance(mesh, QuadMesh):
            wanted |= dict.fromkeys(mesh.features, True)
        if hooks := self.hooks:
            wanted |= {
                "CUSTOM_VERTEX": bool(hooks.vertex),
                "CUSTOM_SURFACE": bool(hooks.material or hooks.light),
                "CUSTOM_ALPHA": hooks.sets_alpha,
                "CUSTOM_CUT": hooks.cuts,
                "CUSTOM_LIGHT": bool(hooks.light),
            }
        return frozenset(name for name, on in wanted.items() if on)

    @property
    def is_mergeable(self) -> bool:
        """Whether its mesh may become a part of a `MergedMesh`."""
        mesh = self.mesh
        if self.is_depth_only or isinstance(mesh, DeformingMesh | MergedMesh | QuadMesh):
            return False
        if mesh.mode != "triangles" or len(mesh.positions) > _MOST_MERGED_VERTICES:
            return False
        # Flat see-through meshes may lie in one plane, where the order of their batches shows.
        is_decal = self.is_see_through and layers_of(mesh).all_faces == 1
        return not (is_decal or self._reads_numbers)

    @property
    def _reads_numbers(self) -> bool:
        """Whether its shader reads the numbers of vertices, instances or triangles."""
        return bool(self.shader and self.shader.code.words & _NUMBERING)

    def merged_into(self, mesh: MergedMesh, maps: Maps) -> "BatchKey":
        """Return the key that draws its mesh as a part of `mesh`, with these maps."""
        layers = layers_of(self.mesh) if self.is_see_through else None
        if layers and layers.front_faces > 1:  # so that all the concave parts share a key
            layers = MeshLayers(MANY_LAYERS, MANY_LAYERS, layers.is_solid)
        return replace(self, mesh=mesh, maps=maps, part_layers=layers)

    @cached_property
    def is_dense(self) -> bool:
        """Whether a coarser level of its mesh, or of a part of that, may be drawn in its place."""
        mesh, hooks = self.mesh, self.hooks
        needs_every_vertex = (hooks and hooks.vertex) or self._reads_numbers
        if mesh.mode != "triangles" or self.is_see_through or needs_every_vertex:
            return False
        most = mesh.triangle_counts.max() if isinstance(mesh, MergedMesh) else len(mesh.indices)
        return bool(most >= DENSE)

    def with_mesh(self, mesh: Mesh) -> "BatchKey":
        """Return the key for one of its mesh's levels of detail."""
        if mesh not in self._by_level:
            self._by_level[mesh] = replace(self, mesh=mesh)
        return self._by_level[mesh]

    @cached_property
    def _by_level(self) -> dict[Mesh, "BatchKey"]:
        return {}

    @cached_property
    def transmits(self) -> bool:
        return Extension.TRANSMISSION in self.extensions

    @cached_property
    def is_see_through(self) -> bool:
        return self.alpha_mode == "blend" or self.transmits

    @cached_property
    def moves(self) -> bool:
        """Whether its shader may move the mesh's vertices."""
        return bool(self.hooks and self.hooks.moves)

    @cached_property
    def is_displaced(self) -> bool:
        """Whether its shader may move the mesh out of its box, which includes the `cull_margin`."""
        return self.moves and self.cull_margin is None

    @cached_property
    def shows_a_camera(self) -> bool:
        """Whether a `RenderTexture` is among its maps or its params."""
        bindings = (it for _, it in (*self.maps, *self.params) if isinstance(it, TextureBinding))
        return any(isinstance(it.picture, RenderTexture) for it in bindings)

    @property
    def has_small_maps(self) -> bool:
        """Whether its maps are the copies that distant meshes read."""
        return any(isinstance(it.picture, SmallArray) for _, it in self.maps)

    @cached_property
    def is_one_wall(self) -> bool:
        """Whether it is a solid whose far side is not drawn."""
        return not self.double_sided and (self.part_layers or layers_of(self.mesh)).is_solid

    @cached_property
    def most_layers(self) -> int:
        """An upper bound on the surfaces that one instance draws at a pixel."""
        if self.moves:
            return MANY_LAYERS
        layers = self.part_layers or layers_of(self.mesh)
        return layers.all_faces if self.double_sided else layers.front_faces

    @cached_property
    def uv_transform_rows(self) -> list[tuple[float, ...]]:
        """The UV transform of each of `MAPS` that it may have, as `UvTransform.rows`."""
        by_name = {name: binding.uv_transform for name, binding in self.maps + self.layered_maps}
        names = MAPS if self.layered_maps else SAMPLERS
        return [by_name.get(name, UvTransform()).rows() for name in names]

    def is_color(self, sampler: str) -> bool:
        """Return whether a sampler's map holds sRGB colours, and not linear data."""
        return _MAPS[self.shading][sampler] in ("color_map", "emissive_map", "specular_map")

    def has_fringes(self, picture: Picture) -> bool:
        """Return whether a picture is the colour map, and its alpha masks or blends."""
        color_map = dict(self.maps).get("color_map")
        return self.alpha_mode != "opaque" and bool(color_map and color_map.picture is picture)

    @cached_property
    def order(self) -> tuple[bool, list[str], int, list[int]]:
        """A sort key that groups equal programs and maps, and puts meshes with holes last."""
        shader = serial_of(self.shader) if self.shader else 0
        maps = [serial_of(it.picture) for _, it in self.maps]
        return self.alpha_mode != "opaque" or self.is_cut, sorted(self.features), shader, maps

    @property
    def depth_only(self) -> "BatchKey":
        """The key for depth-only passes, in which a blended material has only its opaque texels.

        It has the shader only if that shapes the mesh, and only the params that then matter.
        """
        return self if self.is_depth_only else self._depth_only  # to cache `self` makes a cycle

    @cached_property
    def _depth_only(self) -> "BatchKey":
        key = BatchKey(self.mesh, is_depth_only=True)
        if has_alpha := self.alpha_mode != "opaque":
            mask = tuple(item for item in self.maps if item[0] == "color_map")
            key = replace(key, maps=mask, alpha_mode=self.alpha_mode)
        hooks = self.hooks
        if not (
            self.shader and hooks and (hooks.moves or hooks.cuts or (hooks.vertex and has_alpha))
        ):
            return key
        if hooks.cuts:
            key = replace(key, shading=self.shading, maps=self.maps)
        uniforms = self.shader.code.uniforms
        params = tuple(
            (name, value if name in hooks.shaping_words else uniforms[name].default)
            for name, value in self.params
        )
        return replace(key, shader=self.shader, params=params, cull_margin=self.cull_margin)

    @property
    def restlessness(self) -> int:
        """When its shadow may change by itself: STILL, WITH_TIME or ALWAYS."""
        hooks, is_tinting = self.hooks, self.is_see_through and not self.is_depth_only
        if not (is_tinting or (hooks and self.is_depth_only)):
            return STILL
        words = hooks.shaping_words if hooks else frozenset()
        if hooks and is_tinting:
            words |= hooks.material.words
        if "to_eye" in words or self.shows_a_camera:
            return ALWAYS
        return WITH_TIME if "time" in words else STILL


class BatchKeysInUse(NamedTuple):
    """The batch keys of all the scene's meshes, whether or not they are in view."""

    batch_keys: tuple[BatchKey, ...]
    any_see_through: bool
    any_transmissive: bool
    births: tuple[int, ...]  # one for each key, rising: a key that is added later has a higher one

    def newer_than(self, birth: int) -> tuple[BatchKey, ...]:
        """Return the keys that were added after the one with this birth."""
        return self.batch_keys[bisect.bisect_right(self.births, birth) :]


def material_states(materials: Columns) -> list[Ints]:
    """Return a column of integers for each of `_STATE`."""
    margins = materials["cull_margin"].astype(np.float32).view(np.uint32)
    return [margins if name == "cull_margin" else materials[name] for name in _STATE]


def batch_key_for(mesh: int, *state: int) -> BatchKey:
    """Return the key of a mesh's serial number, and of one row of `material_states`."""
    values = dict(zip(_STATE, state, strict=True))
    shading = SHADINGS[values["shading"]]
    serials = {sampler: values[field] for sampler, field in _MAPS[shading].items()}
    layered = _layered_maps(values)
    key = BatchKey(
        resource_numbered(Mesh, mesh),
        shading,
        tuple(
            (sampler, binding_numbered(serial))
            for sampler, serial in serials.items()
            if serial and sampler not in layered
        ),
        ALPHA_MODES[values["alpha_mode"]],
        bool(values["double_sided"]),
        extensions=Extension(values["extensions"]),
        layered_maps=tuple((name, binding_numbered(values[name])) for name in layered),
    )
    if not values["shader"]:
        return key
    shader = resource_numbered(ShaderFile, values["shader"])
    shader.checks[Material] = partial(_check_materials, values["shader"])
    hooks, margin = hooks_of(shader.code), np.uint32(values["cull_margin"]).view(np.float32)
    if key.alpha_mode == "opaque" and hooks.sets_alpha:  # as an opacity under 1 does
        key = replace(key, alpha_mode="blend")
    is_skinned = isinstance(key.mesh, DeformingMesh) and key.mesh.joints is not None
    if hooks.moves and np.isfinite(margin) and not is_skinned:  # a skin's box is its joints'
        key = replace(key, cull_margin=float(margin))
    return replace(key, shader=shader, params=_checked_params(shader.code, values))


def _layered_maps(values: dict[str, int]) -> list[str]:
    """Return the names of the maps that a material has in an array."""
    if not (extensions := values["extensions"]):
        return []
    names = [name for name, it in EXTENSION_MAPS.items() if values[name] and it & extensions]
    return [LAYERED_MAPS[0], *names] if names and values[LAYERED_MAPS[0]] else names


def _checked_params(code: ShaderCode, values: dict[str, int]) -> BoundParams:
    """Return a material's uniforms. Raises a GloamError if it does not suit this shader."""
    maps = _MAPS[SHADINGS[values["shading"]]].values()
    layered = _layered_maps(values)
    alone = [name for name in maps if values[name] and name not in layered]
    taken = [*alone, " with ".join(layered)] if layered else alone
    if values["extensions"] & Extension.TRANSMISSION:  # it reads the scene behind it
        taken += ["transmission"]
    hooks_of(code).check_samplers(taken)
    return bind(code, params_numbered(values["params"]))


def _check_materials(shader: int, code: ShaderCode) -> None:
    """Raise unless a new version of the shader of this number suits every Material that has it."""
    table = table_of(Material)
    rows = np.array(list(table.held["shader"]), np.intp)
    rows = rows[table.columns["shader"][rows] == shader]
    materials = table.take(rows)
    materials["extensions"] = extensions_of(materials)
    for state in np.unique(material_states(materials), axis=1).T.tolist():
        _checked_params(code, dict(zip(_STATE, state, strict=True)))
