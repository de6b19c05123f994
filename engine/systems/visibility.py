"""Decides what each frame shows, and describes that in a `Frame`."""

from typing import NamedTuple

import esper

from engine.components import Camera, Label, Sprite
from engine.components.settings import Settings
from engine.core.display import Display
from engine.core.editor_overrides import EditorOverrides
from engine.core.errors import WarnOnce
from engine.extract.batch_keys import BatchKeysInUse
from engine.extract.cameras import CameraLineup, CameraSet, seen_by_editor, with_preview
from engine.extract.drawables import Drawables
from engine.extract.effects import choose_effects, environment_of, wants_bounce, wants_reflections
from engine.extract.frame import Effects, Environment, Frame, FrameState, InstanceRecords, View
from engine.extract.light_tracker import LightTracker
from engine.extract.lod import LodChooser
from engine.extract.look import Look
from engine.extract.particles import NO_PARTICLES, ParticleExtractor, ParticleRecords
from engine.extract.reflection_layers import shows_shapes
from engine.extract.shadow_planner import ShadowPlanner
from engine.extract.traced_scene import TracedScene, TracedSceneBuilder
from engine.extract.tracing.layout import MOST_TEXELS
from engine.extract.views import ViewMaker
from engine.gpu.driver import Driver
from engine.lighting.packing import LightSet
from engine.lighting.quality import QUALITIES
from engine.maths.arrays import Floats, Records
from engine.maths.camera_view import CameraView
from engine.scripting.level import CurrentLevel
from engine.world import active_cameras
from engine.world.changes import Changes, WriteCursor
from engine.world.scene import Scene

_TOO_FAR = (
    "a camera is so far from the main one that its picture loses precision: "
    "bring what it shows nearer, or raise its Camera.near"
)


class _Choices(NamedTuple):
    """Holds what the settings ask of a frame, or a held `Look` in their place."""

    held: Look | None
    quality: str
    is_rich: bool  # that quality has `effects`
    environment: Environment
    linear: bool
    exposure: float
    bounce: bool
    reflections: bool
    render_scale: float  # or 0 for the display's
    lod_threshold: float
    shadow_cache: bool


