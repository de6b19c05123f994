"""The model viewer, which `gloam run` and `gloam render` use for a bare model file."""

import itertools
import math
from pathlib import Path

import esper
import numpy as np

from engine import (
    Animator,
    App,
    Camera,
    FirstPerson,
    Flashlight,
    LightComponent,
    ShadowCaster,
    Transform,
)
from engine.cli import model_info
from engine.components.model import Model
from engine.components.transform import rotation_towards, world_pose
from engine.core.errors import say
from engine.loaders.models import read_model
from engine.loaders.rest_pose import rest_matrices, rest_shapes
from engine.maths import glm_helpers
from engine.maths.arrays import Floats, unit
from engine.resources.clips import NO_CURVE, Clips
from engine.world.instances import instance_of
from engine.world.journal import component_of

_SKY = ("#8aa4cc", "#d5d9df", "#5c626e")
_VIEW_DIRECTION = unit(np.array([0.42, 0.36, 1]), (0, 0, 1))  # glTF models face +Z
_FOV = 40  # degrees
_FILL = 0.9  # the fraction of the picture that the model spans
_WELL_LIT = (0.1, 6)  # a model's own lights are rescaled if their level is outside this range


class Viewer:
    """Loads a model into an App, with a camera that frames it and light to see it by."""

    def __init__(self, app: App, path: Path) -> None:
        self._app, self._model = app, read_model(path)
        self._root = app.load(path)[path.stem]
        bounds = model_info.rest_bounds(self._model)
        self._bounds = np.array([(-1.0,) * 3, (1.0,) * 3]) if bounds is None else bounds
        self._radius = float(np.linalg.norm(np.ptp(self._bounds, axis=0))) / 2 or 1
        self._transform, self._projection = Transform(), Camera()
        self._camera = esper.create_entity(self._transform, self._projection)
        self._frame_model()
        self._add_lighting()

    def animate(self) -> None:
        """Play the model's first clip, and bind P to the next one."""
        if choices := _clip_choices(self._model.clips):
            animator, cycle = Animator(), itertools.cycle([*choices, None])
            esper.add_component(self._root, animator)

            def next_clip() -> None:
                animator.clip = clip = next(cycle)
                if self._app.overlay.keys and len(choices) > 1:
                    self._app.overlay.caption = clip if isinstance(clip, str) else ""

            next_clip()
            self._app.input.on_press("p", next_clip, "next clip")

    def add_player(self) -> None:
        """Add a flying player with a flashlight, at the model's first camera if it has one."""
        # One metre, unless the model is too small or too large to be modelled in metres.
        unit_length = min(self._radius / 3, max(1, self._radius / 150))
        esper.add_component(self._camera, FirstPerson(speed=3 * unit_length, fly=True))
        beam = LightComponent("spot", "#fff4e0", 2, attenuation=(1, 0, 0.05 / unit_length**2))
        beam.inner_angle, beam.outer_angle = 14, 24
        flashlight = Flashlight((0.25 * unit_length, -0.25 * unit_length, 0))
        esper.create_entity(Transform(), beam, flashlight, ShadowCaster())

        views = itertools.cycle([*self._parts_with(Camera), None])

        def next_view() -> None:
            if (entity := next(views)) is None:
                self._frame_model()
                self._projection.near = unit_length / 20
            else:
                self._look_from(entity)

        next_view()
        self._app.input.on_press("n", next_view, "next viewpoint")

    def _parts_with(self, kind: type) -> list[int]:
        instance = instance_of(self._root)
        assert instance is not None
        return [part for part in instance.entities.tolist() if esper.has_component(part, kind)]

    def _frame_model(self) -> None:
        """Place the camera so that the whole model is in view."""
        centre, (width, height) = self._bounds.mean(axis=0), self._app.size
        self._transform.position = centre + _VIEW_DIRECTION * self._radius
        self._transform.look_at(centre)
        corners = np.array(list(itertools.product(*self._bounds.T))) - centre
        across, upward, nearer = (corners @ np.array(world_pose(self._transform)[0])).T
        aside = np.maximum(np.abs(across) * height / width, np.abs(upward))
        distance = float((aside / _FILL / math.tan(math.radians(_FOV / 2)) + nearer).max())
        distance = max(distance, 1.5 * self._radius)
        self._transform.position = centre + _VIEW_DIRECTION * distance
        projection = self._projection
        projection.fov, projection.height = _FOV, None
        projection.near, projection.far = self._radius / 10, 20 * distance

    def _look_from(self, entity: int) -> None:
        """Copy the pose and the projection of one of the model's cameras."""
        linear, self._transform.position = world_pose(component_of(entity, Transform))
        self._transform.rotation = rotation_towards(
            self._transform, glm_helpers.orientation(linear)
        )
        source = esper.component_for_entity(entity, Camera)
        for name in ("fov", "near", "far", "height"):
            setattr(self._projection, name, getattr(source, name))

    def _add_lighting(self) -> None:
        """Add a sky, and a sun if the model has no lights. Otherwise scale them to a screen."""
        settings = self._app.settings
        settings.sky, settings.ambient = _SKY, (0, 0, 0)
        lights = [
            esper.component_for_entity(it, LightComponent)
            for it in self._parts_with(LightComponent)
        ]
        if not lights:
            sun = Transform()
            sun.look_at((0.55, -1, -0.75))
            esper.create_entity(sun, LightComponent("directional", "#fff2de", 0.95), ShadowCaster())
            return
        settings.sky_intensity = 0.3
        # Blender's lights are in candela, hundreds of times what a screen shows.
        level = _light_level(self._model)
        if level and not _WELL_LIT[0] <= level <= _WELL_LIT[1]:
            say(f"the model's lights are scaled by {1 / level:.3g} to suit the screen")
            for light in lights:
                light.intensity /= level


def _clip_choices(clips: Clips) -> list[str | tuple[str, ...]]:
    """Return the clips to cycle through, with "idle" first.

    Clips that all animate different parts belong to one scene, so the first choice then plays them
    together.
    """
    uses = [(tracks.curves_of != NO_CURVE).sum(axis=0).max() for tracks in clips.tracks.values()]
    names = sorted(clips.lengths, key=lambda name: name.casefold() != "idle")
    return [tuple(names), *names] if len(names) > 1 and max(uses, default=0) < 2 else [*names]


def _light_level(model: Model) -> float:
    """Return the 60th percentile of the light that the model's own lights put on its vertices."""
    shapes = [points for _, points in rest_shapes(model)]
    if not shapes:
        return 0
    points = np.vstack(shapes)
    points = points[:: len(points) // 2000 + 1]
    levels: Floats = np.zeros(len(points))
    for part, matrix in zip(model.parts, rest_matrices(model), strict=True):
        if (light := part.get(LightComponent)) and light.kind == "directional":
            levels += light.intensity
        elif light:
            offsets = points - matrix[:, 3]
            squares = np.einsum("ij,ij->i", offsets, offsets).clip(min=1e-12)
            reaches = squares < (light.range or math.inf) ** 2
            if light.kind == "spot":
                cosines = unit(offsets, (0, 0, 0)) @ unit(-matrix[:, 2], (0, 0, -1))
                reaches &= cosines > math.cos(math.radians(light.outer_angle))
            levels += light.intensity * reaches / squares
    return float(np.percentile(levels[levels > 0], 60)) if levels.any() else 0
