"""Runs one frame, from top to bottom: the systems in their order, and how `dt` reaches them.

`MainLoop.run` measures a frame's time and calls `App.step`, which calls `MainLoop.step`. Its
`_run_systems` scales `dt` to game time, and `Schedule.run` gives that to each system's `process`.
`PhysicsSystem.process` divides it into fixed steps.
"""

import contextlib
import inspect
import time
from collections.abc import Callable, Sequence

import esper

from engine.app.gc_freezer import GcFreezer
from engine.app.level_switcher import LevelSwitcher
from engine.app.loading_screen import LoadAbandoned
from engine.app.runtime import Runtime
from engine.app.schedule import ScheduledSystem
from engine.app.timestep_limiter import TimestepLimiter
from engine.app.window_loop import WindowLoop
from engine.core import paths
from engine.render.render_pass import RenderPass
from engine.scripting.recording import Recording, frames_of
from engine.systems.billboards import BillboardSystem
from engine.systems.bounce_pass import BouncePass
from engine.systems.depth_prepass import DepthPrepass
from engine.systems.effects_pass import EffectsPass
from engine.systems.flashlight import FlashlightSystem
from engine.systems.fog_pass import FogPass
from engine.systems.input import InputSystem, begin_frame
from engine.systems.lit_pass import LitPass
from engine.systems.occlusion_pass import OcclusionPass
from engine.systems.overlay import OverlaySystem
from engine.systems.particles import ParticleSystem
from engine.systems.post_pass import PostPass
from engine.systems.reflection_pass import ReflectionPass
from engine.systems.scripts import ScriptSystem
from engine.systems.shadow_pass import ShadowPass
from engine.systems.third_person import ThirdPersonSystem
from engine.systems.transforms import TransformSystem
from engine.world import active_cameras, journal

_SINGLE_STEP = 1 / 60  # seconds, for the sandbox's Step button
_IDLE_WHILE_SETTLING = "input", "scripts", "navigation", "physics", "sound", "sandbox"
_MINIMISED_PAUSE = 0.02  # seconds; a minimised window has no screen refresh to wait for


def systems_in_order(app: object, runtime: Runtime) -> list[ScheduledSystem]:
    """Return the engine's systems. `app` is what the game's scripts are given."""
    scene, settings, controls = runtime.scene, runtime.settings, runtime.controls
    current, display, frame_state = runtime.current, runtime.display, runtime.frame_state
    renderer = runtime.renderer
    systems = [
        # Call the key handlers, and steer a FirstPerson or a ThirdPerson.
        ("input", 200, InputSystem(scene, controls, current)),
        # Wake coroutines and tweens, and call each `update` and Script.
        ("scripts", 100, ScriptSystem(app, scene, current)),
        # A game's own processors have priority 0 unless they ask for another, so they run here.
        # Find paths for the NavAgents, and set how their Characters walk.
        ("navigation", -15, runtime.navigation),
        # Take fixed steps, each after `fixed_update`, and announce touches.
        ("physics", -25, runtime.physics),
        # Sample clips into the Transforms and Morphs of models' parts.
        ("animation", -50, runtime.animation),
        # Put each ThirdPerson camera behind its target, and out of the walls.
        ("third_person", -75, ThirdPersonSystem(scene, display, runtime.physics.casts)),
        # Put each flashlight in the camera's hand, now that the camera has moved.
        ("flashlight", -100, FlashlightSystem(scene, controls, current, runtime.physics.room)),
        # Work out the world matrices of what moved.
        ("transforms", -200, TransformSystem(scene)),
        # Give each Sprite and Label its mesh and material, and play sprite sheets.
        ("billboards", -215, BillboardSystem(scene, runtime.warn_once)),
        # Give birth to particles, along the paths that their emitters took.
        ("particles", -230, ParticleSystem(scene, settings, runtime.overrides, frame_state)),
        # Start, pan and end sounds.
        ("sound", -250, runtime.sound),
        # Cull, batch, plan the shadow maps and bin the lights into a Frame, which is plain data.
        ("visibility", -300, runtime.visibility),
        # The passes from here to "post" are repeated for each view of the frame.
        # Redraw the tiles of the shadow atlas that are out of date.
        ("shadows", -400, ShadowPass()),
        # Draw depths at half size, if a pass below reads them.
        ("prepass", -450, DepthPrepass()),
        # Work out the light that the fog scatters, at half size.
        ("fog", -500, FogPass()),
        # Work out ambient occlusion, at half size.
        ("occlusion", -550, OcclusionPass()),
        # Trace rays for the light that comes from other surfaces and the sky.
        ("bounce", -575, BouncePass()),
        # Trace rays for what the smooth surfaces mirror.
        ("reflections", -590, ReflectionPass()),
        # Shade the opaque meshes in one forward pass, and then the see-through ones by layers.
        ("lit", -600, LitPass()),
        # Run the game's post effects.
        ("effects", -625, EffectsPass(current)),
        # Add bloom, and tone map.
        ("post", -650, PostPass(conditional_bloom=runtime.device.driver.tuning.conditional_bloom)),
        # Draw the game's text, images and crosshairs.
        ("hud", -675, runtime.hud),
        # Draw the list of keys, the statistics and the debug shapes.
        (
            "overlay",
            -700,
            OverlaySystem(
                runtime.overlay,
                scene,
                frame_state,
                display,
                runtime.clock,
                settings,
                runtime.stats,
                controls,
                renderer,
                {
                    "colliders": runtime.physics.outlines,
                    "joints": runtime.physics.joint_outlines,
                    "navigation": runtime.navigation.debug_lines,
                },
                lambda: runtime.hud_layout.modal is not None,
                runtime.overrides,
            ),
        ),
        # Run the editor, once it has been opened.
        ("sandbox", -750, runtime.sandbox),
    ]
    return [ScheduledSystem(*system) for system in systems]


