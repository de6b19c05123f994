"""Makes one camera's `View` in each frame: its meshes, their levels of detail and its lights."""

import functools
import math

import numpy as np

from engine.components import ThirdPerson
from engine.extract.cameras import PlacedCamera
from engine.extract.culling import Culler
from engine.extract.drawables import Drawables
from engine.extract.frame import (
    DEEP_VIEW,
    MANY_MESHES,
    DrawList,
    Effects,
    InstanceRecords,
    Shadows,
    View,
)
from engine.extract.lod import LodChooser
from engine.extract.particles import NO_PARTICLES
from engine.lighting.light_culling import LightCuller
from engine.lighting.packing import LightPacker, LightSet
from engine.lighting.quality import quality_for
from engine.lighting.tile_sizes import Viewer
from engine.maths.camera_view import CameraView
from engine.world.followed import hidden_from
from engine.world.scene import Scene

_COSTLY_TO_SPLIT = 256  # meshes in a deep view, which `View.nearest` may keep in one depth range


class ViewMaker:
    """Keeps what one view can use again in later frames.

    In each frame, call `begin`, plan the shadows of the `Viewer` that it returns, and `finish`.
    """

    _camera: PlacedCamera  # this frame's, like the next two
    _viewer: Viewer
    _size: tuple[int, int]

    def __init__(
        self, key: int, scene: Scene, drawables: Drawables, lod: LodChooser, *, tight_clusters: bool
    ) -> None:
        self._key, self._scene, self._drawables, self._lod = key, scene, drawables, lod
        self._culler, self._light_culler = Culler(drawables), LightCuller()
        self._packer = LightPacker(tight=tight_clusters)
        self._opaque: DrawList | None = None  # the last frame's
        self.particles = NO_PARTICLES  # this frame's, if the world has any

    def begin(
        self,
        camera: PlacedCamera,
        culling: CameraView,
        lights: LightSet,
        quality: str,
        scale: float,
        window: tuple[int, int],
    ) -> Viewer:
        """Describe the camera for shadow planning. Its meshes and cascades follow `culling`.

        `scale` is the render scale. A texture is drawn at its own size.
        """
        _, frustum, (_, _, width, height), target = self._camera = camera
        size = _scaled(width, height, 1 if target else scale)
        self._size, self._viewer = (
            size,
            Viewer(
                self._key,
                culling,
                self._light_culler.on_screen(lights.lights, frustum),
                self._farthest(culling),
                quality_for(quality, scale, size[1]),
                height / window[1] if height < window[1] else 1,
            ),
        )
        return self._viewer

    def with_lit_particles(self) -> Viewer:
        """Return a viewer whose shadows reach the particles, rounded so that they seldom change."""
        viewer, particles = self._viewer, self.particles
        if not len(particles.rows):
            return viewer
        camera = viewer.camera
        if camera.is_orthographic:
            steps = particles.nearest // camera.half_y, particles.deepest // camera.half_y + 1
            ends = camera.position + np.outer(steps, camera.half_y * camera.forward)
            viewer = viewer._replace(also_covered=np.append(ends.min(axis=0), ends.max(axis=0)))
        distance = max(particles.deepest * math.hypot(1, camera.tan_corner), 1)
        farthest = max(viewer.farthest, 2.0 ** math.ceil(math.log2(distance)))
        self._viewer = viewer._replace(farthest=farthest)
        return self._viewer

    def finish(
        self, shadows: Shadows, instances: InstanceRecords, lights: LightSet, effects: Effects
    ) -> View:
        """Return the view of the camera that `begin` was given."""
        (entity, frustum, viewport, target), viewer = self._camera, self._viewer
        farthest = viewer.farthest if viewer.camera is frustum else self._farthest(frustum)
        opaque, transparent = self._culler.lists(viewer.camera, frustum, instances)
        if transparent.batches and effects.is_held:
            transparent = _drawable_with(transparent, effects)
        if len(self._scene.slots_with(ThirdPerson)):
            opaque, transparent = self._without_target(opaque, transparent)
        opaque, last = self._lod.seen_by(opaque, frustum, self._size[1]), self._opaque
        if last and last is not opaque and last.equals(opaque):
            opaque = last  # with all that the renderer has worked out from it
        self._opaque = opaque
        many = _COSTLY_TO_SPLIT if farthest > DEEP_VIEW * frustum.near else MANY_MESHES
        is_crowded = len(opaque.slots) + len(transparent.slots) > many
        nearest = self._nearest(frustum) if is_crowded else 0
        return View(
            camera=frustum,
            viewport=viewport,
            target=target,
            size=self._size,
            effects=effects,
            opaque=opaque,
            transparent=transparent,
            lighting=self._packer.pack(lights, viewer.on_screen, shadows.views, frustum, farthest),
            shadows=shadows,
            cascade_camera=viewer.camera.position,
            farthest=farthest,
            key=self._key,
            entity=entity,
            nearest=min(nearest, self.particles.nearest),
            particles=self.particles,
        )

    def _without_target(self, *lists: DrawList) -> list[DrawList]:
        """Leave out a `ThirdPerson`'s target, if the camera is inside it."""
        camera = self._camera
        target = hidden_from(camera.entity, self._drawables.origin + camera.view.position)
        if not target or (slot := self._scene.slot_of(target)) is None:
            return list(lists)
        family = self._scene.family_of(slot)
        return [it.where(~np.isin(it.slots, family)) for it in lists]

    def _nearest(self, view: CameraView) -> float:
        """Return a depth in front of every mesh's box. It doubles and halves, so seldom changes."""
        transforms, least = self._drawables.transforms, view.near * math.hypot(1, view.tan_corner)
        if view.is_orthographic or len(transforms.displaced):
            return 0

        def doublings(distance: float) -> int:
            return math.frexp(distance / least)[1] - 1 if distance > least else 0

        return math.ldexp(view.near, transforms.clearance(self._key, view.eye, doublings))

    def _farthest(self, view: CameraView) -> float:
        """Return the distance to the furthest corner of the box round all the meshes."""
        transforms = self._drawables.transforms
        if not transforms.box:
            return view.far
        if len(transforms.displaced):  # which may be anywhere in view
            return view.far * math.hypot(1, view.tan_corner)
        return transforms.distance_to_furthest(view.eye)


@functools.lru_cache(maxsize=16)  # a program skips a uniform that is the same object as before
def _scaled(width: int, height: int, scale: float) -> tuple[int, int]:
    return math.ceil(width * scale), math.ceil(height * scale)


def _drawable_with(transparent: DrawList, effects: Effects) -> DrawList:
    """Return the see-through meshes that an earlier frame's effects have programs for."""
    if not effects.see_through:
        return DrawList(transparent.slots[:0], [])
    if effects.refraction:
        return transparent
    return transparent.only(it for it in transparent.batches if not it.key.transmits)
