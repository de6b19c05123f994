"""Draws one view of a frame: plans its passes, finds its targets, and shows what they drew."""

import functools
from collections.abc import Callable, Container, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

import esper

from engine.extract.frame import Effects, Frame, View
from engine.gpu.compiler import Postponed
from engine.gpu.lent_target import TargetLender
from engine.gpu.state import State
from engine.gpu.textures import Texture
from engine.render.binding_cache import BindingCache
from engine.render.bundle_cache import BundleCache
from engine.render.canvas import PICTURE
from engine.render.pass_bindings import PassBindings
from engine.render.pass_context import PassContext
from engine.render.render_pass import RenderPass, check_declarations
from engine.render.renderer import Renderer, ShaderInputs
from engine.render.slots import OUTPUT, SCENE_COLOR, SCENE_DEPTH, SHADOW_ATLAS
from engine.render.view_plan import ViewPlan
from engine.render.view_targets import SCENE, ViewTargets

Step = tuple[esper.Processor, Callable[[float], None]]  # a system, and what to call with `dt`

_IDLE = RenderPass.process
_KEY = attrgetter("key")
_SLOTS, _DECLARED = attrgetter("reads", "writes"), attrgetter("declared")
# A fade changes these two in each frame, and no texture depends on them.
_SWITCHES = attrgetter(*(it for it in Effects._fields if it not in ("exposure", "bloom")))


class OpenView(NamedTuple):
    """Holds what the passes of one view draw with."""

    plan: ViewPlan
    inputs: ShaderInputs
    targets: ViewTargets


