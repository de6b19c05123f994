"""The forward pass, which draws the scene from the camera."""

import functools

from engine.extract.frame import DrawList, Rgb, View
from engine.maths.color import to_working_space
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.shaders import view_feature
from engine.render.slots import (
    AMBIENT_OCCLUSION,
    FOG_LIGHT,
    INDIRECT_LIGHT,
    SCENE_COLOR,
    SCENE_DEPTH,
    SHADOW_ATLAS,
)
from engine.render.uploads import is_rigid

_MAX_OCCLUDER_TRIANGLES = 3000
_MAX_REDUCED_OCCLUDER_TRIANGLES = 600  # with reduced shading there are fewer pixels to save
_WORTHWHILE_BATCHES = range(8, 200)  # fewer hide little; more cost too many calls


class LitPass(RenderPass):
    """Shades every visible mesh in one pass, or draws the debug view that the settings ask for."""

    reads = (SHADOW_ATLAS, AMBIENT_OCCLUSION, FOG_LIGHT, INDIRECT_LIGHT)
    writes = (SCENE_COLOR, SCENE_DEPTH)
    needs_linear_light = False

    def draw(self, view: View, gpu: PassContext) -> None:
        effects, scene = view.effects, self.writes
        is_lit, wireframe = effects.is_shaded, effects.debug_view == "wireframe"
        shader = "lit.frag" if is_lit else "inspect.frag"
        features = () if effects.debug_view == "lit" else (view_feature(effects.debug_view),)

        gpu.begin(*scene, wireframe=wireframe)
        gpu.precompile(shader, features=features, blends=is_lit)
        gpu.clear(
            _clear_color(gpu.frame.environment.background, effects.linear, effects.hdr_target)
        )
        if is_lit and (occluders := _occluders(view)):
            gpu.begin(*scene, writes_color=False)
            gpu.draw_depth(occluders)
            gpu.begin(*scene)
        gpu.draw_meshes(view.opaque, shader, features=features)
        if is_lit and (effects.fog or effects.sky):
            gpu.draw_fullscreen("background.frag")
        if view.transparent.batches:
            if is_lit:
                gpu.begin(*scene, blend=True, writes_depth=False)
            gpu.draw_meshes(view.transparent, shader, features=features)


@functools.lru_cache(maxsize=4)
def _clear_color(background: Rgb, linear: bool, hdr_target: bool) -> tuple[float, ...]:
    """Return the background with its alpha, which is 0 in an HDR target: see scene_light.glsl."""
    color = to_working_space(background, linear=linear and hdr_target)
    return *color.tolist(), float(not hdr_target)


def _occluders(view: View) -> DrawList | None:
    """Return the cheap opaque batches for a depth prepass, or None if one would not pay.

    What they hide is then never shaded.
    """
    limit = (
        _MAX_REDUCED_OCCLUDER_TRIANGLES if view.effects.reduced_shading else _MAX_OCCLUDER_TRIANGLES
    )
    occluders = [
        batch
        for batch in view.opaque.batches
        if not batch.key.masked
        and is_rigid(batch.key.mesh)
        and batch.instances * len(batch.key.mesh.indices) <= limit
    ]
    return DrawList(view.opaque.slots, occluders) if len(occluders) in _WORTHWHILE_BATCHES else None