class MainLoop:
    """Runs the frames of one App."""

    def __init__(
        self, runtime: Runtime, level_switcher: LevelSwitcher, window_loop: WindowLoop | None
    ) -> None:
        self._runtime = runtime
        self._level_switcher = level_switcher
        self._window_loop = window_loop
        self._gc_freezer = GcFreezer()
        self._single_steps_taken = 0
        self._last_level = ""  # the world of the level that the last frame ran in
        self._is_in_frame = self._is_quitting = False
        self.recording: Recording | None = None
        if window_loop:
            level_switcher.on_loading = window_loop.loading_screen.begin

    def run(self, step: Callable[[float], None]) -> None:
        """Call `step` with each frame's time, until the window closes or `quit` is called."""
        if self._window_loop is None:
            raise RuntimeError("run() needs a window: drive a headless or mocked App with step()")
        runtime, loop, window = self._runtime, self._window_loop, self._window_loop.window
        self._is_quitting = False
        window.close_requested &= loop.loading_screen.is_loading
        limiter, last = TimestepLimiter(), time.perf_counter()

        def frame() -> bool:
            nonlocal last
            if self._is_quitting or window.close_requested:
                self._is_quitting = window.close_requested = False
                if runtime.sandbox.allows("Closing", self._end):
                    return False
            now = time.perf_counter()
            runtime.clock.real_dt, last = now - last, now
            with contextlib.suppress(LoadAbandoned):  # the next frame finds the request to close
                step(limiter.next_dt(runtime.clock.real_dt, runtime.physics.stepping_seconds))
            if runtime.frame_state.frame is None:
                time.sleep(_MINIMISED_PAUSE)
            loop.rest()
            return True

        loop.director.is_playing = True
        try:
            window.event_loop.run(frame)
        finally:
            loop.director.is_playing = False

    def step(self, dt: float, only: Sequence[str] | None = None) -> None:
        """Run one frame: take input, switch level if that is due, run the systems, and show it.

        With `only`, it runs just the systems of those names.
        """
        if self._is_in_frame:
            raise RuntimeError(
                "step() cannot run a frame inside another frame: "
                "to wait for the next one, use `await app.wait()` in an async function"
            )
        start, runtime = time.perf_counter(), self._runtime
        if self._window_loop:
            self._window_loop.poll()
        if self.recording is not None and not runtime.frame_state.settles:
            frames_of(self.recording).append((dt, runtime.controls.take_log()))
        self._level_switcher.play(lambda: self._run_systems(dt, only))
        if self._window_loop:
            self._window_loop.present()
        if runtime.device.is_shared:  # the game may call GL before the next frame draws
            runtime.device.unbind()
            runtime.device.note_other_calls()
        self._gc_freezer.after_frame(runtime.stats.entities)
        if runtime.navigation.is_in_use:  # its tiles are many objects, which set off collections
            self._gc_freezer.freeze_once()
        runtime.stats.frame_ms = 1000 * (time.perf_counter() - start)

    def settle(self) -> None:
        """Draw one frame in which what converges reaches its end. It takes no input."""
        self._runtime.frame_state.settles = True
        try:
            self.step(0)
        finally:
            self._runtime.frame_state.settles = False

    def quit(self) -> None:
        """Make `run` return after this frame, or stop a play that the sandbox began."""
        if not self._runtime.sandbox.stop_trying():
            self._end()

    def _end(self) -> None:
        self._is_quitting = True

    def close(self) -> None:
        self._gc_freezer.close()

    def _run_systems(self, dt: float, only: Sequence[str] | None) -> None:
        runtime, level = self._runtime, self._runtime.current.level
        runtime.device.draw_calls = runtime.device.triangles = 0
        runtime.clock.dt = dt
        last_frame = only and runtime.frame_state.frame
        systems = self._choose_systems(only)

        # The systems get game time: the sandbox may slow or hold it, and so may the game.
        overrides = runtime.overrides
        settles = runtime.frame_state.settles
        is_single_step = not settles and self._single_steps_taken != overrides.steps_requested
        if is_single_step:
            self._single_steps_taken = overrides.steps_requested
        game_dt = _SINGLE_STEP if is_single_step else dt * overrides.speed
        game_dt = 0 if level.paused else game_dt * level.time_scale
        is_held = settles or not (overrides.speed or is_single_step)
        level.has_run |= not is_held

        director = self._window_loop.director if self._window_loop else None
        self._is_in_frame = True
        try:
            if director:
                director.begin_frame()
            with (
                level.running_game_code(),
                paths.relative_to_script(inspect.currentframe(), level.file),
            ):
                if runtime.physics.unfinished and game_dt:
                    self._finish_saved_frame(systems, runtime.physics.unfinished.dt)
                if settles:
                    runtime.scene.sync()
                elif not self._runs("input", systems):
                    begin_frame(runtime.scene, runtime.controls, level, game_dt)
                is_directed = only is None and director and self._runs("visibility", systems)
                runtime.schedule.passes.director = director if is_directed else None
                runtime.stats.system_ms = runtime.schedule.run(
                    systems, game_dt, self._level_switcher.report_error, held=is_held
                )
        except BaseException:
            if runtime.frame_state.frame:  # it was planned, and perhaps never drawn
                runtime.visibility.forget()
            raise
        finally:
            self._is_in_frame = False
            if director:
                director.shaders.end_frame()
        was_extracted = runtime.frame_state.frame is not last_frame
        if only and was_extracted and not self._runs("shadows", systems):
            runtime.visibility.forget()  # what it planned may not have been drawn or uploaded
        self._update_stats()

    def _finish_saved_frame(self, systems: list[esper.Processor], dt: float) -> None:
        """Run the rest of the frame in whose physics a loaded game was saved, up to its drawing."""
        runtime = self._runtime
        if self._runs("physics", systems):
            first, end = runtime.physics.priority, runtime.visibility.priority
            rest = [it for it in systems if first >= it.priority > end]
            runtime.schedule.run(rest, dt, self._level_switcher.report_error, held=False)

    def _choose_systems(self, only: Sequence[str] | None) -> list[esper.Processor]:
        """Return the systems to run, and leave the `Frame` that their passes are to draw.

        Passes that run without "visibility" draw the last frame again.
        """
        runtime, systems = self._runtime, journal.processors()
        frame_state, level = runtime.frame_state, runtime.current.level
        is_new_level, self._last_level = level.world != self._last_level, level.world
        if only is None or is_new_level:
            frame_state.last_frame = None if is_new_level else frame_state.frame
            frame_state.frame = None
        if frame_state.settles:
            idle = {id(runtime.schedule.systems.get(name)) for name in _IDLE_WHILE_SETTLING}
            return [it for it in systems if id(it) not in idle]
        if only is None:
            return systems
        chosen = {id(it) for name in only for it in runtime.schedule.named(name)}
        can_extract = self._runs("visibility", systems)
        systems = [it for it in systems if id(it) in chosen]
        draws = any(isinstance(it, RenderPass) for it in systems)
        if draws and can_extract and not (frame_state.frame or self._runs("visibility", systems)):
            active_cameras.ensure_camera(runtime.scene)
            runtime.scene.propagate_transforms()
            runtime.visibility.process(0)
        return systems

    def _runs(self, name: str, systems: list[esper.Processor]) -> bool:
        """Return whether the engine's own system of this name is among some systems."""
        own = self._runtime.schedule.systems[name]
        return any(it is own for it in systems)

    def _update_stats(self) -> None:
        stats, device = self._runtime.stats, self._runtime.device
        frame = self._runtime.frame_state.frame
        stats.entities = journal.entity_count()
        stats.draw_calls, stats.triangles = device.draw_calls, device.triangles
        stats.shadow_views_drawn = sum(len(it.shadows.jobs) for it in frame.views) if frame else 0
        if frame:
            view = frame.main
            stats.meshes_visible = view.mesh_count
            stats.lights = view.lighting.switched_on
            stats.lights_visible = len(view.lighting.lights)
            stats.lights_shadowed = sum(map(bool, view.lighting.records["tile_count"].tolist()))
            stats.shadow_views = len(view.shadows.views)
            stats.shadow_atlas_size = view.shadows.atlas_size
