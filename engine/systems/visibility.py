"""Deciding what this frame shows."""

import math

import esper
import numpy as np

from engine import geometry
from engine.arrays import Floats, Mask, Records
from engine.components import Camera, LightComponent, ShadowCaster
from engine.components.light import DIRECTIONAL, SPOT
from engine.errors import Notices, WorldError
from engine.frame import Frame, Stage
from engine.gpu.device import Driver
from engine.lighting import lights as light_arrays
from engine.lighting import packing, traits
from engine.lighting.quality import QUALITIES
from engine.lighting.shadow_planner import ShadowPlanner
from engine.settings import Settings
from engine.viewpoint import Viewpoint
from engine.world.drawables import Drawables
from engine.world.scene import Scene

# How many near-plane distances the camera may stray from the origin that all is drawn relative to.
# 32-bit positions are then good to a ten-thousandth of the nearest thing that can be seen.
_ORIGIN_LEASH = 2048


class VisibilitySystem(esper.Processor):
    """Culls meshes and lights, plans the shadow maps, and leaves a Frame on the stage."""

    def __init__(
        self, scene: Scene, settings: Settings, stage: Stage, driver: Driver, notices: Notices
    ) -> None:
        self._scene, self._settings, self._stage = scene, settings, stage
        self._driver, self._notices = driver, notices
        self.forget()

    def forget(self) -> None:
        """Assume nothing about what earlier frames left on the GPU."""
        self._restarts = self._scene.restarts
        self._drawables = Drawables(self._scene)
        self._planner = ShadowPlanner(self._drawables, self._driver.largest_texture, self._notices)

    def process(self, dt: float) -> None:
        self._stage.frame = None
        if self._restarts != self._scene.restarts:
            self.forget()
        camera = self._scene.camera_slot()
        if camera is None or not all(self._stage.size):
            return
        settings, drawables = self._settings, self._drawables
        hdr, quality = settings.pipeline == "hdr", QUALITIES[settings.quality]
        origin, eye = self._viewpoint(camera)
        instances = drawables.update(origin, linear=hdr)
        in_view = geometry.touching(eye.planes, drawables.boxes) & drawables.drawn
        farthest = self._farthest(eye)

        lights = self._lights(origin, hdr)
        on_screen = _on_screen(lights, eye)
        shadows = self._planner.plan(
            lights, on_screen, eye, farthest, quality, cache=settings.shadow_cache
        )
        code = traits.choose_code(lights, soft=quality.effects, software=self._driver.is_software)
        lighting = packing.pack(lights, on_screen, shadows, eye, farthest, *code)
        foggy = quality.effects and hdr and settings.fog_density > 0 and settings.view == "lit"
        scattering = foggy and bool(lights["scatter"].any())
        self._warn_of_unused(lights, hdr)
        visible = drawables.lit_list(np.flatnonzero(in_view))
        scale = 1 if settings.msaa else self._stage.scale  # a resolve cannot stretch
        width, height = (math.ceil(side * scale) for side in self._stage.size)
        self._stage.frame = Frame(
            (width, height), eye, farthest, instances, visible, lighting, shadows, scattering
        )

    def _viewpoint(self, slot: int) -> tuple[Floats, Viewpoint]:
        """The origin to draw from, and the camera relative to it."""
        camera, matrix = self._scene.component(slot, Camera), self._scene.matrices[slot]
        assert camera is not None
        near, far = camera.near, camera.far
        if near >= far:  # checked here, since the two are assigned one at a time
            raise WorldError(f"Camera.near must be less than Camera.far, not {near:g} and {far:g}")
        origin = self._drawables.origin
        if not np.abs(matrix[:, 3] - origin).max() <= _ORIGIN_LEASH * near:
            origin = matrix[:, 3].copy()
        width, height = self._stage.size
        tan_y = math.tan(math.radians(camera.fov) / 2)
        basis = geometry.orientation(matrix)
        return origin, Viewpoint(
            matrix[:, 3] - origin, basis, tan_y * width / height, tan_y, near, far
        )

    def _farthest(self, eye: Viewpoint) -> float:
        bounds = self._drawables.bounds
        if bounds is None:
            return eye.far
        return float(np.linalg.norm(np.abs(bounds[:3, 0] - eye.position) + bounds[3:, 0]))

    def _lights(self, origin: Floats, linear: bool) -> Records:
        scene = self._scene
        slots = scene.having(LightComponent)
        fields, overrides = scene.values(LightComponent, slots), scene.values(ShadowCaster, slots)
        lights = light_arrays.gather(
            fields, overrides, scene.matrices[slots], origin, linear=linear
        )
        lights["slot"], lights["entity"] = slots, scene.entities[slots]
        lights["shadowed"] = scene.rows(ShadowCaster)[slots] > 0
        return lights

    def _warn_of_unused(self, lights: Records, hdr: bool) -> None:
        """Say so when something that was asked for cannot have any effect."""
        if self._settings.fog_density and not hdr:
            self._notices.warn("fog", 'fog_density has no effect with pipeline="classic"')
        if lights["cookie"][lights["kind"] != SPOT].any():
            self._notices.warn("cookie", 'a cookie has no effect on a light that is not a "spot"')
        if (lights["size"][lights["kind"] == DIRECTIONAL] > light_arrays.WIDEST_SUN).any():
            widest = light_arrays.WIDEST_SUN
            self._notices.warn("sun size", f"a sun's size is in degrees, and stops at {widest}")


def _on_screen(lights: Records, eye: Viewpoint) -> Mask:
    in_front, _ = light_arrays.sides_reached(lights, eye.planes)
    return np.asarray(
        (in_front.all(axis=0) | (lights["kind"] == DIRECTIONAL)) & (lights["reach"] > 0)
    )