class VisibilitySystem(esper.Processor):
    """Culls for each camera, plans the shadow maps, and puts a Frame in the FrameState."""

    def __init__(
        self,
        scene: Scene,
        settings: Settings,
        display: Display,
        overrides: EditorOverrides,
        frame_state: FrameState,
        current: CurrentLevel,
        driver: Driver,
        warn_once: WarnOnce,
    ) -> None:
        self._scene, self._settings, self._current = scene, settings, current
        self._display, self._overrides, self._frame_state = display, overrides, frame_state
        self._driver, self._warn_once = driver, warn_once
        self.held: Look | None = None  # to draw with, until the programs for the true one are ready
        self._drawables = Drawables(scene)
        self._setting_writes, self._camera_writes = WriteCursor(Settings), WriteCursor(Camera)
        self._choices: _Choices | None = None  # like the next, until a setting is written
        self._effects: tuple[Records, object, Effects] | None = None
        self._lineup: tuple[object, CameraLineup] | None = None
        self.forget()

    def forget(self) -> None:
        """Make the next frame upload and draw everything, as if the GPU held nothing."""
        self._follower = self._scene.follow(*Drawables.FOLLOWS, *LightTracker.FOLLOWS)
        self._start_afresh()

    def redraw(self, *, shadows: bool, history: bool) -> None:
        """Make the next frame draw its shadow maps again, or start afresh on what converges."""
        self._has_shadows &= not shadows
        if history:
            self._history = object()

    def _start_afresh(self) -> None:
        self._has_shadows, self._history = False, object()
        self._hidden = self._overrides.hidden
        self._drawables = Drawables(self._scene, self._hidden, self._drawables.merged)
        self._makers: dict[int, ViewMaker] = {}  # by the view's key
        self._tracer: TracedSceneBuilder | None = None
        self._particles: ParticleExtractor | None = None
        self._lights = LightTracker(
            self._scene, self._warn_once, self._hidden, unroll=self._driver.tuning.unrolled_lights
        )
        self._lod = LodChooser(self._drawables)
        self._planner = ShadowPlanner(
            self._drawables, self._lod, self._driver.largest_texture, self._warn_once
        )

    def process(self, dt: float) -> None:
        self._frame_state.frame = self._frame_state.last_frame = None
        if self._scene.needs_sync():  # from a processor that ran after the transforms
            self._scene.sync()
            self._scene.propagate_transforms()
        camera = active_cameras.camera_slot(self._scene)
        if camera is None or not all(self._display.size):
            return
        if self._overrides.hidden is not self._hidden:
            self.forget()
        changes = self._follower.take()
        if changes.reset:
            self._start_afresh()
        try:
            self._frame_state.frame = self._extract(camera, changes)
        except BaseException:
            self.forget()  # the changes were taken, but only some of them were applied
            raise

    def cameras_now(self) -> CameraSet:
        """Return the game's cameras, as the next frame would have them."""
        camera = active_cameras.ensure_camera(self._scene)
        self._scene.propagate_transforms()
        return CameraLineup(self._scene, camera, self._display.size).placed(self._drawables.origin)

    def _extract(self, camera: int, changes: Changes) -> Frame:
        held, choices, state = self.held, self._choices, self._frame_state
        if not choices or choices.held is not held or self._setting_writes.has_writes():
            choices = self._choices = self._choose()
            self._effects = None
            self._setting_writes.skip()
        cameras = state.cameras = self._game_cameras(camera, changes)
        origin, player = cameras.origin, cameras.main.view
        if editor := self._overrides.camera:
            cameras = seen_by_editor(cameras, editor)
        if preview := self._overrides.preview:
            cameras = with_preview(self._scene, cameras, preview)
        if held:
            cameras = held.cameras_for(cameras)

        time = self._current.level.tasks.time
        instances = self._drawables.update(changes, origin, linear=choices.linear, time=time)
        self._lights.preview_slot = camera if self._overrides.preview_light else None
        lights = self._lights.update(
            changes, origin, choices.exposure, linear=choices.linear, soft=choices.is_rich
        )
        if held and held.lights.variant != lights.variant:
            lights = self._lights.as_before(held.lights)
        bounce = choices.bounce
        reflections = self._drawables.reflection_layers * choices.reflections
        if held:  # what either traces is kept, so that it is not built again
            bounce |= held.effects.bounce
            reflections |= held.effects.reflections
        traced = self._traced(changes, player, bounce=bounce, reflections=reflections)
        bounce = bounce and traced is not None and (traced.instances > 0 or not traced.is_complete)
        effects = self._chosen_effects(
            lights.lights,
            choices.quality,
            instances.batch_keys,
            bounce=bounce,
            reflections=reflections if traced else 0,
        )
        if editor and editor.height:  # its distance from the scene means nothing
            effects = effects._replace(fog=False, scattering=False)
        if particles := self._particle_records(origin):  # they blend in linear light
            is_blended = effects.linear and effects.is_shaded
            effects = effects._replace(hdr_target=is_blended, lit_particles=particles.any_lit)
        if held:
            effects = held.effects._replace(exposure=effects.exposure)

        culling = player if editor and editor.culls_for_player else cameras.main.view
        views = self._views(cameras, culling, choices, instances, lights, effects)
        return Frame(
            size=cameras.window,
            origin=origin,
            time=time,
            instances=instances,
            lights=lights,
            environment=choices.environment,
            views=tuple(views.values()),
            main=views[0],
            player=player,
            traced=traced,
            settles=state.settles,
            world=self._history,
            particles=particles,
        )

    def _choose(self) -> _Choices:
        settings, held = self._settings, self.held
        name = held.quality if held else settings.quality
        linear = held.effects.linear if held else settings.pipeline == "hdr"
        # In software, MSAA starts off: if it is on, it was asked for.
        keeps_msaa = settings.msaa and self._driver.tuning.starts_on_low_quality
        return _Choices(
            held=held,
            quality=name,
            is_rich=QUALITIES[name].effects,
            environment=held.environment if held else environment_of(settings),
            linear=linear,
            exposure=settings.exposure if linear else 1,
            bounce=wants_bounce(settings, QUALITIES[settings.quality]),
            reflections=wants_reflections(settings, QUALITIES[settings.quality]),
            render_scale=settings.render_scale or (1 if keeps_msaa else 0),
            lod_threshold=settings.lod_threshold,
            shadow_cache=settings.shadow_cache,
        )

    def _game_cameras(self, camera: int, changes: Changes) -> CameraSet:
        inputs, kept = (camera, self._display.size), self._lineup
        if (
            not (kept and kept[0] == inputs and changes.only_moves)
            or self._camera_writes.has_writes()
        ):
            self._camera_writes.skip()
            kept = self._lineup = inputs, CameraLineup(self._scene, *inputs)
        cameras = kept[1].placed(self._drawables.origin)
        if len(cameras.drawn) > 1 and any(it.is_imprecise for it in cameras.drawn):
            self._warn_once.warn("distant camera", _TOO_FAR)
        return cameras

    def _views(
        self,
        cameras: CameraSet,
        main_culling: CameraView,
        choices: _Choices,
        instances: InstanceRecords,
        lights: LightSet,
        effects: Effects,
    ) -> dict[int, View]:
        """Return each camera's view by its key, in the order of drawing."""
        known, makers, viewers = self._makers, {}, []
        scale, sorter = choices.render_scale or self._display.render_scale, self._particles
        for camera in cameras.drawn:
            key, culling = (
                (0, main_culling) if camera is cameras.main else (camera.entity, camera.view)
            )
            maker = known.get(key) or self._new_maker(key)
            viewer = maker.begin(camera, culling, lights, choices.quality, scale, cameras.window)
            maker.particles = sorter.sorted_for(camera.view) if sorter else NO_PARTICLES
            viewers.append(maker.with_lit_particles() if effects.lit_particles else viewer)
            makers[key] = maker
        self._makers, settles = makers, self._frame_state.settles
        self._lod.begin_frame(choices.lod_threshold, settles=settles)
        cache, self._has_shadows = choices.shadow_cache and self._has_shadows, True
        only_on_meshes = main_culling is cameras.main.view and self._shades_only_meshes(effects)
        shadows = self._planner.plan(
            lights.lights, viewers, cache=cache, settles=settles, only_on_meshes=only_on_meshes
        )
        return {
            key: it.finish(shadows[key], instances, lights, effects) for key, it in makers.items()
        }

    def _shades_only_meshes(self, effects: Effects) -> bool:
        """Return whether the passes look up shadows nowhere but within the meshes' boxes."""
        return self._frame_state.has_only_own_passes and not (
            effects.scattering
            or effects.lit_particles
            or len(self._drawables.transforms.displaced)
            or self._scene.has_any((Sprite, Label))  # a lit one looks from a point clear of it
        )

    def _new_maker(self, key: int) -> ViewMaker:
        tight = self._driver.tuning.tight_clusters
        return ViewMaker(key, self._scene, self._drawables, self._lod, tight_clusters=tight)

    def _chosen_effects(
        self,
        lights: Records,
        quality: str,
        batch_keys: BatchKeysInUse,
        *,
        bounce: bool,
        reflections: int,
    ) -> Effects:
        """Return what `choose_effects` does, as the same object while its result is the same."""
        inputs, last = (batch_keys, bounce, reflections), self._effects
        if last and last[0] is lights and last[1] == inputs:
            return last[2]
        effects = choose_effects(
            self._settings,
            lights,
            QUALITIES[quality],
            self._warn_once,
            batch_keys=batch_keys,
            bounce=bounce,
            reflections=reflections,
        )
        self._effects = lights, inputs, last[2] if last and last[2] == effects else effects
        return self._effects[2]

    def _particle_records(self, origin: Floats) -> ParticleRecords | None:
        simulation = self._frame_state.particles
        if not (simulation and simulation.is_current) or (
            self.held and not self.held.has_particles
        ):
            self._particles = None
            return None
        if not (self._particles and self._particles.simulation is simulation):
            self._particles = ParticleExtractor(simulation)
        return self._particles.update(origin)

    def _traced(
        self, changes: Changes, camera: CameraView, *, bounce: bool, reflections: int
    ) -> TracedScene | None:
        """Bring what rays can hit up to date, or let go of it if no rays are traced."""
        is_wanted = bounce or reflections > 0
        if is_wanted and self._driver.longest_buffer_texture < MOST_TEXELS:
            self._warn_once.warn("bounce", "this driver's buffer textures are too short for rays")
            is_wanted = False
        if not is_wanted:
            self._tracer = None
            return None
        if not self._tracer:
            self._tracer, self._history = TracedSceneBuilder(self._scene, self._drawables), object()
        return self._tracer.update(
            changes,
            camera.position,
            finish=self._frame_state.settles,
            every_mesh=reflections > 0,
            with_limbs=shows_shapes(reflections),
        )
