"""The shadow pass, which draws depth from each light's point of view."""

from engine.extract.frame import ShadowJob, View
from engine.render.own_draws import redraw_tiles
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.see_through import tints
from engine.render.slots import SHADOW_ATLAS

# One texel's slope and four steps of depth; shaders/shadows.glsl has the rest of the bias.
_AUTOMATIC_BIAS = (1, 4)


class ShadowPass(RenderPass):
    """Redraws the tiles of the shadow atlas that are out of date."""

    writes = (SHADOW_ATLAS, *tints.SLOTS)

    def __init__(self) -> None:
        self._prepared: tuple[int, ...] = ()  # the births of the batch keys that it compiled for
        self._has_tints = False

    def enabled(self, view: View) -> bool:
        return 0 not in view.shadows.atlas_size

    def draw(self, view: View, gpu: PassContext) -> None:
        births, jobs = gpu.frame.instances.batch_keys.births, view.shadows.jobs
        if jobs or births is not self._prepared or gpu.is_empty(SHADOW_ATLAS):
            gpu.begin(SHADOW_ATLAS, depth_clamp=True, polygon_offset=_AUTOMATIC_BIAS)
            gpu.precompile()
            self._prepared = births
        if jobs:
            _redraw(gpu, jobs)
        if view.effects.see_through:
            tints.precompile(gpu)
            gpu.set_uniforms(has_tints=True)
        elif self._has_tints:
            tints.free(gpu)
        self._has_tints = view.effects.see_through
        if jobs:
            gpu.flush()


def _redraw(gpu: PassContext, jobs: list[ShadowJob]) -> None:
    for is_automatic, offset in (True, _AUTOMATIC_BIAS), (False, None):
        if alike := [it for it in jobs if it.automatic_bias is is_automatic]:
            gpu.begin(SHADOW_ATLAS, depth_clamp=True, polygon_offset=offset)
            redraw_tiles(gpu, alike)
    for job in jobs:
        if job.tints:
            tints.draw_tints(job, gpu)
