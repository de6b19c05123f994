"""The reflection pass, which finds what the smooth surfaces in view mirror."""

from engine.extract.frame import View, is_repeat
from engine.render.bounce import probes
from engine.render.pass_context import PassContext
from engine.render.reflections import view_reflections
from engine.render.reflections.view_reflections import ViewReflections
from engine.render.render_pass import RenderPass
from engine.render.slots import INDIRECT_LIGHT, PREPASS_DEPTH, REFLECTED_LIGHT


class ReflectionPass(RenderPass):
    """Traces rays from each view's smooth surfaces. See docs/reflections.md."""

    reads, writes = (PREPASS_DEPTH, INDIRECT_LIGHT, *probes.SLOTS), view_reflections.SLOTS

    def __init__(self) -> None:
        self._views: dict[int, ViewReflections] = {}

    def enabled(self, view: View) -> bool:
        if not (view.effects.reflections or view.key):
            self._views = {}  # they hold old frames
        return bool(view.effects.reflections)

    def draw(self, view: View, gpu: PassContext) -> None:
        if is_repeat(view):
            gpu.set_uniforms(**self._views[~view.key].layout)
            return
        frame, kept = gpu.frame, self._views.pop(view.key, None)
        self._views = {it.key: self._views[it.key] for it in frame.views if it.key in self._views}
        if not kept or kept.world is not frame.world or gpu.is_empty(REFLECTED_LIGHT):
            kept = ViewReflections(frame)
            for slot in self.writes:
                gpu.resize(slot, None)
        kept.draw(view, gpu)
        self._views[view.key] = kept
        gpu.set_uniforms(**kept.layout)
