"""The depth prepass, for the effects that are worked out before the lit pass."""

from engine.extract.frame import DrawList, View
from engine.render.own_draws import draw_bundled
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.slots import PREPASS_DEPTH


class DepthPrepass(RenderPass):
    """Draws the opaque meshes' depths at half size, if a later pass reads them."""

    writes, on_demand = (PREPASS_DEPTH,), True

    def draw(self, view: View, gpu: PassContext) -> None:
        draw_bundled(gpu, _draw_depths, view.opaque)


def _draw_depths(gpu: PassContext, meshes: DrawList) -> None:
    gpu.begin(PREPASS_DEPTH)
    gpu.precompile()
    gpu.draw_depth(meshes)
