"""Works out which passes draw one view, and what they need of its textures."""

from collections.abc import Sequence
from dataclasses import replace

from engine.extract.frame import View
from engine.render.pass_bindings import PassBindings
from engine.render.slots import SCENE_COLOR, SCENE_DEPTH


class ViewPlan:
    """Asks each pass whether it is enabled, from the last to the first.

    Its `view` is the one to draw, which has an HDR target if a pass needs linear light.
    """

    def __init__(self, view: View, passes: Sequence[PassBindings]) -> None:
        effects, wanted = view.effects, set[str]()
        self.enabled: dict[int, PassBindings] = {}  # by the pass's id
        self.stopped: list[PassBindings] = []  # the engine's that are off, and still hold textures
        self.errors: dict[int, Exception] = {}  # that their `enabled` raised
        self.layer_counts: dict[str, int] = {}  # by the name of an array
        self.depth_users = 0  # how many enabled passes read or write `SCENE_DEPTH`
        # Whether the scene needs a half-float texture of its own. A mesh that shows a camera's
        # texture needs the light before it was tone mapped.
        self.separate = effects.hdr_target or (effects.linear and view.target is not None)
        self.separate |= effects.refraction  # the window's picture may be stored upside down
        self.lacks_lit_pass = False  # whether a pass reads the scene before any has drawn it
        for bound in reversed(passes):
            render_pass = bound.owner
            if render_pass.on_demand and wanted.isdisjoint(bound.written_names):
                continue
            if (
                not bound.is_engines
                and bound.name in bound.renderer.shaders.compiler.postponed_passes
            ):
                continue
            try:
                if not render_pass.enabled(view):
                    if bound.has_history:
                        self.stopped.append(bound)
                    continue
            except Exception as error:  # raised in the pass's own step, as its other errors are
                self.errors[id(render_pass)] = error
                continue
            self.enabled[id(render_pass)] = bound
            wanted |= bound.read_names
            if bound.uses_scene:
                self.depth_users += SCENE_DEPTH.name in bound.by_sampler
                self.separate |= bool(render_pass.needs_linear_light)
                if SCENE_COLOR.name in bound.by_sampler:
                    self.lacks_lit_pass = SCENE_COLOR.name in bound.read_names
            for array, index in bound.layers:
                self.layer_counts[array] = max(self.layer_counts.get(array, 0), index + 1)
        is_tone_mapped = effects.linear and effects.is_shaded
        if self.separate and is_tone_mapped and not effects.hdr_target:
            view = replace(view, effects=effects._replace(hdr_target=True))
        self.view = view
