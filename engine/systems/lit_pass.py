"""The forward pass, which draws the scene from the camera."""

import functools
from typing import NamedTuple

from engine.components.settings import SHADED_VIEWS
from engine.extract.frame import DrawList, Frame, Rgb, View
from engine.maths.color import to_working_space
from engine.render.depth_ranges import DepthRange, depth_ranges
from engine.render.own_draws import draw_bundled, rehearsing, shares_depth
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.see_through import layers, particles
from engine.render.see_through.grouping import grouped
from engine.render.see_through.layer_count import LayerCount
from engine.render.see_through.rehearsals import Rehearsals
from engine.render.shaders import view_feature
from engine.render.slots import (
    AMBIENT_OCCLUSION,
    FOG_LIGHT,
    INDIRECT_LIGHT,
    REFLECTED_LIGHT,
    SCENE_COLOR,
    SCENE_DEPTH,
    SHADOW_ATLAS,
    TextureSlot,
)
from engine.render.uploads import is_rigid
from engine.resources.merged_mesh import MergedMesh

_MAX_OCCLUDER_TRIANGLES = 3000
_WORTHWHILE_BATCHES = range(8, 200)  # fewer hide little; more cost too many calls
_SCENE = SCENE_COLOR, SCENE_DEPTH
_FAR_DEPTH = TextureSlot("far_range_depth", "depth")


class _MeshShading(NamedTuple):
    """Says how the meshes are drawn for one of `Settings.view`'s values."""

    shader: str
    features: tuple[str, ...]
    is_shaded: bool
    wireframe: bool


class LitPass(RenderPass):
    """Shades the opaque meshes, then the see-through ones and particles; or draws a debug view."""

    reads = (SHADOW_ATLAS, AMBIENT_OCCLUSION, FOG_LIGHT, INDIRECT_LIGHT, REFLECTED_LIGHT)
    writes = (*_SCENE, _FAR_DEPTH, *layers.SLOTS, *particles.SLOTS)
    needs_linear_light = False

    def __init__(self) -> None:
        self._layer_counts: dict[tuple[int, bool], LayerCount] = {}  # by view and depth range
        self._rehearsals = Rehearsals()

    def draw(self, view: View, gpu: PassContext) -> None:
        effects = view.effects
        if effects.see_through and effects.is_shaded:
            layers.precompile(gpu)
        if gpu.frame.particles and effects.is_shaded and not len(view.particles.rows):
            particles.precompile(gpu)
        furthest, *nearer = depth_ranges(gpu.frame, view)
        self._draw_range(view, gpu, furthest, is_furthest=True)
        for depths in nearer:
            has_meshes = depths.opaque.batches or depths.transparent.batches
            draws = has_meshes or particles.has_particles(view, depths, is_furthest=False)
            if not (draws or shares_depth(gpu)):
                continue
            gpu.copy(SCENE_DEPTH, _FAR_DEPTH)
            gpu.begin(SCENE_DEPTH)
            gpu.clear()
            gpu.draw_fullscreen("far_depth.frag", view_near=view.camera.near, **furthest.uniforms)
            if draws:
                self._draw_range(view, gpu, depths, is_furthest=False)
            gpu.begin(*_SCENE)  # a game's own GL calls expect the whole depth range
        if effects.is_shaded and (kinds := self._rehearsals.due(view, gpu)):
            _rehearse(view, gpu, furthest, kinds)

    def _draw_range(
        self, view: View, gpu: PassContext, depths: DepthRange, *, is_furthest: bool
    ) -> None:
        effects, uniforms, frame = view.effects, depths.uniforms, gpu.frame
        shader, features, is_shaded, _ = shading = _shading_for(effects.debug_view)
        if not is_shaded:  # the depth view's greys must mean the same in every range
            uniforms = uniforms | {"camera_near": view.camera.near}
        colors = frame.environment.background, effects.linear, effects.hdr_target
        color = _clear_color(*colors) if is_furthest else None
        opaque, blended = _opaque_and_blended(frame, depths)
        draw_bundled(gpu, _draw_opaque, opaque, shading, depths.stored, color, **uniforms)
        if blended:
            gpu.draw_meshes(blended, shader, features=features, solid_only=True, **uniforms)
        if not is_shaded:
            gpu.draw_meshes(depths.transparent, shader, features=features, **uniforms)
            return
        if is_furthest and (effects.fog or effects.sky):
            draw_bundled(gpu, _draw_background)
        has_particles = particles.has_particles(view, depths, is_furthest=is_furthest)
        among = particles.ParticleLayers(view, gpu, depths) if has_particles else None
        if depths.transparent.batches:
            layers.Layers(view, gpu, depths).draw(self._layer_count(view, gpu, is_furthest), among)
        elif among:
            among.draw()

    def _layer_count(self, view: View, gpu: PassContext, is_furthest: bool) -> LayerCount:
        drawn = {it.key for it in gpu.frame.views}  # a capture's view is not one of them
        self._layer_counts = {key: it for key, it in self._layer_counts.items() if key[0] in drawn}
        return self._layer_counts.setdefault((view.key, is_furthest), LayerCount())


