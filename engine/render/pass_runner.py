"""Repeats the render passes for each view of a frame."""

import functools
import itertools
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, field, replace

import esper

from engine.extract.frame import Frame, FrameState, View
from engine.gpu.lent_target import TargetLender
from engine.gpu.targets import Framebuffer
from engine.render.canvas import PICTURE
from engine.render.pass_bindings import PassBindings
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass
from engine.render.renderer import Renderer, ShaderInputs
from engine.render.slots import OUTPUT, SCENE_COLOR, SCENE_DEPTH, SHADOW_ATLAS, TextureSlot
from engine.render.view_targets import SCENE, ViewTargets

Step = tuple[esper.Processor, Callable[[float], None]]  # a system, and what to call with `dt`


@dataclass
class _Plan:
    """Holds which passes draw one view, and what they need of its targets."""

    view: View
    enabled: set[int] = field(default_factory=set)  # the passes' ids
    errors: dict[int, Exception] = field(default_factory=dict)  # that their `enabled` raised
    separate: bool = False  # the scene needs a half-float texture of its own
    layer_counts: dict[str, int] = field(default_factory=dict)


class PassRunner:
    """Turns a frame's list of systems into steps, in which the passes come once for each view."""

    def __init__(self, renderer: Renderer, frame_state: FrameState) -> None:
        self._renderer, self._frame_state = renderer, frame_state
        self._lender = TargetLender(renderer.device)
        self._own: Container[int] = ()
        self._passes: list[RenderPass] = []  # as the last frame had them
        self._kept: set[str] = {PICTURE}  # the names of their persistent slots
        # What each pass that draws once a frame last gave to `set_uniforms`, by its id.
        self._published: dict[int, dict[str, object]] = {}
        self._with_light: dict[int, ViewTargets] = {}  # by view: those that `light_of` can read

    def steps(
        self,
        systems: list[esper.Processor],
        installed: list[esper.Processor],
        last_priority: int,
        own: Container[int],
    ) -> Iterator[Step]:
        """Yield a step for each of `systems`, and more for the passes if there are several views.

        Other systems that lie among the passes run with the main view. A pass whose priority is
        below `last_priority` draws once, over the window's picture. `installed` also holds the
        systems that this frame skips, whose persistent slots are kept. `own` has the ids of the
        engine's systems: any other that is no pass runs with the scene or the picture bound.
        """
        self._own = own
        passes = [it for it in systems if isinstance(it, RenderPass)]
        repeated = [it for it in passes if it.priority >= last_priority]
        start = systems.index(passes[0]) if passes else len(systems)
        for system in systems[:start]:
            yield system, system.process
        frame = self._frame_state.frame
        if frame is None or not passes:
            for system in systems[start:]:
                yield system, system.process
            return
        end = systems.index(repeated[-1]) + 1 if repeated else start
        self._begin_frame(frame, passes if systems == installed else _passes_in(installed))
        main_plan = self._plan(passes, frame.main)
        for view in frame.views:
            if view is frame.main:
                main = inputs, targets = self._begin_view(frame, main_plan, main_plan, is_main=True)
                yield from self._view_steps(systems[start:end], main_plan, inputs, targets)
            else:
                each_view = [it for it in repeated if it.per_view]
                plan = self._plan(each_view, view)
                inputs, targets = self._begin_view(frame, plan, main_plan)
                yield from self._view_steps(each_view, plan, inputs, targets)
            self._end_view(inputs.view, targets)
        main[1].output = self._renderer.canvas.picture_texture
        main[1].written.add(OUTPUT.name)
        yield from self._view_steps(systems[end:], main_plan, *main)

    def draw_view(self, passes: Sequence[RenderPass], frame: Frame, view: View) -> ViewTargets:
        """Draw one more view of the last frame, and return its targets, without showing it.

        Give the view a key of its own. Its textures last until the frame after next.
        """
        self._renderer.load(frame)
        each_view = [it for it in passes if it.per_view]
        plan = self._plan(each_view, view)
        inputs, targets = self._begin_view(frame, plan, self._plan(passes, frame.main))
        for _, step in self._view_steps(each_view, plan, inputs, targets):
            step(0)
        return targets

    def light_of(self, frame: Frame, view: View) -> Framebuffer:
        """Return the light of one of the last frame's views, in all the pixels of its viewport.

        If the frame did not keep that, the passes that come before tone mapping draw it again.
        """
        self._renderer.load(frame)
        if (targets := self._with_light.get(view.key)) is None:
            again = replace(
                view,
                key=~view.key,
                size=view.viewport[2:],
                effects=view.effects._replace(hdr_target=True),
                shadows=replace(view.shadows, jobs=[]),
            )
            passes = itertools.takewhile(lambda it: OUTPUT not in it.writes, self._passes)
            targets = self.draw_view(list(passes), frame, again)
        return targets.readable(SCENE_COLOR)

    def _begin_frame(self, frame: Frame, passes: list[RenderPass]) -> None:
        renderer, pool = self._renderer, self._renderer.pool
        renderer.load(frame)
        if passes != self._passes:
            # A pass of a new level does not inherit the contents of a slot with the same name.
            staying = {slot.name for it in passes if it in self._passes for slot in _kept_by(it)}
            for key in [key for key in pool.images if key[1] in self._kept - staying - {PICTURE}]:
                pool.drop(key)
            self._published = {id(it): self._published.get(id(it), {}) for it in passes}
            self._passes = passes
            self._kept = {PICTURE, *(slot.name for it in passes for slot in _kept_by(it))}
        if 0 in frame.main.shadows.atlas_size:
            pool.drop((None, SHADOW_ATLAS.name))
        pool.free_unused({None, *[view.key for view in frame.views]}, self._kept)
        renderer.canvas.begin_frame(frame)
        self._with_light = {}

    def _plan(self, passes: Sequence[RenderPass], view: View) -> _Plan:
        plan, wanted = _Plan(view), set[str]()
        # A mesh that shows a camera's texture needs the light before it was tone mapped.
        plan.separate = view.effects.hdr_target or (view.effects.linear and view.target is not None)
        for render_pass in passes[::-1]:
            try:
                if not render_pass.enabled(view):
                    continue
            except Exception as error:  # raised in the pass's own step, as its other errors are
                plan.errors[id(render_pass)] = error
                continue
            written = {slot.name for slot in render_pass.writes}
            if render_pass.on_demand and not written & wanted:
                continue
            read = {slot.name for slot in render_pass.reads}
            plan.enabled |= {id(render_pass)}
            wanted |= read
            if render_pass.needs_linear_light and (read | written) & SCENE:
                plan.separate = True
            for array, index in [slot.layer for slot in render_pass.writes if slot.layer]:
                plan.layer_counts[array] = max(plan.layer_counts.get(array, 0), index + 1)
        effects = view.effects
        is_tone_mapped = effects.linear and effects.debug_view == "lit"
        if plan.separate and is_tone_mapped and not effects.hdr_target:
            plan.view = replace(view, effects=effects._replace(hdr_target=True))
        return plan

    def _begin_view(
        self, frame: Frame, plan: _Plan, main_plan: _Plan, *, is_main: bool = False
    ) -> tuple[ShaderInputs, ViewTargets]:
        renderer, view = self._renderer, plan.view
        inputs = renderer.load_view(frame, view)
        output, samples = (
            renderer.canvas.output_of(view, is_main=is_main),
            renderer.canvas.samples_of(view),
        )
        targets = ViewTargets(
            renderer.pool, renderer.fullscreen, view, output, samples, separate=plan.separate
        )
        targets.layer_counts = plan.layer_counts
        if is_main:
            renderer.main = inputs
            return inputs, targets
        for render_pass in self._passes:
            if not render_pass.per_view and id(render_pass) in main_plan.enabled:
                inputs.uniforms |= self._published[id(render_pass)]
                _count_kept_slots_as_written(render_pass, targets)
        return inputs, targets

    def _view_steps(
        self,
        systems: Sequence[esper.Processor],
        plan: _Plan,
        inputs: ShaderInputs,
        targets: ViewTargets,
    ) -> Iterator[Step]:
        is_main = inputs is self._renderer.main
        for system in systems:
            if not isinstance(system, RenderPass):
                is_own = id(system) in self._own
                lent = functools.partial(self._run_on_target, system, inputs.view, targets)
                yield system, system.process if is_own else lent
                self._renderer.device.forget_state()  # it may have called GL
                continue
            identity = id(system)
            if identity in plan.errors:
                yield system, functools.partial(_raise, plan.errors[identity])
            elif is_main and (identity not in plan.enabled or type(system).process is not _IDLE):
                yield system, system.process
            if identity in plan.enabled:
                yield system, functools.partial(self._draw, system, inputs, targets)
            self._renderer.device.take_back()

    def _run_on_target(
        self, system: esper.Processor, view: View, targets: ViewTargets, dt: float
    ) -> None:
        """Run a game's system with the scene bound, or the picture once that has been made."""
        if OUTPUT.name in targets.written:
            target, size = targets.framebuffer((OUTPUT,)), targets.output.size[:2]
        else:
            target, size = targets.framebuffer((SCENE_COLOR, SCENE_DEPTH)), view.viewport[2:]
        with self._lender.lend(target, (size[0], size[1])):
            system.process(dt)

    def _draw(
        self, render_pass: RenderPass, inputs: ShaderInputs, targets: ViewTargets, dt: float
    ) -> None:
        name, reads, writes = type(render_pass).__name__, render_pass.reads, render_pass.writes
        bindings = PassBindings(name, reads, writes, self._renderer, inputs, targets)
        render_pass.draw(inputs.view, PassContext(bindings))
        if not render_pass.per_view:
            self._published[id(render_pass)] = bindings.published
        if self._kept & {slot.name for slot in writes}:
            _count_kept_slots_as_written(render_pass, targets)

    def _end_view(self, view: View, targets: ViewTargets) -> None:
        if OUTPUT.name not in targets.written and SCENE_COLOR.name in targets.written:
            targets.copy(SCENE_COLOR, OUTPUT, numpy_upscale=False)
        renderer = self._renderer
        if view.effects.hdr_target and view.size == view.viewport[2:]:
            self._with_light[view.key] = targets
        if view.target is None:
            renderer.canvas.show(view, targets.output)
            return
        light = targets.texture(SCENE_COLOR) if view.effects.hdr_target else None
        uniforms = {"output_picture": targets.output, "scene_color": light}
        features = frozenset(["HDR_TARGET"] if light else [])
        with renderer.uploads.drawn(view.target).drawing(view.viewport):
            renderer.fullscreen.draw("render_texture.frag", uniforms, features)


_IDLE = RenderPass.process


def _passes_in(systems: list[esper.Processor]) -> list[RenderPass]:
    return [it for it in systems if isinstance(it, RenderPass)]


def _kept_by(render_pass: RenderPass) -> list[TextureSlot]:
    return [slot for slot in render_pass.writes if slot.persistent]


def _count_kept_slots_as_written(render_pass: RenderPass, targets: ViewTargets) -> None:
    """Set the defines of a pass's persistent slots, which it need not draw into in every frame."""
    targets.written |= {slot.name for slot in _kept_by(render_pass) if targets.has_contents(slot)}


def _raise(error: Exception, dt: float) -> None:
    raise error
