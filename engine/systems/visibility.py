"""Decides what each frame shows, and describes that in a `Frame`."""

import math

import esper
import numpy as np

from engine.components import Camera
from engine.components.light import DIRECTIONAL
from engine.components.record import fields_of
from engine.components.settings import Settings, sky_of
from engine.core.display import Display
from engine.core.editor_overrides import EditorCamera, EditorOverrides
from engine.core.errors import WarnOnce, WorldError
from engine.extract.drawables import Drawables
from engine.extract.frame import Effects, Environment, Frame, FrameState, View
from engine.extract.light_tracker import LightTracker
from engine.extract.shadow_planner import ShadowPlanner
from engine.gpu.device import Driver
from engine.lighting import lights as light_arrays
from engine.lighting import packing
from engine.lighting.quality import Quality, quality_for
from engine.maths import glm_helpers
from engine.maths.arrays import Floats, Mask, Records
from engine.maths.camera_view import CameraView
from engine.scripting.level import CurrentLevel
from engine.world.changes import Changes
from engine.world.scene import Scene

# How many near-plane distances the camera may stray from the origin that all is drawn relative to.
# 32-bit positions are then good to a ten-thousandth of the nearest thing that can be seen.
_ORIGIN_RANGE = 2048
_EDITOR_TAN_Y = math.tan(math.radians(30))  # if the player's camera is orthographic
_HDR_ONLY = ("exposure", "bloom", "sky", "fog_density")


