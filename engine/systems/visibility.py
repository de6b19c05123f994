"""Decides what each frame shows, and describes that in a `Frame`."""

import math

import esper
import numpy as np

from engine.components import ThirdPerson
from engine.components.settings import Settings
from engine.core.display import Display
from engine.core.editor_overrides import EditorOverrides
from engine.core.errors import WarnOnce
from engine.extract.batch_keys import BatchKeysInUse
from engine.extract.cameras import (
    CameraSet,
    PlacedCamera,
    place_cameras,
    seen_by_editor,
    with_preview,
)
from engine.extract.culling import Culler
from engine.extract.drawables import Drawables
from engine.extract.effects import choose_effects, environment_of, wants_bounce, wants_reflections
from engine.extract.frame import (
    DEEP_VIEW,
    MANY_MESHES,
    DrawList,
    Effects,
    Environment,
    Frame,
    FrameState,
    InstanceRecords,
    Shadows,
    View,
)
from engine.extract.light_tracker import LightTracker
from engine.extract.lod import LodChooser
from engine.extract.look import Look
from engine.extract.particles import NO_PARTICLES, ParticleExtractor, ParticleList, ParticleRecords
from engine.extract.reflection_layers import shows_shapes
from engine.extract.shadow_planner import ShadowPlanner
from engine.extract.traced_scene import TracedScene, TracedSceneBuilder
from engine.extract.tracing.layout import MOST_TEXELS
from engine.gpu.driver import Driver
from engine.lighting.packing import LightPacker, LightSet
from engine.lighting.quality import Quality, quality_for
from engine.lighting.tile_sizes import Viewer
from engine.maths.arrays import Floats, Records
from engine.maths.camera_view import CameraView
from engine.scripting.level import CurrentLevel
from engine.world import active_cameras
from engine.world.changes import Changes, WriteCursor
from engine.world.followed import hidden_from
from engine.world.scene import Scene

