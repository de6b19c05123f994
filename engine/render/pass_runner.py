"""Repeats the render passes for each view of a frame."""

import functools
import itertools
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from typing import Protocol

import esper

from engine.core.errors import GraphicsError
from engine.extract.frame import Frame, FrameState, View
from engine.gpu.compiler import Postponed
from engine.gpu.device import State
from engine.gpu.lent_target import TargetLender
from engine.gpu.targets import Framebuffer
from engine.render.canvas import PICTURE
from engine.render.pass_bindings import PassBindings
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass, check_declarations
from engine.render.renderer import Renderer, ShaderInputs
from engine.render.slots import OUTPUT, SCENE_COLOR, SCENE_DEPTH, SHADOW_ATLAS
from engine.render.view_plan import ViewPlan
from engine.render.view_targets import SCENE, ViewTargets

Step = tuple[esper.Processor, Callable[[float], None]]  # a system, and what to call with `dt`


class Director(Protocol):
    """Lets a window keep its last picture in place of drawing one, or draw a frame twice."""

    def before_extraction(self) -> None: ...
    def keeps_scene(self, frame: Frame) -> bool:
        """Return whether no pass need run."""

    def keeps_panels(self, frame: Frame) -> bool:
        """Return whether the systems after the passes need not run either."""

    def restore_scene(self) -> None:
        """Put the kept scene in the picture, for those systems to draw over."""

    def before_passes(self, frame: Frame) -> None: ...
    def note_main_view(self, view: View) -> None:
        """Take note of the main view as the passes will draw it."""

    def before_texture(self, frame: Frame, view: View) -> bool:
        """Return whether a view with a `target` is drawn now, and not just its shadow maps."""

    def after_texture(self, frame: Frame, view: View) -> bool:
        """Return whether what such a view has drawn may go into its texture."""

    def redraws(self, frame: Frame) -> bool:
        """Return whether the passes must run again, with the frame that is now the current one."""


