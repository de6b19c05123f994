"""The screen-space ambient occlusion pass."""

from engine.extract.frame import View
from engine.render.own_draws import draw_bundled
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.slots import AMBIENT_OCCLUSION, NOISY, PREPASS_DEPTH


class OcclusionPass(RenderPass):
    """Works out ambient occlusion at half size.

    It runs before the lit pass, so that it dims only ambient light and the sky's.
    """

    reads, writes = (PREPASS_DEPTH,), (NOISY, AMBIENT_OCCLUSION)

    def enabled(self, view: View) -> bool:
        return view.effects.occlusion

    def draw(self, view: View, gpu: PassContext) -> None:
        draw_bundled(gpu, _draw_occlusion)


def _draw_occlusion(gpu: PassContext) -> None:
    gpu.draw_fullscreen("occlusion.frag", into=NOISY)
    gpu.draw_fullscreen("half_size_blur.frag", into=AMBIENT_OCCLUSION)
