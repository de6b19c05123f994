"""Repeats the render passes for each view of a frame."""

import functools
import itertools
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Protocol

import esper

from engine.core.errors import GraphicsError
from engine.extract.frame import Frame, FrameState, View
from engine.gpu.targets import Framebuffer
from engine.render.render_pass import RenderPass
from engine.render.renderer import Renderer
from engine.render.slots import OUTPUT, SCENE_COLOR, SHADOW_ATLAS
from engine.render.system_order import SystemOrder
from engine.render.view_drawer import OpenView, Step, ViewDrawer
from engine.render.view_targets import ViewTargets

_PROCESS = attrgetter("process")


class Director(Protocol):
    """Lets a window keep its last picture in place of drawing one, or draw a frame twice."""

    def before_extraction(self) -> list[tuple[Frame, View]]:
        """Return the views that the last frame left out of their textures, and that are due."""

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
        self._drawer = ViewDrawer(renderer)
        self._order: SystemOrder | None = None  # of the last frame
        self._with_light: dict[int, ViewTargets] = {}  # by view: those that `light_of` can read
        self.director: Director | None = None  # for the next call of `steps`

    def steps(
        self,
        systems: list[esper.Processor],
        installed: list[esper.Processor],
        priorities: tuple[int, int],
        own: Container[int],
    ) -> Iterator[Step]:
        """Return a step for each of `systems`, and more for the passes if there are several views.

        Other systems that lie among the passes run with the main view. `SystemOrder` describes the
        arguments. A game's system that is no pass runs with the scene or the picture bound.
        """
        self._drawer.own, director, self.director = own, self.director, None
        order, has_frame = self._order, self._frame_state.frame is not None
        if not (order and order.is_of(systems, installed, has_frame=has_frame)):
            order = SystemOrder(systems, installed, priorities, own, has_frame=has_frame)
            self._order = order
        return itertools.chain.from_iterable(self._stages(order, director))

    def draw_view(self, passes: Sequence[RenderPass], frame: Frame, view: View) -> ViewTargets:
        """Draw one more view of the last frame, without showing it.

        Give the view a key of its own. Its textures last until the frame after next.
        """
        each_view = [it for it in passes if it.per_view]
        opened = self._reopen(passes, each_view, frame, view)
        with self._renderer.shaders.compiler.skipping_nothing():
            for _, step in self._drawer.steps(each_view, opened):
                step(0)
        return opened.targets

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
            passes = itertools.takewhile(lambda it: OUTPUT not in it.writes, self._drawer.passes)
            targets = self.draw_view(list(passes), frame, again)
        return targets.readable(SCENE_COLOR)

    def _stages(self, order: SystemOrder, director: Director | None) -> Iterator[Iterable[Step]]:
        """Yield the steps in runs. Each is worked out once those before it have been taken."""
        plain_steps = _refusing_passes if order.has_early_pass else _plain_steps
        yield plain_steps(order.simulating)
        if director and order.extracting:
            for last, view in director.before_extraction():
                yield self._late_steps(last, view, order)
        self._frame_state.has_only_own_passes = order.has_only_own_passes
        yield plain_steps(order.extracting)
        frame = self._frame_state.frame
        if frame is None or not order.passes:
            yield _plain_steps([*order.drawing, *order.finishing])
        elif director and director.keeps_scene(frame):
            yield self._steps_over_kept_scene(frame, order, director)
        else:
            yield from self._drawing_stages(frame, order, director)

    def _reopen(
        self, passes: Sequence[RenderPass], each_view: list[RenderPass], frame: Frame, view: View
    ) -> OpenView:
        drawer = self._drawer
        self._renderer.load(frame)
        return drawer.open(frame, drawer.plan(each_view, view), drawer.plan(passes, frame.main))

    def _late_steps(self, frame: Frame, view: View, order: SystemOrder) -> Iterator[Step]:
        """Draw a view of the last frame into its `target`, without the passes added since."""
        earlier = {*map(id, self._drawer.passes)}
        passes = [it for it in order.passes if id(it) in earlier]
        each_view = [it for it in order.each_view if id(it) in earlier]
        opened = self._reopen(passes, each_view, frame, view)
        yield from self._drawer.steps(each_view, opened)
        self._show(opened)

    def _steps_over_kept_scene(
        self, frame: Frame, order: SystemOrder, director: Director
    ) -> Iterator[Step]:
        self._renderer.load(frame)
        if order.games_finish or not director.keeps_panels(frame):  # a game may draw anything
            director.restore_scene()
            for system in order.finishing:
                lent = functools.partial(self._drawer.run_on_picture, system)
                yield system, system.process if id(system) in self._drawer.own else lent
                self._renderer.device.forget_state()

    def _drawing_stages(
        self, frame: Frame, order: SystemOrder, director: Director | None
    ) -> Iterator[Iterable[Step]]:
        drawer, recorder, is_repeat = self._drawer, self._renderer.recorder, False
        steps_of = drawer.recorded_steps if recorder else drawer.steps
        # A game's system may use the scene's depths without declaring them.
        is_watched = bool(recorder) or order.games_draw
        while True:
            if director:
                director.before_passes(frame)
            drawer.begin_frame(frame, order.installed_passes)
            self._with_light, main_plan = {}, drawer.plan(order.passes, frame.main)
            if director:
                director.note_main_view(main_plan.view)
            for view in frame.views:
                is_main = view is frame.main
                systems: Sequence[esper.Processor] = order.drawing if is_main else order.each_view
                plan = main_plan if is_main else drawer.plan(order.each_view, view)
                opened = drawer.open(frame, plan, main_plan)
                opened.targets.shares_depth = is_watched or plan.depth_users > 1
                if is_main:
                    main = opened
                if director and view.target and not director.before_texture(frame, view):
                    shadows = [it for it in order.each_view if SHADOW_ATLAS in it.writes]
                    yield steps_of(shadows, opened, is_repeat=is_repeat)
                    continue
                yield steps_of(systems, opened, is_repeat=is_repeat)
                if not (director and view.target) or director.after_texture(frame, view):
                    self._show(opened)
            if not (director and director.redraws(frame) and (again := self._frame_state.frame)):
                break
            frame, is_repeat = again, True
        main.targets.output = self._renderer.canvas.picture_texture
        main.targets.written |= {OUTPUT.name}
        yield steps_of(order.finishing, main)

    def _show(self, opened: OpenView) -> None:
        view, is_whole = opened.plan.view, not self._renderer.shaders.compiler.pending
        if is_whole and view.effects.hdr_target and view.size == view.viewport[2:]:
            self._with_light[view.key] = opened.targets
        self._drawer.show(opened)


def _plain_steps(systems: list[esper.Processor]) -> Iterator[Step]:
    return zip(systems, map(_PROCESS, systems), strict=True)


def _refusing_passes(systems: list[esper.Processor]) -> Iterator[Step]:
    for it in systems:
        yield it, functools.partial(_refuse, it) if isinstance(it, RenderPass) else it.process


def _refuse(render_pass: esper.Processor, dt: float) -> None:
    name = type(render_pass).__name__
    raise GraphicsError(f"{name} draws, so add it with app.add_system, and not through esper")
