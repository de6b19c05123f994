"""The pass that runs a game's post effects."""

from engine.extract.frame import View
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.slots import SCENE_COLOR, SCENE_DEPTH
from engine.scripting.level import CurrentLevel
from engine.scripting.post_effects import PostEffect


class EffectsPass(RenderPass):
    """Runs the level's post effects over the lit scene, in the order in which they were added.

    A camera's texture is left out, since a mesh that shows it gets the effects of the window.
    """

    reads, writes = (SCENE_COLOR, SCENE_DEPTH), (SCENE_COLOR,)

    def __init__(self, current: CurrentLevel) -> None:
        self._current = current

    def enabled(self, view: View) -> bool:
        for effect in self._current.level.post_effects:
            if _runs(effect, view):
                return view.effects.debug_view == "lit" and view.target is None
        return False

    def draw(self, view: View, gpu: PassContext) -> None:
        for effect, shader in self._current.level.post_effects.items():
            if _runs(effect, view):
                gpu.draw_fullscreen(shader, into=SCENE_COLOR)


def _runs(effect: PostEffect, view: View) -> bool:
    ready = view.effects.post_effects
    return effect.enabled and (ready is None or id(effect) in ready)
