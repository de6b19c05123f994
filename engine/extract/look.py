"""Defines `Look`: those of a frame's choices that decide which programs draw it."""

from collections.abc import Hashable
from typing import NamedTuple

from engine.extract.cameras import CameraSet, PlacedCamera
from engine.extract.frame import Effects, Environment, Frame, View
from engine.lighting.packing import LightSet
from engine.maths.arrays import Floats
from engine.maths.camera_view import CameraView


class Look(NamedTuple):
    """Holds a frame's effects, lights and camera, for later frames to keep while they compile."""

    effects: Effects
    environment: Environment
    lights: LightSet
    has_particles: bool
    cameras: frozenset[tuple[bool, bool]]  # whether each is orthographic, and draws a texture
    camera: CameraView  # the main one, relative to `origin`
    origin: Floats

    @classmethod
    def of(cls, frame: Frame, main: View, post_effects: tuple[int, ...]) -> "Look":
        """Return the look of a frame, whose main view was drawn as `main`.

        `post_effects` has the ids of those that are enabled.
        """
        cameras = frozenset((it.camera.is_orthographic, bool(it.target)) for it in frame.views)
        effects = main.effects
        if effects.post_effects is None:
            effects = effects._replace(post_effects=post_effects)
        shading = effects, frame.environment, frame.lights, bool(frame.particles)
        return cls(*shading, cameras, main.camera, frame.origin)

    @property
    def quality(self) -> str:
        return "low" if self.effects.one_tap else "high"

    def has_programs_of(self, other: "Look") -> bool:
        """Return whether it draws the window's meshes only with programs of the other look."""
        is_known = all(to_texture for _, to_texture in self.cameras - other.cameras)
        return is_known and self.choices == other.choices

    def after(self, last: "Look | None") -> "Look":
        """Return it with the last look's kinds of camera too, if their programs still serve."""
        if last and not last.cameras <= self.cameras and self.choices == last.choices:
            return self._replace(cameras=self.cameras | last.cameras)
        return self

    def cameras_for(self, wanted: CameraSet) -> CameraSet:
        """Return some cameras without those in the window whose projection is new to this look.

        If the main camera is one of those, this look's own takes its place.
        """

        def can_draw(it: PlacedCamera) -> bool:
            return bool(it.target) or (it.view.is_orthographic, False) in self.cameras

        main = wanted.main
        if not can_draw(main):
            old = self.camera.shifted(self.origin - wanted.origin)
            lens = old.lens.with_aspect(main.viewport[2] / main.viewport[3])
            main = main._replace(view=CameraView(old.eye, old.axes, lens))
        drawn = (main if it is wanted.main else it for it in wanted.drawn)
        return wanted._replace(drawn=[it for it in drawn if it is main or can_draw(it)], main=main)

    @property
    def choices(self) -> Hashable:
        """All of it that decides a program, but for the cameras."""
        effects = self.effects._replace(exposure=1, bloom=self.effects.bloom > 0)
        return effects, self.lights.variant, self.has_particles