_COSTLY_TO_SPLIT = 256  # meshes in a deep view, which `View.nearest` may keep in one depth range
_TOO_FAR = (
    "a camera is so far from the main one that its picture loses precision: "
    "bring what it shows nearer, or raise its Camera.near"
)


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
        self._setting_writes = WriteCursor(Settings)
        self._environment: Environment | None = None  # like the next, until a setting is written
        self._effects: tuple[Records, object, Effects] | None = None
        self._scale = 1.0  # the render scale of the frame that is being made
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
        self._by_view: dict[int, tuple[Culler, LightPacker]] = {}  # by its key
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
        return place_cameras(self._scene, camera, self._display.size, self._drawables.origin)

    def _extract(self, camera: int, changes: Changes) -> Frame:
        settings, window = self._settings, self._display.size
        if not self._environment or self._setting_writes.has_writes():
            self._setting_writes.skip()
            self._environment, self._effects = environment_of(settings), None
        self._scale = self._render_scale()
        cameras = place_cameras(self._scene, camera, window, self._drawables.origin)
        self._frame_state.cameras, origin, player = cameras, cameras.origin, cameras.main.view
        if len(cameras.drawn) > 1 and any(it.is_imprecise for it in cameras.drawn):
            self._warn_once.warn("distant camera", _TOO_FAR)
        if editor := self._overrides.camera:
            cameras = seen_by_editor(cameras, editor)
        if preview := self._overrides.preview:
            cameras = with_preview(self._scene, cameras, preview)
        if self.held:
            cameras = self.held.cameras_for(cameras)
        main_culling = player if editor and editor.culls_for_player else cameras.main.view

        held, quality = self.held, self._quality(cameras.main)
        hdr = held.effects.linear if held else settings.pipeline == "hdr"
        time = self._current.level.tasks.time
        instances = self._drawables.update(changes, origin, linear=hdr, time=time)
        self._lights.preview_slot = camera if self._overrides.preview_light else None
        light_set = self._lights.update(
            changes, origin, settings.exposure if hdr else 1, linear=hdr, soft=quality.effects
        )
        if held and held.lights.variant != light_set.variant:
            light_set = self._lights.as_before(held.lights)
        lights, batch_keys = light_set.lights, instances.batch_keys
        bounce = wants_bounce(settings, quality)
        reflections = self._drawables.reflection_layers * wants_reflections(settings, quality)
        if held:  # what either traces is kept, so that it is not built again
            bounce, reflections = (
                bounce or held.effects.bounce,
                reflections | held.effects.reflections,
            )
        traced = self._traced(changes, player, bounce=bounce, reflections=reflections)
        bounce = bounce and traced is not None and (traced.instances > 0 or not traced.is_complete)
        effects = self._chosen_effects(
            lights, quality, batch_keys, bounce=bounce, reflections=reflections if traced else 0
        )
        if editor and editor.height:  # its distance from the scene means nothing
            effects = effects._replace(fog=False, scattering=False)
        if particles := self._particle_records(origin):  # they blend in linear light
            is_blended = effects.linear and effects.is_shaded
            effects = effects._replace(hdr_target=is_blended, lit_particles=particles.any_lit)
        if held:
            effects = held.effects._replace(exposure=effects.exposure)
        viewers = [
            self._viewer(it, 0, main_culling, quality, light_set)
            if it is cameras.main
            else self._viewer(it, it.entity, it.view, self._quality(it), light_set)
            for it in cameras.drawn
        ]
        sorter = self._particles
        lists = [sorter.sorted_for(it.view) if sorter else NO_PARTICLES for it in cameras.drawn]
        if effects.lit_particles:
            viewers = list(map(_reaching, viewers, lists))
        self._lod.begin_frame(settings.lod_threshold, settles=self._frame_state.settles)
        cache, self._has_shadows = settings.shadow_cache and self._has_shadows, True
        shadows = self._planner.plan(
            lights, viewers, cache=cache, settles=self._frame_state.settles
        )
        self._by_view = {
            it.key: self._by_view.get(it.key) or (Culler(self._drawables), LightPacker())
            for it in viewers
        }
        views = tuple(
            self._view(*parts, instances, light_set, effects)
            for parts in zip(cameras.drawn, viewers, shadows, lists, strict=True)
        )
        return Frame(
            size=window,
            origin=origin,
            time=time,
            instances=instances,
            lights=light_set,
            environment=held.environment if held else self._environment,
            views=views,
            main=next(view for view in views if not view.key),
            player=player,
            traced=traced,
            settles=self._frame_state.settles,
            world=self._history,
            particles=particles,
        )

    def _chosen_effects(
        self,
        lights: Records,
        quality: Quality,
        batch_keys: BatchKeysInUse,
        *,
        bounce: bool,
        reflections: int,
    ) -> Effects:
        """Return what `choose_effects` does, as the same object while its inputs are the same."""
        inputs = quality, batch_keys, bounce, reflections
        if not (self._effects and self._effects[0] is lights and self._effects[1] == inputs):
            effects = choose_effects(
                self._settings,
                lights,
                quality,
                self._warn_once,
                batch_keys=batch_keys,
                bounce=bounce,
                reflections=reflections,
            )
            self._effects = lights, inputs, effects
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

    def _viewer(
        self,
        camera: PlacedCamera,
        key: int,
        culling: CameraView,
        quality: Quality,
        lights: LightSet,
    ) -> Viewer:
        """Describe a camera for shadow planning. Its meshes and cascades follow `culling`."""
        on_screen = lights.on_screen(camera.view)
        share = min(camera.viewport[3] / self._display.size[1], 1)
        return Viewer(key, culling, on_screen, self._farthest(culling), quality, share)

    def _view(
        self,
        camera: PlacedCamera,
        viewer: Viewer,
        shadows: Shadows,
        particles: ParticleList,
        instances: InstanceRecords,
        light_set: LightSet,
        effects: Effects,
    ) -> View:
        frustum = camera.view
        farthest = viewer.farthest if viewer.camera is frustum else self._farthest(frustum)
        culler, packer = self._by_view[viewer.key]
        opaque, transparent = culler.lists(viewer.camera, frustum, instances)
        if self.held and not effects.see_through:
            transparent = DrawList(transparent.slots[:0], [])
        elif self.held and not effects.refraction:
            blended = [it for it in transparent.batches if not it.key.transmits]
            slots = np.concatenate([transparent.slots[:0], *map(transparent.slots_of, blended)])
            transparent = transparent.where(np.isin(transparent.slots, slots))
        has_rigs = len(self._scene.slots_with(ThirdPerson)) > 0
        target = has_rigs and hidden_from(camera.entity, self._drawables.origin + frustum.position)
        if target and (slot := self._scene.slot_of(target)) is not None:
            family = self._scene.family_of(slot)
            opaque, transparent = (
                it.where(~np.isin(it.slots, family)) for it in (opaque, transparent)
            )
        size = self._drawn_size(camera)
        opaque = self._lod.seen_by(opaque, frustum, size[1])
        many = _COSTLY_TO_SPLIT if farthest > DEEP_VIEW * frustum.near else MANY_MESHES
        is_crowded = len(opaque.slots) + len(transparent.slots) > many
        nearest = self._nearest(viewer.key, frustum) if is_crowded else 0
        return View(
            camera=frustum,
            viewport=camera.viewport,
            target=camera.target,
            size=size,
            effects=effects,
            opaque=opaque,
            transparent=transparent,
            lighting=packer.pack(light_set, viewer.on_screen, shadows.views, frustum, farthest),
            shadows=shadows,
            cascade_camera=viewer.camera.position,
            farthest=farthest,
            key=viewer.key,
            entity=camera.entity,
            nearest=min(nearest, particles.nearest),
            particles=particles,
        )

    def _render_scale(self) -> float:
        # In software, MSAA starts off: if it is on, it was asked for.
        keeps_msaa = self._settings.msaa and self._driver.tuning.starts_on_low_quality
        return self._settings.render_scale or (1 if keeps_msaa else self._display.render_scale)

    def _drawn_size(self, camera: PlacedCamera) -> tuple[int, int]:
        """Return the pixels that a camera shades. A texture is drawn at its own size."""
        scale, (_, _, width, height) = 1 if camera.target else self._scale, camera.viewport
        return math.ceil(width * scale), math.ceil(height * scale)

    def _quality(self, camera: PlacedCamera) -> Quality:
        name = self.held.quality if self.held else self._settings.quality
        return quality_for(name, self._scale, self._drawn_size(camera)[1])

    def _nearest(self, key: int, view: CameraView) -> float:
        """Return a depth in front of every mesh's box. It doubles and halves, so seldom changes."""
        transforms, to_corner = self._drawables.transforms, math.hypot(1, view.tan_corner)
        if view.is_orthographic or len(transforms.displaced):
            return 0

        def doublings(distance: float) -> int:
            return int(math.log2(max(distance / to_corner / view.near, 1)))

        return math.ldexp(view.near, transforms.clearance(key, view.eye, doublings))

    def _farthest(self, view: CameraView) -> float:
        """Return the distance to the furthest corner of the box round all the meshes."""
        transforms = self._drawables.transforms
        if not transforms.box:
            return view.far
        if len(transforms.displaced):  # which may be anywhere in view
            return view.far * math.hypot(1, view.tan_corner)
        return transforms.distance_to_furthest(view.eye)


def _reaching(viewer: Viewer, particles: ParticleList) -> Viewer:
    """Return a viewer whose shadows reach its particles, rounded so that they seldom change."""
    if not len(particles.rows):
        return viewer
    camera = viewer.camera
    if camera.is_orthographic:
        steps = particles.nearest // camera.half_y, particles.deepest // camera.half_y + 1
        ends = camera.position + np.outer(steps, camera.half_y * camera.forward)
        viewer = viewer._replace(also_covered=np.append(ends.min(axis=0), ends.max(axis=0)))
    distance = max(particles.deepest * math.hypot(1, camera.tan_corner), 1)
    return viewer._replace(farthest=max(viewer.farthest, 2.0 ** math.ceil(math.log2(distance))))
