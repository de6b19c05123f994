"""The volumetric fog pass, which makes beams and shafts of light."""

from engine.extract.frame import View
from engine.render.own_draws import draw_bundled
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.slots import FOG_LIGHT, NOISY, PREPASS_DEPTH, SHADOW_ATLAS


class FogPass(RenderPass):
    """Works out, at half size, the light that fog scatters into each ray.

    It runs before the lit pass, from the prepass's depths, so that each surface can add the light
    in front of itself and MSAA smooths the outline of a beam like any other edge.
    """

    reads, writes = (PREPASS_DEPTH, SHADOW_ATLAS), (NOISY, FOG_LIGHT)

    def enabled(self, view: View) -> bool:
        return view.effects.scattering

    def draw(self, view: View, gpu: PassContext) -> None:
        draw_bundled(gpu, _draw_beams)


def _draw_beams(gpu: PassContext) -> None:
    gpu.draw_fullscreen("scatter.frag", into=NOISY)
    gpu.draw_fullscreen("half_size_blur.frag", into=FOG_LIGHT)