class VisibilitySystem(esper.Processor):
    """Culls meshes and lights, plans the shadow maps, and puts a Frame in the FrameState."""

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
        self.forget()

    def forget(self) -> None:
        """Make the next frame upload and draw everything, as if the GPU held nothing."""
        self._follower = self._scene.follow(*Drawables.FOLLOWS, *LightTracker.FOLLOWS)
        self._start_afresh()

    def _start_afresh(self) -> None:
        self._drawables = Drawables(self._scene)
        self._lights = LightTracker(
            self._scene, self._warn_once, unroll=self._driver.tuning.unrolled_lights
        )
        self._planner = ShadowPlanner(
            self._drawables, self._driver.largest_texture, self._warn_once
        )

    def process(self, dt: float) -> None:
        self._frame_state.frame = None
        if self._scene.needs_sync():  # from a processor that ran after the transforms
            self._scene.sync()
            self._scene.propagate_transforms()
        camera = self._scene.camera_slot()
        if camera is None or not all(self._display.size):
            return
        changes = self._follower.take()
        if changes.reset:
            self._start_afresh()
        try:
            self._frame_state.frame = self._extract(camera, changes)
        except BaseException:
            self.forget()  # the changes were taken, but only some of them were applied
            raise

    def _extract(self, camera: int, changes: Changes) -> Frame:
        settings, drawables = self._settings, self._drawables
        # In software, MSAA starts off: if it is on, it was asked for.
        keeps_msaa = settings.msaa and self._driver.tuning.starts_on_low_quality
        scale = settings.render_scale or (1 if keeps_msaa else self._display.render_scale)
        hdr = settings.pipeline == "hdr"
        width, height = (math.ceil(side * scale) for side in self._display.size)
        quality = quality_for(
            settings.quality, scale, height, may_reduce_shading=self._display.may_reduce_shading
        )
        origin, player = self._camera_view(camera)
        self._frame_state.last_view = origin, player
        view = culling_view = player
        if editor_camera := self._overrides.camera:
            view = self._editor_view(editor_camera, origin, player)
            culling_view = player if editor_camera.culls_for_player else view
        instances = drawables.update(changes, origin, linear=hdr)
        in_view = drawables.transforms.inside(culling_view.planes)
        farthest = self._farthest(view)

        light_set = self._lights.update(
            changes, origin, settings.exposure if hdr else 1, linear=hdr, soft=quality.effects
        )
        on_screen = _on_screen(light_set.lights, view)
        shadow_reach = farthest if culling_view is view else self._farthest(culling_view)
        shadows = self._planner.plan(
            light_set.lights,
            on_screen,
            culling_view,
            shadow_reach,
            quality,
            cache=settings.shadow_cache,
        )
        lighting = packing.pack(light_set, on_screen, shadows.views, view, farthest)
        any_blended = instances.batch_keys.any_blended
        effects = self._effects(light_set.lights, quality, any_blended=any_blended)
        opaque, transparent = drawables.lit_lists(np.flatnonzero(in_view), view)
        main = View(
            camera=view,
            viewport=(0, 0, *self._display.size),
            target=None,
            size=(width, height),
            cascade_camera=culling_view.position,
            farthest=farthest,
            opaque=opaque,
            transparent=transparent,
            lighting=lighting,
            shadows=shadows,
            effects=effects,
        )
        return Frame(
            size=self._display.size,
            origin=origin,
            time=self._current.level.tasks.time,
            instances=instances,
            lights=light_set,
            environment=_environment(settings),
            views=(main,),
            main=main,
            player=player,
        )

    def view_now(self) -> tuple[Floats, CameraView]:
        """Return the origin and the game camera's view, as the next frame would have them."""
        camera = self._scene.ensure_camera()
        self._scene.propagate_transforms()
        return self._camera_view(camera)

    def _effects(self, lights: Records, quality: Quality, *, any_blended: bool) -> Effects:
        settings = self._settings
        one_tap, msaa, debug_view = settings.quality == "low", settings.msaa, settings.view
        if settings.pipeline != "hdr":
            for name in _HDR_ONLY:
                value = getattr(settings, name)
                if value and value != fields_of(Settings)[name].default:
                    self._warn_once.warn(name, f'{name} has no effect with pipeline="classic"')
            return Effects(linear=False, one_tap=one_tap, msaa=msaa, debug_view=debug_view)
        is_lit = debug_view == "lit"
        is_rich = is_lit and quality.effects
        fog, sky = settings.fog_density > 0, settings.sky is not None
        bloom = settings.bloom if is_rich else 0
        return Effects(
            linear=True,
            exposure=settings.exposure,
            fog=fog,
            scattering=is_rich and fog and bool(lights["scatter"].any()),
            sky=is_lit and sky,
            occlusion=is_rich and settings.ambient_occlusion and (sky or any(settings.ambient)),
            bloom=bloom,
            anisotropy=is_rich,
            reduced_shading=is_lit and quality.reduced_shading,
            hdr_target=bloom > 0 or (is_lit and any_blended),
            one_tap=one_tap,
            msaa=msaa,
            debug_view=debug_view,
        )

    def _camera_view(self, slot: int) -> tuple[Floats, CameraView]:
        """Return the origin to draw from, and the view of this slot's camera relative to it."""
        camera, matrix = self._scene.component(slot, Camera), self._scene.matrices[slot]
        assert camera is not None
        near, far = camera.near, camera.far
        if near >= far:  # checked here, since the two are assigned one at a time
            raise WorldError(f"Camera.near must be less than Camera.far, not {near:g} and {far:g}")
        origin = self._drawables.origin
        if not np.abs(matrix[:, 3] - origin).max() <= _ORIGIN_RANGE * (camera.height or near):
            origin = matrix[:, 3].copy()
        width, height = self._display.size
        aspect, half_y = width / height, (camera.height or 0) / 2
        tan_y = 0 if half_y else math.tan(math.radians(camera.fov) / 2)
        basis = np.array(glm_helpers.orientation(glm_helpers.from_array(matrix)))
        return origin, CameraView(
            matrix[:, 3] - origin, basis, tan_y * aspect, tan_y, near, far, half_y * aspect, half_y
        )

    def _editor_view(
        self, editor_camera: EditorCamera, origin: Floats, player: CameraView
    ) -> CameraView:
        (width, height), position = self._display.size, editor_camera.position - origin
        tan_y = player.tan_y or _EDITOR_TAN_Y
        far = player.far + float(np.linalg.norm(position - player.position))
        return CameraView(
            position, editor_camera.basis, tan_y * width / height, tan_y, player.near, far
        )

    def _farthest(self, view: CameraView) -> float:
        """Return the distance to the furthest corner of the box round all the meshes."""
        bounds = self._drawables.transforms.bounds
        if bounds is None:
            return view.far
        return float(np.linalg.norm(np.abs(bounds.reshape(2, 3) - view.position).max(axis=0)))


def _environment(settings: Settings) -> Environment:
    return Environment(
        ambient=tuple(settings.ambient),
        background=tuple(settings.background),
        fog_color=tuple(settings.fog_color),
        fog_density=settings.fog_density,
        sky=sky_of(settings),
        sky_intensity=settings.sky_intensity,
    )


def _on_screen(lights: Records, view: CameraView) -> Mask:
    """Return which lights may reach into the view."""
    in_front, _ = light_arrays.sides_reached(lights, view.planes)
    return np.asarray(
        (in_front.all(axis=0) | (lights["kind"] == DIRECTIONAL)) & (lights["reach"] > 0)
    )
