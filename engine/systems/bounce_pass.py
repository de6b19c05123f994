"""The bounce pass, which finds the light that reaches surfaces from other surfaces and the sky."""

from engine.extract.frame import View, is_repeat
from engine.render.bounce import view_bounce
from engine.render.bounce.view_bounce import ViewBounce
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.slots import INDIRECT_LIGHT, PREPASS_DEPTH


class BouncePass(RenderPass):
    """Brings each view's bounce light a step nearer to a path tracer's. See docs/bounce.md."""

    reads, writes = (PREPASS_DEPTH,), view_bounce.SLOTS

    def __init__(self) -> None:
        self._views: dict[int, ViewBounce] = {}

    def enabled(self, view: View) -> bool:
        if not (view.effects.bounce or view.key):
            self._views = {}  # they hold old frames
        return view.effects.bounce

    def draw(self, view: View, gpu: PassContext) -> None:
        if is_repeat(view):
            gpu.set_uniforms(**self._views[~view.key].published)
            return
        frame, kept = gpu.frame, self._views.pop(view.key, None)
        self._views = {it.key: self._views[it.key] for it in frame.views if it.key in self._views}
        if not kept or kept.world is not frame.world or gpu.is_empty(INDIRECT_LIGHT):
            kept = ViewBounce(view, frame)
            for slot in self.writes:
                gpu.resize(slot, None)
        kept.draw(view, gpu)
        self._views[view.key] = kept