class ViewDrawer:
    """Keeps the bindings of the installed passes, and runs those passes for a view."""

    def __init__(self, renderer: Renderer) -> None:
        self._renderer, self._lender = renderer, TargetLender(renderer.device)
        self.own: Container[int] = ()  # the ids of the engine's systems
        self.passes: list[RenderPass] = []  # that are installed, as the last frame had them
        self._kept = frozenset([PICTURE])  # the names of their persistent slots
        self._bindings: dict[int, PassBindings] = {}  # by the pass's id
        self._bundles: dict[int, BundleCache] = {}  # by the key of a view
        self._has_left_out = False  # a game's pass, from a picture that will be drawn again

    def begin_frame(self, frame: Frame, installed: list[RenderPass]) -> None:
        """Upload a frame, and free the textures that the last one did not use."""
        renderer, keys = self._renderer, frozenset([None, *map(_KEY, frame.views)])
        renderer.load(frame)
        if installed is not self.passes:
            self._forget_all_but(installed)
        has_atlas = 0 not in frame.main.shadows.atlas_size
        renderer.pool.free_unused(
            keys, self._kept if has_atlas else self._kept - {SHADOW_ATLAS.name}
        )
        renderer.canvas.begin_frame(frame)
        if renderer.recorder:
            renderer.recorder.begin_frame()
        self._has_left_out = False

    def plan(self, passes: Sequence[RenderPass], view: View) -> ViewPlan:
        """Plan a view. A pass is bound when it is first seen, and when its slots are assigned."""
        known = [*filter(None, map(self._bindings.get, map(id, passes)))]
        is_current = [*map(_DECLARED, known)] == [*map(_SLOTS, passes)]
        return ViewPlan(view, known if is_current else [*map(self._bound, passes)])

    def open(self, frame: Frame, plan: ViewPlan, main_plan: ViewPlan) -> OpenView:
        """Upload a view's lights, and return what its passes draw with."""
        renderer, view, is_main = self._renderer, plan.view, plan is main_plan
        while main_plan.stopped:
            stopped = main_plan.stopped.pop()
            stopped.has_history = False
            self._free(stopped.persistent_names)
        inputs, pool = renderer.load_view(frame, view), renderer.pool
        output = renderer.canvas.output_of(view, is_main=is_main)
        samples, caches = renderer.canvas.samples_of(view), self._caches_for(frame, plan, output)
        targets = ViewTargets(
            pool, renderer.fullscreen, view, output, samples, *caches, separate=plan.separate
        )
        targets.layer_counts = plan.layer_counts
        if plan.lacks_lit_pass:
            scene = targets.framebuffer((SCENE_COLOR, SCENE_DEPTH))
            scene.begin(State())
            scene.clear((0, 0, 0, 1))
            targets.written |= SCENE
        if is_main:
            renderer.main = inputs
        for render_pass in () if is_main else self.passes:
            if not render_pass.per_view and (bound := main_plan.enabled.get(id(render_pass))):
                inputs.publish(bound.published)
                bound.count_persistent_as_written(targets)
        return OpenView(plan, inputs, targets)

    def steps(
        self, systems: Sequence[esper.Processor], view: OpenView, *, is_repeat: bool = False
    ) -> Iterator[Step]:
        """Yield the steps of some systems for a view. In a repeat of a frame, no time passes."""
        (plan, inputs, targets), device = view, self._renderer.device
        advances = inputs is self._renderer.main and not is_repeat
        for system in systems:
            bound = plan.enabled.get(identity := id(system))
            if bound and identity in self.own:  # whose `process` does nothing
                yield system, functools.partial(self._draw, bound, inputs, targets)
            elif isinstance(system, RenderPass):
                if identity in plan.errors:
                    yield system, functools.partial(_raise, plan.errors[identity])
                elif advances and (not bound or type(system).process is not _IDLE):
                    yield system, system.process
                if bound:
                    yield system, functools.partial(self._draw, bound, inputs, targets)
                if identity not in self.own:  # a game's pass may have called GL
                    device.take_back()
            else:
                step: Callable[[float], None] = system.process
                if identity not in self.own:
                    step = functools.partial(self._run_on_target, system, inputs.view, targets)
                yield system, functools.partial(_in_no_time, step) if is_repeat else step
                if identity not in self.own or device.is_shared:  # it may have called GL
                    device.forget_state()

    def recorded_steps(
        self, systems: Sequence[esper.Processor], view: OpenView, *, is_repeat: bool = False
    ) -> Iterator[Step]:
        """Yield what `steps` does, and tell the renderer's recorder of each system."""
        (plan, inputs, targets), recorder = view, self._renderer.recorder
        assert recorder
        for system in systems:
            recorder.begin()
            yield from self.steps([system], view, is_repeat=is_repeat)
            if not isinstance(system, RenderPass):
                recorder.end_system(inputs.view, targets)
            elif id(system) in plan.enabled:
                recorder.end(inputs.view, targets, system.writes)
            elif inputs is self._renderer.main:
                recorder.end(inputs.view, targets, None)

    def show(self, opened: OpenView) -> None:
        """Put what a view has drawn in the window's picture, or in its `target`."""
        renderer, view, targets = self._renderer, opened.plan.view, opened.targets
        if OUTPUT.name not in targets.written and SCENE_COLOR.name in targets.written:
            targets.copy(SCENE_COLOR, OUTPUT)
        if view.target is None:
            renderer.canvas.show(view, targets.output)
            return
        light = targets.texture(SCENE_COLOR) if view.effects.hdr_target else None
        uniforms = {"output_picture": targets.output, "scene_color": light}
        features = frozenset(["HDR_TARGET"] if light else [])
        with renderer.uploads.drawn(view.target).drawing(view.viewport):
            renderer.fullscreen.draw("render_texture.frag", uniforms, features)

    def run_on_picture(self, system: esper.Processor, dt: float) -> None:
        """Run a game's system with the window's picture bound."""
        picture = self._renderer.canvas.picture
        assert picture
        with self._lender.lend(picture, picture.size):
            system.process(dt)

    def _bound(self, render_pass: RenderPass) -> PassBindings:
        bound = self._bindings.get(id(render_pass))
        if not (bound and bound.declared == _SLOTS(render_pass)):
            check_declarations(render_pass)
            bound = self._bindings[id(render_pass)] = PassBindings(render_pass, self._renderer)
            self._kept |= bound.persistent_names
        return bound

    def _forget_all_but(self, passes: list[RenderPass]) -> None:
        """Free what the other passes kept, so that a new level's slots do not inherit it."""
        identities, self.passes = {*map(id, passes)}, passes
        self._bindings = {key: it for key, it in self._bindings.items() if key in identities}
        kept = frozenset([PICTURE]).union(*(it.persistent_names for it in self._bindings.values()))
        self._free(self._kept - kept)
        self._kept = kept
        self._renderer.binding_caches.clear()

    def _free(self, names: Container[str]) -> None:
        pool = self._renderer.pool
        for key in [key for key in pool.images if key[1] in names]:
            pool.drop(key)

    def _caches_for(
        self, frame: Frame, plan: ViewPlan, output: Texture
    ) -> tuple[BindingCache, BundleCache]:
        view, renderer = plan.view, self._renderer
        pool, caches, shaders = renderer.pool, renderer.binding_caches, renderer.shaders
        sizes = view.size, view.shadows.atlas_size, plan.layer_counts, pool.stand_ins
        layout = sizes, _SWITCHES(view.effects), plan.separate
        if not (cache := caches.get(view.key)) or cache.layout != layout:
            for key in caches.keys() - map(_KEY, frame.views):  # of cameras that stopped
                del caches[key]
            self._bundles = {key: it for key, it in self._bundles.items() if key in caches}
            cache = caches[view.key] = BindingCache(pool, layout)
        made_for = cache, output, pool.arrangement.revision, shaders.revision
        if not (bundles := self._bundles.get(view.key)) or bundles.made_for != made_for:
            bundles = BundleCache(renderer.device, pool, shaders.compiler, made_for)
            self._bundles[view.key] = bundles
        return cache, bundles

    def _draw(
        self, bound: PassBindings, inputs: ShaderInputs, targets: ViewTargets, dt: float
    ) -> None:
        device = self._renderer.device
        device.is_in_games_pass = not bound.is_engines
        try:
            # It may keep what it sees, or need what an earlier pass did not draw.
            if bound.persistent_names or device.is_shared or self._has_left_out:
                self._renderer.shaders.compiler.refuse_to_read_skips()
            bound.published = {}
            bound.owner.draw(inputs.view, PassContext(bound, inputs, targets))
        except Postponed:
            self._has_left_out = True
            targets.written |= bound.written_names & SCENE  # which the engine's passes read
        finally:
            device.is_in_games_pass = False
            if bound.persistent_names:
                bound.has_history = bound.is_engines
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


def _in_no_time(step: Callable[[float], None], dt: float) -> None:
    step(0)


def _raise(error: Exception, dt: float) -> None:
    raise error