def _rehearse(view: View, gpu: PassContext, depths: DepthRange, see_through: DrawList) -> None:
    """Have the programs compiled for draws that only some views need."""
    with rehearsing(gpu):
        if see_through.batches:
            layers.Layers(view, gpu, depths).rehearse(see_through)
        if gpu.frame.particles:
            among = particles.ParticleLayers(view, gpu, depths)
            layers.rehearse_particles(among, among_layers=bool(see_through.batches))
    gpu.begin(*_SCENE)


def _draw_opaque(
    gpu: PassContext,
    meshes: DrawList,
    shading: _MeshShading,
    stored: tuple[float, float],
    clear_color: tuple[float, ...] | None,
) -> None:
    """Draw one range's opaque meshes. The first range has a `clear_color`."""
    shader, features, is_shaded, wireframe = shading
    if clear_color:
        gpu.begin(*_SCENE, wireframe=wireframe)
        gpu.precompile(shader, features=features, blends=is_shaded)
        gpu.clear(clear_color)
    if occluders := is_shaded and _occluders(meshes):
        gpu.begin(*_SCENE, writes_color=False, depth_range=stored)
        gpu.draw_depth(occluders)
    if occluders or not clear_color:
        gpu.begin(*_SCENE, wireframe=wireframe, depth_range=stored)
    gpu.draw_meshes(meshes, shader, features=features, solid_only=True)


def _draw_background(gpu: PassContext) -> None:
    gpu.begin(*_SCENE)
    gpu.draw_fullscreen("background.frag")


@functools.cache
def _shading_for(debug_view: str) -> _MeshShading:
    features = () if debug_view == "lit" else (view_feature(debug_view),)
    is_shaded = debug_view in SHADED_VIEWS
    shader = "lit.frag" if is_shaded else "inspect.frag"
    return _MeshShading(shader, features, is_shaded, debug_view == "wireframe")


@functools.lru_cache(maxsize=4)
def _clear_color(background: Rgb, linear: bool, hdr_target: bool) -> tuple[float, ...]:
    """Return the background with its alpha, which is 0 in an HDR target: see scene_light.glsl."""
    color = to_working_space(background, linear=linear and hdr_target)
    return *color.tolist(), float(not hdr_target)


def _opaque_and_blended(frame: Frame, depths: DepthRange) -> tuple[DrawList, DrawList | None]:
    """Split off the blended meshes, whose opaque texels go in the same order as their others."""
    meshes = depths.opaque
    batches = meshes.batches if depths.transparent.batches else ()
    if not (blended := [it for it in batches if it.key.is_see_through]):
        return meshes, None
    opaque = DrawList(meshes.slots, [it for it in batches if not it.key.is_see_through])
    return opaque, grouped(frame, meshes.only(blended))


def _occluders(opaque: DrawList) -> DrawList | None:
    """Return the cheap opaque batches for a depth prepass, or None if one would not pay.

    What they hide is then never shaded.
    """
    occluders, count = [], 0
    for batch in opaque.batches:
        mesh = batch.key.mesh
        if batch.key.alpha_mode != "opaque" or not is_rigid(mesh):
            continue
        if isinstance(mesh, MergedMesh):  # each of its parts counts as a batch
            parts, each = batch.instances, mesh.triangles_a_part
        else:
            parts, each = 1, batch.instances * len(mesh.indices)
        if each <= _MAX_OCCLUDER_TRIANGLES:
            occluders.append(batch)
            count += parts
    return DrawList(opaque.slots, occluders) if count in _WORTHWHILE_BATCHES else None
