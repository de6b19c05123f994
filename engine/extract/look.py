"""Defines `Look`: those of a frame's choices that decide which programs draw it."""

from collections.abc import Hashable
from typing import NamedTuple

from engine.extract.frame import Effects, Environment, Frame, View
from engine.lighting.packing import LightSet


class Look(NamedTuple):
    """Holds a frame's effects and lights. Later frames keep them while new programs compile."""

    effects: Effects
    environment: Environment
    lights: LightSet
    has_particles: bool
    cameras: frozenset[tuple[bool, bool]]  # whether each is orthographic, and draws a texture

    @classmethod
    def of(cls, frame: Frame, main: View, post_effects: tuple[int, ...]) -> "Look":
        """Return the look of a frame, whose main view was drawn as `main`.

        `post_effects` has the ids of those that are enabled.
        """
        cameras = frozenset((it.camera.is_orthographic, bool(it.target)) for it in frame.views)
        effects = main.effects
        if effects.post_effects is None:
            effects = effects._replace(post_effects=post_effects)
        return cls(effects, frame.environment, frame.lights, bool(frame.particles), cameras)

    @property
    def quality(self) -> str:
        return "low" if self.effects.one_tap else "high"

    def has_programs_of(self, other: "Look") -> bool:
        """Return whether the two draw any mesh with the same programs."""
        return self.choices == other.choices

    @property
    def choices(self) -> Hashable:
        """All of it that decides a program."""
        effects = self.effects._replace(exposure=1, bloom=self.effects.bloom > 0)
        return effects, self.lights.variant, self.has_particles, self.cameras