class PassRunner:
    """Turns a frame's list of systems into steps, in which the passes come once for each view."""

    def __init__(self, renderer: Renderer, frame_state: FrameState) -> None:
        self._renderer, self._frame_state = renderer, frame_state
        self._lender = TargetLender(renderer.device)
        self._own: Container[int] = ()
        self._passes: list[RenderPass] = []  # as the last frame had them
        self._kept: set[str] = {PICTURE}  # the names of their persistent slots
        self._bindings: dict[int, PassBindings] = {}  # by the pass's id
        self._with_light: dict[int, ViewTargets] = {}  # by view: those that `light_of` can read
        self._is_repeating = False  # whether the passes have already run in this frame
        self._has_left_out = False  # a game's pass, from a picture that will be drawn again
        self.director: Director | None = None  # for the next call of `steps`

    def steps(
        self,
        systems: list[esper.Processor],
        installed: list[esper.Processor],
        priorities: tuple[int, int],
        own: Container[int],
    ) -> Iterator[Step]:
        """Yield a step for each of `systems`, and more for the passes if there are several views.

        Other systems that lie among the passes run with the main view. `priorities` are those of
        "visibility" and "hud": a pass after the HUD draws once, over the window's picture.
        `installed` also holds the systems that this frame skips, whose persistent slots are kept.
        `own` has the ids of the engine's systems: any other that is no pass runs with the scene or
        the picture bound.
        """
        self._own, director, self.director = own, self.director, None
        self._is_repeating = False
        passes, each_view = list[RenderPass](), list[RenderPass]()
        start = end = len(systems)  # of those that the main view runs in its turn
        for index, system in enumerate(systems):
            is_early = system.priority >= priorities[0] and self._frame_state.frame is None
            if is_early or not isinstance(system, RenderPass):
                continue
            if not passes:
                start = end = index
            passes += [system]
            if system.priority >= priorities[1]:
                each_view, end = each_view + [system] * bool(system.per_view), index + 1
        for system in systems[:start]:
            if director and system.priority == priorities[0]:
                director.before_extraction()
            is_pass = isinstance(system, RenderPass)
            yield system, functools.partial(_refuse, system) if is_pass else system.process
        frame = self._frame_state.frame
        if frame is None or not passes:
            for system in systems[start:]:
                yield system, system.process
            return
        if director and director.keeps_scene(frame):
            self._renderer.load(frame)
            has_games = any(id(it) not in own for it in systems[end:])  # which may draw anything
            if has_games or not director.keeps_panels(frame):
                director.restore_scene()
                for system in systems[end:]:
                    lent = functools.partial(self._run_on_picture, system)
                    yield system, system.process if id(system) in own else lent
                    self._renderer.device.forget_state()
            return
        # A game's system may use the scene's depths without declaring them.
        is_watched = self._renderer.recorder or not all(id(it) in own for it in systems[start:])
        while True:
            if director:
                director.before_passes(frame)
            self._begin_frame(frame, [it for it in installed if isinstance(it, RenderPass)])
            main_plan = self._plan(passes, frame.main)
            if director:
                director.note_main_view(main_plan.view)
            for view in frame.views:
                is_main = view is frame.main
                plan = main_plan if is_main else self._plan(each_view, view)
                inputs, targets = self._begin_view(frame, plan, main_plan, is_main=is_main)
                targets.shares_depth = bool(is_watched) or plan.depth_users > 1
                if is_main:
                    main = inputs, targets
                drawing = systems[start:end] if is_main else each_view
                if director and view.target and not director.before_texture(frame, view):
                    shadows = [it for it in each_view if SHADOW_ATLAS in it.writes]
                    yield from self._view_steps(shadows, plan, inputs, targets)
                    continue
                yield from self._view_steps(drawing, plan, inputs, targets)
                if not (director and view.target) or director.after_texture(frame, view):
                    self._end_view(inputs.view, targets)
            if not (director and director.redraws(frame) and (frame := self._frame_state.frame)):
                break
            self._is_repeating = True
        self._is_repeating = False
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
        with self._renderer.shaders.compiler.skipping_nothing():
            for _, step in self._unrecorded_steps(each_view, plan, inputs, targets):
                step(0)
        return targets

    def draw_texture(self, passes: Sequence[RenderPass], frame: Frame, view: View) -> None:
        """Draw a view of the last frame into its `target`, which that frame left as it was."""
        targets = self.draw_view(passes, frame, view)
        self._end_view(self._plan(passes, view).view, targets)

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
        identities = list(map(id, passes))
        if identities != list(map(id, self._passes)):
            self._forget_all_but(set(identities))
            self._passes = passes
        kept = (
            self._kept - {SHADOW_ATLAS.name} if 0 in frame.main.shadows.atlas_size else self._kept
        )
        pool.free_unused({None, *[view.key for view in frame.views]}, kept)
        renderer.canvas.begin_frame(frame)
        if renderer.recorder:
            renderer.recorder.begin_frame()
        self._with_light, self._has_left_out = {}, False

    def _forget_all_but(self, identities: set[int]) -> None:
        """Free what the other passes kept, so that a new level's slots do not inherit it."""
        self._bindings = {key: it for key, it in self._bindings.items() if key in identities}
        kept = {PICTURE}.union(*(it.persistent_names for it in self._bindings.values()))
        for key in [key for key in self._renderer.pool.images if key[1] in self._kept - kept]:
            self._renderer.pool.drop(key)
        self._kept = kept

    def _plan(self, passes: Sequence[RenderPass], view: View) -> ViewPlan:
        """Plan a view. A pass is bound when it is first seen, and when its slots are assigned."""
        for it in passes:
            bound = self._bindings.get(id(it))
            if not (bound and bound.owner is it and bound.declared == (it.reads, it.writes)):
                check_declarations(it)
                self._bindings[id(it)] = PassBindings(it, it.reads, it.writes, self._renderer)
                self._kept |= self._bindings[id(it)].persistent_names
        return ViewPlan(view, passes, self._bindings)

    def _begin_view(
        self, frame: Frame, plan: ViewPlan, main_plan: ViewPlan, *, is_main: bool = False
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
        if _lacks_lit_pass(plan):
            scene = targets.framebuffer((SCENE_COLOR, SCENE_DEPTH))
            scene.begin(State())
            scene.clear((0, 0, 0, 1))
            targets.written |= {SCENE_COLOR.name, SCENE_DEPTH.name}
        if is_main:
            renderer.main = inputs
            return inputs, targets
        for render_pass in self._passes:
            if not render_pass.per_view and (bound := main_plan.enabled.get(id(render_pass))):
                inputs.publish(bound.published)
                bound.count_persistent_as_written(targets)
        return inputs, targets

    def _view_steps(
        self,
        systems: Sequence[esper.Processor],
        plan: ViewPlan,
        inputs: ShaderInputs,
        targets: ViewTargets,
    ) -> Iterator[Step]:
        if not (recorder := self._renderer.recorder):
            yield from self._unrecorded_steps(systems, plan, inputs, targets)
            return
        for system in systems:
            recorder.begin()
            yield from self._unrecorded_steps([system], plan, inputs, targets)
            if not isinstance(system, RenderPass):
                recorder.end_system(inputs.view, targets)
            elif id(system) in plan.enabled:
                recorder.end(inputs.view, targets, system.writes)
            elif inputs is self._renderer.main:
                recorder.end(inputs.view, targets, None)

    def _unrecorded_steps(
        self,
        systems: Sequence[esper.Processor],
        plan: ViewPlan,
        inputs: ShaderInputs,
        targets: ViewTargets,
    ) -> Iterator[Step]:
        advances = inputs is self._renderer.main and not self._is_repeating
        for system in systems:
            if not isinstance(system, RenderPass):
                is_own = id(system) in self._own
                lent = functools.partial(self._run_on_target, system, inputs.view, targets)
                step = system.process if is_own else lent
                yield system, functools.partial(_in_no_time, step) if self._is_repeating else step
                self._renderer.device.forget_state()  # it may have called GL
                continue
            identity = id(system)
            if identity in plan.errors:
                yield system, functools.partial(_raise, plan.errors[identity])
            elif advances and (identity not in plan.enabled or type(system).process is not _IDLE):
                yield system, system.process
            if identity in plan.enabled:
                yield (
                    system,
                    functools.partial(self._draw, system, plan.enabled[identity], inputs, targets),
                )
            if identity not in self._own:  # a game's pass may have called GL
                self._renderer.device.take_back()

    def _draw(
        self,
        render_pass: RenderPass,
        bound: PassBindings,
        inputs: ShaderInputs,
        targets: ViewTargets,
        dt: float,
    ) -> None:
        device = self._renderer.device
        device.is_in_games_pass = not bound.is_engines
        try:
            # It may keep what it sees, or need what an earlier pass did not draw.
            if bound.persistent_names or device.is_shared or self._has_left_out:
                self._renderer.shaders.compiler.refuse_to_read_skips()
            bound.published = {}
            render_pass.draw(inputs.view, PassContext(bound, inputs, targets))
        except Postponed:
            self._has_left_out = True
            targets.written |= bound.written_names & SCENE  # which the engine's passes read
        finally:
            device.is_in_games_pass = False
        if bound.persistent_names:
            bound.count_persistent_as_written(targets)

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

    def _run_on_picture(self, system: esper.Processor, dt: float) -> None:
        picture = self._renderer.canvas.picture
        assert picture
        with self._lender.lend(picture, picture.size):
            system.process(dt)

    def _end_view(self, view: View, targets: ViewTargets) -> None:
        if OUTPUT.name not in targets.written and SCENE_COLOR.name in targets.written:
            targets.copy(SCENE_COLOR, OUTPUT)
        renderer = self._renderer
        is_whole = not renderer.shaders.compiler.pending
        if is_whole and view.effects.hdr_target and view.size == view.viewport[2:]:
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


def _lacks_lit_pass(plan: ViewPlan) -> bool:
    """Return whether a pass reads the scene before any has drawn it."""
    for bound in reversed(plan.enabled.values()):
        if SCENE_COLOR.name in bound.by_sampler:
            return SCENE_COLOR.name in bound.read_names
    return False


def _in_no_time(step: Callable[[float], None], dt: float) -> None:
    step(0)


def _refuse(render_pass: esper.Processor, dt: float) -> None:
    name = type(render_pass).__name__
    raise GraphicsError(f"{name} draws, so add it with app.add_system, and not through esper")


def _raise(error: Exception, dt: float) -> None:
    raise error
